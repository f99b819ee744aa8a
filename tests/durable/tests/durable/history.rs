//! What a workflow's history holds, how large it gets, and that an old one still replays.

use base64::prelude::*;
use registry_testkit::{Provider, orders};
use serde_json::json;
use sha2::{Digest, Sha256};
use test_durable::{address, cli, settings, unique};
use test_suite::{
    Lab,
    generated::{company, lab::Tool, lead, research, researcher},
};
use toolwright::{Agent, Message, RunErrorKind, Runtime, Use, registry::Wanted};
use toolwright_client::{
    Connect,
    api::{Instance, Kind, Publish, Role, Runner},
};
use toolwright_registry::{Registry, Settings, Storage};

use crate::runs::{Rig, Seen, how, kinds, results, script, text};

/// Text of which compression leaves about this many bytes.
fn noise(bytes: usize) -> String {
    let hashes = (0..bytes / 32).flat_map(|seed| Sha256::digest(seed.to_le_bytes()));
    hashes.map(|byte| format!("{byte:02x}")).collect()
}

/// The id and the history of each execution of a run, the latest first.
fn executions(run_id: &str) -> Vec<(String, String)> {
    let started = |execution: &str| {
        let shown = cli(
            address(),
            &format!("workflow show -o json --workflow-id {run_id} --run-id={execution}"),
        )
        .unwrap();
        let history: serde_json::Value = serde_json::from_str(&shown).unwrap();
        let start = &history["events"][0]["workflowExecutionStartedEventAttributes"];
        let id = |key: &str| start[key].as_str().map(String::from);
        (id("continuedExecutionRunId"), (id("originalExecutionRunId").unwrap(), shown))
    };
    let chain =
        std::iter::successors(Some(started("")), |(before, _)| before.as_deref().map(started));
    chain.map(|(_, shown)| shown).collect()
}

#[tokio::test]
async fn a_long_conversation_moves_on_to_new_executions_unnoticed() {
    let steps = (0..12).fold(script(), |script, _| script.call(Tool::Add, json!({"first": 1})));
    let (rig, events) = (Rig::new(steps.answer("Done.")).await, Seen::new());
    // Uncompressed, each step's input would be past Temporal's limit on a payload.
    let history = [Message::user(noise(500_000)), Message::user("more ".repeat(300_000))];
    let outcome = rig.run().history(history.clone()).on_event(events.adder()).await.unwrap();
    assert_eq!(results(&outcome.messages), vec![Ok(json!(1)); 12]);
    assert!(outcome.messages[..2] == history && executions(&outcome.run_id).len() > 1);
    let count = |kind| kinds(&events.all()).iter().filter(|seen| *seen == kind).count();
    assert_eq!(["started", "call_ended", "ended"].map(count), [1, 12, 1]);
}

#[tokio::test]
async fn a_conversation_that_cannot_fit_is_refused_in_those_words_and_comes_back_whole() {
    let rig = Rig::new(script().answer("Done.")).await;
    for bytes in [1_450_000, 2_100_000] {
        let history = [Message::user(noise(bytes))];
        let error = rig.run().history(history.clone()).await.unwrap_err();
        assert!(matches!(error.kind, RunErrorKind::TooLarge { .. }), "{error}");
        assert!(error.run.messages[..1] == history);
    }
}

#[tokio::test]
async fn a_history_holds_the_contracts_of_its_calls_and_no_catalog() {
    let outcome =
        Rig::new(script().call(Tool::Now, json!({})).answer("Done.")).await.run().await.unwrap();
    let (_, history) = executions(&outcome.run_id).remove(0);
    let payloads = history.split('"').filter_map(|text| BASE64_STANDARD.decode(text).ok());
    let shown: String = payloads.filter_map(|bytes| String::from_utf8(bytes).ok()).collect();
    assert!(shown.contains("Tell the time.") && !shown.contains("Add two numbers."), "{shown}");
}

/// Running this with `RECORD_HISTORIES` set adds a run of today's loop to the recorded ones.
/// Those of a release are never replaced: a change to the loop goes behind `patched`.
#[tokio::test]
async fn recorded_histories_replay() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("histories");
    if std::env::var_os("RECORD_HISTORIES").is_some() {
        let (runs, temporal) =
            ([eventful().await.1, brokered_run().await], settings("any").connect().await.unwrap());
        for (number, (run_id, execution)) in (1..).zip(runs.iter().flat_map(|id| family(id))) {
            let file = folder.join(format!("{}-{number}.json", env!("CARGO_PKG_VERSION")));
            let history = temporal.record(&run_id, &execution).await.unwrap();
            std::fs::write(file, history).unwrap();
        }
    }
    let recorded: Vec<_> = folder
        .read_dir()
        .unwrap()
        .map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap())
        .collect();
    for history in &recorded {
        toolwright_temporal::replay(history.as_bytes()).await.unwrap();
    }
    let calling = recorded.iter().find(|history| history.contains("toolwright.call")).unwrap();
    let other_loop = calling.replace("toolwright.call", "toolwright.other");
    assert!(toolwright_temporal::replay(other_loop.as_bytes()).await.is_err());
}

/// The ids of each execution of a run and of its children.
fn family(run_id: &str) -> Vec<(String, String)> {
    let mut all = Vec::new();
    for (execution, history) in executions(run_id) {
        all.push((run_id.to_owned(), execution));
        let history: serde_json::Value = serde_json::from_str(&history).unwrap();
        all.extend(history["events"].as_array().unwrap().iter().filter_map(|event| {
            let child = &event["childWorkflowExecutionStartedEventAttributes"]["workflowExecution"];
            Some((child["workflowId"].as_str()?.into(), child["runId"].as_str()?.into()))
        }));
    }
    all
}

async fn brokered_run() -> String {
    let registry = Registry::open(Settings::new(Storage::Memory)).await.unwrap();
    let (shop, provider) =
        (registry.session("shop", Role::Developer).unwrap(), Provider::start().await);
    let runner = Runner::new(Kind::Http, [Instance::new(&provider.url)]);
    shop.publish(Publish::new(orders("1.0.0"), runner)).await.unwrap();
    let planner = script().call(toolwright::ToolId::new("orders", "status"), json!({"id": "A-17"}));
    let mut builder =
        Runtime::builder().registry(company::NAME, Connect::new(company::SETTINGS).embedded(shop));
    let clerk = Agent::new("clerk").uses(Use::registry(company::NAME, Wanted::All));
    builder.register(clerk, planner.answer("Done."), []).unwrap();
    crate::start(builder).await.run("clerk", "Go.").await.unwrap().run_id
}

/// A run with a batch, a refusal, pages, a wait of its own and one of its child's.
async fn eventful() -> (Runtime, String) {
    let batch: [(toolwright::ToolId, _); 4] = [
        (Tool::Add.into(), json!({"first": 1})),
        (Tool::List.into(), text("a")),
        (Tool::Top.into(), json!({})),
        (research::Tool::Investigate.into(), text("bees")),
    ];
    let parent = script().batch(batch).call(Tool::More, json!({})).answer("Done.");
    let child =
        script().batch([(Tool::Delete, json!({"recordId": "a"})), (Tool::Look, how("refuse"))]);
    let (mut builder, lab) = (Runtime::builder(), Lab::default());
    lead::register(&mut builder, parent, lead::Handlers { lab: lab.clone() }).unwrap();
    researcher::register(
        &mut builder,
        child.answer(r#"{"count": 1}"#),
        researcher::Handlers { lab },
    )
    .unwrap();
    let runtime = crate::start(builder).await;
    let mut outcome = runtime.run(lead::NAME, "Go.").id(unique()).await.unwrap();
    while let Some(approval) = outcome.approvals().first() {
        outcome = runtime.decide(approval.approve()).await.unwrap();
    }
    (runtime, outcome.run_id)
}

#[tokio::test]
async fn forgetting_a_run_deletes_each_of_its_executions_and_children() {
    let (runtime, run_id) = eventful().await;
    let family = family(&run_id);
    assert!(family.len() > 2, "{family:?}");
    runtime.forget(&run_id).await.unwrap();
    for (workflow, execution) in family {
        let show = format!("workflow show --workflow-id {workflow} --run-id={execution}");
        registry_testkit::eventually("it is gone", async || cli(address(), &show).is_err()).await;
    }
}
