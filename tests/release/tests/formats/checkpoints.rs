//! Each checkpoint that two runs saved, taken up as after a crash there.

use std::sync::{Arc, Mutex};

use serde_json::json;
use test_suite::{
    Fading,
    generated::lab::{self, Tool},
};
use toolwright::{
    Agent, BoxError, Outcome, Policy, RunError, RunErrorKind, Runtime, ScriptedPlanner, ToolId,
    ToolsetSpec, Use, async_trait,
    checkpoint::{Checkpoint, MemoryStore, Store},
    registry::Wanted,
};

use crate::{
    read, recording, releases,
    runs::{contract, lab_service},
    write,
};

/// Keeps every checkpoint, with its run's id, and loads the last.
#[derive(Clone, Default)]
struct Tape(Arc<Mutex<Vec<(String, String)>>>);

#[async_trait]
impl Store for Tape {
    async fn load(&self, run_id: &str) -> Result<Option<Checkpoint>, BoxError> {
        let saved = self.0.lock().unwrap();
        Ok(saved.iter().rfind(|(id, _)| id == run_id).map(|(_, json)| Checkpoint::new(1, json)))
    }

    async fn save(&self, run_id: &str, checkpoint: Checkpoint) -> Result<bool, BoxError> {
        self.0.lock().unwrap().push((run_id.into(), checkpoint.json));
        Ok(true)
    }

    async fn delete(&self, _: &str) -> Result<(), BoxError> {
        Ok(())
    }
}

fn runtime(lab: &ToolsetSpec, store: impl Store) -> Runtime {
    let ends = ScriptedPlanner::new()
        .batch([
            (ToolId::new("toolwright", "discover"), json!({"domain": "number"})),
            (Tool::Delete.into(), json!({"recordId": "kept"})),
            (ToolId::new("far", "delete"), json!({"recordId": "gone"})),
        ])
        .batch([(Tool::Add, json!({"first": 1})), (Tool::Now, json!({}))])
        .call(Tool::Finish, json!({"text": "bye"}));
    let fails = ScriptedPlanner::new().call(Tool::Act, json!({"how": "lie"}));
    let (service, mut far) = (lab_service(lab.clone()), lab.to_contract());
    far.name = "far".into();
    far.tools.retain(|tool| tool.name == "delete");
    let registry = Fading(lab_service(ToolsetSpec::new(far).unwrap()), || false);
    let mut builder = Runtime::builder().checkpoints(store).registry("far", registry);
    let mut agent =
        Agent::new("ends").uses(Use::toolset("lab")).uses(Use::registry("far", Wanted::All));
    agent.discovery = true;
    builder.register(agent, ends, [service.clone()]).unwrap();
    builder.register(Agent::new("fails").uses(Use::toolset("lab")), fails, [service]).unwrap();
    builder.build().unwrap()
}

async fn finish(runtime: &Runtime, id: &str) -> Result<Outcome, RunError> {
    let mut outcome = runtime.resume(id).await?;
    while let Some(approval) = outcome.approvals().first() {
        let is_kept = approval.arguments.as_str().contains("kept");
        outcome =
            runtime.decide(if is_kept { approval.deny() } else { approval.approve() }).await?;
    }
    Ok(outcome)
}

#[tokio::test]
async fn a_run_goes_on_from_each_of_its_checkpoints() {
    if let Some(folder) = recording() {
        let tape = Tape::default();
        let runtime = runtime(lab::spec(), tape.clone());
        let policy =
            Policy::new().allow_tags(["lab"]).allow_tools([ToolId::new("toolwright", "discover")]);
        runtime.run("ends", "Go.").id("ends").policy(policy.deny_tools([Tool::Now])).await.unwrap();
        finish(&runtime, "ends").await.unwrap();
        runtime.run("fails", "Go.").id("fails").await.unwrap_err();
        write(folder.join("checkpoints.json"), &*tape.0.lock().unwrap());
    }
    for release in releases() {
        for (id, json) in read::<Vec<(String, String)>>(release.join("checkpoints.json")) {
            let store = MemoryStore::new();
            store.save(&id, Checkpoint::new(1, &json)).await.unwrap();
            match finish(&runtime(&contract(&release, "lab"), store), &id).await {
                Ok(outcome) => {
                    let results = outcome.messages.iter().filter_map(|it| it.as_result());
                    let passed = Vec::from_iter(results.map(|it| it.outcome.is_ok()));
                    assert_eq!(passed, [true, true, true, true, false, true], "{json}");
                    assert_eq!(outcome.answer(), Some(r#""bye""#));
                }
                Err(error) => {
                    // `act` broke its contract, and `finish` may not be sent twice.
                    let RunErrorKind::OutcomeUnknown { tool, .. } = &error.kind else {
                        panic!("{error}")
                    };
                    assert_eq!(tool.name(), if id == "fails" { "act" } else { "finish" }, "{json}");
                }
            }
        }
    }
}
