//! Runs on a real Temporal server.

mod crashes;

mod history;
mod node;
#[path = "../../../suite/tests/suite/runs/mod.rs"]
mod runs;
mod security;

use test_durable::{settings, unique, with_worker};
use toolwright::{Runtime, RuntimeBuilder};

/// The engine that `runs` is tried on.
async fn start(builder: RuntimeBuilder) -> Runtime {
    with_worker(builder, settings(&unique())).await
}

async fn start_with_store(builder: RuntimeBuilder) -> Runtime {
    with_worker(builder, settings(&unique()).store(toolwright::checkpoint::MemoryStore::new()))
        .await
}

#[tokio::test]
async fn a_session_needs_a_store() {
    let client = toolwright::AgentClient::new(&start(Runtime::builder()).await, "any");
    let error = client.session("a").send("Hi.").await.unwrap_err();
    assert!(error.to_string().contains("Settings::store"), "{error}");
}
