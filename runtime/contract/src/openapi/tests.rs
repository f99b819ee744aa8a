use serde_json::{Value, json};

use super::{Choice, Document};
use crate::{ToolSpec, Verdict};

fn import(text: &str) -> Verdict {
    Verdict::of(
        Document::read(text, &mut |_| None).unwrap().listing("x", &Choice::default()).unwrap(),
    )
}

fn taking(body: Value) -> ToolSpec {
    let body = json!({"required": true, "content": {"application/json": {"schema": body}}});
    let post = json!({"operationId": "make", "requestBody": body, "responses": {}});
    import(&json!({"openapi": "3.0.3", "paths": {"/things": {"post": post}}}).to_string())
        .accepted
        .tools()[0]
        .clone()
}

fn takes(tool: &ToolSpec, body: Value) -> bool {
    tool.check_arguments(&json!({"body": body}).into()).is_ok()
}

#[test]
fn an_alternative_that_is_only_nullable_means_null() {
    for keyword in ["anyOf", "oneOf"] {
        let size = json!({keyword: [{"type": "integer"}, {"nullable": true}]});
        let tool = taking(
            json!({"type": "object", "properties": {"size": size, "any": {"nullable": true}}}),
        );
        let taken = [json!(1), Value::Null, json!("1")]
            .map(|size| takes(&tool, json!({"size": size, "any": "a"})));
        assert_eq!(taken, [true, true, false]);
    }
}

#[test]
fn a_read_only_field_is_not_asked_for() {
    let fields = json!({"id": {"type": "string", "readOnly": true}, "name": {"type": "string", "nullable": true}});
    let tool = taking(json!({"type": "object", "properties": fields, "required": ["id", "name"]}));
    assert!(takes(&tool, json!({"name": null})) && !takes(&tool, json!({})));
}

#[test]
fn yaml_as_people_save_it_is_read_and_a_bad_operation_is_refused_alone() {
    let text = "\u{feff}openapi: 3.1.0
paths:
  /seeds:
    get:
      parameters:
        - {name: on, in: query, schema: {type: integer, minimum: -9223372036854776000}}
      responses:
        200: {description: Fine}
    put:
      operationId: far
      parameters:
        - $ref: ../secret.yaml#/it
";
    let verdict = import(&text.replace('\n', "\r\n"));
    let [tool] = verdict.accepted.tools() else { panic!("{:?}", verdict.problems) };
    assert_eq!(tool.contract().input_schema["properties"]["on"]["minimum"], -9.223372036854776e18);
    assert!(tool.contract().is_idempotent());
    assert_eq!(verdict.problems[0].tool.as_deref(), Some("far"));
}

#[test]
fn an_operation_with_a_parameter_in_no_known_place_is_refused() {
    for parameter in [json!({"name": "id", "in": "Query"}), json!({"name": "id", "required": true})]
    {
        let paths = json!({"/items": {"delete": {"parameters": [parameter]}}});
        let verdict = import(&json!({"openapi": "3.1.0", "paths": paths}).to_string());
        assert!(
            verdict.accepted.tools().is_empty() && verdict.problems[0].message.contains("`in`")
        );
    }
}
