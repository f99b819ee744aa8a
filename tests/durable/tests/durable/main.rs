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
