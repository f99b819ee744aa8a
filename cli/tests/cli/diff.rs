use serde_json::{Value, json};

use crate::{Ran, data, toolwright};

fn tool(toolset: &str, name: &str, id: Value) -> Value {
    let input = json!({"type": "object", "properties": {"id": id}, "required": ["id"]});
    json!({"toolset": toolset, "name": name, "inputSchema": input})
}

fn diff(old: &Value, new: &Value, flags: &[&str]) -> Ran {
    let args = [&["diff", "old", "new"], flags].concat();
    toolwright(&args, &[("old", &old.to_string()), ("new", &new.to_string())])
}

#[test]
fn reads_like_a_compiler_and_fails_on_a_break() {
    let old = tool("shop", "status", json!({"type": ["string", "null"]}));
    let new = json!({"name": "orders", "tools": [tool("", "status", json!({"type": "string"}))]});
    let ran = diff(&old, &new, &[]);
    let expected = r#"error[breaking]: argument `id` can no longer be null
  --> orders.status: inputSchema at /id
   |
   | {"id":null}
   |
   = the old version accepts these arguments; the new one does not

verdict: breaking (changes: 1 breaking)
"#;
    assert_eq!((ran.status, ran.stdout.as_str()), (1, expected));
    let change = &diff(&old, &new, &["--json"]).json()["changes"][0];
    let shown = ["tool", "side", "breaking", "path", "witness"].map(|key| &change[key]);
    assert_eq!(json!(shown), json!(["status", "input", true, "/id", {"id": null}]));
    let back = diff(&new, &old, &["--json"]);
    assert_eq!((back.status, &back.json()["verdict"]), (0, &json!("compatible")));
    assert_eq!(toolwright(&["diff", "missing", "missing"], &[]).status, 2);
}

#[test]
fn a_change_that_many_paths_share_is_told_once_with_its_tools() {
    let listing = |id: Value| {
        let within = |name: &str, field: &Value| json!({"properties": {name: field}});
        let card = within("card", &within("id", &id));
        let twice = json!({"properties": {"own": card, "partners": card}});
        let mut tools = ["a", "b"].map(|name| tool("shop", name, twice.clone())).to_vec();
        tools.push(tool("shop", "c", within("payee", &within("id", &id))));
        json!({"tools": tools})
    };
    let (old, new) =
        (listing(json!({"type": ["string", "null"]})), listing(json!({"type": "string"})));
    let text = diff(&old, &new, &[]).stdout;
    assert_eq!(text.matches("can no longer be null").count(), 2, "{text}");
    assert!(
        text.contains("`id/own/card/id`")
            && text.contains("4 places change in this way, in a, b\n"),
        "{text}"
    );
    assert!(text.contains("`id/payee/id`") && text.ends_with("(changes: 5 breaking)\n"), "{text}");
    assert_eq!(diff(&old, &new, &["--json"]).json()["changes"].as_array().unwrap().len(), 5);

    // Each tool loses another alternative, in the same words.
    let without = |lost: &dyn Fn(usize) -> usize| {
        let variant = |n| json!({"type": "object", "properties": {format!("v{n}"): {}}, "required": [format!("v{n}")]});
        let each = |at: usize| {
            tool(
                "shop",
                &format!("t{at}"),
                json!({"anyOf": Value::from_iter((0..4).filter(|n| *n != lost(at)).map(variant))}),
            )
        };
        json!({"tools": Value::from_iter((0..4).map(each))})
    };
    let text = diff(&without(&|_| 9), &without(&|at| at), &[]).stdout;
    assert_eq!(text.matches("error[breaking]").count(), 4, "{text}");
}

#[test]
fn a_changed_default_breaks_and_a_dropped_guard_needs_consent() {
    let pay = |version, default, guard: Value| {
        let input = json!({"type": "object", "properties": {"dry_run": {"type": "boolean", "default": default}}});
        json!({"name": "bank", "version": version, "tools": [{"name": "pay", "inputSchema": input, "requiredLabels": guard}]})
    };
    let old = pay("1.0.0", true, json!(["tenant"]));
    let change =
        &diff(&old, &pay("1.1.0", false, json!(["tenant"])), &["--json"]).json()["changes"][0];
    let shown = ["breaking", "path", "old", "new"].map(|key| &change[key]);
    assert_eq!(json!(shown), json!([true, "/dry_run", true, false]));
    for (new, flags, status) in [
        (pay("1.1.0", false, json!(["tenant"])), &["--versions"][..], 1),
        (pay("2.0.0", false, json!(["tenant"])), &["--versions"], 0),
        (pay("2.0.0", true, json!([])), &["--versions"], 1),
        (pay("1.1.0", true, json!([])), &[], 1),
        (pay("1.1.0", true, json!([])), &["--versions", "--drop-guards"], 0),
    ] {
        assert_eq!(diff(&old, &new, flags).status, status, "{new} {flags:?}");
    }
}

#[test]
fn several_toolsets_are_paired_by_name() {
    let [a, b, c] = ["a", "b", "c"].map(|toolset| tool(toolset, "find", json!({})));
    let report = diff(&json!([a, b]), &json!([c, a]), &["--json"]).json();
    let changes = report["changes"].as_array().unwrap().iter();
    let changes: Value =
        changes.map(|change| json!([change["toolset"], change["message"]])).collect();
    assert_eq!(changes, json!([["b", "the tool was removed"], ["c", "the tool was added"]]));
}

#[test]
fn an_unusable_tool_is_never_passed_in_silence() {
    let [good, bad] = ["string", "dict"].map(|name| tool("a", "find", json!({"type": name})));
    let unreadable = json!({"name": "find"});
    for (old, new, verdict) in [
        (&good, &bad, "breaking"),
        (&good, &unreadable, "breaking"),
        (&bad, &good, "undecided"),
        (&unreadable, &good, "undecided"),
        (&json!([]), &bad, "undecided"),
        (&unreadable, &json!({"name": "find", "input_schema": {"required": ["id"]}}), "undecided"),
    ] {
        let ran = diff(old, new, &["--json"]);
        assert_eq!((ran.status, &ran.json()["verdict"]), (1, &json!(verdict)));
    }
    for same in [&bad, &unreadable] {
        let ran = diff(same, same, &[]);
        assert!(ran.status == 0 && ran.stdout.contains("unusable in both"), "{}", ran.stdout);
    }
}

#[test]
fn no_text_of_a_file_steers_the_terminal() {
    let unusable = tool("a", "\u{1b}[2J", json!({"type": "dict"}));
    let [old, new] = [json!(["a", "\u{9b}2J"]), json!(["a"])]
        .map(|values| json!([unusable, tool("a", "find", json!({"enum": values}))]));
    let shown = diff(&old, &new, &[]).stdout;
    assert!(shown.contains(r#"| {"id":"\u009b2J"}"#) && shown.contains(r"a.\u001b[2J"), "{shown}");
    assert!(!shown.contains(|c: char| c.is_control() && c != '\n'));
}

#[test]
#[ignore = "needs TOOLWRIGHT_DATA"]
fn real_catalogs_are_identical_to_themselves() {
    for set in ["github-mcp", "mcpm", "livemcp"] {
        let file = data(&format!("{set}/tools.jsonl"));
        let ran =
            toolwright(&["diff", file.to_str().unwrap(), file.to_str().unwrap(), "--json"], &[]);
        assert_eq!((ran.status, &ran.json()["verdict"]), (0, &json!("identical")));
    }
}
