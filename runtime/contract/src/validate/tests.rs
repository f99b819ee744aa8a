use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::{Effort, Validator};

fn check(schema: &Value, text: &str) -> Result<(), String> {
    Validator::new(schema).unwrap().check(schema, text).map_err(|found| found.to_string())
}

#[test]
fn a_number_is_judged_by_all_its_digits() {
    for (schema, text, is_valid) in [
        (json!({"type": "integer", "maximum": 100}), "100.000000000000000001", false),
        (json!({"type": "integer"}), "7.000000000000000000001", false),
        (json!({"type": "integer"}), "7.000000000000000000000", true),
        (json!({"type": "integer"}), "123456789012345678901", true),
        (json!({"type": "integer"}), "123456789012345678901.5", false),
        (json!({"maximum": 100}), "100.000000000000000001", false),
        (json!({"maximum": 100}), "99.999999999999999999", true),
        (json!({"minimum": 0}), "-1e-400", false),
        (json!({"minimum": i64::MIN}), "-9223372036854775809", false),
        (json!({"maximum": 1e20}), "100000000000000000000", true),
        (json!({"maximum": 1e20}), "100000000000000000001", false),
        (json!({"const": 1}), "1.00000000000000000001", false),
        (json!({"enum": [1, 2]}), "1.00000000000000000001", false),
        (json!({"enum": [1, "a", [3]]}), "1.00000000000000000001", false),
        (json!({"multipleOf": 2}), "100000000000000000001", false),
        (json!({"multipleOf": 2}), "100000000000000000002", true),
        (json!({"maximum": 0.1, "multipleOf": 0.1}), "0.10000000000000001", true),
    ] {
        assert_eq!(check(&schema, text).is_ok(), is_valid, "{text} for {schema}");
    }
}

#[test]
fn patterns_with_lookarounds_keep_their_meaning_on_ordinary_text() {
    let password = json!({"type": "string", "pattern": r"(?=.*[A-Z])(?=.*\d).{8,}"});
    assert_eq!(check(&password, r#""correct H0rse""#), Ok(()));
    assert!(check(&password, r#""correct horse""#).unwrap_err().contains("does not match"));
    let without = json!({"pattern": "^(?:(?!<script).)*$"});
    let long = "word ".repeat(10_000);
    assert_eq!(check(&without, &json!(long).to_string()), Ok(()));
    assert!(check(&without, &json!(long + "<script").to_string()).is_err());
}

#[test]
fn a_match_that_is_given_up_passes_nothing() {
    let costly = json!({"pattern": r"(?=.*[A-Z])(?=.*\d).{8,}"});
    let long = "a".repeat(200_000);
    let keyed = json!({"patternProperties": {costly["pattern"].as_str().unwrap(): false}});
    for (schema, value) in [
        (json!({"not": costly}), json!(long)),
        (json!({"propertyNames": costly}), json!({&long: 1})),
        (keyed, json!({&long: 1})),
        (costly, json!(long)),
    ] {
        assert!(check(&schema, &value.to_string()).unwrap_err().contains("too much work"));
    }
}

#[test]
fn patterns_that_would_fill_the_memory_are_refused() {
    let fields =
        (0..200).map(|n| (n.to_string(), json!({"pattern": format!(r"\p{{L}}{{99}}{n}")})));
    let refusal = Validator::new(&json!({"properties": Value::from_iter(fields)})).err().unwrap();
    assert!(refusal.message.contains("repeat too much"), "{refusal}");
}

#[test]
fn brief_effort_gives_no_verdict_on_costly_work() {
    let schema = json!({"items": {"type": "integer"}});
    let validator = Validator::new(&schema).unwrap();
    let of = |items| validator.within(Effort::Brief, &schema, &json!(vec![1; items]).to_string());
    assert_eq!((of(100), of(30_000)), (Some(Ok(())), None));
}

#[test]
fn patterns_are_read_as_javascript_reads_them() {
    for (pattern, good, bad) in [
        (r"^[\w-.]+$", "a-b.c", "a,b"),
        (r"^[.-\d]+$", "1-.", "/"),
        ("^[^]*x$", "a\nx", "a"),
        ("^a[]?$", "a", "a]"),
        (r"^{\w+}$", "{a}", "a"),
        ("^[[a&&b]+$", "[&", "c"),
        (r"^\<\ud83d\ude00{2}\>$", "<😀😀>", "😀"),
        (r"^\p{L}{2}\d$", "éa1", "éa:"),
    ] {
        let schema = json!({"pattern": pattern, "patternProperties": {pattern: false}});
        let passes = |value: Value| check(&schema, &value.to_string()).is_ok();
        assert!(passes(json!(good)) && !passes(json!(bad)), "{pattern}");
        assert!(!passes(json!({good: 1})) && passes(json!({bad: 1})), "{pattern}");
    }
}

#[test]
fn work_that_the_schema_alone_makes_is_counted_too() {
    let hidden =
        Value::from_iter((0..400).map(|n| json!({"pattern": format!("(a{{300}}){{300}}{n}")})));
    assert!(Validator::new(&json!({"$ref": "#/x", "x": {"allOf": hidden}})).is_err());
    assert!(Validator::new(&json!({"pattern": "a{18446744073709551615,}"})).is_err());
    let wide = json!({"items": {"allOf": vec![json!({"not": false}); 1000]}});
    let zeros = json!(vec![0; 10_000]).to_string();
    assert_eq!(Validator::new(&wide).unwrap().within(Effort::Brief, &wide, &zeros), None);
    assert!(check(&json!({"const": {"a": 100}}), r#"{"a":100.000000000000000001}"#).is_err());
    assert!(check(&json!({"enum": [[100], 1]}), "[100.000000000000000001]").is_err());

    let many = |items| json!({"type": "array", "minItems": 256, "items": items});
    let large = many(many(json!({"examples": [vec![json!({"a": 0}); 1000]]})));
    assert!(crate::schema::sample(&large, crate::schema::Fields::All).to_string().len() < 200_000);
}

fn schemas() -> impl Strategy<Value = Value> {
    let leaf = prop::sample::select(vec![
        json!(true),
        json!({"$ref": "#"}),
        json!({"type": "integer", "maximum": 1}),
        json!({"type": ["string", "object"], "pattern": "^(?!b)a*$"}),
        json!({"enum": [0, "a", [1]]}),
        json!({"required": ["a"], "propertyNames": {"maxLength": 1}}),
        json!({"uniqueItems": true, "minItems": 1}),
    ]);
    let inside = |leaf: BoxedStrategy<Value>| {
        (leaf.clone(), leaf, 0..7).prop_map(|(a, b, kind)| match kind {
            0 => json!({"properties": {"a": a}, "additionalProperties": b}),
            1 => json!({"items": a, "contains": b}),
            2 => json!({"anyOf": [{"items": a}, {"additionalProperties": b}]}),
            3 => json!({"oneOf": [{"items": a}, {"properties": {"a": b}}]}),
            4 => json!({"patternProperties": {"^(?!b)": a}, "unevaluatedProperties": b}),
            5 => json!({"not": {"items": a}, "additionalProperties": b}),
            _ => json!({"if": {"items": a}, "then": {"additionalProperties": b}}),
        })
    };
    inside(leaf.prop_recursive(3, 12, 2, inside).boxed())
}

fn values() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![(0..3).prop_map(Value::from), "[ab]{0,2}".prop_map(Value::from)];
    leaf.prop_recursive(4, 16, 3, |inner| {
        let fields = prop::collection::btree_map("[ab]{1,2}", inner.clone(), 0..3);
        let items = prop::collection::vec(inner, 0..3);
        prop_oneof![fields.prop_map(Value::from_iter), items.prop_map(Value::from)]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(14), ..Default::default() })]

    #[test]
    fn the_meter_changes_no_verdict(schema in schemas(), value in values()) {
        let plain = jsonschema::is_valid(&schema, &value);
        prop_assert_eq!(check(&schema, &value.to_string()).is_ok(), plain);
    }
}
