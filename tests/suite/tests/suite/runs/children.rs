//! Agents that answer other agents' calls.

use std::time::Duration;

use serde_json::json;
use test_design::lab::Text;
use test_suite::generated::{lab::Tool, lead, research, researcher};
use toolwright::{Cancellation, ErrorCode, MAX_NESTING, Policy, RunErrorKind};

use super::*;

const VALID: &str = r#"{"count": 1}"#;

fn delegating() -> ScriptedPlanner {
    script().call(research::Tool::Investigate, text("bees")).answer("Done.")
}

async fn team(parent: ScriptedPlanner, child: ScriptedPlanner) -> (Runtime, Lab) {
    let (mut builder, lab) = (Runtime::builder(), Lab::default());
    lead::register(&mut builder, parent, lead::Handlers { lab: lab.clone() }).unwrap();
    researcher::register(&mut builder, child, researcher::Handlers { lab: lab.clone() }).unwrap();
    (crate::start(builder).await, lab)
}

#[tokio::test]
async fn a_child_has_its_own_limits_and_events_and_its_parents_labels() {
    let calls =
        [(Tool::Account, json!({})), (Tool::Act, how("succeed")), (Tool::Act, how("succeed"))];
    let (runtime, lab) = team(delegating(), script().batch(calls).answer(VALID)).await;
    let (events, only) = (Seen::new(), Policy::new().allow_tools([research::Tool::Investigate]));
    let run = runtime.run(lead::NAME, "Go.").label("tenant", "a").label("region", "b").policy(only);
    let outcome = run.on_event(events.adder()).await.unwrap();
    assert_eq!(results(&outcome.messages), [Ok(json!({"count": 1}))]);
    assert_eq!((lab.tools().len(), outcome.server_data.len()), (2, 1));
    let below: Vec<_> = events.all().into_iter().filter(|e| e.agent == researcher::NAME).collect();
    assert!(below.iter().all(|event| event.parent_run_id.as_ref() == Some(&outcome.run_id)));
    assert_eq!(kinds(&below).iter().filter(|kind| *kind == "call_ended").count(), 3);
}

#[tokio::test]
async fn what_a_parent_denies_holds_below_it() {
    let calls = [(Tool::Add, json!({"first": 1})), (Tool::Act, how("succeed"))];
    let (runtime, lab) = team(delegating(), script().batch(calls).answer(VALID)).await;
    runtime.run(lead::NAME, "Go.").policy(Policy::new().deny_tags(["math"])).await.unwrap();
    assert_eq!(lab.tools(), ["act"]);
    runtime.run(lead::NAME, "Go.").policy(Policy::new().deny_tools([Tool::Act])).await.unwrap();
    assert_eq!(lab.tools(), ["act", "add"]);
}

#[tokio::test]
async fn a_childs_answer_must_fit_the_contract_and_may_be_corrected() {
    let fenced = format!("```json\n{VALID}\n```");
    let (runtime, _) = team(delegating(), script().answer(r#"{"count": 2}"#).answer(fenced)).await;
    let outcome = runtime.run(lead::NAME, "Go.").await.unwrap();
    assert_eq!(results(&outcome.messages), [Ok(json!({"count": 1}))]);

    let (runtime, _) = team(delegating(), script().answer("Bees are nice.")).await;
    let outcome = runtime.run(lead::NAME, "Go.").await.unwrap();
    assert_eq!(results(&outcome.messages), [Err(ErrorCode::ToolFailed)]);
}

#[tokio::test]
async fn a_childs_confirmation_comes_up() {
    let delete = |s: ScriptedPlanner, id| s.call(Tool::Delete, json!({"recordId": id}));
    let (runtime, lab) = team(delegating(), delete(delete(script(), "a"), "b").answer(VALID)).await;
    let mut outcome = runtime.run(lead::NAME, "Go.").await.unwrap();
    for prompt in ["Delete a?", "Delete b?"] {
        let approval = &outcome.approvals()[0];
        assert_eq!((approval.prompt.as_str(), &approval.run_id), (prompt, &outcome.run_id));
        outcome = runtime.decide(approval.approve()).await.unwrap();
    }
    assert_eq!((outcome.answer(), lab.tools()), (Some("Done."), vec!["delete"; 2]));
}

#[tokio::test]
async fn an_agent_adds_confirmation_for_itself_alone() {
    let add = |script: ScriptedPlanner| script.call(Tool::Add, json!({"first": 4}));
    let parent = add(script().call(research::Tool::Investigate, text("bees"))).answer("Done.");
    let (runtime, lab) = team(parent, add(script()).answer(VALID)).await;
    let outcome = runtime.run(lead::NAME, "Go.").await.unwrap();
    assert_eq!((outcome.approvals()[0].prompt.as_str(), lab.tools()), ("Add 4?", vec!["add"]));
    let outcome = runtime.decide(outcome.approvals()[0].deny()).await.unwrap();
    assert_eq!(results(&outcome.messages)[1], Err(ErrorCode::Denied));
}

#[tokio::test]
async fn cancellation_and_the_time_budget_flow_down() {
    let hanging = || script().call(Tool::Look, how("hang"));
    let ((runtime, lab), signal) = (team(delegating(), hanging()).await, Cancellation::new());
    let run =
        tokio::spawn(runtime.run(lead::NAME, "Go.").cancellation(signal.clone()).into_future());
    lab.reaches(1).await;
    signal.cancel();
    assert!(matches!(run.await.unwrap().unwrap_err().kind, RunErrorKind::Cancelled));
    lab.calls()[0].cx.cancellation().cancelled().await;

    let brief = limits(|l| l.time_budget = Duration::from_millis(500));
    let error = runtime.run(lead::NAME, "Go.").limits(brief).await.unwrap_err();
    assert!(matches!(error.kind, RunErrorKind::TimeBudget), "{error}");
}

#[tokio::test]
async fn a_child_that_fails_after_acting_is_an_unknown_outcome() {
    let (runtime, lab) = team(delegating(), script().call(Tool::Act, how("panic"))).await;
    let error = runtime.run(lead::NAME, "Go.").await.unwrap_err();
    assert!(matches!(error.kind, RunErrorKind::OutcomeUnknown { .. }), "{error}");
    assert_eq!(lab.tools(), ["act"]);
}

#[tokio::test]
async fn nesting_stops_at_its_limit() {
    let agent =
        Agent::new("loop").uses(Use::toolset(research::NAME)).exports(research::spec().clone());
    let mut builder = Runtime::builder();
    let planner = script().call(research::Tool::Investigate, text("again")).answer(VALID);
    builder.register(agent, planner, []).unwrap();
    let events = Seen::new();
    crate::start(builder).await.run("loop", "Go.").on_event(events.adder()).await.unwrap();
    let runs = kinds(&events.all()).iter().filter(|kind| *kind == "started").count();
    assert_eq!(runs, MAX_NESTING as usize + 1);
}

#[tokio::test]
async fn the_application_calls_an_exported_tool_with_types() {
    let (runtime, _) = team(script(), script().answer(VALID)).await;
    let client = researcher::Client::new(&runtime).research();
    let done = client.investigate(&Context::new(), &Text { text: "bees".into() }).await;
    assert_eq!(done.unwrap().count, 1);
}
