//! OpenAPI's dialects of JSON Schema as draft 2020-12, for what is sent and for what comes back.

use std::{
    collections::{BTreeSet, HashMap, VecDeque},
    rc::Rc,
};

use serde_json::{Map, Value, json};

use super::Document;
use crate::{names, schema};

/// A little under the limit on a schema.
const MOST_BYTES: usize = 240 << 10;
/// What is kept of a result that is past it, so that hundreds of such tools still fit a toolset.
const NEAR_BYTES: usize = 16 << 10;
const VALUES: [&str; 19] = [
    "enum",
    "const",
    "format",
    "pattern",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "uniqueItems",
    "minProperties",
    "maxProperties",
    "dependentRequired",
    "minContains",
    "maxContains",
];
const SCHEMAS: [&str; 10] = [
    "items",
    "additionalProperties",
    "not",
    "if",
    "then",
    "else",
    "contains",
    "propertyNames",
    "unevaluatedProperties",
    "unevaluatedItems",
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Way {
    In,
    Out,
}

/// What a schema refers to, and whether it has a rule that cannot be kept.
#[derive(Default)]
pub struct Reach {
    references: Vec<String>,
    is_loosened: bool,
}

struct Definition {
    schema: Value,
    reach: Reach,
    bytes: usize,
}

/// Each definition is translated once for each way.
pub struct Schemas<'a> {
    document: &'a Document,
    known: HashMap<(Way, String), Rc<Definition>>,
}

fn name_of(reference: &str) -> String {
    let plain = ["#/components/schemas/", "#/definitions/"]
        .into_iter()
        .find_map(|it| reference.strip_prefix(it));
    let is_fit = |it: char| it.is_ascii_alphanumeric() || matches!(it, '_' | '-' | '.');
    plain.filter(|name| name.chars().all(is_fit)).map(String::from).unwrap_or_else(|| {
        let last = reference.rsplit('/').next().unwrap_or_default().replace(|it| !is_fit(it), "_");
        format!("{last}_{:08x}", names::hash(reference) >> 32)
    })
}

/// Text as it is, or any bytes.
pub fn file() -> Value {
    let text = json!({"type": "string"});
    let bytes = json!({"type": "object", "properties": {"base64": text, "name": text, "mediaType": text}, "required": ["base64"], "additionalProperties": false});
    json!({"description": "A file: its text, or its bytes in base64.", "anyOf": [text, bytes]})
}

pub fn is_file(schema: &Value) -> bool {
    schema["type"] == "file" || schema["format"] == "binary"
}

impl<'a> Schemas<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self { document, known: HashMap::new() }
    }

    /// `root` with the definitions that it reaches, the nearest first.
    pub fn complete(
        &mut self,
        mut root: Value,
        reach: Reach,
        way: Way,
        notes: &mut Vec<String>,
    ) -> Result<Value, String> {
        let (mut seen, mut waiting, mut is_loosened) =
            (BTreeSet::new(), VecDeque::from(reach.references), reach.is_loosened);
        let (mut reached, mut bytes) = (Vec::new(), root.to_string().len());
        while let Some(reference) =
            waiting.pop_front().filter(|_| way == Way::In || bytes <= MOST_BYTES)
        {
            if seen.insert(reference.clone()) {
                let definition = self.definition(&reference, way)?;
                waiting.extend(definition.reach.references.iter().cloned());
                (bytes, is_loosened) =
                    (bytes + definition.bytes, is_loosened || definition.reach.is_loosened);
                reached.push((name_of(&reference), bytes, definition));
            }
        }
        let is_large = bytes > MOST_BYTES;
        if is_large && way == Way::Out {
            reached.truncate(reached.partition_point(|(_, bytes, _)| *bytes <= NEAR_BYTES).max(1));
        }
        let kept: BTreeSet<_> =
            reached.iter().map(|(name, ..)| format!("#/$defs/{name}")).collect();
        if !reached.is_empty() {
            root["$defs"] =
                reached.into_iter().map(|(name, _, it)| (name, it.schema.clone())).collect();
        }
        match way {
            Way::Out if is_large => {
                let is_far = |it: &Value| it.as_str().is_some_and(|it| !kept.contains(it));
                schema::walk_mut(&mut root, &mut |keywords| {
                    keywords.retain(|key, it| key != "$ref" || !is_far(it))
                });
                notes.push(
                    "its result is past the size limit, so the far parts of it may be anything"
                        .into(),
                );
            }
            Way::In if is_large => {
                schema::walk_mut(&mut root, &mut |keywords| {
                    drop(keywords.shift_remove("description"))
                });
                notes.push(
                    "its input is past the size limit, so its descriptions are left out".into(),
                );
            }
            _ => {}
        }
        if is_loosened && way == Way::In {
            notes.push(
                "its input has a dynamic reference, in whose place anything is allowed".into(),
            );
        }
        Ok(root)
    }

    fn definition(&mut self, reference: &str, way: Way) -> Result<Rc<Definition>, String> {
        let key = (way, reference.to_owned());
        if !self.known.contains_key(&key) {
            let mut reach = Reach::default();
            let schema = self.translate(self.document.target(reference)?, way, &mut reach);
            let bytes = schema.to_string().len() + reference.len();
            self.known.insert(key.clone(), Definition { schema, reach, bytes }.into());
        }
        Ok(self.known[&key].clone())
    }

    pub fn translate(&self, original: &Value, way: Way, reach: &mut Reach) -> Value {
        let Value::Object(keywords) = original else {
            return if *original == false { false.into() } else { json!({}) };
        };
        if is_file(original) && way == Way::In {
            return file();
        }
        let mut schema = Map::new();
        // Before 3.1, what stands beside a reference does not count.
        let is_bare = original["$ref"].is_string()
            && self.document.root["openapi"].as_str().is_none_or(|it| it < "3.1");
        for (keyword, value) in keywords {
            let mut each = |all: &[Value]| {
                Value::from_iter(all.iter().map(|it| self.translate(it, way, reach)))
            };
            let translated = match (keyword.as_str(), value) {
                ("$ref", Value::String(reference)) => {
                    reach.references.push(reference.clone());
                    format!("#/$defs/{}", name_of(reference)).into()
                }
                ("description" | "title", Value::String(_)) | ("default", _) if way == Way::In => {
                    value.clone()
                }
                _ if is_bare => continue,
                ("$recursiveRef" | "$dynamicRef", _) => {
                    reach.is_loosened = true;
                    continue;
                }
                ("type", _) if value != "file" && value != "" && !value.is_null() => value.clone(),
                ("exclusiveMinimum" | "exclusiveMaximum", Value::Bool(is_set)) => {
                    let Some(bound) = original
                        .get(keyword["exclusive".len()..].to_lowercase())
                        .filter(|_| *is_set)
                    else {
                        continue;
                    };
                    bound.clone()
                }
                ("required", Value::Array(names)) => {
                    let names = names
                        .iter()
                        .filter_map(Value::as_str)
                        .filter(|it| !self.is_left_out(original, it, way, 0));
                    Value::from_iter(BTreeSet::from_iter(names))
                }
                (
                    "properties" | "patternProperties" | "dependentSchemas",
                    Value::Object(fields),
                ) => {
                    let kept =
                        fields.iter().filter(|(name, _)| !self.is_left_out(original, name, way, 0));
                    kept.map(|(name, it)| (name, self.translate(it, way, reach))).collect()
                }
                ("oneOf" | "anyOf", Value::Array(all)) => {
                    let branches = all.iter().map(|it| {
                        // OpenAPI 3.0 has no null type, so generators write this for it.
                        if *it == json!({"nullable": true}) {
                            return json!({"type": "null"});
                        }
                        self.tagged(self.translate(it, way, reach), it, &original["discriminator"])
                    });
                    // A result that fits two alternatives is still of use.
                    let keyword = if way == Way::Out && !keywords.contains_key("anyOf") {
                        "anyOf"
                    } else {
                        keyword
                    };
                    schema.insert(keyword.into(), branches.collect());
                    continue;
                }
                ("allOf" | "prefixItems", Value::Array(all)) => each(all),
                ("items", Value::Array(all)) => json!({"anyOf": each(all)}),
                ("additionalProperties", Value::Bool(_)) if way == Way::Out => continue,
                (_, Value::Bool(_)) if SCHEMAS.contains(&&**keyword) => value.clone(),
                _ if SCHEMAS.contains(&&**keyword) => self.translate(value, way, reach),
                _ if VALUES.contains(&&**keyword) && (!value.is_null() || keyword == "const") => {
                    value.clone()
                }
                _ => continue,
            };
            schema.insert(keyword.clone(), translated);
        }
        match original["nullable"] == true || original["x-nullable"] == true {
            true => or_null(schema),
            false => schema.into(),
        }
    }

    /// A `readOnly` field is never sent, and a `writeOnly` one never comes back.
    fn is_left_out(&self, object: &Value, name: &str, way: Way, depth: usize) -> bool {
        let Ok(object) = self.document.resolved(object) else { return false };
        let (field, flag) =
            (&object["properties"][name], if way == Way::In { "readOnly" } else { "writeOnly" });
        let mut parts = object["allOf"].as_array().into_iter().flatten().take(16);
        field[flag] == true
            || self.document.resolved(field).is_ok_and(|it| it[flag] == true)
            || (depth < 3 && parts.any(|part| self.is_left_out(part, name, way, depth + 1)))
    }

    /// An alternative, held to the values of the discriminator that stand for it.
    fn tagged(&self, translated: Value, original: &Value, discriminator: &Value) -> Value {
        let (Some(field), Some(reference)) =
            (discriminator["propertyName"].as_str(), original["$ref"].as_str())
        else {
            return translated;
        };
        let name = reference.rsplit('/').next().unwrap_or_default();
        let mapping = discriminator["mapping"].as_object().into_iter().flatten();
        let mut tags: Vec<_> = mapping
            .filter(|(_, to)| *to == reference || *to == name)
            .map(|(tag, _)| &**tag)
            .collect();
        if tags.is_empty() {
            // Its name stands for it, unless it states its own tag or has alternatives of its own.
            let Ok(own) = self.document.resolved(original) else { return translated };
            let parts = own["allOf"].as_array().into_iter().flatten().chain([own]);
            let mut stated =
                parts.filter_map(|part| self.document.resolved(&part["properties"][field]).ok());
            if stated.any(|it| it["enum"].is_array() || !it["const"].is_null())
                || own["oneOf"].is_array()
                || own["anyOf"].is_array()
            {
                return translated;
            }
            tags.push(name);
        }
        json!({"allOf": [translated, {"properties": {field: {"enum": tags}}, "required": [field]}]})
    }
}

fn or_null(mut schema: Map<String, Value>) -> Value {
    let is_combined = ["$ref", "allOf", "anyOf", "oneOf", "const", "not"]
        .iter()
        .any(|it| schema.contains_key(*it));
    if is_combined {
        let notes = ["description", "default"].map(|key| schema.shift_remove_entry(key));
        let either = ("anyOf".to_owned(), json!([schema, {"type": "null"}]));
        return notes.into_iter().flatten().chain([either]).collect();
    }
    if let Some(only) = schema.get_mut("type").filter(|it| it.is_string() && *it != "null") {
        *only = json!([only, "null"]);
    }
    if let Some(values) =
        schema.get_mut("enum").and_then(Value::as_array_mut).filter(|it| !it.contains(&Value::Null))
    {
        values.push(Value::Null);
    }
    schema.into()
}
