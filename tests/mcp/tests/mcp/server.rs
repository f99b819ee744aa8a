//! Generated toolsets behind our server.

use std::path::Path;

use example_app::{Shop, generated::orders};
use serde_json::{Value, json};
use test_mcp::{MODES, OfficialClient, code, serve};
use toolwright::{Context, ErrorCode, Labels, Output, Ran, Service, ToolError, ToolsetSpec};
use toolwright_mcp::{Client, Endpoint, Server};

use crate::call;

async fn shop(ledger: &Path) -> String {
    let shop = Shop { ledger: ledger.into(), bank_delay: Default::default() };
    let server = Server::new(orders::service(shop).unwrap());
    serve(server.bearer(async |name| Some(Labels::from([("customer".into(), name)])))).await
}

fn block(result: &Value, at: usize) -> Value {
    serde_json::from_str(result["content"][at]["text"].as_str().unwrap()).unwrap()
}

#[tokio::test]
async fn the_official_client_lists_pages_and_approves() {
    for (mode, version) in MODES.into_iter().zip(["2025-11-25", "2026-07-28"]) {
        let ledger = tempfile::NamedTempFile::new().unwrap();
        let refunds = || std::fs::read_to_string(&ledger).unwrap();
        let url = shop(ledger.path()).await;
        let settings = json!({"url": url, "mode": mode, "token": "ada", "elicits": true});
        let Some(mut client) = OfficialClient::connect(settings) else { return };
        assert_eq!(client.ask(json!({"do": "greet"})).await["version"], version);
        let listed = json!(client.list().await).to_string();
        assert!(listed.contains("refund") && !listed.contains(r#""customer""#), "{listed}");

        let (mut page, mut ids) = (client.call("list", json!({})).await, Vec::new());
        loop {
            ids.extend(block(&page, 0).as_array().unwrap().iter().map(|it| it["id"].clone()));
            let next = block(&page, 1)["page"].take();
            let Some(tool) = next["tool"].as_str() else { break };
            page = client.call(tool, json!({"continues": next["continues"]})).await;
        }
        assert_eq!(ids, ["A-1", "A-2", "A-3", "A-4", "A-5"]);

        for (tool, arguments) in [
            ("refund", json!({"order": "A-5", "cents": 0})),
            ("refund", json!({"order": "A-5", "cents": 5, "customer": "eve"})),
            ("more", json!({"after": "A-1"})),
            ("more", json!({"continues": "q1"})),
        ] {
            let refused = client.call_approved(tool, arguments).await;
            assert_eq!((code(&refused), &refused["asked"]), ("invalid_arguments", &json!([])));
        }
        assert!(client.call("nothing", json!({})).await["error"].is_string());

        let refund = json!({"order": "A-5", "cents": 2600});
        let denied = client.call("refund", refund.clone()).await;
        let shown = r#"{"cents":2600,"customer":"ada","order":"A-5"}"#;
        assert_eq!(
            denied["asked"][0],
            format!("Refund 2600 cents for order A-5?\nArguments: {shown}")
        );
        assert_eq!((&denied["structuredContent"]["refunded"], &*refunds()), (&json!(false), ""));
        let made = client.call_approved("refund", refund).await;
        assert_eq!(made["structuredContent"], json!({"order": "A-5", "refunded": true}));
        let entry: Value = serde_json::from_str(&refunds()).unwrap();
        assert_eq!(entry["customer"], "ada");
        assert!(!made.to_string().contains(entry["entry"].as_str().unwrap()), "{made}");
    }
}

#[tokio::test]
async fn a_client_that_cannot_ask_is_refused() {
    let ledger = tempfile::NamedTempFile::new().unwrap();
    let endpoint = Endpoint::url(shop(ledger.path()).await).header("Authorization", "Bearer ada");
    let client = Client::new(endpoint);
    let service = client.connect(&client.import("orders").await.unwrap().accepted).await.unwrap();
    // An approval on the client's side does not travel.
    let cx = Context::new().with_approval(orders::Tool::Refund);
    let refund = json!({"order": "A-5", "cents": 1}).into();
    let error = service.call("refund", refund, &cx).await.unwrap_err();
    assert!(error.ran == Ran::No && error.message.contains("approval"), "{error}");
    assert_eq!(std::fs::read_to_string(&ledger).unwrap(), "");
}

#[tokio::test]
async fn an_approval_is_good_for_its_own_call_once() {
    let ledger = tempfile::NamedTempFile::new().unwrap();
    let url = shop(ledger.path()).await;
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    let refund = async |cents: u32, state: &Value| {
        let mut params = json!({
            "name": "refund",
            "arguments": {"order": "A-5", "cents": cents},
            "inputResponses": {"approval": {"action": "accept"}},
            "requestState": state,
            "_meta": {
                "io.modelcontextprotocol/protocolVersion": "2026-07-28",
                "io.modelcontextprotocol/clientCapabilities": {"elicitation": {"form": {}}},
            },
        });
        params.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        let request = (http.post(&url).bearer_auth("ada").body(body.to_string()))
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream")
            .header("mcp-protocol-version", "2026-07-28")
            .header("mcp-method", "tools/call")
            .header("mcp-name", "refund");
        let reply = request.send().await.unwrap().text().await.unwrap();
        serde_json::from_str::<Value>(&reply).unwrap()["result"].take()
    };
    let state = refund(1, &Value::Null).await["requestState"].take();
    assert_eq!(refund(2600, &state).await["resultType"], "input_required");
    assert_eq!(refund(1, &state).await["structuredContent"]["refunded"], true);
    assert_eq!(refund(1, &state).await["resultType"], "input_required");
    assert_eq!(std::fs::read_to_string(&ledger).unwrap().lines().count(), 1);
}

#[tokio::test]
async fn a_long_listing_has_pages_and_a_faulty_handler_leaks_nothing() {
    let names = ["panics", "hides", "hangs", "lies"].map(String::from).into_iter();
    let tools = names.chain((0..600).map(|number| format!("t{number}"))).map(|name| {
        let output = json!({"type": "object", "required": ["state"]});
        json!({"name": name, "inputSchema": {}, "outputSchema": output, "timeout": "50ms"})
    });
    let spec = ToolsetSpec::from_json("many", &Value::from_iter(tools).to_string()).unwrap();
    let faulty = Service::from_fn(spec, async |tool, _, _| match tool.id().name() {
        "panics" => panic!("s3cret"),
        "hides" => Err(ToolError::internal("s3cret")),
        "hangs" => std::future::pending().await,
        _ => Ok(Output::new(json!({"other": "s3cret"}).into())),
    });
    let client = Client::new(Endpoint::url(serve(Server::new(faulty)).await));
    let service = Service::new(client.import("many").await.unwrap().accepted, client);
    assert_eq!(service.spec().tools().len(), 604);
    for (name, code) in [
        ("panics", ErrorCode::Internal),
        ("hangs", ErrorCode::OutcomeUnknown),
        ("hides", ErrorCode::Internal),
        ("lies", ErrorCode::ContractViolation),
    ] {
        let error = call(&service, name, json!({})).await.unwrap_err();
        // Both sides have the same time limit, and either may be first to say that it is up.
        let is_late = name == "hangs" && error.code == ErrorCode::Timeout;
        assert!(
            (error.code == code || is_late) && !error.to_string().contains("s3cret"),
            "{name}: {error}"
        );
    }
}

#[tokio::test]
async fn a_server_that_is_stopped_answers_the_call_in_hand() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    let tools = json!([{"name": "stop", "inputSchema": {}, "outputSchema": {"type": "object"}}]);
    let spec = ToolsetSpec::from_json("own", &tools.to_string()).unwrap();
    let stop = toolwright::Cancellation::new();
    let signal = stop.clone();
    let service = Service::from_fn(spec.clone(), move |_, arguments, _| {
        signal.cancel();
        async {
            tokio::time::sleep(std::time::Duration::from_millis(200)).await;
            Ok(Output::new(arguments))
        }
    });
    let calling = async {
        let remote = Client::new(Endpoint::url(&url)).connect(&spec).await.unwrap();
        remote.call("stop", json!({}).into(), &Context::new()).await.unwrap();
    };
    tokio::join!(Server::new(service).serve_http(listener, stop.cancelled()), calling).0.unwrap();
}
