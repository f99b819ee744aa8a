//! Our server against requests that no SDK of today would send, or should be able to.

use reqwest::{RequestBuilder, Response};
use serde_json::{Value, json};
use test_mcp::serve;
use toolwright::{Labels, Output, Service, ToolsetSpec};
use toolwright_mcp::Server;

async fn guarded() -> String {
    let input = json!({"properties": {"region": {"type": "string", "x-mcp-header": "Region"}}});
    let tools = json!([
        {"name": "echo", "inputSchema": input, "outputSchema": {"type": "object"}},
        {"name": "wipe", "inputSchema": {}, "outputSchema": {"type": "object"}, "confirmation": {}},
    ]);
    let spec = ToolsetSpec::from_json("own", &tools.to_string()).unwrap();
    let server =
        Server::new(Service::from_fn(spec, async |_, arguments, _| Ok(Output::new(arguments))));
    serve(server.allow_origin("https://chat.example").bearer(async |_| Some(Labels::new()))).await
}

fn post(url: &str, token: &str, body: &Value) -> RequestBuilder {
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    client
        .post(url)
        .bearer_auth(token)
        .header("content-type", "application/json")
        .body(body.to_string())
}

fn request(id: u8, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

fn hello() -> Value {
    request(
        0,
        "initialize",
        json!({"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}),
    )
}

async fn modern(url: &str, name: &str, mut params: Value, region: Option<&str>) -> Response {
    params["name"] = name.into();
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {"elicitation": {"form": {}}},
    });
    let post = post(url, "ann", &request(1, "tools/call", params))
        .header("mcp-protocol-version", "2026-07-28");
    let post =
        region.into_iter().fold(post, |post, region| post.header("mcp-param-region", region));
    post.header("mcp-method", "tools/call").header("mcp-name", name).send().await.unwrap()
}

#[tokio::test]
async fn a_session_is_its_openers_alone_and_takes_a_batch() {
    let url = format!("{}/", guarded().await);
    let opened = post(&url, "ann", &hello()).header("accept", "*/*").send().await.unwrap();
    let session = &opened.headers()["mcp-session-id"];
    let send = async |token, body: Value| {
        post(&url, token, &body).header("mcp-session-id", session).send().await.unwrap()
    };
    assert_eq!(
        send("ann", json!([{"jsonrpc": "2.0", "method": "notifications/initialized"}]))
            .await
            .status(),
        202
    );
    assert_eq!(send("eve", request(1, "ping", json!({}))).await.status(), 404);
    let echo = |id, region| {
        request(id, "tools/call", json!({"name": "echo", "arguments": {"region": region}}))
    };
    let answers =
        send("ann", json!([echo(2, "north"), echo(3, "south")])).await.text().await.unwrap();
    assert!(answers.contains("north") && answers.contains("south"), "{answers}");
}

#[tokio::test]
async fn a_foreign_origin_and_a_header_that_differs_from_the_body_are_refused() {
    let url = guarded().await;
    for (origin, status) in
        [("https://evil.example", 403), ("null", 403), ("https://chat.example", 200)]
    {
        assert_eq!(
            post(&url, "ann", &hello()).header("origin", origin).send().await.unwrap().status(),
            status
        );
    }
    for (region, status) in [(Some("eu"), 200), (Some("us"), 400), (None, 400)] {
        assert_eq!(
            modern(&url, "echo", json!({"arguments": {"region": "eu"}}), region).await.status(),
            status
        );
    }
}

#[tokio::test]
async fn a_dismissed_dialog_is_no_refusal() {
    let url = guarded().await;
    let reply = async |params| {
        modern(&url, "wipe", params, None).await.text().await.unwrap().parse::<Value>().unwrap()["result"].take()
    };
    let state = reply(json!({})).await["requestState"].take();
    let dismissed =
        reply(json!({"requestState": state, "inputResponses": {"approval": {"action": "cancel"}}}))
            .await;
    assert_eq!(test_mcp::code(&dismissed), "approval_required");
}
