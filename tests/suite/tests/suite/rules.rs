//! Seeded properties of the rules and readers in `toolwright-contract`.

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use serde_json::{Value, json};
use test_suite::generated::{lab, shapes};
use toolwright_contract::{Json, Verdict, fingerprint, listing, selection, template};

fn any_json() -> impl Strategy<Value = Value> {
    let key = prop::sample::select(
        &[
            "name",
            "tools",
            "inputSchema",
            "type",
            "properties",
            "required",
            "$ref",
            "paging",
            "toolset",
            "items",
        ][..],
    );
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        "(object|string|#|#/properties|.{0,6})".prop_map(Value::from),
    ];
    leaf.prop_recursive(5, 48, 5, move |inner| {
        let fields = prop::collection::vec((key.clone(), inner.clone()), 0..5);
        prop_oneof![
            prop::collection::vec(inner, 0..4).prop_map(Value::from),
            fields.prop_map(Value::from_iter)
        ]
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), cases: 200, failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_fingerprint_ignores_order_name_version_and_owner(tools in Just(lab::contract().tools).prop_shuffle()) {
        let mut toolset = lab::contract();
        (toolset.tools, toolset.name, toolset.version, toolset.owner) = (tools, "other".into(), None, None);
        prop_assert_eq!(fingerprint::of_toolset(&toolset).toolset, lab::FINGERPRINT);
    }

    #[test]
    fn every_64_bit_integer_counts_exactly(number in (1_u64 << 53)..u64::MAX) {
        prop_assert_eq!(fingerprint::canonical(&json!([number])), format!("[{number}]"));
    }

    #[test]
    fn canonical_text_reads_back_as_the_same_value(value in any_json()) {
        prop_assert_eq!(serde_json::from_str::<Value>(&fingerprint::canonical(&value)).unwrap(), value);
    }

    #[test]
    fn every_entry_of_a_listing_is_accepted_or_refused(schemas in prop::collection::vec(any_json(), 1..4)) {
        let tools = schemas.iter().enumerate().map(|(at, schema)| json!({"name": format!("t{at}"), "inputSchema": schema}));
        let read = listing::read(&Value::from_iter(tools).to_string(), "any").unwrap().remove(0);
        let verdict = Verdict::of(read);
        prop_assert_eq!(verdict.accepted.tools().len() + verdict.problems.len(), schemas.len());
    }

    #[test]
    fn any_file_is_read_or_refused_with_a_remedy(value in any_json(), cut in 0..400_usize) {
        let text: String = value.to_string().chars().take(cut).collect();
        match listing::read(&text, "any") {
            Ok(listings) => prop_assert!(listings.into_iter().map(Verdict::of).count() > 0),
            Err(error) => prop_assert!(error.to_string().contains("; "), "{}", error),
        }
    }

    #[test]
    fn the_const_lookup_agrees_with_a_set(names in prop::collection::btree_set("[a-cé_]{0,3}", 0..30), name in "[a-cé_]{0,3}") {
        let sorted: Vec<_> = names.iter().map(String::as_str).collect();
        prop_assert_eq!(selection::contains(&sorted, &name), names.contains(&name));
    }

    #[test]
    fn one_slip_leads_back_to_the_name(name in "[a-z]{5,12}", at in 0..4_usize, slip in 0..3) {
        let mut typed = name.clone().into_bytes();
        match slip {
            0 => drop(typed.remove(at)),
            1 => typed.insert(at, b'q'),
            _ => typed.swap(at, at + 1),
        }
        let typed = String::from_utf8(typed).unwrap();
        prop_assert_eq!(selection::nearest(&["0123456789", &name], &typed), Some(name.as_str()));
    }

    #[test]
    fn any_argument_stays_text_in_both_templates(id in "([\"\\\\{}%#\\x00\\n]|\\{\\{ why \\}\\}|.){0,12}") {
        let tool = lab::Tool::Delete.spec();
        let (asking, arguments) = (tool.contract().confirmation.as_ref().unwrap(), Json::from(json!({"recordId": id})));
        prop_assert_eq!(template::prompt(asking, tool, &arguments), format!("Delete {}?", template::visible(&id)));
        let denied: Value = template::denied(asking, tool, &arguments).unwrap().unwrap().decode().unwrap();
        prop_assert_eq!(denied, json!({"id": id, "note": format!("kept {id}")}));
    }
}

#[test]
fn only_the_second_fingerprint_counts_the_description_and_tags() {
    let changes: [fn(&mut toolwright::contract::Toolset); 2] =
        [|t| t.description.push('.'), |t| t.tags.clear()];
    for change in changes {
        let mut toolset = lab::contract();
        change(&mut toolset);
        let changed = fingerprint::of_toolset(&toolset);
        assert!(changed.tools == lab::TOOLS_FINGERPRINT && changed.toolset != lab::FINGERPRINT);
    }
}

#[test]
fn every_part_of_a_contract_counts_in_its_fingerprint() {
    for tool in lab::contract().tools {
        let whole = json!(tool);
        for key in whole
            .as_object()
            .unwrap()
            .keys()
            .filter(|key| !["name", "inputSchema"].contains(&key.as_str()))
        {
            let mut less = whole.clone();
            less.as_object_mut().unwrap().remove(key);
            assert_ne!(
                fingerprint::of_tool(&serde_json::from_value(less).unwrap()),
                fingerprint::of_tool(&tool),
                "{key}"
            );
        }
    }
}

/// The values were worked out from the recipe alone, in another language.
#[test]
fn the_manuals_example_has_the_fingerprints_that_it_states() {
    let manual = include_str!("../../../../docs/contracts.md");
    let file = manual.split("```json\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let spec = toolwright::ToolsetSpec::from_json("orders", file).unwrap();
    assert!(
        manual.contains(&spec.fingerprints().tools)
            && manual.contains(&spec.fingerprints().toolset)
    );
}

#[test]
fn an_example_cannot_set_a_hidden_argument() {
    let cursor = json!({"kind": "cursor", "cursor": "x"});
    for (key, hiding) in [("injected", json!({"x": "tenant"})), ("paging", cursor)] {
        let input = json!({"properties": {"x": {"type": "string"}}});
        let tool =
            json!({"name": "t", "inputSchema": input, key: hiding, "examples": [{}, {"x": "a"}]});
        let error = toolwright::ToolsetSpec::from_json("any", &tool.to_string()).unwrap_err();
        assert!(error.to_string().contains("example 2 sets `x`"), "{error}");
    }
}

#[test]
fn a_schema_that_is_reached_in_two_ways_is_one_part() {
    let root = json!({"allOf": [{"$ref": "#/allOf/1/anyOf/0"}, {"anyOf": [{"$ref": "#"}]}]});
    assert_eq!(toolwright_contract::schema::in_place(&root, &root).len(), 4);
}

#[test]
fn a_field_of_another_alternative_is_not_suggested_for_itself() {
    let variant = |tag, field: &str| json!({"properties": {"kind": {"const": tag}, field: {}}, "additionalProperties": false});
    let schema = json!({"oneOf": [variant("a", "width"), variant("b", "radius")]});
    let validator = toolwright_contract::Validator::new(&schema).unwrap();
    let said = validator.check(&schema, r#"{"kind": "a", "radius": 1}"#).unwrap_err().to_string();
    assert!(said.starts_with("/radius: belongs to another alternative"), "{said}");
}

#[test]
fn a_contract_keeps_its_fingerprint_through_its_file() {
    use toolwright::{
        ToolsetSpec,
        contract::{Tool, Toolset},
    };
    let union = json!({"anyOf": [{"type": "object"}]});
    let built = ToolsetSpec::new(Toolset::new("any", vec![Tool::new("t", "", union, json!({}))]));
    let built = built.unwrap();
    for (spec, known) in
        [(&built, built.fingerprints().toolset.as_str()), (shapes::spec(), shapes::FINGERPRINT)]
    {
        let read = ToolsetSpec::from_json(spec.name(), &spec.to_contract().to_json().to_string());
        assert_eq!(read.unwrap().fingerprints().toolset, known);
    }
}

#[test]
fn a_template_cannot_build_values_without_bound() {
    let doubling = format!("{{{{ recordId{} }}}}", " | json".repeat(40));
    for prompt in
        ["{{ recordId * 99999999 }}", "{{ recordId | indent(99999999, true) }}", &doubling]
    {
        let asking = toolwright::Confirmation::new(Some(prompt), None);
        let refusal = template::check(&asking, lab::Tool::Delete.spec()).unwrap_err().to_string();
        assert!(refusal.contains("ran out of fuel"), "{refusal}");
    }
}
