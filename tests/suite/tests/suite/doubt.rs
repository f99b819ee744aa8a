//! A call that may have taken effect is never reported as one that is safe to repeat.

use std::time::Duration;

use serde_json::json;
use test_suite::{
    Fading, Lab,
    generated::lab::{self, Tool},
};
use toolwright::{
    Agent, CallError, Chain, Context, ErrorCode, Policy, Ran, RunErrorKind, Runtime, ToolError,
    Use, checkpoint::MemoryStore, registry::Wanted,
};

use crate::runs::{Rig, errors, how, limits, script};

/// A runtime whose run `r` was cut off in a call to a registry's tool.
async fn crashed() -> Runtime {
    let lab = Lab::default();
    let (service, called) = (lab::service(lab.clone()).unwrap(), lab.clone());
    let registry = Fading(service, move || !called.tools().is_empty());
    let mut builder = Runtime::builder().checkpoints(MemoryStore::new()).registry("far", registry);
    let planner = script().call(Tool::Act, how("hang")).answer("Done.");
    builder.register(Agent::new("a").uses(Use::registry("far", Wanted::All)), planner, []).unwrap();
    let runtime = builder.build().unwrap();
    let run = runtime.run("a", "Go.").id("r").into_future();
    tokio::select! { _ = run => panic!("it hangs"), () = lab.reaches(1) => {} }
    runtime
}

#[tokio::test]
async fn a_cut_off_call_stays_unknown_unless_sending_it_again_settles_it() {
    let unreachable = crashed().await.resume("r");
    let forbidden = crashed().await.resume("r").policy(Policy::new().deny_tools([Tool::Act]));
    let late = crashed().await.resume("r").limits(limits(|l| l.time_budget = Duration::ZERO));
    for run in [unreachable, forbidden, late] {
        let error = run.await.unwrap_err();
        assert!(matches!(error.kind, RunErrorKind::OutcomeUnknown { .. }), "{error}");
        assert_eq!(errors(&error.run.messages)[0].ran, Ran::Unknown);
    }
    let cancelled = crashed().await.cancel("r").await.unwrap();
    assert_eq!(errors(&cancelled)[0].ran, Ran::Unknown);
}

#[tokio::test]
async fn a_time_budget_that_cuts_a_call_off_does_not_hide_its_outcome() {
    let rig = Rig::new(script().call(Tool::Act, how("hang"))).await;
    let brief = limits(|l| l.time_budget = Duration::from_secs(1));
    let error = rig.run().limits(brief).await.unwrap_err();
    assert!(matches!(error.kind, RunErrorKind::OutcomeUnknown { .. }), "{error}");
}

#[tokio::test]
async fn a_handler_passes_on_the_doubt_of_what_it_calls() {
    fn code(error: impl Into<ToolError>) -> ErrorCode {
        CallError::from(error.into()).code
    }
    let (service, cx) = (lab::service(Lab::default()).unwrap(), Context::new());
    let chain = Chain::new(Tool::Act.spec(), service.clone());
    for (way, passed) in [("lie", ErrorCode::OutcomeUnknown), ("refuse", ErrorCode::Internal)] {
        assert_eq!(code(service.call("act", how(way).into(), &cx).await.unwrap_err()), passed);
        assert_eq!(code(chain.run(how(way).into(), &cx).await.unwrap_err()), passed);
    }
    let rig = Rig::new(script().call(Tool::Act, json!({"how": "lie"}))).await;
    assert_eq!(code(rig.run().await.unwrap_err()), ErrorCode::OutcomeUnknown);
}
