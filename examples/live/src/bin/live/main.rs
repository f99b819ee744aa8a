//! Two agents keep running while providers come, change and go. Each step checks what it shows.

mod roles;

use std::time::Duration;

use example_live::generated::{clerk, company, generalist};
use roles::Process;
use serde_json::json;
use toolwright::{
    BoxError, EventKind, Message, Planner, Run, Runtime, Step, ToolCall, Turn, async_trait,
};
use toolwright_client::{
    Client, Connect,
    api::{Call, Deprecate},
};

/// Stands in for a model: it looks for a tool, calls it, and repeats what came back.
struct Tracker;

#[async_trait]
impl Planner for Tracker {
    async fn plan(&self, step: Step<'_>) -> Result<Turn, BoxError> {
        if let Some(result) = step.messages.last().and_then(Message::as_result) {
            return Ok(Turn::answer(match &result.outcome {
                Ok(value) => format!("{} says {value}", result.tool),
                Err(error) => format!("{} failed with {:?}: {error}", result.tool, error.code),
            }));
        }
        let found = step.catalog.search("where is a parcel", 1).await?;
        let shown = step.catalog.eager().filter(|tool| tool.contract().capability.is_some());
        Ok(match found.iter().chain(shown).next() {
            Some(tool) => Turn::calls([ToolCall::new(tool.id().clone(), json!({"number": "P-7"}))]),
            None => Turn::answer("I have no tool for that."),
        })
    }
}

fn expect(who: &str, said: &str, expected: &str) -> Result<(), BoxError> {
    println!("   {who}: {}", said.trim_end().replace('\n', "\n      "));
    said.contains(expected).then_some(()).ok_or_else(|| format!("expected {expected:?}").into())
}

async fn ask(who: &str, run: Run, expected: &str) -> Result<(), BoxError> {
    let run = run.on_event(|event| {
        if let EventKind::Notice { code, message, .. } = event.kind {
            println!("   [{code}] {message}");
        }
    });
    expect(who, run.await?.answer().unwrap_or_default(), expected)
}

async fn story() -> Result<(), BoxError> {
    let mut registry = Process::start(&["registry"], "")?;
    let ready = registry.line()?;
    let [url, developer_token, agent_token] = ready.split(' ').collect::<Vec<_>>()[..] else {
        return Err("the registry did not start".into());
    };
    let provider = |version| Process::start(&["provider", url, version], developer_token);
    let developer = Client::new(url, developer_token)?;

    let connection = Connect::new(company::SETTINGS).urls([url]).remote(agent_token)?;
    let mut builder = Runtime::builder().registry(company::NAME, connection);
    generalist::register(&mut builder, Tracker)?;
    clerk::register(&mut builder, Tracker)?;
    let runtime = builder.build()?;
    let generalist = || generalist::Client::new(&runtime).run("Where is parcel P-7?");
    let clerk = || clerk::Client::new(&runtime).run("Where is parcel P-7?");

    println!("1. An agent is running, on an empty registry.");
    ask("generalist", generalist(), "no tool").await?;

    println!("\n2. A provider starts. The next turn uses it.");
    let mut first = provider("1.0.0")?;
    expect("provider", &first.line()?, "published")?;
    ask("generalist", generalist(), "city").await?;

    println!("\n3. Another renames `city` to `place`, and calls that 1.1.0.");
    expect("provider", &provider("1.1.0")?.last_words()?, "refused")?;

    println!("\n4. It ships as 2.0.0, and 1.0.0 is deprecated. The clerk is pinned to ^1.");
    let mut second = provider("2.0.0")?;
    expect("provider", &second.line()?, "published")?;
    developer.deprecate("shipping", "1.0.0", &Deprecate::default()).await?;
    ask("generalist", generalist(), "place").await?;
    ask("clerk", clerk(), "city").await?;

    println!("\n5. The provider of 2.0.0 quietly starts to send coordinates.");
    second.drift()?;
    ask("generalist", generalist(), "ContractViolation").await?;

    println!("\n6. It is killed, and its lease runs out.");
    drop(second);
    let lapsed = async {
        while !developer.show("shipping", Some("2.0.0")).await?.leased.is_empty() {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        Ok::<_, BoxError>(())
    };
    tokio::time::timeout(Duration::from_secs(30), lapsed).await??;
    ask("generalist", generalist(), "no tool").await?;
    ask("clerk", clerk(), "city").await?;

    println!("\n7. A tool with no output schema answers 30 calls, and then renames a field.");
    a_rename_is_caught(provider("fleet")?, &developer).await
}

async fn a_rename_is_caught(mut fleet: Process, developer: &Client) -> Result<(), BoxError> {
    expect("provider", &fleet.line()?, "published")?;
    let token = developer.show("fleet", None).await?.summary.token;
    for number in 0..35 {
        if number == 30 {
            fleet.drift()?;
        }
        developer.call(&Call::new("fleet.van", &token, json!({}))).await?;
    }
    let reported = async {
        loop {
            if let Some(finding) = developer.drift(Some("fleet")).await?.findings.pop() {
                return expect("registry", &finding.to_string(), "`driver`");
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), reported).await?
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    match &Vec::from_iter(std::env::args().skip(1))[..] {
        [] => story().await,
        [role] if role == "registry" => roles::registry().await,
        [role, url, version] if role == "provider" => roles::provider(url, version).await,
        _ => Err("this program takes no arguments".into()),
    }
}
