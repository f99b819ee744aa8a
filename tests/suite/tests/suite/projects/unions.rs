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

/// Gives the line that is printed for each of the values.
fn read(project: &Project, values: impl Iterator<Item = Value>) -> Vec<String> {
    project.write("app/src/main.rs", APP);
    project.write("app/src/cases.json", &Value::from_iter(values).to_string());
    let printed = project.ok("app", "run");
    printed.lines().filter(|line| line.starts_with("read ")).map(String::from).collect()
}

/// A field, its value, and part of how it is to be read.
type Case = (&'static str, Value, &'static str);

fn assert_read(project: &Project, cases: &[Case]) {
    let lines = read(project, cases.iter().map(|(field, value, _)| json!({*field: value})));
    assert_eq!(lines.len(), cases.len());
    for (line, (_, value, variant)) in lines.iter().zip(cases) {
        assert!(line.starts_with("read ListResult") && line.contains(variant), "{value}: {line}");
    }
}

#[test]
fn a_valid_value_gets_a_variant_that_allows_it() {
    let of = |kind: Value| json!({"type": kind});
    let [text, number, note] =
        [json!("string"), json!("integer"), json!(["string", "null"])].map(of);
    let may_have = |fields: Value| json!({"type": "object", "properties": fields});
    let any = json!({"$ref": "#/$defs/Any"});
    let scalar = json!({"anyOf": [text, {"type": "null"}]});
    let definitions = json!({
        "Cat": may_have(json!({"purrs": text})),
        "Any": {"anyOf": [scalar, {"type": "array", "items": any}]},
        "Base": may_have(json!({"ok": {"type": "boolean"}, "data": {"type": "object"}})),
    });
    let narrowed = |fields| json!({"allOf": [{"$ref": "#/$defs/Base"}, may_have(fields)]});
    let mut full =
        may_have(json!({"id": text, "parent": note, "a": text, "b": text, "c": text, "d": text}));
    full["required"] = json!(["id", "parent"]);
    let fields = json!({
        "cat": {"$ref": "#/$defs/Cat"},
        "any": any,
        "clear": {"anyOf": [may_have(json!({"v": text})), may_have(json!({"v": note}))]},
        "short": {"anyOf": [full, requires(json!({"id": text}))]},
        "ok": {"oneOf": ([true, false].map(|it| narrowed(json!({"ok": {"const": it}}))))},
        "data": {"oneOf": (["a", "b"].map(|it| narrowed(json!({"data": requires(json!({it: text}))}))))},
        "level": {"oneOf": ([[1, 2], [-3, 4]].map(|it| requires(json!({"k": {"enum": it}}))))},
        "common": {"properties": {"n": number}, "oneOf": [{"$ref": "#/$defs/Cat"}, requires(json!({"b": text}))]},
        "list": {"anyOf": [{"type": "array", "prefixItems": [text]}, {"type": "array", "items": number}]},
    });
    let either =
        json!({"type": "object", "anyOf": (["a", "b"].map(|it| requires(json!({it: text}))))});
    let result = json!({"type": "object", "properties": fields, "$defs": definitions});
    let tools = json!([
        {"name": "list", "description": "Lists.", "inputSchema": {}, "outputSchema": result},
        {"name": "maps_search", "description": "Searches.", "inputSchema": either},
    ]);
    let project = Project::new("forms");
    let design = r#"toolwright::toolset! { pub T = from_schemas("t", "tools.json"); } toolwright::design! { T }"#;
    project.write("design/src/lib.rs", design);
    project.write("design/tools.json", &tools.to_string());
    project.ok("xtask", "run -- gen");
    let cases = [
        ("any", json!([null, ["a"]]), "[None, Some(Array("),
        ("clear", json!({"v": null}), "clear: Some(Object2("),
        ("short", json!({"id": "1", "a": "", "b": "", "c": "", "d": ""}), "short: Some(Id2("),
        ("ok", json!({"ok": false}), "ok: Some(OkFalse("),
        ("data", json!({"data": {"b": "1"}}), "data: Some(Object2("),
        ("level", json!({"k": -3}), "level: Some(K2("),
        ("common", json!({"n": 1, "purrs": "y"}), r#"CommonCat { purrs: Some("y"), n: Some(1)"#),
        ("common", json!({"n": 1, "b": "y"}), r#"CommonB { b: "y", n: Some(1)"#),
        ("list", json!([1, 2]), "list: Some(Array2([1, 2]"),
    ];
    assert_read(&project, &cases);
}

#[test]
fn a_field_that_one_copy_gains_costs_no_copy_a_value() {
    let project = Project::new("copies");
    let design = r#"toolwright::toolset! { pub T = from_schemas("t", "tools.json"); } toolwright::design! { T }"#;
    project.write("design/src/lib.rs", design);
    let cat = json!({"$ref": "#/$defs/Cat"});
    let fields = json!({"cat": cat, "pet": {"oneOf": [cat, {"type": "string"}]}});
    let tool = |name, cat: &Value| {
        let result = json!({"type": "object", "properties": fields, "$defs": {"Cat": cat}});
        json!({"name": name, "description": "Lists.", "inputSchema": {}, "outputSchema": result})
    };
    let plain = json!({"type": "object", "properties": {"name": {"type": "string"}}});
    let mut grown = plain.clone();
    grown["properties"]["age"] = json!({"type": "integer"});
    grown["properties"]["home"] = json!({"type": ["string", "null"], "default": null});
    grown["required"] = json!(["home"]);
    for other in [&plain, &grown] {
        let tools = json!([tool("list", &plain), tool("other", other)]);
        project.write("design/tools.json", &tools.to_string());
        project.ok("xtask", "run -- gen");
    }
    let cases = [
        ("cat", json!({"age": 3, "home": null}), "age: Some(3), home: Some(None)"),
        ("cat", json!({"age": null}), r#"other: {"age": Null}"#),
        ("pet", json!({"age": "old"}), r#"other: {"age": String("old")}"#),
    ];
    assert_read(&project, &cases);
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
        ("done", json!({"ok": false}), "done: Some(OkFalse("),
        ("unnamed", json!({"b": 1}), "unnamed: Some(Object2("),
        ("tree", tree, "tree: Some(Not("),
    ];
    let project = Project::new("pets");
    let design = r#"toolwright::toolset! { pub T = from_openapi("t", "api.json"); } toolwright::design! { T }"#;
    project.write("design/src/lib.rs", design);
    for fields in [&json!({"cat": to("Cat")}), &fields] {
        project.write("design/api.json", &document(fields).to_string());
        project.ok("xtask", "run -- gen");
    }
    assert_read(&project, &cases);
    let odd = [json!({"pet": {"purrs": null, "barks": false}}), json!({"pay": {"kind": "Gold"}})];
    let lines = read(&project, odd.into_iter());
    assert!(lines[0].contains("pet: Some(Dog("), "{lines:?}");
    assert!(lines[1].contains("none of the forms of `ListResultPay`"), "{lines:?}");
}
