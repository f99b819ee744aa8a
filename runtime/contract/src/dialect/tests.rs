use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;

use super::*;
use crate::{ToolId, Validator};

fn object(properties: Value, required: &[&str]) -> Value {
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

fn strict(schema: &Value) -> Form {
    Form::new(schema, Dialect::OpenAiStrict)
}

fn restored(form: &Form, text: &str) -> String {
    form.restore(Json::from_text(text)).to_string()
}

fn accepts(schema: &Value, text: &str) -> bool {
    Validator::new(schema).unwrap().check(schema, text).is_ok()
}

#[test]
fn names_that_would_merge_stay_apart() {
    let name = |id: &str| wire_name(&id.parse().unwrap());
    assert_eq!(name("records.search"), "records_search");
    let long = "x".repeat(76);
    let imitation = name("stock_bin.row").replacen('_', ".", 1);
    for (a, b) in [
        ("stock.bin_row", "stock_bin.row"),
        ("a.get-item", "a.get_item"),
        ("a.订单", "a.发票"),
        (&format!("a.{long}1"), &format!("a.{long}2")),
        ("stock_bin.row", &imitation),
    ] {
        assert_ne!(name(a), name(b));
    }
    assert_ne!(name("tool.search"), "tool_search");
}

#[test]
fn strict_closes_every_object_but_cannot_close_a_map() {
    let address = json!({"type": "object", "properties": {"city": {"type": "string"}}});
    let form =
        strict(&json!({"type": "object", "properties": {"to": address}, "required": ["to"]}));
    assert!(accepts(form.schema(), r#"{"to":{"city":null}}"#));
    assert!(!accepts(form.schema(), r#"{"to":{"city":"Oslo","zip":1}}"#));
    let map = json!({"type": "object", "additionalProperties": {"type": "string"}});
    for open in [map, json!({"type": "object"}), json!({}), json!(true)] {
        assert!(!strict(&object(json!({"labels": open}), &[])).is_strict());
    }
}

#[test]
fn strict_keeps_a_description_beside_a_reference_and_has_no_one_of() {
    let mut schema =
        object(json!({"level": {"$ref": "#/$defs/U", "description": "How urgent."}}), &["level"]);
    schema["$defs"] = json!({"U": {"oneOf": [{"const": "low", "description": "Later."}]}});
    let form = strict(&schema);
    assert_eq!(
        form.schema()["properties"]["level"],
        json!({"description": "How urgent.", "anyOf": [{"$ref": "#/$defs/U"}]})
    );
    let low = json!({"const": "low", "type": "string", "description": "Later."});
    assert_eq!(form.schema()["$defs"]["U"], json!({"anyOf": [low]}));
}

#[test]
fn only_a_null_that_strict_mode_forced_counts_as_absent() {
    let fields = json!({"size": {"type": "integer", "default": 20}, "note": {"type": ["string", "null"], "default": null}});
    let rows = json!({"type": "array", "items": object(fields, &[])});
    let form = strict(&object(json!({"rows": rows}), &[]));
    assert!(form.schema().to_string().contains("(default: 20)"));
    assert_eq!(
        restored(
            &form,
            r#"{"rows":[{"size":null,"note":null},{"size":123456789012345678901234567890}]}"#
        ),
        r#"{"rows":[{},{"size":123456789012345678901234567890}]}"#
    );
    assert_eq!(restored(&form, " "), "{}");
    assert_eq!(restored(&form, r#"{"rows":null"#), r#"{"rows":null"#);
}

#[test]
fn a_field_that_null_may_clear_is_never_forced() {
    let patch = json!({"type": "object", "properties": {"assignee": {"type": ["string", "null"]}}});
    assert!(!strict(&patch).is_strict());
}

#[test]
fn a_recursive_union_at_the_root_is_wrapped_and_unwrapped() {
    let by_id = object(json!({"id": {"type": "integer"}}), &["id"]);
    let any = object(json!({"any": {"type": "array", "items": {"$ref": "#"}}}), &["any"]);
    let schema = json!({"oneOf": [by_id, any]});
    let arguments = r#"{"any":[{"id":7}]}"#;
    for dialect in [Dialect::OpenAi, Dialect::OpenAiStrict, Dialect::Anthropic] {
        let form = Form::new(&schema, dialect);
        let sent = form.present(Json::from_text(arguments));
        assert_eq!(form.schema()["required"], json!(["input"]));
        assert!(accepts(form.schema(), sent.as_str()));
        assert_eq!(restored(&form, sent.as_str()), arguments);
    }
    assert_eq!(refusals(&schema), []);
}

#[test]
fn older_drafts_are_brought_up_to_date() {
    let schema = json!({
        "$schema": "http://json-schema.org/draft-04/schema#",
        "properties": {
            "pair": {"type": "array", "items": [{"$ref": "#/definitions/n"}]},
            "list": {"type": "array"}
        },
        "definitions": {"n": {"minimum": 0, "exclusiveMinimum": true}, "unused": {}}
    });
    let expected = json!({
        "type": "object",
        "properties": {
            "pair": {"type": "array", "prefixItems": [{"$ref": "#/$defs/n"}], "items": {}},
            "list": {"type": "array", "items": {}}
        },
        "$defs": {"n": {"exclusiveMinimum": 0}}
    });
    assert_eq!(*Form::new(&schema, Dialect::Anthropic).schema(), expected);
}

#[test]
fn refusals_name_the_field() {
    let mut schema = object(json!({"to": {"$ref": "#/$defs/A"}, "tag": {"$ref": "#anchor"}}), &[]);
    schema["$defs"] = json!({"A": object(json!({"住所": {"type": "string"}}), &[])});
    let found: Vec<_> = refusals(&schema).into_iter().map(|it| (it.provider, it.field)).collect();
    assert_eq!(found, [("OpenAI and Anthropic", "tag".into()), ("Anthropic", "to.住所".into())]);
}

/// A schema with a value that fits it, in which optional fields are left out.
fn schema_and_value() -> impl Strategy<Value = (Value, Value)> {
    let leaf = prop_oneof![
        any::<i64>().prop_map(|n| (json!({"type": "integer"}), json!(n))),
        Just((json!({"type": ["string", "null"]}), Value::Null)),
    ];
    leaf.prop_recursive(3, 16, 3, |inner| {
        let fields =
            prop::collection::btree_map("[a-c名 $]{1,2}", (inner.clone(), any::<bool>()), 0..3);
        prop_oneof![
            inner.prop_map(|(items, item)| (
                json!({"type": "array", "items": items}),
                json!([item])
            )),
            fields.prop_map(|fields| {
                let sent = || fields.iter().filter(|(_, (_, is_sent))| *is_sent);
                let properties = fields.iter().map(|(name, ((it, _), _))| (name, it.clone()));
                let required: Vec<_> = sent().map(|(name, _)| name.as_str()).collect();
                let value = sent().map(|(name, ((_, it), _))| (name, it.clone()));
                (object(properties.collect(), &required), value.collect())
            }),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(3), ..Default::default() })]

    #[test]
    fn wire_names_are_legal_and_distinct(ids in prop::collection::btree_set(("[a_é-]{1,3}", "[a_.é]{1,3}|a{60,70}"), 1..40)) {
        let names: std::collections::HashSet<_> =
            ids.iter().map(|(toolset, name)| wire_name(&ToolId::new(toolset, name))).collect();
        prop_assert_eq!(names.len(), ids.len());
        prop_assert!(names.iter().all(|name| name.len() <= 64 && name.chars().all(names::is_legal)));
    }

    #[test]
    fn arguments_survive_the_round_trip((field, value) in schema_and_value()) {
        let (schema, arguments) = (object(json!({"x": field}), &["x"]), json!({"x": value}));
        for dialect in [Dialect::OpenAi, Dialect::OpenAiStrict, Dialect::Anthropic] {
            let form = Form::new(&schema, dialect);
            let sent = form.present(arguments.clone().into());
            prop_assert!(form.is_strict() || accepts(form.schema(), sent.as_str()));
            prop_assert_eq!(&form.restore(sent).decode::<Value>().unwrap(), &arguments);
        }
    }
}

#[test]
fn our_own_option_is_strict_and_its_null_never_clears() {
    let fields = json!({"assignee": {"type": ["string", "null"]}});
    let closed = json!({"type": "object", "properties": fields, "additionalProperties": false});
    assert!(!Form::new(&closed, Dialect::OpenAiStrict).is_strict());
    let own = Form::new(&closed, Dialect::OpenAiStrictDeclared);
    assert!(own.is_strict() && restored(&own, r#"{"assignee":null}"#) == "{}");
}
