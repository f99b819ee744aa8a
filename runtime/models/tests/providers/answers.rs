//! Typed answers on every protocol.

use serde_json::{Value, json};
use toolwright::{Catalog, Message, ToolSpec, contract::Tool};
use toolwright_models::Request;

use crate::{
    fixture::{BUDGET, Provider},
    script::{Fault, Part::*, Protocol, fail, say},
    server::Server,
};

fn is_structured(body: &Value) -> bool {
    ["text", "output_config", "response_format"].iter().any(|key| body.get(key).is_some())
}

#[tokio::test]
async fn structured_output_is_used_where_it_leaves_calls_possible_and_a_final_tool_elsewhere() {
    let lookup = ToolSpec::new(
        "records",
        Tool::new("lookup", "Look.", json!({"type": "object"}), json!({})),
    )
    .unwrap();
    let (schema, messages) =
        (json!({"type": "array", "items": {"type": "string"}}), [Message::user("List.")]);
    for (provider, tools) in Provider::all().flat_map(|it| [(it, None), (it, Some(lookup.clone()))])
    {
        let is_native = match provider.protocol {
            Protocol::Anthropic => !provider.on_bedrock,
            Protocol::OpenAi => !provider.on_bedrock || tools.is_none(),
            Protocol::Chat => tools.is_none(),
        };
        let (server, catalog) = (Server::start().await, Catalog::new(tools, []));
        let model = provider.model(provider.endpoint(&server));
        let mut request = Request::new(&messages, &catalog, BUDGET);
        request.answer_schema = Some(&schema);
        let (text, call) =
            (Text(r#"{"answer":["a"]}"#), Call("toolwright_answer", r#"{"answer":["a"]}"#));
        let refusal = fail(Fault::Refuse(400, ("x", ""), "this format is unavailable"));
        let scripts = if is_native {
            vec![vec![say([text])], vec![refusal, say([call])]]
        } else {
            vec![vec![say([call])]]
        };
        for (attempt, replies) in scripts.into_iter().enumerate() {
            server.will(replies);
            let turn = model.respond(request.clone()).await.unwrap();
            assert_eq!((&*turn.text, turn.calls.len()), (r#"["a"]"#, 0));
            assert_eq!(is_structured(&server.last().body), is_native && attempt == 0);
        }
    }
}
