//! Budgets, cancellation and control tools.

use std::time::Duration;

use serde_json::json;
use test_suite::generated::lab::Tool;
use toolwright::{Cancellation, ErrorCode, RunErrorKind, Status, Turn};

use super::*;

#[tokio::test]
async fn calls_past_the_budget_are_refused_and_the_planner_may_still_answer() {
    let adding = || script().batch(vec![(Tool::Add, json!({"first": 1})); 3]);
    let two = limits(|l| l.max_tool_calls = 2);
    let last = |step: &toolwright::Step<'_>| Turn::answer(names(step.catalog.eager()).join(" "));
    let rig = Rig::new(adding().then(last)).await;
    let outcome = rig.run().limits(two).await.unwrap();
    assert_eq!(
        results(&outcome.messages),
        [Ok(json!(1)), Ok(json!(1)), Err(ErrorCode::LimitReached)]
    );
    assert_eq!(outcome.answer(), Some("finish note"), "only control tools are left");

    let rig = Rig::new(adding().call(Tool::Now, json!({}))).await;
    let error = rig.run().limits(two).await.unwrap_err();
    assert!(matches!(error.kind, RunErrorKind::CallLimit), "{error}");
    // This is what `?` in `main` prints.
    assert_eq!(format!("{error:?}"), format!("CallLimit in run {}: {}", error.run.id, error.kind));
    assert_eq!(rig.lab.tools(), ["add", "add"]);
}

#[tokio::test]
async fn only_failures_in_a_row_end_a_run() {
    let steps = ["refuse", "succeed", "refuse", "refuse", "succeed"];
    let rig = Rig::new(steps.iter().fold(script(), |s, step| s.call(Tool::Act, how(step)))).await;
    let error = rig.run().limits(limits(|l| l.max_consecutive_failures = 2)).await.unwrap_err();
    assert!(matches!(error.kind, RunErrorKind::TooManyFailures { .. }), "{error}");
    assert_eq!(rig.lab.tools().len(), 4);
}

#[tokio::test]
async fn the_time_budget_stops_a_tool_and_a_planner() {
    struct Stuck;
    #[async_trait]
    impl Planner for Stuck {
        async fn plan(&self, _: toolwright::Step<'_>) -> Result<Turn, toolwright::BoxError> {
            std::future::pending().await
        }
    }
    let brief = limits(|l| l.time_budget = Duration::from_millis(200));
    for rig in [Rig::new(Stuck).await, Rig::new(script().call(Tool::Look, how("hang"))).await] {
        let error = rig.run().limits(brief).await.unwrap_err();
        assert!(matches!(error.kind, RunErrorKind::TimeBudget), "{error}");
    }
}

#[tokio::test]
async fn cancelling_a_run_signals_its_handlers_and_closes_its_history() {
    let rig = Rig::new(script().call(Tool::Look, how("hang"))).await;
    let signal = Cancellation::new();
    let run = tokio::spawn(rig.run().cancellation(signal.clone()).into_future());
    rig.lab.reaches(1).await;
    signal.cancel();
    let error = run.await.unwrap().unwrap_err();
    assert!(matches!(error.kind, RunErrorKind::Cancelled), "{error}");
    assert_eq!(results(&error.run.messages), [Err(ErrorCode::Cancelled)]);
    rig.lab.calls()[0].cx.cancellation().cancelled().await;
}

#[tokio::test]
async fn control_tools_spend_no_calls_and_one_ends_the_run() {
    let script = script()
        .call(Tool::Note, text("a"))
        .call(Tool::Add, json!({"first": 1}))
        .call(Tool::Note, text("b"))
        .call(Tool::Finish, text("bye"));
    let rig = Rig::new(script).await;
    let outcome = rig.run().limits(limits(|l| l.max_tool_calls = 1)).await.unwrap();
    let Status::EndedByTool { tool, result, .. } = outcome.status.clone() else { panic!() };
    assert_eq!((tool, result), (Tool::Finish.into(), json!("bye").into()));
    assert_eq!(rig.lab.tools(), ["note", "add", "note", "finish"]);
}

#[tokio::test]
async fn a_run_does_not_end_over_a_call_that_failed_or_was_denied() {
    let ending = |call| script().batch([call, (Tool::Finish, text("Done."))]).answer("It failed.");
    let rig = Rig::new(ending((Tool::Act, how("refuse")))).await;
    assert_eq!(rig.run().await.unwrap().answer(), Some("It failed."));

    let rig = Rig::new(ending((Tool::Delete, json!({"recordId": "a"})))).await;
    for approves in [false, true] {
        let approval = rig.run().await.unwrap().approvals()[0].clone();
        let decision = if approves { approval.approve() } else { approval.deny() };
        let outcome = rig.runtime.decide(decision).await.unwrap();
        assert_eq!(matches!(outcome.status, Status::EndedByTool { .. }), approves);
        assert_eq!(outcome.answer() == Some("It failed."), !approves);
    }
}

#[tokio::test]
async fn bookkeeping_cannot_go_on_for_ever() {
    let rig = Rig::new((0..10).fold(script(), |s, _| s.call(Tool::Note, text("a")))).await;
    let error = rig.run().limits(limits(|l| l.max_control_calls = 2)).await.unwrap_err();
    assert!(matches!(error.kind, RunErrorKind::TooManyFailures { .. }), "{error}");
    assert_eq!(rig.lab.tools().len(), 2);
}

#[tokio::test]
async fn a_registry_cannot_offer_control_tools() {
    let rig = Rig::on(Source::Registry, script().call(Tool::Finish, text("a")).answer("No.")).await;
    assert_eq!(results(&rig.run().await.unwrap().messages), [Err(ErrorCode::UnknownTool)]);
}
