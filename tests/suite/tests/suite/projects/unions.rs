//! Which variant a value of an imported union becomes.

use serde_json::{Value, json};
use test_suite::Project;

/// Prints how each case is read, if it is written back as it came.
const APP: &str = r##"mod generated;

use generated::t::*;
use toolwright::serde_json::{Value, from_str, from_value, json, to_value};

fn main() {
    let _: Option<Cat> = from_value::<ListResult>(json!({"cat": {}})).unwrap().cat;
    for case in from_str::<Vec<Value>>(include_str!("cases.json")).unwrap() {
        match from_value::<ListResult>(case.clone()) {
            Ok(read) if to_value(&read).unwrap() == case => println!("read {read:?}"),
            Ok(read) => println!("read without its nulls {read:?}"),
            Err(error) => println!("read nothing: {error}"),
        }
    }
}
"##;

fn to(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

fn requires(fields: Value) -> Value {
    let required = Vec::from_iter(fields.as_object().unwrap().keys());
    json!({"type": "object", "properties": fields, "required": required})
}

fn document(fields: &Value) -> Value {
    let [text, flag, note] = [json!("string"), json!("boolean"), json!(["string", "null"])]
        .map(|it| json!({"type": it}));
    let node =
        |op| requires(json!({"args": {"type": "array", "items": to("Node")}, "op": {"const": op}}));
    let schemas = json!({
        "Cat": requires(json!({"purrs": flag})),
        "Dog": requires(json!({"barks": flag})),
        "Owned": requires(json!({"id": text, "owner": note})),
        "Stray": requires(json!({"id": text, "found": note})),
        "Card": requires(json!({"kind": text})),
        "Cash": requires(json!({"kind": text, "coins": flag})),
        "Pair": {"type": "object", "properties": {"a": text, "b": text}},
        "Node": {"oneOf": [node("and"), node("or"), node("not")]},
    });
    let content = json!({"application/json": {"schema": {"type": "object", "properties": fields}}});
    let responses = json!({"200": {"description": "", "content": content}});
    let list = json!({"operationId": "list", "summary": "Lists.", "responses": responses});
    json!({"openapi": "3.1.0", "info": {"title": "Pets", "version": "1"}, "paths": {"/": {"get": list}}, "components": {"schemas": schemas}})
}

#[test]
fn a_rest_result_gets_the_variant_that_fits_best_and_a_definition_stays_one_type() {
    let pets = |wrap: fn(Value) -> Value| json!({"oneOf": [wrap(to("Cat")), wrap(to("Dog"))]});
    let pair = |key| json!({"allOf": [to("Pair"), {"required": [key]}]});
    let done = |ok| requires(json!({"ok": {"const": ok}}));
    let unnamed =
        |key| json!({"type": "object", "properties": {"x": {"type": "string"}}, "required": [key]});
    let fields = json!({
        "pet": {"oneOf": [to("Cat"), to("Dog"), to("Owned"), to("Stray"), {"type": "object"}]},
        "cat": to("Cat"),
        "list": pets(|it| json!({"type": "array", "items": it})),
        "map": pets(|it| json!({"type": "object", "additionalProperties": it})),
        "inner": pets(|it| requires(json!({"v": it}))),
        "pay": {"oneOf": [to("Cash"), to("Card")], "discriminator": {"propertyName": "kind"}},
        "pair": {"oneOf": [pair("a"), pair("b")]},
        "done": {"oneOf": [done(true), done(false)]},
        "unnamed": {"oneOf": [unnamed("a"), unnamed("b")]},
        "tree": to("Node"),
    });
    // Were each form decoded in turn, this would take 3^40 steps.
    let tree = (0..40).fold(json!([]), |args, _| json!([{"args": args, "op": "not"}]))[0].take();
    let cases = [
        ("pet", json!({"purrs": true}), "pet: Some(Cat(Cat {"),
        ("pet", json!({"barks": true, "age": 1}), "pet: Some(Dog("),
        ("pet", json!({"id": "1", "owner": null}), "pet: Some(Owned("),
        ("pet", json!({"id": "1", "found": null}), "pet: Some(Stray("),
        ("pet", json!({"flies": true}), "pet: Some(Object("),
        ("list", json!([{"barks": true}]), "[Dog { barks: Some(true)"),
        ("map", json!({"k": {"barks": true}}), "Dog { barks: Some(true)"),
        ("inner", json!({"v": {"barks": true}}), "Dog { barks: Some(true)"),
        ("pay", json!({"kind": "Cash"}), "pay: Some(Cash("),
        ("pay", json!({"kind": "Card", "coins": true}), "pay: Some(Card("),
        ("pair", json!({"b": "1"}), "Pair { a: None, b: Some("),
        ("done", json!({"ok": false}), "done: Some(Ok2("),
        ("unnamed", json!({"b": 1}), "unnamed: Some(Object2("),
        ("tree", tree, "tree: Some(Not("),
    ];
    let project = Project::new("pets");
    let design = r#"toolwright::toolset! { pub T = from_openapi("t", "api.json"); } toolwright::design! { T }"#;
    project.write("design/src/lib.rs", design);
    project.write("app/src/main.rs", APP);
    let odd = [json!({"pet": {"purrs": null, "barks": false}}), json!({"pay": {"kind": "Gold"}})];
    let all = cases.iter().map(|(field, value, _)| json!({*field: value})).chain(odd);
    project.write("app/src/cases.json", &Value::from_iter(all).to_string());
    for fields in [&json!({"cat": to("Cat")}), &fields] {
        project.write("design/api.json", &document(fields).to_string());
        project.ok("xtask", "run -- gen");
    }
    let printed = project.ok("app", "run");
    let lines = Vec::from_iter(printed.lines().filter(|line| line.starts_with("read ")));
    for (line, (_, value, variant)) in lines.iter().zip(&cases) {
        assert!(line.starts_with("read ListResult") && line.contains(variant), "{value}: {line}");
    }
    let [null, unknown] = lines[cases.len()..] else { panic!("{printed}") };
    assert!(null.contains("pet: Some(Dog("), "{null}");
    assert!(unknown.contains("none of the forms of `ListResultPay`"), "{unknown}");
}
