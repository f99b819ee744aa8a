//! A process for tests to kill: a worker, a worker on a registry's tools, or a registry replica.

use std::{fs::OpenOptions, io::Write, path::Path};

use serde_json::json;
use test_durable::LOST_AFTER;
use test_suite::{
    Fading,
    generated::{
        company,
        lab::{self, Tool},
    },
};
use toolwright::{
    Agent, BoxError, Cancellation, Json, Output, Runtime, ScriptedPlanner, Service, ToolId, Use,
    registry::Wanted,
};
use toolwright_client::Connect;
use toolwright_registry::{Keys, Registry, Storage};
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
        ["consumer", url, task_queue, token, ref registries @ ..] => {
            consumer(Settings::new(url, task_queue), token, registries).await
        }
        ["replica", redis, key, address] => replica(redis, key, address).await,
        _ => Err("see this program's source for its arguments".into()),
    }
}

async fn replica(redis: &str, key: &str, address: &str) -> Result<(), BoxError> {
    let mut settings = toolwright_registry::Settings::new(Storage::Redis(redis.into()));
    settings.keys = Some(Keys::parse(key)?);
    let registry = Registry::open(settings).await?;
    let listener = tokio::net::TcpListener::bind(address).await?;
    registry.serve(listener, None, std::future::pending::<()>()).await;
    Ok(())
}

/// The agent `clerk`, which calls `orders.status` three times, with its message and the step's number.
async fn consumer(settings: Settings, token: &str, registries: &[&str]) -> Result<(), BoxError> {
    let planner = (0..3).fold(ScriptedPlanner::new(), |script, number| {
        script.then(move |step| {
            let id = format!("{} {number}", json!(step.messages[0])["text"]);
            toolwright::Turn::calls([toolwright::ToolCall::new(
                ToolId::new("orders", "status"),
                json!({"id": id}),
            )])
        })
    });
    let connection =
        Connect::new(company::SETTINGS).urls(registries.iter().copied()).remote(token)?;
    let temporal = settings.worker_lost_after(LOST_AFTER).connect().await?;
    let mut builder =
        Runtime::builder().engine(temporal.clone()).registry(company::NAME, connection);
    let clerk = Agent::new("clerk").uses(Use::registry(company::NAME, Wanted::All));
    builder.register(clerk, planner.answer("Done."), [])?;
    Ok(temporal.work(&builder.build()?, Cancellation::new()).await?)
}

/// An agent for each of three tools, named after it, and `far`, which acts through [`Fading`]. A
/// call adds its id to the log, and the first that does so, unless it is a deletion, never returns.
async fn worker(settings: Settings, path: &Path) -> Result<(), BoxError> {
    let log = path.to_owned();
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
    let temporal = settings.worker_lost_after(LOST_AFTER).connect().await?;
    let log = path.to_owned();
    let registry = Fading(service.clone(), move || log.exists());
    let mut builder = Runtime::builder().engine(temporal.clone()).registry("fading", registry);
    let succeed = json!({"how": "succeed"});
    let planner = ScriptedPlanner::new().call(Tool::Act, succeed.clone()).answer("Done.");
    builder.register(Agent::new("far").uses(Use::registry("fading", Wanted::All)), planner, [])?;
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
