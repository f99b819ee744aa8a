//! The repairs that every provider needs: one draft, local references and a plain object on top.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Map, Value, json};

use super::names;
use crate::schema::{self, COMBINATORS};

/// The one argument of a tool whose real arguments are not a plain object.
pub(super) const WRAPPER: &str = "input";

/// The repaired schema, and whether its arguments now sit in [`WRAPPER`].
pub(super) fn repair(original: &Value) -> (Value, bool) {
    let (mut root, definitions) = gather_definitions(original);
    let is_wrapped = !root.is_object()
        || COMBINATORS
            .iter()
            .chain(&["$ref", "enum", "const", "not"])
            .any(|k| root.get(k).is_some());
    if is_wrapped {
        root = json!({
            "properties": {WRAPPER: root},
            "required": [WRAPPER],
            "additionalProperties": false,
        });
    }
    root["type"] = "object".into();
    if root.get("properties").is_none() {
        root["properties"] = json!({});
    }
    if !definitions.is_empty() {
        root["$defs"] = definitions.into();
    }
    schema::walk_mut(&mut root, &mut modernise);
    (root, is_wrapped)
}

/// Points every `$ref` at an entry of one table, so that the root can move and nothing dangles.
fn gather_definitions(original: &Value) -> (Value, Map<String, Value>) {
    let (mut names, mut taken) = (BTreeMap::<_, String>::new(), HashSet::new());
    let mut relink = |source: &Value, waiting: &mut Vec<_>| {
        let mut copy = source.clone();
        schema::walk_mut(&mut copy, &mut |keywords| {
            for gone in ["$defs", "definitions", "$schema", "$id", "$anchor", "$dynamicRef"] {
                keywords.remove(gone);
            }
            let Some(Value::String(reference)) = keywords.remove("$ref") else { return };
            let Some(target) = schema::target(original, &json!({"$ref": reference})) else {
                return;
            };
            // By address, since one target has many spellings and must be copied once.
            let name = names.entry(std::ptr::from_ref(target)).or_insert_with(|| {
                let last = reference.rsplit_once('/').map_or("Root", |(_, last)| last);
                let mut name = last.replace(|c| !names::is_legal(c), "_");
                if name.is_empty() || taken.contains(&name) {
                    name = format!("{name}.{}", taken.len());
                }
                taken.insert(name.clone());
                waiting.push((name.clone(), target));
                name
            });
            keywords.insert("$ref".into(), format!("#/$defs/{name}").into());
        });
        copy
    };
    let (mut waiting, mut definitions) = (Vec::new(), Map::new());
    let root = relink(original, &mut waiting);
    while let Some((name, target)) = waiting.pop() {
        definitions.insert(name, relink(target, &mut waiting));
    }
    (root, definitions)
}

/// Anthropic takes only draft 2020-12, and OpenAI no array without `items`.
fn modernise(keywords: &mut Map<String, Value>) {
    if let Some(tuple) = keywords.get_mut("items").filter(|items| items.is_array()).map(Value::take)
    {
        keywords.insert("prefixItems".into(), tuple);
        let rest = keywords.remove("additionalItems").unwrap_or(json!({}));
        keywords.insert("items".into(), rest);
    }
    for (exclusive, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if keywords.get(exclusive).is_some_and(Value::is_boolean)
            && keywords.remove(exclusive) == Some(true.into())
            && let Some(bound) = keywords.remove(bound)
        {
            keywords.insert(exclusive.into(), bound);
        }
    }
    let is_array = |kind: &Value| {
        kind == "array" || kind.as_array().is_some_and(|all| all.contains(&"array".into()))
    };
    if keywords.get("type").is_some_and(is_array) {
        keywords.entry("items").or_insert(json!({}));
    }
}

/// OpenAI refuses a pattern that looks around or refers back, and local servers' grammars do too.
pub(super) fn drop_lookarounds(root: &mut Value) {
    let is_refused = |pattern: &str| {
        let refers_back =
            pattern.split('\\').skip(1).any(|rest| rest.starts_with(['1', '2', '3', 'k']));
        refers_back || ["(?=", "(?!", "(?<"].iter().any(|sign| pattern.contains(sign))
    };
    schema::walk_mut(root, &mut |keywords| {
        if keywords.get("pattern").and_then(Value::as_str).is_some_and(is_refused) {
            keywords.remove("pattern");
        }
        let keyed = keywords.get("patternProperties").and_then(Value::as_object);
        if keyed.is_some_and(|keyed| keyed.keys().any(|pattern| is_refused(pattern))) {
            keywords.remove("patternProperties");
            keywords.insert("additionalProperties".into(), true.into());
        }
    });
}

/// Renames the properties that Anthropic refuses, and returns the real name of each stand-in.
pub(super) fn alias_properties(root: &mut Value) -> BTreeMap<String, String> {
    let mut real_names = BTreeMap::new();
    let mut rename = |name: &str| {
        let alias = names::alias(name)?;
        real_names.insert(alias.clone(), name.to_owned());
        Some(alias)
    };
    schema::walk_mut(root, &mut |keywords| {
        if let Some(Value::Object(fields)) = keywords.get_mut("properties") {
            for (name, mut field) in std::mem::take(fields) {
                let alias = rename(&name);
                if let (Some(_), Value::Object(field)) = (&alias, &mut field) {
                    note(field, &format!("Stands for `{name}`."));
                }
                fields.insert(alias.unwrap_or(name), field);
            }
        }
        for name in keywords.get_mut("required").and_then(Value::as_array_mut).into_iter().flatten()
        {
            if let Some(alias) = name.as_str().and_then(&mut rename) {
                *name = alias.into();
            }
        }
    });
    real_names
}

/// Adds a sentence to a schema's description.
pub(super) fn note(keywords: &mut Map<String, Value>, sentence: &str) {
    let before = keywords.get("description").and_then(Value::as_str).unwrap_or_default();
    let text = format!("{before} {sentence}");
    keywords.insert("description".into(), text.trim_start().into());
}
