//! What a planning step that searches costs, the first time and on an unchanged catalog.

use serde_json::json;
use toolwright::{
    Agent, Output, Runtime, ScriptedPlanner, Service, ToolsetSpec, Use,
    contract::{Tool, Toolset},
};

use crate::{Result, TOOLS, timed};

const RUNS: usize = 200;

pub fn run() -> Result<()> {
    let tool = |number| {
        let description = format!("Reads the stock of shelf {number} in aisle {}.", number % 97);
        Tool::new(format!("shelf_{number}"), description, json!({"type": "object"}), json!({}))
    };
    let toolset = ToolsetSpec::new(Toolset::new("stock", (0..TOOLS).map(tool).collect()))?;
    let service = Service::from_fn(toolset, |_, arguments, _| async { Ok(Output::new(arguments)) });
    let planner =
        ScriptedPlanner::new().search_and_call("stock of shelf 42", json!({})).answer("Done.");
    let mut builder = Runtime::builder();
    builder.register(
        Agent::new("clerk").uses(Use::toolset("stock").defer_all()),
        planner,
        [service],
    )?;
    let runtime = builder.build()?;
    let executor = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let one_run = || {
        let (outcome, time) = timed(|| {
            executor.block_on(runtime.run("clerk", "How many?").into_future()).map_err(Box::new)
        });
        outcome.map(|_| time)
    };
    let first = one_run()?;
    let mut later = (0..RUNS).map(|_| one_run()).collect::<std::result::Result<Vec<_>, _>>()?;
    later.sort_unstable();
    let median = later[RUNS / 2];
    println!(
        "a run that searches {TOOLS} deferred tools, calls one and answers: {first:.1?} the first \
         time, which builds the index; then {median:.1?} (1/{:.0})",
        first.div_duration_f64(median)
    );
    Ok(())
}
