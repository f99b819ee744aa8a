//! Tells when two tools' schemas have the same definition, and so the same parts inside it.

use std::{
    cell::OnceCell,
    collections::{HashMap, HashSet},
    ptr,
};

use serde_json::Value;
use toolwright_contract::{fingerprint, schema};

use crate::names;

/// Those of one schema.
#[derive(Default)]
pub struct Definitions<'a> {
    /// Each with its name, and a digest of what it and all that it refers to say.
    all: Vec<(&'a str, &'a Value, OnceCell<String>)>,
    /// Each part's definition, and its path from there.
    parts: HashMap<*const Value, (usize, String)>,
}

impl<'a> Definitions<'a> {
    pub fn of(root: &'a Value) -> Self {
        let mut found = Self::default();
        let lists = ["$defs", "definitions"].into_iter().filter_map(|key| root[key].as_object());
        for (name, definition) in lists.flatten() {
            found.index(definition, String::new());
            found.all.push((name, definition, OnceCell::new()));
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
        let (definition, path) = self.parts.get(&ptr::from_ref(at))?;
        path.is_empty().then(|| names::camel(self.all[*definition].0))
    }

    /// What `at` has in common with its copies in other schemas, if it is part of a definition.
    pub fn identity(&self, root: &Value, at: &Value) -> Option<String> {
        let (definition, path) = self.parts.get(&ptr::from_ref(at))?;
        let (name, whole, digest) = &self.all[*definition];
        Some(format!("{} {name} {path}", digest.get_or_init(|| digest_of(root, whole))))
    }
}

fn digest_of(root: &Value, definition: &Value) -> String {
    let (mut reached, mut seen) = (vec![definition], HashSet::from([ptr::from_ref(definition)]));
    let mut next = 0;
    while let Some(&part) = reached.get(next) {
        next += 1;
        schema::walk(part, &mut |at| {
            reached.extend(schema::target(root, at).filter(|it| seen.insert(*it)))
        });
    }
    fingerprint::of_json(&reached.into_iter().cloned().collect())
}
