//! SHA-256 over canonical JSON. `docs/contracts.md` gives the recipe for other languages.

use std::{collections::BTreeMap, fmt::Write};

use serde::{Deserialize, Serialize};
use serde_json::{Number, Value, json, value::RawValue};
use sha2::{Digest, Sha256};

use crate::{Json, Tool, Toolset};

/// Below this depth, [`of_call`] takes text as it is.
const DEEPEST: usize = 16;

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
    let mut whole = json!({
        "description": toolset.description,
        "tags": as_set(&toolset.tags),
        "tools": tools,
    });
    if !toolset.instructions.is_empty() {
        whole["instructions"] = toolset.instructions.as_str().into();
    }
    Fingerprints { toolset: of_json(&whole), tools }
}

/// The fingerprint of one tool.
pub fn of_tool(tool: &Tool) -> String {
    of_json(&tool_json(tool))
}

/// The SHA-256 of a value's canonical form.
pub fn of_json(value: &Value) -> String {
    hex(&Sha256::digest(canonical(value)))
}

/// Of a tool's id and its arguments. Spacing and key order do not count; every digit does. A
/// registry stores these, so the recipe cannot change.
pub fn of_call(tool: &str, arguments: &Json) -> String {
    let mut hash = Sha256::new();
    add_text(&mut hash, tool);
    add_json(&mut hash, arguments.as_str().trim(), 0);
    hex(&hash.finalize())
}

/// Bytes in lower-case hex.
pub fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    let mut text = String::with_capacity(2 * bytes.len());
    text.extend(digits.filter_map(|digit| char::from_digit(digit.into(), 16)));
    text
}

fn add_text(hash: &mut Sha256, text: &str) {
    hash.update(b"\"");
    hash.update((text.len() as u64).to_le_bytes());
    hash.update(text);
}

fn add_json(hash: &mut Sha256, json: &str, depth: usize) {
    let opens = |bracket| depth < DEEPEST && json.starts_with(bracket);
    if opens('{')
        && let Ok(fields) = serde_json::from_str::<BTreeMap<String, &RawValue>>(json)
    {
        hash.update(b"{");
        for (name, value) in fields {
            add_text(hash, &name);
            add_json(hash, value.get(), depth + 1);
        }
    } else if opens('[')
        && let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(json)
    {
        hash.update(b"[");
        items.iter().for_each(|item| add_json(hash, item.get(), depth + 1));
    } else if opens('"')
        && let Ok(text) = serde_json::from_str::<String>(json)
    {
        add_text(hash, &text);
    } else {
        hash.update(b"=");
        add_text(hash, json);
    }
    hash.update(b";");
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
        ("secretArguments", &tool.secrets),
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

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn of(arguments: impl Into<String>) -> String {
        of_call("a.b", &Json::from_text(arguments.into()))
    }

    #[test]
    fn spelling_does_not_count_and_digits_do() {
        assert_eq!(of(r#"{"a":"\u00e9","b":[1]}"#), of(r#" { "b": [ 1 ], "a": "é" }"#));
        assert_ne!(of("[100000000000000000000001]"), of("[100000000000000000000002]"));
    }

    fn values() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![(0..2).prop_map(|n| json!(n)), "[01;]?".prop_map(Value::from)];
        leaf.prop_recursive(3, 6, 2, |inner| {
            let fields = prop::collection::btree_map("[01]?", inner.clone(), 0..2);
            let items = prop::collection::vec(inner, 0..3);
            prop_oneof![fields.prop_map(Value::from_iter), items.prop_map(Value::from)]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), ..Default::default() })]

        #[test]
        fn digests_match_exactly_when_values_do(a in values(), b in values()) {
            prop_assert_eq!(of(a.to_string()), of(format!("{a:#}")));
            prop_assert_eq!(of(a.to_string()) == of(b.to_string()), a == b);
        }
    }
}
