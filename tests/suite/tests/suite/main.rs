//! The DSL, the generator and the runtime, as a user meets them.

mod catalogs;
mod checkpoints;
mod declared;
mod doubt;
mod generated;
mod generator;
mod large;
mod local;
mod projects;
mod rules;
mod runs;

/// The engine that `runs` is tried on.
async fn start(builder: toolwright::RuntimeBuilder) -> toolwright::Runtime {
    builder.build().unwrap()
}

async fn start_with_store(builder: toolwright::RuntimeBuilder) -> toolwright::Runtime {
    start(builder.checkpoints(toolwright::checkpoint::SqliteStore::open(":memory:").unwrap())).await
}
