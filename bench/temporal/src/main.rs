//! The cost of a step, a plan and a call, on each engine.

use std::time::{Duration, Instant};

use serde_json::json;
use test_durable::{settings, unique, with_worker};
use test_suite::{
    Lab,
    generated::{lab::Tool, worker},
};
use toolwright::{BoxError, Runtime, RuntimeBuilder, ScriptedPlanner, checkpoint::SqliteStore};

const STEPS: u32 = 20;

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let folder = tempfile::tempdir()?;
    let store = SqliteStore::open(folder.path().join("runs.db"))?;
    let engines = [
        ("in the process", builder()?.build()?),
        ("with SQLite checkpoints", builder()?.checkpoints(store).build()?),
        ("on Temporal's dev server", with_worker(builder()?, settings(&unique())).await),
    ];
    for (engine, runtime) in engines {
        let mut best = Duration::MAX;
        for _ in 0..5 {
            let start = Instant::now();
            runtime.run(worker::NAME, "Go.").await?;
            best = best.min(start.elapsed() / STEPS);
        }
        println!("a step {engine}: {best:.1?}");
    }
    Ok(())
}

fn builder() -> Result<RuntimeBuilder, BoxError> {
    let add = |script: ScriptedPlanner, _| script.call(Tool::Add, json!({"first": 1}));
    let planner = (0..STEPS).fold(ScriptedPlanner::new(), add).answer("Done.");
    let mut builder = Runtime::builder();
    worker::register(&mut builder, planner, worker::Handlers { lab: Lab::default() })?;
    Ok(builder)
}
