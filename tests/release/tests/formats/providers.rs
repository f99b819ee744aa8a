//! Version 1 of the provider protocols. A registry and a provider are upgraded apart, so each side
//! is held to the same exchanges.

use std::collections::{BTreeMap, HashMap};

use axum::http::{HeaderMap, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use toolwright::{Output, Service, ToolError, ToolsetSpec};
use toolwright_client::{
    Caller, Provider,
    api::{Call, Role, Timestamp},
    protocol,
};
use toolwright_registry::{Registry, Settings, Storage};

use crate::{covers, formats, read};

#[derive(Deserialize)]
struct Protocol {
    contract: Value,
    path: String,
    /// Of every request.
    headers: BTreeMap<String, String>,
    answers: Vec<Exchange>,
    /// Replies that no handler gives.
    refusals: Vec<Exchange>,
}

#[derive(Deserialize)]
struct Exchange {
    arguments: Value,
    status: u16,
    headers: HashMap<String, String>,
    body: Value,
    /// What the registry's caller gets.
    outcome: Value,
}

fn http() -> Protocol {
    read(formats().join("0.1.0/provider-http.json"))
}

#[tokio::test]
async fn a_registry_asks_and_understands_an_http_provider_as_it_did() {
    let (then, provider) = (http(), registry_testkit::Provider::start().await);
    let registry = Registry::open(Settings::new(Storage::Memory)).await.unwrap();
    let shop = registry.session("shop", Role::Developer).unwrap();
    let instance = json!({"url": format!("{}/orders", provider.url)});
    let runner = json!({"kind": "http", "instances": [instance], "headers": {"authorization": "Bearer key"}});
    let publish = serde_json::from_value(json!({"contract": then.contract, "runner": runner}));
    let token = shop.publish(publish.unwrap()).await.unwrap().summary.token;
    for exchange in then.answers.iter().chain(&then.refusals) {
        let status = StatusCode::from_u16(exchange.status).unwrap();
        let headers = HeaderMap::try_from(&exchange.headers).unwrap();
        provider.reply((status, headers, exchange.body.to_string()));
        let mut call = Call::new("orders.status", &token, exchange.arguments.clone());
        call.labels.insert("user".into(), "jörg".into());
        let outcome = json!(shop.call(call.clone()).await);
        assert!(covers(&outcome, &exchange.outcome), "{status}: {outcome}");

        let seen = provider.calls().pop().unwrap();
        assert_eq!((&seen.path, &*seen.body), (&then.path, call.arguments.as_str().as_bytes()));
        for (name, value) in &then.headers {
            match &**name {
                protocol::DEADLINE => assert!(seen.header(name).parse::<Timestamp>().is_ok()),
                _ => assert_eq!(seen.header(name), value.replace("CALL_ID", &call.id)),
            }
        }
    }
}

#[tokio::test]
async fn a_provider_understands_and_answers_a_registry_as_it_did() {
    let then = http();
    let spec = ToolsetSpec::from_json("orders", &then.contract.to_string()).unwrap();
    let service = Service::from_fn(spec, async |_, arguments, cx| {
        assert_eq!((cx.call_id(), cx.label("user")), ("CALL_ID", Some("jörg")));
        assert_eq!(cx.value::<Caller>().unwrap().name, "shop");
        let shipped = Output::new(json!({"state": "shipped"}).into());
        match arguments.decode::<Value>()?["id"].as_str().unwrap() {
            "plain" => Ok(shipped),
            "data" => Ok(shipped.with_server_data(json!(3).into())),
            "shown" => Err(ToolError::shown("no such order")),
            "hidden" => Err(ToolError::internal("a secret")),
            _ => Err(ToolError::outcome_unknown("a secret")),
        }
    });
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}{}", listener.local_addr().unwrap(), then.path);
    let app = axum::Router::new().fallback_service(Provider::new("key").service(service).router());
    tokio::spawn(axum::serve(listener, app).into_future());
    for exchange in then.answers {
        let request = crate::client().post(&url).body(exchange.arguments.to_string());
        let request = then.headers.iter().fold(request, |it, (name, value)| it.header(name, value));
        let reply = request.send().await.unwrap();
        assert_eq!(reply.status(), exchange.status);
        assert!(exchange.headers.iter().all(|(name, value)| reply.headers()[name] == *value));
        let body = serde_json::from_slice(&reply.bytes().await.unwrap()).unwrap();
        assert!(covers(&body, &exchange.body), "{body}");
    }
}

#[test]
fn the_grpc_service_keeps_every_method_and_field_in_its_place() {
    let then = std::fs::read_to_string(formats().join("0.1.0/provider.proto")).unwrap();
    let mut now = protocol::PROTO.lines();
    for line in then.lines().filter(|line| !line.trim().starts_with("//")) {
        assert!(now.any(|ours| ours == line), "{line}");
    }
}
