use serde_json::{Value, json};

use super::record;
use crate::diff::{WiringError, wire};

fn feeds(
    output: &Value,
    input: &Value,
    overrides: &[(&str, &str)],
    supplied: &[&str],
) -> Result<Value, WiringError> {
    let overrides = overrides.iter().map(|(name, path)| ((*name).into(), (*path).into())).collect();
    wire(output, input, &overrides, supplied).map(|wiring| json!(wiring.feeds))
}

fn order() -> Value {
    let customer = record(json!({"id": {"type": "string"}}), &["id"]);
    let fields = json!({
        "total": {"type": "integer"},
        "note": {"type": ["string", "null"]},
        "tenant": {"type": "integer"},
        "a.b": {"type": "string"},
        "customer": {"$ref": "#/$defs/Customer"},
        "payer": {"anyOf": [{"$ref": "#/$defs/Customer"}, {"type": "null"}]},
    });
    let mut order = record(fields, &["total", "customer", "payer"]);
    order["$defs"] = json!({"Customer": customer});
    order
}

#[test]
fn feeds_by_name_and_by_override() {
    let text = json!({"type": "string"});
    let fields = json!({"total": {"type": "number"}, "id": text, "payer": text, "dotted": text, "tenant": text, "unfed": text});
    let mut input = record(fields, &["total", "id", "tenant"]);
    input["additionalProperties"] = false.into();
    let overrides = [("id", "customer.id"), ("payer", "payer.id"), ("dotted", "a.b")];
    assert_eq!(
        feeds(&order(), &input, &overrides, &["tenant"]),
        Ok(
            json!({"total": ["total"], "id": ["customer", "id"], "payer": ["payer", "id"], "dotted": ["a.b"]})
        )
    );
}

#[test]
fn lists_everything_that_is_missing_or_does_not_fit() {
    let text = json!({"type": "string"});
    let input = record(
        json!({"id": text, "note": text, "payer": text, "who": text}),
        &["id", "payer", "who"],
    );
    let overrides = [("payer", "payer.id"), ("who", "custmer.id"), ("nte", "note")];
    let error = feeds(&order(), &input, &overrides, &[]).unwrap_err();
    let expected = [
        "there is no argument `nte`",
        "the result has no field `custmer.id`",
        "argument `id` is required and nothing feeds it",
        "argument `payer` is required and its source may be absent",
        "argument `note` cannot be null",
    ];
    let text = error.to_string();
    assert_eq!(text.lines().count(), expected.len(), "{text}");
    assert!(text.lines().zip(expected).all(|(line, start)| line.starts_with(start)), "{text}");
    assert_eq!(error.misfits[4].witness.as_ref().unwrap().get("note"), Some(&Value::Null));
}

#[test]
fn every_variant_of_a_result_must_feed_some_variant_of_the_arguments() {
    let variant = |name: &str| record(json!({name: {"type": "string"}}), &[name]);
    let either = json!({"oneOf": [variant("id"), variant("mail")]});
    assert_eq!(feeds(&either, &either, &[], &[]), Ok(json!({"id": ["id"], "mail": ["mail"]})));
    assert!(feeds(&either, &variant("id"), &[], &[]).is_err());
    assert!(feeds(&json!({"type": "string"}), &variant("id"), &[], &[]).is_err());
}
