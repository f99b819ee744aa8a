//! Our client against what real servers are known to send.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use registry_testkit::Provider;
use reqwest::StatusCode;
use serde_json::{Value, json};
use toolwright::{Context, ErrorCode, Part, Ran, Service};
use toolwright_mcp::{Client, Endpoint};

use crate::call;

/// A server of 2025 that answers as `answer` says. In that, `ID` stands for the request's id.
async fn server(
    answer: impl Fn(&str, &Value) -> Option<(u16, String)> + Send + Sync + 'static,
) -> (Provider, Client) {
    let provider = Provider::start().await;
    provider.handle(move |seen| {
        let request: Value = serde_json::from_slice(&seen.body).unwrap_or_default();
        let method = request["method"].as_str().unwrap_or_default();
        let (status, body) = answer(method, &request["params"]).unwrap_or_else(|| match method {
            "initialize" => result(json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "odd", "version": "1"}})),
            "tools/list" => result(json!({"tools": [tool("act")]})),
            _ => (if request["id"].is_null() { 202 } else { 400 }, String::new()),
        });
        let headers = [("content-type", "application/json"), ("location", "/mcp/")];
        std::future::ready((StatusCode::from_u16(status).unwrap(), headers, body.replace("ID", &request["id"].to_string())))
    });
    let client = Client::new(Endpoint::url(format!("{}/mcp", provider.url)));
    (provider, client)
}

fn result(result: impl ToString) -> (u16, String) {
    (200, format!(r#"{{"jsonrpc":"2.0","id":ID,"result":{}}}"#, result.to_string()))
}

fn tool(name: &str) -> Value {
    json!({"name": name, "inputSchema": {"type": "object"}, "outputSchema": {"type": "object"}})
}

async fn service(client: &Client) -> Service {
    Service::new(client.import("odd").await.unwrap().accepted, client.clone())
}

#[tokio::test]
async fn an_error_without_an_id_fails_its_call_at_once_and_the_next_gets_a_new_session() {
    for (status, id) in [(200, "null"), (400, "null"), (400, "ID")] {
        let sessions = Arc::new(AtomicUsize::new(0));
        let opened = sessions.clone();
        let (_server, client) = server(move |method, params| {
            opened.fetch_add((method == "initialize").into(), SeqCst);
            let lost = format!(r#"{{"jsonrpc": "2.0", "id": {id}, "error": {{"code": -32000, "message": "No valid session"}}}}"#);
            let works = result(json!({"content": [], "structuredContent": {}}));
            (method == "tools/call").then(|| if params["arguments"]["lost"] == true { (status, lost) } else { works })
        })
        .await;
        let service = service(&client).await;
        let error = call(&service, "act", json!({"lost": true})).await.unwrap_err();
        assert!(error.message.contains("No valid session"), "{error}");
        call(&service, "act", json!({})).await.unwrap();
        assert!(sessions.load(SeqCst) > 1);
    }
}

#[tokio::test]
async fn a_result_arrives_whole_and_half_a_character_does_not_stall_it() {
    let (note, image) = (Part::text("only 1 of 3 saved"), Part::image("image/png", "chart"));
    let blocks = json!([Part::text(r#"{"a": 1}"#), note, image]);
    let (_server, client) = server(move |method, params| {
        (method == "tools/call").then(|| {
            match (params["arguments"]["case"].as_str(), params["requestState"].as_str()) {
                (Some("cut"), _) => {
                    result(r#"{"content":[],"structuredContent":{"text":"a\ud83d"}}"#)
                }
                (Some("sloppy"), _) => result(r#"{"content":[],"structuredContent":{"a":1}},"error":null"#),
                (Some("nan"), _) => result(r#"{"content":[],"structuredContent":{"a":-Infinity}}"#),
                (Some("failed"), _) => {
                    let log = json!({"type": "resource", "resource": {"uri": "a:b", "text": "disk full"}});
                    result(json!({"isError": true, "content": [log, blocks[2]]}))
                }
                (Some("later"), None) => {
                    result(json!({"resultType": "input_required", "requestState": "s"}))
                }
                _ => result(json!({"content": blocks, "structuredContent": {"a": 1}})),
            }
        })
    })
    .await;
    let service = service(&client).await;
    assert_eq!(call(&service, "act", json!({"case": "cut"})).await.unwrap()["text"], "a\u{fffd}");
    assert_eq!(call(&service, "act", json!({"case": "sloppy"})).await.unwrap()["a"], 1);
    for (case, words) in [("nan", "NaN or Infinity"), ("failed", "disk full\n[image left out]")] {
        let error = call(&service, "act", json!({"case": case})).await.unwrap_err();
        assert!(error.ran == Ran::Yes && error.message.contains(words), "{error}");
    }
    let output =
        service.call("act", json!({"case": "later"}).into(), &Context::new()).await.unwrap();
    let sorted = toolwright::call::Sorted::of(&output.value, &output.parts);
    assert_eq!((sorted.notes, sorted.files), (vec![&note], vec![image]));
}

#[tokio::test]
async fn an_empty_cursor_is_followed_unless_it_starts_again_and_a_task_is_left_out_by_name() {
    for (second, names) in [("b", vec!["a", "b"]), ("a", vec!["a"])] {
        let (_server, client) = server(move |method, params| {
            let mut slow = tool("slow");
            slow["execution"] = json!({"taskSupport": "required"});
            let first = if params["cursor"].is_null() { "a" } else { second };
            let tools = if first == "a" { json!([tool("a"), slow]) } else { json!([tool(first)]) };
            (method == "tools/list").then(|| {
                result(json!({"tools": tools, "nextCursor": (first == "a").then_some("")}))
            })
        })
        .await;
        let verdict = client.import("odd").await.unwrap();
        assert_eq!(Vec::from_iter(verdict.accepted.tools().iter().map(|it| it.id().name())), names);
        assert_eq!(
            Vec::from_iter(verdict.problems.iter().map(|it| it.tool.as_deref())),
            [Some("slow")]
        );
    }
}

#[tokio::test]
async fn a_redirect_is_named_with_its_target() {
    let (_server, client) = server(|_, _| Some((307, String::new()))).await;
    let error = client.import("odd").await.unwrap_err();
    assert!(error.to_string().contains("redirect to /mcp/") && error.ran() == Ran::No, "{error}");
    assert_eq!(toolwright::CallError::from(error).code, ErrorCode::Unavailable);
}
