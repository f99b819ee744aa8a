//! The memory of many runs at once, and the cost of a step as the history grows.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use serde_json::json;
use test_suite::{
    Lab,
    generated::{lab::Tool, records, worker},
};
use toolwright::{
    Agent, AgentClient, BoxError, Runtime, RuntimeBuilder, ScriptedPlanner, ToolCall, Turn, Use,
    checkpoint::{MemoryStore, SqliteStore},
};

use crate::calls::Records;

const RUNS: usize = 10_000;

pub async fn measure() -> Result<(), BoxError> {
    // No call to `meet` returns until every run is inside one.
    let planner = ScriptedPlanner::new().call(Tool::Meet, json!({"size": RUNS})).answer("Met.");
    let mut builder = Runtime::builder();
    worker::register(&mut builder, planner, worker::Handlers { lab: Lab::default() })?;
    let client = worker::Client::new(&builder.build()?);
    let runs: tokio::task::JoinSet<_> =
        (0..RUNS).map(|_| client.run("Go.").into_future()).collect();
    for outcome in runs.join_all().await {
        outcome?;
    }
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    println!("{RUNS} concurrent runs: peak resident {}", peak.map_or("unknown here", str::trim));

    let folder = tempfile::tempdir()?;
    for turns in [10, 1000] {
        let file = SqliteStore::open(folder.path().join(turns.to_string()))?;
        let [memory, sqlite] = [
            Runtime::builder().checkpoints(MemoryStore::new()),
            Runtime::builder().checkpoints(file),
        ];
        let ([(memory, _), (sqlite, send)], unsaved) = (
            [step(memory, turns).await?, step(sqlite, turns).await?],
            step(Runtime::builder(), turns).await?.0,
        );
        println!(
            "a step after {turns} turns: {unsaved:.1?}, {memory:.1?} with checkpoints in memory, {sqlite:.1?} in SQLite"
        );
        println!("  a session's whole turn of one call, in SQLite: {send:.1?}");
    }
    Ok(())
}

/// After this many turns of a run: the median time from one plan to the next, and that of a send.
async fn step(mut builder: RuntimeBuilder, turns: usize) -> Result<(Duration, Duration), BoxError> {
    const STEPS: usize = 21;
    let arguments = json!({"query": "late invoices", "limit": 20, "tags": ["billing"]});
    let times = Arc::new(Mutex::new(Vec::new()));
    let call = |script: ScriptedPlanner, _| {
        let (times, arguments) = (times.clone(), arguments.clone());
        script.then(move |_| {
            times.lock().expect("no step panics").push(Instant::now());
            Turn::calls([ToolCall::new(records::Tool::Search, arguments.clone())])
        })
    };
    for (name, steps) in [("long", turns + STEPS), ("short", 1)] {
        let mut agent = Agent::new(name).uses(Use::toolset(records::NAME));
        agent.limits.max_tool_calls = 2000;
        let script = (0..steps).fold(ScriptedPlanner::new(), call).answer("Done.");
        builder.register(agent, script, [records::service(Records)?])?;
    }
    let runtime = builder.build()?;
    let history = runtime.run("long", "Go.").await?.messages;
    let steps = Vec::from_iter(
        times.lock().expect("no step panics")[turns..].windows(2).map(|it| it[1] - it[0]),
    );
    let (session, mut sends) = (AgentClient::new(&runtime, "short").session("a"), Vec::new());
    session.send("Again.").history(&history[..=2 * turns]).await?;
    for _ in 0..5 {
        let start = Instant::now();
        session.send("Again.").await?;
        sends.push(start.elapsed());
    }
    Ok((median(steps), median(sends)))
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}
