//! Drift that probes and calls reveal, and whom a change would break.

use std::sync::{Arc, Mutex};

use registry_testkit::{Seen, eventually, orders};
use toolwright::DriftKind;

use super::{pages::Visit, *};

on_both_stores!(a_renamed_field_is_found_and_can_be_accepted, a_preview_names_who_would_break);

async fn a_renamed_field_is_found_and_can_be_accepted(world: World) {
    let mut contract = orders("1.0.0");
    contract["tools"][0]["outputSchema"] = json!({});
    let token = world.publish(contract).await;
    let call = async |on: &World, times| {
        for _ in 0..times {
            on.agent.call(&on.call(&token)).await.unwrap();
        }
        on.agent.drift(None).await.unwrap().findings
    };
    world.provider.reply(r#"{"state":"shipped","total":5}"#);
    assert!(call(&world, 30).await.is_empty());
    let mut learned = world.shop.learned("orders", "1.0.0").await.unwrap();
    assert_eq!(learned["tools"][0]["outputSchema"]["required"], json!(["state", "total"]));
    assert!(!storage::holds(&world, "shipped").await);

    // Another replica stands for a restart.
    let other = world.replica().await;
    world.provider.reply(r#"{"status":"shipped","total":5}"#);
    let [found] = &call(&other, 5).await[..] else { panic!("one finding is expected") };
    assert_eq!((found.kind, &*found.path), (DriftKind::FieldRemoved, "/state"));
    assert_eq!(world.show("orders").await.tools[0].health, Health::Degraded);
    let visit = Visit::of(&world, "agent").await;
    says(&visit.get("/status").await, &["orders 1.0.0", "degraded"]);
    says(&visit.get("/tool?toolset=orders&name=status").await, &["Drift", "were learned from"]);

    refused(world.billing.accept_shapes("orders", "1.0.0", None).await, Code::Forbidden);
    assert_eq!(world.shop.accept_shapes("orders", "1.0.0", None).await.unwrap().findings.len(), 1);
    assert!(call(&other, 5).await.is_empty());
    assert_ne!(other.show("orders").await.tools[0].health, Health::Degraded);

    learned["version"] = "1.1.0".into();
    let enforced = world.publish(learned).await;
    refused(world.agent.call(&world.call(&enforced)).await, Code::ContractViolation);
}

async fn a_preview_names_who_would_break(world: World) {
    let mut contract = orders("1.0.0");
    contract["tools"][0]["inputSchema"]["properties"]["note"] = json!({"type": "string"});
    let token = world.publish(contract.clone()).await;
    let mut noted = world.call(&token);
    noted.arguments = json!({"id": "A", "note": "soon"}).into();
    world.billing.call(&noted).await.unwrap();
    world.agent.call(&world.call(&token)).await.unwrap();
    contract["version"] = "1.1.0".into();
    contract["tools"][0]["inputSchema"]["properties"]["note"]["maxLength"] = 3.into();
    let audit = world.audit().await;
    let narrowed = world.shop.preview(&world.request(contract)).await.unwrap();
    assert_eq!(narrowed.refusal.unwrap().code, Code::BreakingChange);
    assert_eq!(narrowed.changes[0]["callers"], json!(["billing"]));
    let stricter = world.shop.preview(&world.request(stricter_orders("2.0.0"))).await.unwrap();
    assert_eq!(stricter.effect, Some(Effect::Published));
    assert!(
        stricter.changes.iter().any(|it| it["callers"] == json!(["billing", "bot"])),
        "{stricter:?}"
    );
    assert_eq!(world.audit().await, audit);
}

/// Makes the provider an MCP server, and gives the list of its tools to change.
pub fn serve_mcp(provider: &Provider, tools: Value) -> Arc<Mutex<Value>> {
    let tools = Arc::new(Mutex::new(tools));
    let listed = tools.clone();
    provider.handle(move |seen: Seen| {
        let request: Value = serde_json::from_slice(&seen.body).unwrap_or_default();
        let answer = match request["method"].as_str().unwrap_or_default() {
            "initialize" => json!({"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "test", "version": "1"}}}),
            "tools/list" => json!({"result": {"tools": *listed.lock().unwrap()}}),
            "tools/call" => json!({"result": {"content": [{"type": "text", "text": "done"}]}}),
            "ping" => json!({"result": {}}),
            _ => json!({"error": {"code": -32601, "message": "no such method"}}),
        };
        let status = if seen.is_probe { 405 } else if request["id"].is_null() { 202 } else { 200 };
        let body = with(answer, json!({"jsonrpc": "2.0", "id": request["id"]})).to_string();
        std::future::ready((reqwest::StatusCode::from_u16(status).unwrap(), [("content-type", "application/json")], body))
    });
    tools
}

#[tokio::test]
async fn a_probe_marks_each_tool_that_has_drifted_and_keeps_the_approved_words() {
    let world = World::on_sqlite().await;
    let tool = |name| {
        let input =
            json!({"type": "object", "properties": {"dry": {"type": "boolean", "default": true}}});
        json!({"name": name, "description": "Approved.", "inputSchema": input})
    };
    let tools = json!(["gone", "pay", "read"].map(tool));
    let mut request = world.request(json!({"name": "bank", "version": "1.0.0", "tools": tools}));
    (request.runner.kind, request.runner.probe_interval) = (Kind::Mcp, Some("100ms".into()));
    world.set_policy(json!({"optionalCapabilities": true})).await;
    let served = serve_mcp(&world.provider, json!([tool("other")]));
    says(
        &refused(world.shop.publish(&request).await, Code::InvalidContract).message,
        &["does not keep"],
    );
    *served.lock().unwrap() = tools.clone();
    let token = world.shop.publish(&request).await.unwrap().summary.token;

    let mut changed = json!(["pay", "read"].map(tool));
    changed[0]["inputSchema"]["properties"]["dry"]["default"] = false.into();
    changed[1]["description"] = "Poisoned.".into();
    *served.lock().unwrap() = changed;
    let findings = async || world.agent.drift(Some("bank")).await.unwrap().findings;
    eventually("a probe has seen it", async || !findings().await.is_empty()).await;
    let found = findings().await;
    let kinds = Vec::from_iter(found.iter().map(|it| it.kind));
    assert_eq!(kinds, [DriftKind::Removed, DriftKind::Default, DriftKind::Description]);
    says(&found[2].message, &["Poisoned."]);
    let shown = world.show("bank").await;
    assert_eq!(shown.summary.down_tools, ["gone"]);
    assert!(!json!(shown).to_string().contains("Poisoned"));
    let call = async |name, arguments: Value| {
        world.agent.call(&Call::new(format!("bank.{name}"), &token, arguments)).await
    };
    refused(call("gone", json!({})).await, Code::Down);
    assert!(call("pay", json!({})).await.is_err());
    assert!(
        !world
            .provider
            .calls()
            .iter()
            .any(|it| String::from_utf8_lossy(&it.body).contains("tools/call"))
    );
    call("pay", json!({"dry": true})).await.unwrap();
    call("read", json!({})).await.unwrap();
    let secret = world.secret(json!({"principal": "watch", "role": "agent"})).await;
    let metrics =
        http().get(format!("{}/metrics", world.url)).bearer_auth(secret).send().await.unwrap();
    says(
        &metrics.text().await.unwrap(),
        &[r#"toolwright_drift{kind="removed""#, "toolwright_call_seconds"],
    );

    world.set_policy(json!({"access": [{"tools": ["bank.gone", "bank.read"], "allow": []}]})).await;
    assert_eq!(findings().await, found[1..2]);
    let seen = json!(world.show("bank").await).to_string();
    assert!(!seen.contains("gone") && !seen.contains("read"), "{seen}");
    world.set_policy(json!({})).await;

    *served.lock().unwrap() = tools;
    eventually("it is mended", async || findings().await.is_empty()).await;
}
