//! A Redis and a provider for the registry's tests and benchmark, both on loopback.

mod provider;
mod redis;

use std::time::{Duration, Instant};

pub use provider::{Provider, Seen};
pub use redis::RedisServer;
use serde_json::{Value, json};

/// A tool that takes an `id` and gives a `state`.
pub fn tool(name: &str, capability: &str) -> Value {
    let object = |field: &str| json!({"type": "object", "properties": {field: {"type": "string"}}, "required": [field]});
    json!({
        "name": name,
        "capability": capability,
        "inputSchema": object("id"),
        "outputSchema": object("state"),
    })
}

/// A contract file.
pub fn toolset(name: &str, version: &str, tools: impl IntoIterator<Item = Value>) -> Value {
    json!({"name": name, "version": version, "tools": Value::from_iter(tools)})
}

/// The toolset `orders`, with its one tool `status`.
pub fn orders(version: &str) -> Value {
    toolset("orders", version, [tool("status", "order.query.status")])
}

/// Waits for a condition, and panics if it takes half a minute.
pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let start = Instant::now();
    while !holds().await {
        assert!(start.elapsed() < Duration::from_secs(30), "waited in vain until {what}");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}
