//! The types of imported schemas, as a user's code meets them.

use serde_json::json;
use test_suite::Project;

const APP: &str = r##"#![deny(warnings, unreachable_pub)]
mod generated;

use generated::t::*;
use toolwright::serde_json::{Value, from_str, to_value};

fn main() {
    let text = r#"{"name": "a", "size": 18446744073709551557, "城市": "Oslo",
        "target": {"kind": "pod", "pod": "p", "lines": 3}, "status": {"phase": "up"}}"#;
    let put: PutArgs = from_str(text).unwrap();
    assert_eq!((&*put.name, put.size, put.城市.as_deref()), ("a", u64::MAX - 58, Some("Oslo")));
    assert!(matches!(&put.target, Some(PutTarget::Pod(it)) if it.lines == Some(3)));
    assert_eq!(to_value(&put).unwrap(), from_str::<Value>(text).unwrap());
    let status: Option<ClusterStatus> = put.status;
    assert_eq!(GetArgs { status, ..GetArgs::new() }.status.unwrap().phase.as_deref(), Some("up"));
    let fields = Tool::Put.spec().contract().input_schema["allOf"][1]["properties"].as_object().unwrap();
    assert_eq!(Vec::from_iter(fields.keys())[..3], ["size", "target", "status"]);
}
"##;

#[test]
fn schemas_get_real_types_whose_names_outlast_additions() {
    let form = |kind: &str| {
        let fields = json!({"kind": {"const": kind}, kind: {"type": "string"}, "lines": {"type": "integer"}});
        json!({"type": "object", "properties": fields, "required": ["kind", kind]})
    };
    let status = json!({"$ref": "#/$defs/ClusterStatus"});
    let shared =
        json!({"ClusterStatus": {"type": "object", "properties": {"phase": {"type": "string"}}}});
    let put = json!({"type": "object", "$defs": shared, "allOf": [
        {"properties": {"name": {"type": "string"}}, "required": ["name"]},
        {"required": ["size"], "properties": {
            "size": {"type": "integer", "minimum": 0},
            "target": {"oneOf": [form("node"), form("pod")]},
            "status": status,
            "城市": {"type": "string"},
        }},
    ]});
    let get =
        json!({"type": "object", "$defs": shared, "properties": {"status": status, "note": {}}});
    let tool =
        |name, schema| json!({"name": name, "description": "A tool.", "inputSchema": schema});
    let mut tools = json!([tool("put", put), tool("get", get.clone())]);

    let project = Project::new("typed");
    let design = r#"toolwright::toolset! { pub T = from_schemas("t", "tools.json"); } toolwright::design! { T }"#;
    project.write("design/src/lib.rs", design);
    project.write("app/src/main.rs", APP);
    for _ in 0..2 {
        project.write("design/tools.json", &tools.to_string());
        let printed = project.ok("xtask", "run -- gen");
        assert!(
            printed.contains("give no type: ") && printed.contains("GetArgs.note"),
            "{printed}"
        );
        project.ok("app", "run");
        tools[0]["inputSchema"]["allOf"][1]["properties"]["备注"] = json!({"type": "string"});
        tools.as_array_mut().unwrap().insert(0, tool("find", get.clone()));
        tools.as_array_mut().unwrap().swap(0, 1);
    }
}
