//! Tells when two tools' schemas have the same definition, and so the same parts inside it.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hasher},
    ptr,
};

use serde_json::Value;
use toolwright_contract::{fingerprint, names::hash, schema};

use crate::names;

/// Those of one schema.
#[derive(Default)]
pub struct Definitions<'a> {
    /// Their names.
    all: Vec<&'a str>,
    /// Each part's definition, and its path from there.
    parts: HashMap<*const Value, (usize, String)>,
    nodes: Vec<Node<'a>>,
    positions: HashMap<*const Value, usize>,
    is_rest: bool,
}

/// A schema that is read once, however many others refer to it.
struct Node<'a> {
    part: &'a Value,
    digest: u64,
    /// The nodes that it refers to.
    targets: Option<Vec<usize>>,
    /// A digest of it and of all that it leads to.
    reach: Option<u64>,
}

impl<'a> Definitions<'a> {
    pub fn of(root: &'a Value, is_rest: bool) -> Self {
        let mut found = Self { is_rest, ..Self::default() };
        let lists = ["$defs", "definitions"].into_iter().filter_map(|key| root[key].as_object());
        for (name, definition) in lists.flatten() {
            found.index(definition, String::new());
            found.all.push(name);
        }
        found
    }

    fn index(&mut self, part: &Value, path: String) {
        let fields = part.as_object().into_iter().flatten();
        for (key, inner) in fields.filter(|(_, it)| it.is_object() || it.is_array()) {
            self.index(inner, format!("{path}/{}:{key}", key.len()));
        }
        for (at, inner) in part.as_array().into_iter().flatten().enumerate() {
            self.index(inner, format!("{path}/{at}"));
        }
        self.parts.insert(ptr::from_ref(part), (self.all.len(), path));
    }

    /// The name of `at` as a type, if it is a whole definition.
    pub fn name(&self, at: &Value) -> Option<String> {
        self.key(at).map(names::camel)
    }

    /// The same, less what pydantic adds once two definitions would have one name: the module in
    /// `shop__Address`, and the direction in `Address-Input`.
    pub fn own_name(&self, at: &Value) -> Option<String> {
        let key = self.key(at)?;
        let name = key.rsplit("__").find(|it| !it.is_empty()).unwrap_or(key);
        Some(names::camel(name.trim_end_matches("-Input").trim_end_matches("-Output")))
    }

    fn key(&self, at: &Value) -> Option<&'a str> {
        let (definition, path) = self.parts.get(&ptr::from_ref(at))?;
        path.is_empty().then(|| self.all[*definition])
    }

    /// What `at` has in common with its copies in other schemas, if it is part of a definition. A
    /// part stays the same when its definition changes elsewhere.
    pub fn identity(&mut self, root: &'a Value, at: &'a Value) -> Option<String> {
        let (definition, path) = self.parts.get(&ptr::from_ref(at))?;
        let place = format!("{} {path}", self.all[*definition]);
        let own = self.node(at);
        let targets = self.targets(root, own).to_vec();
        let reach = Vec::from_iter(targets.into_iter().map(|it| self.reach(root, it)));
        Some(format!("{place} {} {reach:?}", self.nodes[own].digest))
    }

    fn node(&mut self, part: &'a Value) -> usize {
        *self.positions.entry(ptr::from_ref(part)).or_insert_with(|| {
            let digest = hash(&fingerprint::of_json(&without_notes(part, self.is_rest)));
            self.nodes.push(Node { part, digest, targets: None, reach: None });
            self.nodes.len() - 1
        })
    }

    fn targets(&mut self, root: &'a Value, node: usize) -> &[usize] {
        if self.nodes[node].targets.is_none() {
            let mut found = Vec::new();
            schema::walk(self.nodes[node].part, &mut |at| {
                found.extend(at["$ref"].as_str().zip(schema::target(root, at)))
            });
            // A digest does not go by the order of keys, so neither may this.
            found.sort_by_key(|(reference, _)| *reference);
            self.nodes[node].targets = Some(found.into_iter().map(|it| self.node(it.1)).collect());
        }
        self.nodes[node].targets.as_deref().unwrap_or_default()
    }

    fn reach(&mut self, root: &'a Value, start: usize) -> u64 {
        if let Some(known) = self.nodes[start].reach {
            return known;
        }
        let (mut waiting, mut seen, mut digest) = (vec![start], Vec::new(), DefaultHasher::new());
        while let Some(node) = waiting.pop() {
            seen.resize(self.nodes.len(), false);
            if !std::mem::replace(&mut seen[node], true) {
                digest.write_u64(self.nodes[node].digest);
                waiting.extend_from_slice(self.targets(root, node));
            }
        }
        *self.nodes[start].reach.insert(digest.finish())
    }
}

/// What bears on the type. A REST tool has descriptions and defaults only in its input.
fn without_notes(part: &Value, is_rest: bool) -> Value {
    let mut bare = part.clone();
    schema::walk_mut(&mut bare, &mut |at| {
        at.retain(|keyword, value| match keyword.as_str() {
            "description" | "title" | "examples" | "deprecated" | "$comment" => false,
            "default" => value.is_null() || !is_rest,
            _ => true,
        });
    });
    bare
}
