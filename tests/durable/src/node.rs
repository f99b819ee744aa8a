//! A process for tests to kill: `node worker TEMPORAL_URL TASK_QUEUE LOG_FILE`.

use std::{fs::OpenOptions, io::Write, path::Path, time::Duration};

use serde_json::json;
use test_suite::generated::lab::{self, Tool};
use toolwright::{
    Agent, BoxError, Cancellation, Json, Output, Runtime, ScriptedPlanner, Service, Use,
};
use toolwright_temporal::Settings;

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    // It ends with the test that started it.
    std::thread::spawn(|| std::process::exit(std::io::stdin().lines().count() as i32));
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["worker", url, task_queue, log] => {
            worker(Settings::new(url, task_queue), log.as_ref()).await
        }
        _ => Err("see this program's source for its arguments".into()),
    }
}

/// An agent for each of three tools, named after it. A call adds its id to the log, and the first
/// that does so, unless it is a deletion, never returns.
async fn worker(settings: Settings, log: &Path) -> Result<(), BoxError> {
    let log = log.to_owned();
    let service = Service::from_fn(lab::spec().clone(), move |tool, _, cx| {
        let log = log.clone();
        async move {
            let is_first = !log.exists();
            let mut file = OpenOptions::new().create(true).append(true).open(log)?;
            file.write_all(format!("{}\n", cx.call_id()).as_bytes())?;
            Ok(Output::new(Json::from(match tool.id().name() {
                "delete" => json!({"id": "a", "note": "deleted"}),
                _ if is_first => std::future::pending().await,
                _ => json!({"count": 1}),
            })))
        }
    });
    let temporal = settings.worker_lost_after(Duration::from_secs(3)).connect().await?;
    let mut builder = Runtime::builder().engine(temporal.clone());
    let succeed = json!({"how": "succeed"});
    for (tool, arguments) in
        [(Tool::Look, &succeed), (Tool::Act, &succeed), (Tool::Delete, &json!({"recordId": "a"}))]
    {
        let planner = ScriptedPlanner::new().call(tool, arguments.clone()).answer("Done.");
        builder.register(
            Agent::new(tool.name()).uses(Use::toolset(lab::NAME)),
            planner,
            [service.clone()],
        )?;
    }
    Ok(temporal.work(&builder.build()?, Cancellation::new()).await?)
}
