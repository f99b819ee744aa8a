//! OpenAI's strict form: every object closed, every property required, and few keywords.

use serde_json::{Map, Value, json};

use super::plain::note;
use crate::schema;

const MAX_LEVELS: usize = 10;
const MAX_PROPERTIES: usize = 5_000;
const MAX_ENUM_VALUES: usize = 1_000;
/// OpenAI allows 120,000 characters of names and values, but only this many in one large enum.
const MAX_CHARACTERS: usize = 15_000;

const FORMATS: [&str; 9] =
    ["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];

/// The strict form of a repaired schema, or none if it would keep a model from a valid call.
/// With `has_options`, an optional field that takes null and has no default is an `Option`.
pub(super) fn form(root: &Value, has_options: bool) -> Option<Value> {
    let mut is_fit = true;
    schema::walk(root, &mut |at| {
        is_fit &= has_plain_literals(at) && null_is_absent(root, at, has_options)
    });
    is_fit.then_some(())?;
    let mut strict = convert(root, root)?;
    if let Some(Value::Object(definitions)) = root.get("$defs") {
        let converted =
            definitions.iter().map(|(name, it)| Some((name.clone(), convert(root, it)?)));
        strict["$defs"] = converted.collect::<Option<Map<_, _>>>()?.into();
    }
    is_within_ceilings(&strict).then_some(strict)
}

/// Strict mode refuses a quote, a backslash or a line break in a name or a value.
fn has_plain_literals(at: &Value) -> bool {
    let names = at.get("properties").and_then(Value::as_object).into_iter().flat_map(Map::keys);
    let values =
        at.get("enum").and_then(Value::as_array).into_iter().flatten().chain(at.get("const"));
    let is_plain =
        |text: &str| !text.contains(|it: char| it.is_control() || matches!(it, '"' | '\\'));
    names.map(String::as_str).chain(values.filter_map(Value::as_str)).all(is_plain)
}

/// A strict model sends null for a field that it would leave out, which must not mean "clear it".
fn null_is_absent(root: &Value, at: &Value, has_options: bool) -> bool {
    let mut fields = at.get("properties").and_then(Value::as_object).into_iter().flatten();
    fields.all(|(name, field)| {
        schema::required(at).any(|required| required == name)
            || !allows_null(root, field)
            || field.get("default").map_or(has_options, Value::is_null)
    })
}

fn convert(root: &Value, source: &Value) -> Option<Value> {
    let mut strict = Map::new();
    let mut notes = Vec::new();
    for (keyword, value) in source.as_object()? {
        let mut keep =
            |keyword: &str, value| strict.insert(keyword.into(), value).is_none().then_some(());
        match keyword.as_str() {
            "type" | "description" | "enum" | "const" | "minimum" | "maximum"
            | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" | "minItems" | "maxItems"
            | "$ref" => keep(keyword, value.clone())?,
            "format" if FORMATS.contains(&value.as_str()?) => keep(keyword, value.clone())?,
            "items" => keep(keyword, convert(root, value)?)?,
            "allOf" if value.as_array()?.len() > 1 => return None,
            "anyOf" | "oneOf" | "allOf" => {
                let alternatives = value.as_array()?.iter().map(|it| convert(root, it));
                keep("anyOf", alternatives.collect::<Option<_>>()?)?;
            }
            "additionalProperties" | "unevaluatedProperties" if *value == false => {}
            "additionalProperties"
            | "unevaluatedProperties"
            | "patternProperties"
            | "prefixItems"
            | "not"
            | "if"
            | "dependencies"
            | "dependentRequired"
            | "dependentSchemas"
            | "minProperties"
            | "maxProperties"
            | "contains" => return None,
            "default" if value.is_null() => {}
            // Strict mode refuses these, or some of their values. The model still reads them.
            "default" | "examples" | "format" | "pattern" | "minLength" | "maxLength"
            | "uniqueItems" | "deprecated" => notes.push(format!("({keyword}: {value})")),
            _ => {}
        }
    }
    notes.sort_unstable();
    notes.iter().for_each(|sentence| note(&mut strict, sentence));
    let is_union = strict.contains_key("anyOf");
    if is_union || strict.contains_key("$ref") {
        if source.get("properties").is_some() || source.get("required").is_some() {
            return None;
        }
        strict.remove("type");
        // Nothing may stand beside a reference, so it moves one level down.
        if strict.len() > 1
            && let Some(reference) = strict.remove("$ref")
        {
            strict.insert("anyOf".into(), json!([{"$ref": reference}]));
        }
        return (!is_union || source.get("$ref").is_none()).then(|| strict.into());
    }
    if !strict.contains_key("type") {
        let listed = source.get("enum").and_then(Value::as_array).into_iter().flatten();
        let mut values = listed.chain(source.get("const")).peekable();
        (values.peek().is_some() && values.all(Value::is_string)).then_some(())?;
        strict.insert("type".into(), "string".into());
    }
    if schema::types(source).contains(&"object") {
        close(root, source, &mut strict)?;
    }
    Some(strict.into())
}

fn close(root: &Value, source: &Value, strict: &mut Map<String, Value>) -> Option<()> {
    let is_closed = source.get("additionalProperties").is_some();
    let none = Map::new();
    let declared = source.get("properties").and_then(Value::as_object).unwrap_or(&none);
    let is_map = declared.is_empty() && !is_closed;
    if is_map || schema::required(source).any(|name| !declared.contains_key(name)) {
        return None;
    }
    let mut properties = Map::new();
    for (name, field) in declared {
        let mut converted = convert(root, field)?;
        if schema::required(source).all(|required| required != name) && !allows_null(root, field) {
            converted = or_null(converted);
        }
        properties.insert(name.clone(), converted);
    }
    let mut names: Vec<_> = declared.keys().cloned().collect();
    names.sort_unstable();
    strict.insert("required".into(), names.into());
    strict.insert("properties".into(), properties.into());
    strict.insert("additionalProperties".into(), false.into());
    Some(())
}

fn or_null(mut field: Value) -> Value {
    if let Some(Value::Array(alternatives)) = field.get_mut("anyOf") {
        alternatives.push(json!({"type": "null"}));
        return field;
    }
    let description = field.as_object_mut().and_then(|field| field.remove("description"));
    let mut nullable = json!({"anyOf": [field, {"type": "null"}]});
    if let Some(description) = description {
        nullable["description"] = description;
    }
    nullable
}

/// Whether a schema that has a strict form takes null.
pub(super) fn allows_null(root: &Value, field: &Value) -> bool {
    schema::in_place(root, field).into_iter().any(|part| {
        let listed = part.get("enum").and_then(Value::as_array);
        schema::types(part).contains(&"null") && listed.is_none_or(|all| all.contains(&Value::Null))
    })
}

fn is_within_ceilings(strict: &Value) -> bool {
    let (mut properties, mut values, mut characters) = (0, 0, 0);
    schema::walk(strict, &mut |node| {
        for name in
            node.get("properties").and_then(Value::as_object).into_iter().flat_map(Map::keys)
        {
            (properties, characters) = (properties + 1, characters + name.len());
        }
        let listed = node.get("enum").and_then(Value::as_array).into_iter().flatten();
        for value in listed.chain(node.get("const")) {
            (values, characters) = (values + 1, characters + value.as_str().map_or(0, str::len));
        }
    });
    properties <= MAX_PROPERTIES
        && values <= MAX_ENUM_VALUES
        && characters <= MAX_CHARACTERS
        && levels(strict) <= MAX_LEVELS
}

fn levels(node: &Value) -> usize {
    let below = schema::children(node).into_iter().map(|(_, child)| levels(child)).max();
    below.unwrap_or(0) + usize::from(node.get("properties").or(node.get("items")).is_some())
}
