//! Setting a runtime up, and what only a run in this process does.

use std::io::{Read, Seek};

use serde_json::json;
use test_suite::{
    Lab,
    generated::{generalist, lab, lead, tickets, worker},
};
use toolwright::{
    Agent, BoxError, Catalog, Context, Output, Ranker, RegisterError, Runtime, Service, ToolId,
    ToolsetSpec, Use, async_trait,
};

use crate::runs::{Rig, Source, results, script, with_worker};

#[test]
fn what_an_agent_lacks_is_an_error_before_any_run() {
    let mut builder = Runtime::builder();
    lead::register(&mut builder, script(), lead::Handlers { lab: Lab::default() }).unwrap();
    let again = lead::register(&mut builder, script(), lead::Handlers { lab: Lab::default() });
    assert!(matches!(again, Err(RegisterError::DuplicateAgent { .. })));
    assert!(
        matches!(builder.build(), Err(RegisterError::Unserved { toolset, .. }) if toolset == "research")
    );

    let mut builder = Runtime::builder();
    generalist::register(&mut builder, script()).unwrap();
    assert!(matches!(builder.build(), Err(RegisterError::RegistryNotConnected { .. })));

    let lab = Service::from_fn(tickets::spec().clone(), async |_, echo, _| Ok(Output::new(echo)));
    let wrong = worker::register(&mut Runtime::builder(), script(), worker::Handlers { lab });
    assert!(matches!(wrong, Err(RegisterError::WrongService { .. })));
}

#[test]
fn a_definition_built_by_hand_is_checked_like_a_declared_one() {
    let mut builder = Runtime::builder();
    let agent = Agent::new("a").uses(Use::toolset("lab").defer(["delte"]));
    builder.register(agent, script(), [lab::service(Lab::default()).unwrap()]).unwrap();
    assert!(builder.build().unwrap_err().to_string().contains("did you mean `delete`?"));
}

#[tokio::test]
async fn a_contract_from_json_gets_the_same_checks_and_infers_nothing_from_names() {
    let file =
        |schema| json!({"tools": [{"name": "t", "inputSchema": schema, "outputSchema": {}}]});
    let refused = ToolsetSpec::from_json("live", &file(json!({"type": "string"})).to_string());
    assert!(
        refused.unwrap_err().to_string().contains("`live.t`: its arguments are not a JSON object")
    );

    let fields = json!({"properties": {"cursor": {}, "tenant": {}, "continues": {}, "big": {}}});
    let spec = ToolsetSpec::from_json("live", &file(fields).to_string()).unwrap();
    let echo = Service::from_fn(spec, async |_, arguments, _| Ok(Output::new(arguments)));
    let arguments = json!({"cursor": "c", "tenant": "t", "continues": "q", "big": u64::MAX});
    let planner = script().call(ToolId::new("live", "t"), arguments.clone()).answer("Done.");
    let mut builder = Runtime::builder();
    builder.register(Agent::new("a").uses(Use::toolset("live")), planner, [echo]).unwrap();
    let outcome = builder.build().unwrap().run("a", "Go.").label("tenant", "other").await.unwrap();
    assert_eq!(results(&outcome.messages), [Ok(arguments)]);
}

#[tokio::test]
async fn a_runs_own_value_goes_before_the_runtimes() {
    let rig = Rig::new(script().call(lab::Tool::Now, json!({})).answer("Done.")).await;
    let outcome = rig.run().value("midnight").await.unwrap();
    assert_eq!(results(&outcome.messages), [Ok(json!("midnight"))]);
}

#[tokio::test]
async fn an_applications_ranker_finds_only_deferred_tools() {
    struct Fixed;
    #[async_trait]
    impl Ranker for Fixed {
        async fn rank(&self, _: &str, _: &Catalog, _: usize) -> Result<Vec<ToolId>, BoxError> {
            Ok(vec![ToolId::new("no", "such"), lab::Tool::Top.into(), lab::Tool::Now.into()])
        }
    }
    let (planner, lab) =
        (script().search_and_call("zzz", json!({})).answer("Done."), Lab::default());
    let builder = with_worker(Runtime::builder().ranker(Fixed), Source::Compiled, planner, &lab);
    builder.build().unwrap().run(worker::NAME, "Go.").await.unwrap();
    assert_eq!(lab.tools(), ["now"]);
}

#[tokio::test]
async fn a_call_outside_a_run_needs_its_approval_too() {
    let service = lab::service(Lab::default()).unwrap();
    let delete = async |cx| service.call("delete", json!({"recordId": "a"}).into(), &cx).await;
    let for_another = delete(Context::new().with_approval(lab::Tool::Act)).await;
    assert_eq!(for_another.unwrap_err().code, toolwright::ErrorCode::ApprovalRequired);
    assert!(delete(Context::new().with_approval(lab::Tool::Delete)).await.is_ok());
}

#[tokio::test]
async fn spans_name_the_agent_and_the_tool_and_hold_no_arguments() {
    let mut log = tempfile::tempfile().unwrap();
    let spans = tracing_subscriber::fmt::format::FmtSpan::NEW;
    let subscriber = tracing_subscriber::fmt().with_span_events(spans).with_ansi(false);
    let _guard =
        tracing::subscriber::set_default(subscriber.with_writer(log.try_clone().unwrap()).finish());
    // With one subscriber alone, tracing lets another test's thread switch a span off for all.
    let _second = tracing::Dispatch::new(tracing::subscriber::NoSubscriber::new());
    let planner = script().call(lab::Tool::Note, json!({"text": "confidential"})).answer("Done.");
    Rig::new(planner).await.run().await.unwrap();
    let mut text = String::new();
    log.rewind().and_then(|()| log.read_to_string(&mut text)).unwrap();
    let call = text.lines().find(|line| line.contains("gen_ai.tool.name=lab.note"));
    assert!(call.is_some_and(|line| line.contains(r#"gen_ai.agent.name="worker""#)), "{text}");
    assert!(!text.contains("confidential"), "{text}");
}

#[test]
fn debug_output_holds_no_messages_arguments_or_label_values() {
    let planner = script().call(lab::Tool::Note, json!({"text": "secret"}));
    let mut builder = Runtime::builder().value("secret");
    worker::register(&mut builder, planner.clone(), worker::Handlers { lab: Lab::default() })
        .unwrap();
    let client = lab::Client::new(lab::service(Lab::default()).unwrap());
    let shown =
        format!("{:?}", (&builder, planner, client, Context::new().with_label("key", "secret")));
    let run = builder.build().unwrap().run("worker", "secret").label("key", "secret");
    assert!(!format!("{shown} {run:?}").contains("secret"));
}

#[tokio::test(start_paused = true)]
async fn cancelling_a_run_that_nobody_polls_does_not_hang() {
    let rig =
        Rig::new(script().call(lab::Tool::Act, crate::runs::how("hang")).answer("Done.")).await;
    let mut run = rig.run().id("held").into_future();
    assert!(tokio::time::timeout(std::time::Duration::from_millis(50), &mut run).await.is_err());
    assert!(matches!(rig.runtime.cancel("held").await, Err(toolwright::RunErrorKind::Busy)));
    assert!(matches!(run.await.unwrap_err().kind, toolwright::RunErrorKind::Cancelled));
}
