//! Contract files, checkpoints and saved messages.

use std::path::Path;

use serde_json::{Value, json};
use test_suite::{
    Lab,
    generated::{lab, research},
};
use toolwright::{
    Agent, History, Runtime, ScriptedPlanner, Service, ToolsetSpec, Use, checkpoint::SqliteStore,
};

use crate::{read, recording, releases, write};

pub fn contract(release: &Path, name: &str) -> ToolsetSpec {
    ToolsetSpec::from_json(name, &read::<Value>(release.join(format!("{name}.json"))).to_string())
        .unwrap()
}

pub fn lab_service(contract: ToolsetSpec) -> Service {
    let service = lab::service(Lab::default()).unwrap();
    Service::from_fn(contract, move |tool, arguments, cx| {
        // The outer service has checked the approval, under its own toolset's name.
        let (service, cx) =
            (service.clone(), cx.with_approval(lab::Tool::Delete.spec().id().clone()));
        async move { Ok(service.call(tool.id().name(), arguments, &cx).await?) }
    })
}

/// A parent with an open query and some server-only data, whose child waits for an approval.
fn runtime(release: &Path, database: &Path) -> Runtime {
    let service = lab_service(contract(release, "lab"));
    let parent = ScriptedPlanner::new()
        .batch([
            (lab::Tool::List, json!({"text": "a"})),
            (lab::Tool::Account, json!({})),
            (lab::Tool::Add, json!({})),
        ])
        .call(research::Tool::Investigate, json!({"text": "bees"}))
        .answer("More?")
        .call(lab::Tool::More, json!({}))
        .answer("Done.");
    let child = ScriptedPlanner::new()
        .call(lab::Tool::Delete, json!({"recordId": "a"}))
        .answer(r#"{"count": 1}"#);
    let with_lab = |name| Agent::new(name).uses(Use::toolset("lab"));
    let mut builder = Runtime::builder().checkpoints(SqliteStore::open(database).unwrap());
    builder
        .register(with_lab("parent").uses(Use::toolset("research")), parent, [service.clone()])
        .unwrap();
    builder
        .register(with_lab("child").exports(contract(release, "research")), child, [service])
        .unwrap();
    builder.build().unwrap()
}

async fn finish(release: &Path, copy: &Path) -> (Runtime, toolwright::Outcome) {
    std::fs::copy(release.join("runs.db"), copy).unwrap();
    let runtime = runtime(release, copy);
    let approval = runtime.approvals("saved").await.unwrap().remove(0);
    let outcome = runtime.decide(approval.approve()).await.unwrap();
    (runtime, outcome)
}

async fn record(folder: &Path) {
    write(folder.join("lab.json"), &lab::contract().to_json());
    write(folder.join("research.json"), &research::contract().to_json());
    write(folder.join("fingerprints.json"), lab::spec().fingerprints());
    drop(std::fs::remove_file(folder.join("runs.db")));
    let run = runtime(folder, &folder.join("runs.db")).run("parent", "Go.").id("saved");
    run.label("tenant", "acme").label("region", "eu").await.unwrap();
    let scratch = tempfile::tempdir().unwrap();
    let (_, outcome) = finish(folder, &scratch.path().join("runs.db")).await;
    write(folder.join("messages.json"), &History(outcome.messages));
}

#[tokio::test]
async fn contracts_keep_their_fingerprints_and_runs_and_conversations_go_on() {
    if let Some(folder) = recording() {
        record(&folder).await;
    }
    for release in releases() {
        let (spec, scratch) = (contract(&release, "lab"), tempfile::tempdir().unwrap());
        assert_eq!(*spec.fingerprints(), read(release.join("fingerprints.json")));
        assert_eq!(
            spec.to_contract().to_json()["tools"],
            read::<Value>(release.join("lab.json"))["tools"]
        );

        let (runtime, outcome) = finish(&release, &scratch.path().join("runs.db")).await;
        let last = outcome.messages.iter().rev().find_map(|message| message.as_result()).unwrap();
        assert_eq!(last.outcome.as_ref().unwrap().as_str(), r#"{"count": 1}"#);
        assert_eq!((outcome.answer(), outcome.server_data.len()), (Some("More?"), 1));

        let History(messages) = read(release.join("messages.json"));
        let outcome = runtime.run("parent", "Yes.").history(messages).await.unwrap();
        let page = outcome.messages.iter().rev().find_map(|message| message.as_result()).unwrap();
        assert_eq!(page.outcome.as_ref().unwrap().as_str(), r#"["a2"]"#);
    }
}

#[test]
fn messages_of_a_newer_format_are_refused() {
    let refusal =
        serde_json::from_str::<History>(r#"{"format_version": 99, "messages": [{"role": "new"}]}"#);
    assert!(refusal.unwrap_err().to_string().contains("upgrade Toolwright"));
}
