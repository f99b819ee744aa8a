use serde_json::{Map, Value, json};

use super::{generate::as_draft7, inputs, outputs, record, validator};
use crate::diff::{Impact, Report, Verdict};

fn field(schema: Value) -> Value {
    record(json!({"v": schema}), &["v"])
}

fn said(report: &Report) -> Vec<&str> {
    report.changes.iter().map(|change| change.message.as_str()).collect()
}

#[test]
fn narrowing_breaks_inputs_and_widening_breaks_outputs() {
    let text = json!({"type": "string"});
    let tagged = |tags: &[&str]| {
        let variant = |tag: &&str| record(json!({"kind": {"const": tag}}), &["kind"]);
        json!({"oneOf": Value::from_iter(tags.iter().map(variant))})
    };
    for (wide, narrow) in [
        (json!({"type": "number"}), json!({"type": "integer"})),
        (json!({"type": ["string", "null"]}), text.clone()),
        (json!({"enum": ["a", "b"]}), json!({"const": "a"})),
        (text.clone(), json!({"enum": ["a", "b"]})),
        (text.clone(), json!({"type": "string", "pattern": "^a"})),
        (
            json!({"pattern": "^[A-Z]{2}-\\d+$"}),
            json!({"pattern": "^[A-Z]{2}-\\d+$", "maxLength": 9}),
        ),
        (json!({"minimum": 0.25}), json!({"exclusiveMinimum": 0.25})),
        (json!({"maximum": (1_u64 << 53) + 1}), json!({"maximum": 1_u64 << 53})),
        (json!({"multipleOf": 2}), json!({"multipleOf": 4})),
        (json!({"items": text}), json!({"items": text, "uniqueItems": true})),
        (json!({"uniqueItems": true}), json!({"uniqueItems": true, "maxItems": 3})),
        (json!({"prefixItems": [text]}), json!({"prefixItems": [text], "items": false})),
        (json!({"type": "object"}), json!({"type": "object", "additionalProperties": text})),
        (json!({"type": "object"}), json!({"type": "object", "maxProperties": 2})),
        (json!({"patternProperties": {"^x": {}}}), json!({"patternProperties": {"^x": text}})),
        (
            json!({"anyOf": [{"minimum": 0}, {"maximum": 5}]}),
            json!({"oneOf": [{"minimum": 0}, {"maximum": 5}]}),
        ),
        (tagged(&["a", "b", "c"]), tagged(&["b", "a"])),
    ] {
        let (wide, narrow) = (field(wide), field(narrow));
        for report in [inputs(&wide, &narrow), outputs(&narrow, &wide)] {
            let witness =
                report.changes[0].witness.as_ref().unwrap_or_else(|| panic!("{wide}\n{report}"));
            assert!(validator(&wide).is_valid(witness) && !validator(&narrow).is_valid(witness));
            assert!(report.changes[0].path.starts_with("/v"), "{report}");
        }
        for report in [inputs(&narrow, &wide), outputs(&wide, &narrow)] {
            assert_eq!(report.impact(), Some(Impact::Addition), "{wide}\n{report}");
        }
    }
}

#[test]
fn fields_may_come_but_not_go_whether_or_not_the_object_is_closed() {
    for (is_open, gone) in
        [(true, json!({})), (false, json!({})), (true, json!({"type": "string"}))]
    {
        let mut pair = [record(json!({"a": {}}), &[]), record(json!({"a": {}, "b": gone}), &[])];
        pair.iter_mut().for_each(|schema| schema["additionalProperties"] = is_open.into());
        let [less, more] = &pair;
        for (compare, noun) in
            [(inputs as fn(&Value, &Value) -> Report, "argument"), (outputs, "result field")]
        {
            assert_eq!(compare(less, more).verdict(), Verdict::Compatible);
            assert_eq!(said(&compare(less, more)), [format!("{noun} `b` was added")]);
            assert_eq!(compare(more, less).verdict(), Verdict::Breaking);
            assert_eq!(said(&compare(more, less)), [format!("{noun} `b` was removed")]);
        }
    }
}

#[test]
fn a_removed_argument_is_breaking_even_if_no_value_shows_it() {
    let text = json!({"type": "string"});
    let map = |mut schema: Value| {
        schema["additionalProperties"] = text.clone();
        schema
    };
    let (named, bare) = (record(json!({"a": text}), &[]), map(json!({"type": "object"})));
    let unfilled = record(json!({"a": {"enum": []}}), &["a"]);
    for (old, new) in
        [(&named, &bare), (&map(named.clone()), &bare), (&unfilled, &json!({"type": "object"}))]
    {
        let report = inputs(old, new);
        assert_eq!(
            (report.verdict(), said(&report)[0]),
            (Verdict::Breaking, "argument `a` was removed")
        );
    }
    let required = map(json!({"type": "object", "required": ["a"]}));
    assert_eq!(inputs(&required, &bare).verdict(), Verdict::Compatible);
}

#[test]
fn a_witness_is_found_away_from_the_plainest_value() {
    let pattern = |pattern: &str| json!({"type": "string", "pattern": pattern});
    let text = json!({"type": "string"});
    let pair = record(json!({"a": text, "b": text, "c": text}), &["c"]);
    let mut conditional = pair.clone();
    conditional["if"] = record(json!({"a": {"const": "x"}}), &["a"]);
    conditional["then"] = json!({"required": ["b"]});
    for (wide, narrow) in [
        (pattern("^[a-z]+$"), pattern("^[a-f]+$")),
        (pattern("^\\d{4}$"), pattern("^[0-5]{4}$")),
        (pattern("^(asc|desc|none)$"), pattern("^(asc|desc)$")),
        (pattern("^[a-z0-9_-]{3,8}$"), pattern("^[a-z0-9_]{3,8}$")),
        (pattern("^[a-z]{1,20}$"), pattern("^[a-z]{1,10}$")),
        (json!({"type": "number"}), json!({"type": "number", "maximum": 1e20})),
        (json!({"type": "integer"}), json!({"type": "integer", "minimum": i64::MIN})),
        (text.clone(), json!({"type": "string", "not": {"const": "root"}})),
        (pair, conditional),
    ] {
        let (wide, narrow) = (field(wide), field(narrow));
        let report = inputs(&wide, &narrow);
        let witness = report.changes[0].witness.as_ref().unwrap_or_else(|| panic!("{report}"));
        assert!(validator(&wide).is_valid(witness) && !validator(&narrow).is_valid(witness));
    }
}

#[test]
fn a_second_variant_is_not_the_first_with_a_field_missing() {
    let [a, b] = ["a", "b"].map(|tag| record(json!({tag: {"type": "string"}}), &[tag]));
    let report = outputs(&field(a.clone()), &field(json!({"oneOf": [a, b]})));
    assert_eq!(said(&report)[0], "result field `v` can now also be one kind of object");
    assert_eq!(report.changes[0].witness, Some(json!({"v": {"b": "a"}})));
}

#[test]
fn an_object_without_properties_is_a_map_except_as_the_whole_input() {
    let (bare, declared) =
        (json!({"type": "object"}), record(json!({"a": {"type": "string"}}), &[]));
    assert_eq!(inputs(&bare, &declared).verdict(), Verdict::Compatible);
    assert_eq!(inputs(&field(bare), &field(declared.clone())).verdict(), Verdict::Breaking);
    let emptied = inputs(&field(declared.clone()), &field(record(json!({}), &[])));
    assert_eq!(
        (emptied.verdict(), said(&emptied)[0]),
        (Verdict::Breaking, "argument `v/a` was removed")
    );
    let map = json!({"type": "object", "additionalProperties": true});
    assert_eq!(inputs(&map, &declared).verdict(), Verdict::Breaking);
}

fn tree(name: &str, label: Value) -> Value {
    let link = json!({"$ref": format!("#/$defs/{name}")});
    let node =
        record(json!({"label": label, "children": {"type": "array", "items": link}}), &["label"]);
    let mut root = field(link);
    root["$defs"] = json!({name: node});
    root
}

#[test]
fn sees_through_spelling() {
    let (text, none) = (json!({"type": "string"}), json!({"type": "null"}));
    let pair = field(json!({"prefixItems": [text, none], "items": false}));
    let parts = [record(json!({"a": text}), &["a"]), record(json!({"b": text}), &[])];
    let range = |low, high| json!({"type": "integer", "minimum": low, "maximum": high});
    for (old, new) in [
        (tree("Node", text.clone()), as_draft7(&tree("Renamed", text.clone()))),
        (as_draft7(&pair), pair),
        (field(json!({"type": ["string", "null"]})), field(json!({"oneOf": [none, text]}))),
        (
            field(json!({"enum": ["a", "b"]})),
            field(json!({"oneOf": [{"const": "b"}, {"const": "a"}]})),
        ),
        (field(json!({"type": "boolean"})), field(json!({"enum": [false, true]}))),
        (field(range(0, 9)), field(json!({"anyOf": [range(0, 4), range(5, 9)]}))),
        (json!({"allOf": parts}), record(json!({"a": text, "b": text}), &["a"])),
        (field(text), field(json!({"type": "string", "format": "uri", "description": "New."}))),
    ] {
        for report in [inputs(&old, &new), inputs(&new, &old), outputs(&old, &new)] {
            assert_eq!(report.impact(), Some(Impact::Wording), "{old}\n{report}");
        }
    }
}

#[test]
fn a_change_in_a_recursive_type_is_reported_once() {
    let report =
        inputs(&tree("A", json!({"type": "number"})), &tree("B", json!({"type": "integer"})));
    assert_eq!(said(&report), ["argument `v/label` is now always an integer"]);
    assert_eq!(report.changes[0].witness, Some(json!({"v": {"label": 0.5}})));
}

#[test]
fn a_null_witness_is_not_a_missing_one() {
    let report = outputs(&json!({"type": "string"}), &json!({"type": ["string", "null"]}));
    assert_eq!(report.changes[0].witness, Some(Value::Null));
    assert_eq!(json!(report)["changes"][0]["hasWitness"], true);
}

#[test]
fn what_cannot_be_read_or_proved_is_undecided() {
    for (old, new) in [
        (json!({"pattern": "^(a|b)c$"}), json!({"pattern": "^[ab]c$"})),
        (json!({"type": "array"}), json!({"type": "array", "unevaluatedItems": false})),
        (json!({"type": "string"}), json!({"type": "text"})),
        (json!({"type": "string"}), json!({"$ref": "#/properties/v"})),
    ] {
        assert_eq!(inputs(&field(old), &field(new)).verdict(), Verdict::Undecided);
    }
}

#[test]
fn schemas_built_to_explode_run_out_of_budget() {
    let choices = |least: u32| {
        let side =
            |name: String| json!({"properties": {&name: {"minimum": least}}, "required": [name]});
        let choice = |n| json!({"anyOf": [side(format!("a{n}")), side(format!("b{n}"))]});
        json!({"type": "object", "allOf": Value::from_iter((0..40).map(choice))})
    };
    let doubling = |least: u32, keyword: &str, wrap: fn(Value) -> Value| {
        let next = |n: u32| wrap(json!({"$ref": format!("#/$defs/{}", n + 1)}));
        let level = |n: u32| (n.to_string(), json!({keyword: [next(n), next(n)]}));
        let mut levels: Map<_, _> = (0..40).map(level).collect();
        levels.insert("40".into(), json!({"type": "integer", "minimum": least}));
        json!({"type": "object", "properties": {"v": {"$ref": "#/$defs/0"}}, "$defs": levels})
    };
    for [old, new] in [
        [0, 1].map(choices),
        [0, 1].map(|least| doubling(least, "allOf", |link| link)),
        [0, 1].map(|least| doubling(least, "oneOf", |link| link)),
    ] {
        assert_eq!(inputs(&old, &new).verdict(), Verdict::Undecided);
    }
    // These are small as graphs, and only validating a witness explodes.
    for keyword in ["allOf", "anyOf"] {
        let [old, new] = [0, 1].map(|least| doubling(least, keyword, field));
        assert!(inputs(&old, &new).verdict().is_breaking());
    }
}
