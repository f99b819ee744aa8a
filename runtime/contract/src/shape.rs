//! The shape of a tool's results, learned from the results themselves. It holds names of fields,
//! types and counts, and never a value.

use std::{borrow::Cow, collections::BTreeMap};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{Drift, DriftKind, ToolId, drift::below};

/// In an output schema: it was learned, so a server that lists none has not drifted.
pub const LEARNED: &str = "x-learned";
/// A field counts as always there once this many results have had it.
const EVIDENCE: u64 = 20;
/// So many results in a row make a finding. A shorter run shows that the field varies.
const IN_A_ROW: u8 = 3;
const MOST_NODES: usize = 2000;
const MOST_DEPTH: usize = 12;
/// Of one result, at one path.
const MOST_VALUES: usize = 64;
const TYPES: [&str; 6] = ["null", "boolean", "number", "string", "array", "object"];
const NULL: u8 = 1;
const OBJECT: u8 = 1 << 5;

/// What one tool's results have looked like. This is a stored type.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    root: Node,
    nodes: usize,
    /// Where results have strayed from their document, and whether an owner has accepted that.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    strays: BTreeMap<String, bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Node {
    /// A bit for each of `TYPES`.
    types: u8,
    results: u64,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    optional: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    map: bool,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    fields: BTreeMap<String, Node>,
    #[serde(skip_serializing_if = "Option::is_none")]
    items: Option<Box<Node>>,
    /// What is under keys that are data.
    #[serde(skip_serializing_if = "Option::is_none")]
    entries: Option<Box<Node>>,
    /// The types seen in its place, where none means absent, and in how many results in a row.
    #[serde(skip_serializing_if = "Option::is_none")]
    doubt: Option<(u8, u8)>,
}

struct Room {
    /// How many the shape has.
    nodes: usize,
    /// How many to look at, spread over a list.
    values: usize,
}

impl Shape {
    /// Takes in one result. Of MCP content it takes the data, also from inside a text block.
    pub fn learn(&mut self, result: &Value) {
        self.learn_from(result, MOST_VALUES);
    }

    /// The same, but it looks at every item of a long list.
    pub fn learn_whole(&mut self, result: &Value) {
        self.learn_from(result, usize::MAX);
    }

    fn learn_from(&mut self, result: &Value, values: usize) {
        let mut room = Room { nodes: self.nodes, values };
        self.root.learn(&[&data_of(result)], 0, &mut room);
        self.nodes = room.nodes;
    }

    /// Notes that a result misses its schema at this pointer. A null does no harm.
    pub fn strays_at(&mut self, result: &Value, pointer: &str) {
        if self.strays.len() < MOST_VALUES && result.pointer(pointer) != Some(&Value::Null) {
            let keys = pointer
                .split('/')
                .skip(1)
                .map(|key| if is_data(key, &Value::Null) { "*" } else { key });
            self.strays.entry(keys.flat_map(|key| ["/", key]).collect()).or_default();
        }
    }

    /// The shape to learn afresh from, once its findings have been accepted.
    #[must_use]
    pub fn accepted(&self) -> Self {
        Self {
            strays: self.strays.keys().map(|path| (path.clone(), true)).collect(),
            ..Self::default()
        }
    }

    /// How many results it has learned from.
    pub fn results(&self) -> u64 {
        self.root.results
    }

    /// Whether a recent result has strayed.
    pub fn is_in_doubt(&self) -> bool {
        self.root.is_in_doubt() || self.strays.values().any(|is_accepted| !is_accepted)
    }

    /// What has gone or changed its type.
    pub fn findings(&self, tool: &ToolId) -> Vec<Drift> {
        let mut found = Vec::new();
        self.root.report(tool, "", &mut found);
        for (path, _) in self.strays.iter().filter(|(_, is_accepted)| !**is_accepted) {
            let message = format!("{} is not as the service's document says", subject(path));
            found.push(Drift::new(tool, DriftKind::Undocumented, path.clone(), message));
        }
        found
    }

    /// A JSON Schema that every result so far fits, and that lets fields be added.
    pub fn schema(&self) -> Value {
        self.root.schema()
    }

    /// Whether every result was an object or a list, and not plain text.
    pub fn is_data(&self) -> bool {
        self.root.types != 0 && self.root.types >> 4 << 4 == self.root.types
    }
}

fn data_of(result: &Value) -> Cow<'_, Value> {
    let is_block = |block: &Value| {
        let kinds = ["text", "image", "audio", "resource", "resource_link"];
        kinds.iter().any(|kind| block["type"] == *kind)
    };
    let is_envelope = |key: &String| {
        matches!(key.as_str(), "content" | "structuredContent" | "isError" | "_meta")
    };
    let blocks = result["content"].as_array().filter(|blocks| blocks.iter().all(is_block));
    let blocks = blocks.filter(|_| result.as_object().is_some_and(|it| it.keys().all(is_envelope)));
    match (blocks, result.get("structuredContent")) {
        (None, _) => Cow::Borrowed(result),
        (_, Some(data)) if !data.is_null() => Cow::Borrowed(data),
        (Some(blocks), _) => Cow::Owned(match blocks.iter().find_map(|it| it["text"].as_str()) {
            Some(text) => {
                let data = text.parse().ok().filter(|it: &Value| it.is_object() || it.is_array());
                data.unwrap_or("".into())
            }
            None => Value::Null,
        }),
    }
}

fn subject(path: &str) -> String {
    path.strip_prefix('/').map_or("the result".into(), |it| format!("result field `{it}`"))
}

fn type_of(value: &Value) -> u8 {
    1 << match value {
        Value::Null => 0,
        Value::Bool(_) => 1,
        Value::Number(_) => 2,
        Value::String(_) => 3,
        Value::Array(_) => 4,
        Value::Object(_) => 5,
    }
}

fn names(types: u8) -> Vec<&'static str> {
    (0..TYPES.len()).rev().filter(|at| types & 1 << at != 0).map(|at| TYPES[at]).collect()
}

/// Whether a key looks like an id, an address, a date or a person's name.
fn is_data(key: &str, value: &Value) -> bool {
    let name = key.trim_start_matches(['@', '$', '_']);
    let count = |is: fn(&char) -> bool| name.chars().filter(is).count();
    let (digits, capitals) = (count(char::is_ascii_digit), count(char::is_ascii_uppercase));
    let is_numbered = name.split(['-', '_']).any(|part| part.starts_with(char::is_numeric));
    let is_random =
        capitals >= 4 && capitals * 3 >= name.len() && count(char::is_ascii_lowercase) > 3;
    let is_echoed =
        |(inner, it): (&String, &Value)| it == key && !matches!(&**inner, "type" | "kind");
    name.len() > 48
        || !name.chars().all(|it| it.is_alphanumeric() || matches!(it, '_' | '-'))
        || digits > 3
        || is_numbered
        || is_random
        || value.as_object().is_some_and(|fields| fields.iter().any(is_echoed))
}

fn is_map(object: &Map<String, Value>) -> bool {
    let is_uniform = || object.values().fold(0, |types, it| types | type_of(it)).count_ones() == 1;
    let data = object.iter().filter(|(key, value)| is_data(key, value)).count();
    let is_counted =
        || object.len() > 1 && object.keys().all(|key| key.ends_with(char::is_numeric));
    (2 * data > object.len() || object.len() > MOST_VALUES || is_counted()) && is_uniform()
}

impl Node {
    /// `values` is all that one result has at this path.
    fn learn(&mut self, values: &[&Value], depth: usize, room: &mut Room) {
        let types = values.iter().fold(0, |types, value| types | type_of(value));
        let (seen, known) = (types & !NULL, self.types & !NULL);
        let is_sure = self.results >= EVIDENCE && !self.optional;
        if is_sure && (types == 0 || (seen != 0 && known != 0 && seen & known == 0)) {
            let before = self.doubt.map_or(0, |(_, count)| count);
            self.doubt = Some((seen, IN_A_ROW.min(before + 1)));
            return;
        }
        // A finding that ends was a fault that is mended, and teaches nothing.
        let is_settled = |(instead, _): &mut (u8, u8)| *instead == 0 || seen != 0;
        if let Some((instead, ..IN_A_ROW)) = self.doubt.take_if(is_settled) {
            self.optional |= instead == 0;
            self.types |= instead;
        }
        let had_objects = self.types & OBJECT != 0;
        self.types |= types;
        self.results += u64::from(types != 0);
        self.optional |= types == 0;
        if depth < MOST_DEPTH {
            let items = values.iter().filter_map(|it| it.as_array()).flatten();
            learn_part(&mut self.items, items.collect(), depth, room);
            let objects: Vec<_> = values.iter().filter_map(|it| it.as_object()).collect();
            if !objects.is_empty() {
                self.learn_fields(&objects, had_objects, depth, room);
            }
        }
    }

    fn learn_fields(
        &mut self,
        objects: &[&Map<String, Value>],
        had_objects: bool,
        depth: usize,
        room: &mut Room,
    ) {
        if self.fields.is_empty() && objects.iter().any(|object| is_map(object)) || self.churns() {
            (self.map, self.fields) = (true, BTreeMap::new());
        }
        let mut entries = Vec::new();
        for (key, value) in objects.iter().copied().flatten() {
            if self.fields.contains_key(key) {
                continue;
            } else if self.map || is_data(key, value) {
                entries.push(value);
            } else if room.nodes < MOST_NODES {
                room.nodes += 1;
                self.fields.insert(key.clone(), Node { optional: had_objects, ..Node::default() });
            }
        }
        for (key, field) in &mut self.fields {
            let values: Vec<_> = objects.iter().filter_map(|object| object.get(key)).collect();
            field.optional |= (1..objects.len()).contains(&values.len());
            field.learn(&values, depth + 1, room);
        }
        learn_part(&mut self.entries, entries, depth, room);
    }

    /// Keys that come and go, all with one type of value, are data even if they look like names.
    fn churns(&self) -> bool {
        let is_rare = |field: &Node| field.optional && 2 * field.results <= self.results;
        let types = || self.fields.values().fold(0, |types, field| types | field.types) & !NULL;
        self.fields.len() >= 5 && self.fields.values().all(is_rare) && types().count_ones() == 1
    }

    fn is_in_doubt(&self) -> bool {
        let mut parts =
            self.fields.values().chain(self.items.as_deref()).chain(self.entries.as_deref());
        self.doubt.is_some() || parts.any(Node::is_in_doubt)
    }

    fn report(&self, tool: &ToolId, path: &str, found: &mut Vec<Drift>) {
        if let Some((instead, IN_A_ROW)) = self.doubt {
            let subject = subject(path);
            let [was, is] = [self.types & !NULL, instead].map(|types| names(types).join(" or "));
            let (kind, message) = match instead {
                0 => (DriftKind::FieldRemoved, format!("{subject} was always there, and is gone")),
                _ => (DriftKind::FieldRetyped, format!("{subject} changed from {was} to {is}")),
            };
            return found.push(Drift::new(tool, kind, path.into(), message));
        }
        self.fields.iter().for_each(|(key, field)| field.report(tool, &below(path, key), found));
        for part in self.items.iter().chain(&self.entries) {
            part.report(tool, &below(path, "*"), found);
        }
    }

    fn schema(&self) -> Value {
        let instead = self.doubt.map_or(0, |(instead, _)| instead);
        // A field that was only ever null may be anything.
        let mut schema = match &names(self.types | instead)[..] {
            [] | ["null"] => return json!({}),
            [only] => json!({"type": only}),
            several => json!({"type": several}),
        };
        if let Some(items) = &self.items {
            schema["items"] = items.schema();
        }
        if let Some(entries) = self.entries.as_ref().filter(|_| self.map) {
            schema["additionalProperties"] = entries.schema();
        }
        if !self.fields.is_empty() {
            let is_there = |field: &Node| !field.optional && !matches!(field.doubt, Some((0, _)));
            let required = self.fields.iter().filter(|(_, field)| is_there(field));
            schema["properties"] = self.fields.iter().map(|(key, it)| (key, it.schema())).collect();
            schema["required"] = required.map(|(key, _)| key.as_str()).collect();
        }
        schema
    }
}

/// An empty list or map says nothing of its parts.
fn learn_part(part: &mut Option<Box<Node>>, values: Vec<&Value>, depth: usize, room: &mut Room) {
    if !values.is_empty() && (part.is_some() || room.nodes < MOST_NODES) {
        room.nodes += usize::from(part.is_none());
        let step = values.len().div_ceil(room.values);
        let values = Vec::from_iter(values.into_iter().step_by(step));
        part.get_or_insert_default().learn(&values, depth + 1, room);
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn after(results: impl IntoIterator<Item = Value>) -> Shape {
        let mut shape = Shape::default();
        results.into_iter().for_each(|result| shape.learn(&result));
        shape
    }

    fn order(n: usize) -> Value {
        let lines: Vec<_> = (0..n % 3).map(|at| json!({"sku": "a", "count": at})).collect();
        let mut order =
            json!({"id": n, "note": n.is_multiple_of(2).then_some("x"), "lines": lines});
        if n.is_multiple_of(5) {
            order["gift"] = true.into();
        }
        order
    }

    fn paths(shape: &Shape) -> Vec<(DriftKind, String)> {
        let findings = shape.findings(&ToolId::new("a", "b"));
        findings.into_iter().map(|it| (it.kind, it.path)).collect()
    }

    #[test]
    fn a_rename_and_a_new_type_are_found_inside_a_text_block_and_end_when_mended() {
        let block = |data: String| json!({"content": [{"type": "text", "text": data}]});
        let mut shape = after((0..50).map(|n| block(order(n).to_string())));
        assert_eq!(paths(&shape), []);
        for n in 0..5 {
            let changed = order(n).to_string().replace("\"id\"", "\"key\"").replace("\"a\"", "7");
            shape.learn(&block(changed));
        }
        let expected =
            [(DriftKind::FieldRemoved, "/id"), (DriftKind::FieldRetyped, "/lines/*/sku")];
        assert_eq!(paths(&shape), expected.map(|(kind, path)| (kind, path.to_owned())));
        shape.learn(&block(order(1).to_string()));
        assert_eq!(paths(&shape), []);
    }

    #[test]
    fn a_field_that_is_seldom_missing_becomes_optional() {
        let result = |n| if matches!(n, 30 | 40..45) { json!({}) } else { json!({"a": 1}) };
        assert_eq!(paths(&after((0..45).map(result))), []);
    }

    #[test]
    fn keys_that_are_data_are_not_kept() {
        let people = ["ann", "bob", "cy", "di", "ed", "flo", "gus", "hal"];
        let shape = after((0..40).map(|n| {
            let name = people[n % people.len()];
            json!({"mail": {format!("{name}@example.com"): 1}, "ids": {format!("A-{n}"): {"x": 1}}, "by": {name: 2}})
        }));
        let stored = json!(shape).to_string();
        assert!(!["ann", "hal", "A-"].iter().any(|key| stored.contains(key)), "{stored}");
        assert_eq!(shape.schema()["properties"]["by"]["additionalProperties"]["type"], "number");
    }

    fn values() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![Just(json!(null)), Just(json!(1)), Just(json!("x"))];
        leaf.prop_recursive(3, 12, 3, |inner| {
            let fields = prop::collection::btree_map("[ab]", inner.clone(), 0..3);
            let items = prop::collection::vec(inner, 0..3);
            prop_oneof![fields.prop_map(Value::from_iter), items.prop_map(Value::from)]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), ..Default::default() })]

        #[test]
        #[cfg(feature = "validate")]
        fn every_sample_fits_the_schema(samples in prop::collection::vec(values(), 1..12)) {
            let schema = after(samples.clone()).schema();
            prop_assert!(samples.iter().all(|it| jsonschema::is_valid(&schema, it)), "{schema}");
        }
    }
}
