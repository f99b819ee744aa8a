//! Ways through a JSON Schema, shared by everything that reads or rewrites one.

mod derived;
mod sample;
mod untagged;

use std::collections::{BTreeMap, HashSet};

use serde_json::{Map, Value};

pub use derived::{from_input_type, from_output_type};
pub use sample::{Fields, sample};
pub use untagged::shadowed;

/// The most bytes of compact JSON in one schema.
pub const MAX_BYTES: usize = 256 * 1024;
/// The deepest nesting of JSON objects and arrays in one schema.
pub const MAX_DEPTH: usize = 64;

/// Keywords whose schemas apply to the same value as their parent.
pub const COMBINATORS: [&str; 3] = ["allOf", "anyOf", "oneOf"];

fn holds_named_schemas(keyword: &str) -> bool {
    matches!(
        keyword,
        "properties"
            | "patternProperties"
            | "$defs"
            | "definitions"
            | "dependentSchemas"
            | "dependencies"
    )
}

fn holds_schemas(keyword: &str) -> bool {
    COMBINATORS.contains(&keyword)
        || matches!(
            keyword,
            "items"
                | "prefixItems"
                | "additionalItems"
                | "unevaluatedItems"
                | "contains"
                | "additionalProperties"
                | "unevaluatedProperties"
                | "propertyNames"
                | "not"
                | "if"
                | "then"
                | "else"
        )
}

/// The schemas directly inside `schema`, each with its keyword. Data such as `default` is not one.
pub fn children(schema: &Value) -> Vec<(&str, &Value)> {
    let mut found = Vec::new();
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let mut add = |child| found.push((keyword.as_str(), child));
        match value {
            Value::Object(named) if holds_named_schemas(keyword) => named.values().for_each(add),
            Value::Array(list) if holds_schemas(keyword) => list.iter().for_each(add),
            _ if holds_schemas(keyword) => add(value),
            _ => {}
        }
    }
    found
}

/// [`children`], to be changed.
pub fn children_mut(schema: &mut Value) -> Vec<(&str, &mut Value)> {
    let mut found = Vec::new();
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        let mut add = |child| found.push((keyword.as_str(), child));
        if holds_named_schemas(keyword) {
            value.as_object_mut().into_iter().flat_map(Map::values_mut).for_each(add);
        } else if holds_schemas(keyword) {
            match value {
                Value::Array(list) => list.iter_mut().for_each(add),
                single => add(single),
            }
        }
    }
    found
}

/// Calls `visit` on `schema` and every schema inside it, parents first.
pub fn walk<'a>(schema: &'a Value, visit: &mut impl FnMut(&'a Value)) {
    visit(schema);
    children(schema).into_iter().for_each(|(_, child)| walk(child, visit));
}

/// Calls `change` on every object schema in `schema`, parents first.
pub fn walk_mut(schema: &mut Value, change: &mut impl FnMut(&mut Map<String, Value>)) {
    if let Value::Object(keywords) = schema {
        change(keywords);
    }
    children_mut(schema).into_iter().for_each(|(_, child)| walk_mut(child, change));
}

/// What the `$ref` of `schema` points to, if it is a JSON pointer into `root`.
pub fn target<'a>(root: &'a Value, schema: &Value) -> Option<&'a Value> {
    let pointer = schema.get("$ref")?.as_str()?.strip_prefix('#')?;
    root.pointer(&percent_encoding::percent_decode_str(pointer).decode_utf8().ok()?)
}

/// `schema` and every schema that describes the same value through `$ref` or a combinator.
pub fn in_place<'a>(root: &'a Value, schema: &'a Value) -> Vec<&'a Value> {
    let (mut found, mut seen) = (vec![schema], HashSet::from([std::ptr::from_ref(schema)]));
    let mut next = 0;
    while let Some(&at) = found.get(next) {
        next += 1;
        let parts = COMBINATORS.iter().filter_map(|key| at.get(key)?.as_array()).flatten();
        found.extend(parts.chain(target(root, at)).filter(|part| seen.insert(*part)));
    }
    found
}

/// The fields that `schema` or any of its alternatives declares.
pub fn properties<'a>(root: &'a Value, schema: &'a Value) -> BTreeMap<&'a str, &'a Value> {
    let parts = in_place(root, schema).into_iter().rev();
    let declared = parts.filter_map(|part| part.get("properties")?.as_object()).flatten();
    declared.map(|(name, field)| (name.as_str(), field)).collect()
}

/// The names that `schema` itself lists as required.
pub fn required(schema: &Value) -> impl Iterator<Item = &str> {
    schema.get("required").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

/// The JSON types that `schema` itself names.
pub fn types(schema: &Value) -> Vec<&str> {
    match schema.get("type") {
        Some(Value::String(one)) => vec![one],
        Some(Value::Array(many)) => many.iter().filter_map(Value::as_str).collect(),
        _ => Vec::new(),
    }
}

/// Says at the root that arguments are an object, where only a union or a reference does. Reading
/// a file does so too, and a contract must keep its fingerprint on its way through one.
pub(crate) fn state_object_type(input: &mut Value) {
    if input.get("type").is_none()
        && in_place(input, input).into_iter().flat_map(types).any(|name| name == "object")
    {
        input["type"] = "object".into();
    }
}

/// Drops the entries of `$defs` that nothing reachable refers to.
pub fn prune_definitions(root: &mut Value) {
    let Some(Value::Object(mut unused)) = root.as_object_mut().and_then(|r| r.remove("$defs"))
    else {
        return;
    };
    let references = |schema: &Value| {
        let mut found = Vec::new();
        walk(schema, &mut |node| found.extend(node.get("$ref").and_then(Value::as_str)));
        found.into_iter().map(str::to_owned).collect::<Vec<_>>()
    };
    let mut wanted = references(root);
    let mut used = Map::new();
    while let Some(reference) = wanted.pop() {
        let reference = percent_encoding::percent_decode_str(&reference).decode_utf8_lossy();
        let name = reference.strip_prefix("#/$defs/").and_then(|path| path.split('/').next());
        let name = name.unwrap_or_default().replace("~1", "/").replace("~0", "~");
        if let Some(definition) = unused.remove(&name) {
            wanted.extend(references(&definition));
            used.insert(name, definition);
        }
    }
    if !used.is_empty() {
        root["$defs"] = used.into();
    }
}
