//! From what schemars derives to what a contract stores.

use serde_json::{Map, Value};

use super::{
    COMBINATORS, children_mut, prune_definitions, state_object_type, target, types, walk_mut,
};

/// The contract's form of a result type's schema.
pub fn from_output_type(mut schema: Value) -> Value {
    if let Value::Object(root) = &mut schema {
        // The title is the Rust type's name, and renaming a type must not change a contract.
        root.remove("title");
        root.remove("$schema");
    }
    walk_mut(&mut schema, &mut replace_width_with_bounds);
    crate::sort_keywords(&mut schema);
    schema
}

/// The contract's form of an argument type's schema: objects are closed unless they say otherwise.
pub fn from_input_type(schema: Value) -> Value {
    let mut schema = from_output_type(schema);
    let open = schema.clone();
    close(&mut schema, &open, false, 0);
    prune_definitions(&mut schema);
    state_object_type(&mut schema);
    if let Value::Object(root) = &mut schema
        && root.get("additionalProperties") == Some(&Value::Bool(false))
    {
        root.entry("properties").or_insert_with(|| Map::new().into());
    }
    crate::sort_keywords(&mut schema);
    schema
}

fn replace_width_with_bounds(schema: &mut Map<String, Value>) {
    let Some(format) = schema.get("format").and_then(Value::as_str) else { return };
    let bounds = match format {
        "int32" => Some((i64::from(i32::MIN), i64::from(i32::MAX))),
        "uint32" => Some((0, i64::from(u32::MAX))),
        // schemars gives the narrow widths their bounds itself.
        "int8" | "uint8" | "int16" | "uint16" => None,
        "int" | "uint" | "int64" | "uint64" | "int128" | "uint128" | "float" | "double" => None,
        _ => return,
    };
    schema.remove("format");
    if let Some((minimum, maximum)) = bounds {
        schema.entry("minimum").or_insert(minimum.into());
        schema.entry("maximum").or_insert(maximum.into());
    }
}

/// A `part` describes only some of an object's fields, as a flattened enum's variant does. It
/// stays open, and the whole is closed around it.
fn close(schema: &mut Value, open: &Value, part: bool, inlined: usize) {
    const MAX_INLINED: usize = 8;
    let has_fields = schema.get("properties").is_some();
    let mut inlined = inlined;
    // The shared definition will be closed, which would refuse the fields added beside it.
    if (part || has_fields)
        && inlined < MAX_INLINED
        && let Some(Value::Object(definition)) = target(open, schema)
        && let Value::Object(keywords) = schema
    {
        keywords.remove("$ref");
        merge(keywords, definition);
        inlined += 1;
    }
    let has_parts = schema.get("allOf").is_some()
        || (schema.get("properties").is_some()
            && COMBINATORS.iter().any(|key| schema.get(key).is_some()));
    let is_union = COMBINATORS.iter().any(|key| schema.get(key).is_some());
    let says_so = ["additionalProperties", "unevaluatedProperties"].map(|key| schema.get(key));
    if !part && types(schema).contains(&"object") && says_so == [None, None] {
        if has_parts {
            schema["unevaluatedProperties"] = false.into();
        } else if !is_union {
            schema["additionalProperties"] = false.into();
        }
    }
    for (keyword, child) in children_mut(schema) {
        let in_place = COMBINATORS.contains(&keyword) && (part || has_parts);
        close(child, open, in_place || keyword == "not", inlined);
    }
}

fn merge(into: &mut Map<String, Value>, from: &Map<String, Value>) {
    for (keyword, value) in from.iter().filter(|(keyword, _)| *keyword != "$defs") {
        match (keyword.as_str(), into.get_mut(keyword), value) {
            ("properties", Some(Value::Object(ours)), Value::Object(theirs)) => {
                ours.extend(theirs.clone());
            }
            ("required", Some(Value::Array(ours)), Value::Array(theirs)) => {
                let new: Vec<_> = theirs.iter().filter(|n| !ours.contains(n)).cloned().collect();
                ours.extend(new);
            }
            (_, Some(_), _) => {}
            (_, None, _) => drop(into.insert(keyword.clone(), value.clone())),
        }
    }
}
