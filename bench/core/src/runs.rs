//! The memory of many runs at once, and the cost of a step as the history grows.

use serde_json::json;
use test_suite::{
    Lab,
    generated::{lab::Tool, records, worker},
};
use toolwright::{
    Agent, BoxError, Runtime, RuntimeBuilder, ScriptedPlanner, Use, checkpoint::MemoryStore,
};

use crate::{best, calls::Records};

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

    for turns in [10, 100] {
        let unsaved = step(Runtime::builder(), turns).await?;
        let saved = step(Runtime::builder().checkpoints(MemoryStore::new()), turns).await?;
        println!(
            "a step after {turns} turns: {unsaved:.1?}, or {saved:.1?} with checkpoints in memory"
        );
    }
    Ok(())
}

/// What one more step, a plan and a call, adds to a run that has this history.
async fn step(mut builder: RuntimeBuilder, turns: usize) -> Result<std::time::Duration, BoxError> {
    const STEPS: usize = 5;
    let arguments = json!({"query": "late invoices", "limit": 20, "tags": ["billing"]});
    for steps in [turns, STEPS, 0] {
        let calls = (0..steps).fold(ScriptedPlanner::new(), |script, _| {
            script.call(records::Tool::Search, arguments.clone())
        });
        let mut agent = Agent::new(steps.to_string()).uses(Use::toolset(records::NAME));
        agent.limits.max_tool_calls = 1000;
        builder.register(agent, calls.answer("Done."), [records::service(Records)?])?;
    }
    let runtime = builder.build()?;
    let history = runtime.run(&turns.to_string(), "Go.").await?.messages;
    let run = async |steps: usize| {
        let outcome = runtime.run(&steps.to_string(), "Again.").history(history.clone()).await;
        let outcome = outcome.expect("the run ends");
        assert_eq!(outcome.messages.len(), history.len() + 2 * steps + 2);
        runtime.forget(&outcome.run_id).await
    };
    let (long, short) =
        (best(50, async || run(STEPS).await).await, best(50, async || run(0).await).await);
    Ok(long.saturating_sub(short) / STEPS as u32)
}
