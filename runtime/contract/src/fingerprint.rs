//! SHA-256 over canonical JSON. `docs/contracts.md` gives the recipe for other languages.

use std::fmt::Write;

use serde::{Deserialize, Serialize};
use serde_json::{Number, Value, json};
use sha2::{Digest, Sha256};

use crate::{Tool, Toolset};

/// A toolset's two fingerprints, in lower-case hex.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fingerprints {
    /// Of the tools alone.
    pub tools: String,
    /// Of the tools with the toolset's description and tags.
    pub toolset: String,
}

/// The fingerprints of a toolset. Its name, version and owner do not count.
pub fn of_toolset(toolset: &Toolset) -> Fingerprints {
    let mut sorted: Vec<_> = toolset.tools.iter().collect();
    sorted.sort_by_key(|tool| &tool.name);
    let tools = of_json(&sorted.into_iter().map(tool_json).collect());
    let whole = json!({
        "description": toolset.description,
        "tags": as_set(&toolset.tags),
        "tools": tools,
    });
    Fingerprints { toolset: of_json(&whole), tools }
}

/// The fingerprint of one tool.
pub fn of_tool(tool: &Tool) -> String {
    of_json(&tool_json(tool))
}

/// The SHA-256 of a value's canonical form.
pub fn of_json(value: &Value) -> String {
    Sha256::digest(canonical(value)).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// RFC 8785, except that whole numbers within 64 bits are written exactly.
pub fn canonical(value: &Value) -> String {
    let mut text = String::new();
    write_value(&mut text, value);
    text
}

fn tool_json(tool: &Tool) -> Value {
    let mut value = json!(tool);
    let sets = [
        ("keywords", &tool.keywords),
        ("tags", &tool.tags),
        ("dependsOn", &tool.depends_on),
        ("requiredLabels", &tool.required_labels),
    ];
    for (key, members) in sets.into_iter().filter(|(_, members)| !members.is_empty()) {
        value[key] = as_set(members);
    }
    value
}

fn as_set(members: &[String]) -> Value {
    json!(members.iter().collect::<std::collections::BTreeSet<_>>())
}

fn write_value(text: &mut String, value: &Value) {
    match value {
        Value::Number(number) => text.push_str(&number_text(number)),
        Value::Array(items) => {
            text.push('[');
            for (position, item) in items.iter().enumerate() {
                text.push_str(if position == 0 { "" } else { "," });
                write_value(text, item);
            }
            text.push(']');
        }
        Value::Object(fields) => {
            let mut fields: Vec<_> = fields.iter().collect();
            fields.sort_by(|(a, _), (b, _)| a.encode_utf16().cmp(b.encode_utf16()));
            text.push('{');
            for (position, (key, field)) in fields.into_iter().enumerate() {
                text.push_str(if position == 0 { "" } else { "," });
                write_value(text, &key.as_str().into());
                text.push(':');
                write_value(text, field);
            }
            text.push('}');
        }
        // Writing to a `String` cannot fail.
        plain => drop(write!(text, "{plain}")),
    }
}

fn number_text(number: &Number) -> String {
    let whole = number.as_i64().map(i128::from).or(number.as_u64().map(i128::from));
    let float = number.as_f64().unwrap_or_default();
    let fits = float.fract() == 0.0 && (i64::MIN as f64..u64::MAX as f64).contains(&float);
    match whole.or(fits.then_some(float as i128)) {
        Some(whole) => whole.to_string(),
        None => ryu_js::Buffer::new().format(float).into(),
    }
}
