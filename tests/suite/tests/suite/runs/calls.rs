//! Planning, calling and the two gates around a call.

use serde_json::json;
use test_suite::generated::lab::Tool;
use toolwright::{
    ErrorCode, EventKind, Json, Message, Policy, Ran, RunErrorKind, ToolCall, ToolId, Turn,
};

use super::*;

#[tokio::test]
async fn a_run_calls_a_tool_and_reports_each_step() {
    for source in SOURCES {
        let script = script().call(Tool::Add, json!({"first": 2, "second": 3})).answer("Five.");
        let rig = Rig::on(source, script).await;
        let (run, mut stream) = rig.run().label("team", "red").with_events();
        let outcome = run.await.unwrap();
        assert_eq!(outcome.answer(), Some("Five."));
        assert_eq!(results(&outcome.messages), [Ok(json!(5))]);

        let mut events = Vec::new();
        while let Some(event) = stream.next().await {
            events.push(event);
        }
        let steps = kinds(&events).into_iter().filter(|kind| kind != "text").collect::<Vec<_>>();
        assert_eq!(steps, ["started", "planned", "call_started", "call_ended", "planned", "ended"]);
        let EventKind::CallStarted { call_id, .. } = &events[2].kind else { panic!("{events:?}") };
        let cx = &rig.lab.calls()[0].cx;
        assert_eq!((cx.call_id(), cx.label("team")), (call_id.as_str(), Some("red")));
        assert_eq!(cx.run_id(), Some(outcome.run_id.as_str()));
    }
}

#[tokio::test]
async fn a_run_takes_earlier_messages_and_its_own_instructions() {
    let echo = |step: &toolwright::Step<'_>| {
        Turn::answer(format!("{} {}", step.instructions, step.messages.len()))
    };
    let rig = Rig::new(script().then(echo)).await;
    let first = rig.run().await.unwrap();
    assert_eq!(first.answer(), Some("Work. 1"));
    let saved: Vec<Message> = serde_json::from_value(json!(first.messages)).unwrap();
    let second = rig.run().history(saved).instructions("Rest.").await.unwrap();
    assert_eq!(second.answer(), Some("Rest. 3"));
    assert_eq!(second.messages[..2], first.messages);
}

#[tokio::test]
async fn a_history_with_an_open_call_is_refused() {
    let rig = Rig::new(script().answer("Done.")).await;
    let open = Turn::calls([ToolCall::new(Tool::Now, json!({})).with_id("c1")]);
    let error = rig.run().history([Message::Assistant(open)]).await.unwrap_err();
    assert!(matches!(error.kind, RunErrorKind::UnansweredCall(id) if id == "c1"));
}

#[tokio::test]
async fn a_hundred_calls_of_one_batch_run_side_by_side() {
    let batch = vec![(Tool::Meet, json!({"size": 100})); 100];
    let rig = Rig::new(script().batch(batch).answer("Met.")).await;
    let outcome = rig.run().limits(limits(|l| l.max_tool_calls = 200)).await.unwrap();
    assert_eq!(results(&outcome.messages), vec![Ok(json!(true)); 100]);
}

#[tokio::test]
async fn bad_arguments_go_back_with_their_path_and_help_and_nothing_runs() {
    let bad = [
        r#"{"first": 300}"#,
        r#"{"first": 1, "secnd": 2}"#,
        "{}",
        r#"{"first":"#,
        "[]",
        r#"{"first": 9, "first": 1}"#,
    ];
    for source in SOURCES {
        let batch = bad.map(|arguments| (Tool::Add, Json::from_text(arguments)));
        let rig = Rig::on(source, script().batch(batch).answer("Sorry.")).await;
        let errors = errors(&rig.run().await.unwrap().messages);
        assert!(errors.iter().all(|e| (e.code, e.ran) == (ErrorCode::InvalidArguments, Ran::No)));
        let faults: Vec<_> = errors.iter().map(|error| &error.violations[0]).collect();
        let paths: Vec<_> = faults.iter().map(|fault| fault.path.as_str()).collect();
        assert_eq!(paths, ["/first", "/secnd", "/first", "", "", ""]);
        assert_eq!(faults[0].help.as_deref(), Some("The first term. Example: 7"));
        assert!(faults[1].message.contains("did you mean `second`?"));
        assert!(rig.lab.tools().is_empty());
    }
}

#[tokio::test]
async fn what_the_schema_takes_the_handler_gets() {
    let batch = [
        (Tool::Now, Json::from_text("")),
        (Tool::Add, Json::from_text(r#"{"first": 3.0, "second": 1e1}"#)),
    ];
    let rig = Rig::new(script().batch(batch).answer("Done.")).await;
    let outcome = rig.run().await.unwrap();
    assert_eq!(results(&outcome.messages), [Ok(json!("one o'clock")), Ok(json!(13))]);
}

#[tokio::test]
async fn an_unknown_tool_gets_the_nearest_name() {
    let rig = Rig::new(script().call(ToolId::new("lab", "delte"), json!({})).answer("Oh.")).await;
    let error = errors(&rig.run().await.unwrap().messages).remove(0);
    assert_eq!(error.code, ErrorCode::UnknownTool);
    assert!(error.message.contains("did you mean lab.delete?"), "{error}");
}

#[tokio::test]
async fn an_internal_cause_reaches_events_and_not_the_model() {
    let batch = [(Tool::Act, how("refuse")), (Tool::Act, how("fail"))];
    let (rig, events) = (Rig::new(script().batch(batch).answer("No.")).await, Seen::new());
    let outcome = rig.run().on_event(events.adder()).await.unwrap();
    assert_eq!(results(&outcome.messages), [Err(ErrorCode::ToolFailed), Err(ErrorCode::Internal)]);
    assert!(shown(&outcome.messages).contains("no such record"));
    assert!(!json!(outcome.messages).to_string().contains("hunter2"));
    assert!(json!(events.all()).to_string().contains("hunter2"));
}

#[tokio::test]
async fn an_idempotent_tool_that_panics_hangs_or_lies_fails_only_its_call() {
    for source in SOURCES {
        let batch =
            [(Tool::Look, how("panic")), (Tool::Stall, json!({})), (Tool::Look, how("lie"))];
        let rig = Rig::on(source, script().batch(batch).answer("Still here.")).await;
        let outcome = rig.run().await.unwrap();
        let codes = [ErrorCode::Internal, ErrorCode::Timeout, ErrorCode::ContractViolation];
        assert_eq!(results(&outcome.messages), codes.map(Err));
        assert_eq!(errors(&outcome.messages)[2].violations[0].path, "/count");
    }
}

#[tokio::test]
async fn any_other_tool_that_does_ends_the_run_unless_the_application_goes_on() {
    for (source, fault) in
        SOURCES.into_iter().flat_map(|s| ["panic", "hang", "lie"].map(|f| (s, f)))
    {
        let rig = Rig::on(source, script().call(Tool::Act, how(fault)).answer("Went on.")).await;
        let quick = limits(|l| l.tool_timeout = std::time::Duration::from_millis(200));
        let error = rig.run().limits(quick).await.unwrap_err();
        assert!(matches!(error.kind, RunErrorKind::OutcomeUnknown { .. }), "{fault}: {error}");
        assert_eq!(results(&error.run.messages).len(), 1, "the history is whole");
        let outcome = rig.run().limits(quick).continue_after_unknown_outcome().await.unwrap();
        assert_eq!(outcome.answer(), Some("Went on."));
    }
}

#[tokio::test]
async fn a_deferred_tool_is_found_by_search_and_callable_without_it() {
    let look = |step: &toolwright::Step<'_>| {
        let is_shown = names(step.catalog.eager()).contains(&"now".into());
        Turn::answer(format!("{is_shown} {:?}", names(step.catalog.deferred())))
    };
    let script = script().search_and_call("clock", json!({})).call(Tool::Now, json!({})).then(look);
    let rig = Rig::new(script).await;
    assert_eq!(rig.run().await.unwrap().answer(), Some(r#"false ["now"]"#));
    assert_eq!(rig.lab.tools(), ["now", "now"]);
}

#[tokio::test]
async fn a_policy_narrows_what_is_shown_found_and_run() {
    let look = |step: &toolwright::Step<'_>| {
        let found = step.catalog.keyword_search("clock", 5).len();
        Turn::answer(format!("{:?} {found}", names(step.catalog.eager())))
    };
    let batch = [(Tool::Add, json!({"first": 1})), (Tool::Now, json!({})), (Tool::Top, json!({}))];
    let rig = Rig::new(script().batch(batch).then(look)).await;
    let policy = Policy::new().allow_tags(["math"]).allow_tools([Tool::Top, Tool::Act]);
    let outcome = rig.run().policy(policy.deny_tools([Tool::Top])).await.unwrap();
    assert_eq!(outcome.answer(), Some(r#"["add", "act"] 0"#));
    let refused = Err(ErrorCode::NotPermitted);
    assert_eq!(results(&outcome.messages), [Ok(json!(1)), refused.clone(), refused]);

    let outcome = rig.run().policy(Policy::new().deny_tags(["lab"])).await.unwrap();
    assert_eq!(outcome.answer(), Some("[] 0"), "a tool has its toolset's tags");
}

#[tokio::test]
async fn a_planners_failure_ends_the_run_with_its_cause() {
    let error = Rig::new(script()).await.run().await.unwrap_err();
    assert!(matches!(error.kind, RunErrorKind::Planner(_)));
    assert!(error.to_string().contains("the script has no step 1"), "{error}");
}
