//! The types of imported schemas, as a user's code meets them.

use serde_json::json;
use test_suite::Project;

use super::{BUILD_SCRIPT, INCLUDE};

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
            printed.contains("give no single type: ") && printed.contains("GetArgs.note"),
            "{printed}"
        );
        project.ok("app", "run");
        tools[0]["inputSchema"]["allOf"][1]["properties"]["备注"] = json!({"type": "string"});
        tools.as_array_mut().unwrap().insert(0, tool("find", get.clone()));
        tools.as_array_mut().unwrap().swap(0, 1);
    }
}

const HOLDERS: &str = r##"mod generated;

use generated::t::*;
use toolwright::serde_json::{from_value, json};

fn main() {
    let given = json!({"userId": "a", "order": "newestFirst", "owner": {"id": 1}, "a": {"b": {"deep": true}},
        "hits": {"total": 2}, "target": {"pod": "p", "kind": "k"}});
    let args: GetItemArgs = from_value(given).unwrap();
    assert_eq!((args.user_id.as_deref(), args.order), (Some("a"), Some(GetItemOrder::NewestFirst)));
    let (owner, hits): (User, SearchResult) = (args.owner.unwrap(), args.hits.unwrap());
    let deep: GetItemAB = args.a.unwrap().b.unwrap();
    assert_eq!((owner.id, hits.total, deep.deep), (Some(1), Some(2), Some(true)));
    assert!(matches!(args.target, Some(GetItemTarget::Pod(GetItemTargetPod { .. }))));
    assert_eq!((Tool::GetItem.name(), Tool::Mail.name()), ("getItem", "mail"));
    let _ = |mail: MailArgs| -> Option<MailUser> { mail.to };
    let _ = |client: Client, cx, args| async move { client.get_item(cx, args).await };
    let _ = |chain: generated::c::Client, cx, args: GetItemArgs| async move { chain.run(cx, &args).await };
}
"##;

#[test]
fn a_newcomer_never_takes_a_name_that_is_in_use() {
    let object = |fields| json!({"type": "object", "properties": fields});
    let of = |kind: &str| json!({"type": kind});
    let to = |name: &str| json!({"$ref": format!("#/$defs/{name}")});
    let tool = |name: &str, fields, definitions| {
        let schema = json!({"type": "object", "properties": fields, "$defs": definitions});
        json!({"name": name, "description": "A tool.", "inputSchema": schema, "outputSchema": object(json!({}))})
    };
    let form =
        |key: &str| json!({"type": "object", "properties": {key: of("string")}, "required": [key]});
    let user = |field: &str| json!({"User": object(json!({field: of("string")}))});
    let mut fields = json!({
        "userId": of("string"), "order": {"enum": ["newestFirst"]}, "owner": to("User"), "hits": to("SearchResult"),
        "a": object(json!({"b": object(json!({"deep": of("boolean")}))})),
        "target": {"oneOf": [form("node"), form("pod")]},
    });
    let definitions = json!({
        "User": object(json!({"id": of("integer")})), "SearchResult": object(json!({"total": of("integer")})),
    });
    let mail = tool("mail", json!({"to": to("User")}), user("address"));
    let before = json!([tool("getItem", fields.clone(), definitions.clone()), mail]);

    let mut more = json!({"user_id": of("integer"), "a_b": object(json!({"flat": of("string")}))});
    fields["order"]["enum"] = json!(["newest_first", "newestFirst"]);
    fields["target"]["oneOf"][1] = json!({"type": "object", "required": ["kind", "pod"],
        "properties": {"kind": of("string"), "pod": of("string")}});
    more.as_object_mut().unwrap().append(fields.as_object_mut().unwrap());
    let after = json!([
        tool("get_item", json!({"by": to("User")}), user("login")),
        tool("search", json!({"for": to("User")}), user("address")),
        tool("getItem", more, definitions),
        mail,
    ]);

    let project = Project::new("holders");
    let design = r#"toolwright::toolset! { pub T = from_schemas("t", "tools.json"); }
        toolwright::chain! { pub C = "c" { step T.getItem; step T.mail; } }
        toolwright::design! { T, C }"#;
    project.write("design/src/lib.rs", design);
    project.write("app/src/main.rs", HOLDERS);
    let versions = [before, after];
    for tools in &versions {
        project.write("design/tools.json", &tools.to_string());
        project.ok("xtask", "run -- gen");
        project.ok("xtask", "run -- gen --check");
        project.ok("app", "run");
    }

    // A build script has only the committed note of the names, as after a fresh checkout.
    for (round, tools) in versions.iter().enumerate() {
        project.write("design/tools.json", &tools.to_string());
        let fresh = format!("/generated{round}");
        project.write("app/build.rs", &BUILD_SCRIPT.replace("/generated", &fresh));
        project.write(
            "app/src/main.rs",
            &HOLDERS.replace("mod generated;", &INCLUDE.replace("/generated", &fresh)),
        );
        project.ok("app", "run");
    }
}
