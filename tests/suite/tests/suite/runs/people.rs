//! Conditions, reasons, and tools that a person answers.

use serde_json::json;
use toolwright::{ErrorCode, Policy, RunErrorKind, Runtime};

use super::{results, script, shop::*, shown};

#[tokio::test]
async fn a_condition_asks_if_it_holds_or_cannot_be_evaluated_and_the_model_reads_the_reason() {
    let envs = [json!("staging"), json!("production"), json!(null)]
        .map(|env| json!({"env": env, "api_token": "t"}));
    let calls = envs.into_iter().chain([json!({"api_token": "t"})]).map(|it| (shop("deploy"), it));
    let client = clerk(script().batch(calls).answer("Done.")).await;
    let waiting = client.run("Go.").await.unwrap();
    let [production, null, absent] = waiting.approvals() else { panic!("{waiting:?}") };
    client.decide(production.deny().because("We are in a freeze.").by("ada")).await.unwrap();
    client.decide(null.approve().because("Just this once.")).await.unwrap();
    let done = client.decide(absent.approve()).await.unwrap();
    assert_eq!(
        results(&done.messages),
        [Ok(json!(true)), Err(ErrorCode::Denied), Ok(json!(true)), Ok(json!(true))]
    );
    let read = shown(&done.messages);
    assert!(
        read.contains("in a freeze") && read.contains("Just this once") && !read.contains("ada"),
        "{read}"
    );
}

#[tokio::test]
async fn an_external_tool_waits_for_a_valid_result_even_in_a_child_run() {
    let scout = script().call(shop("ask"), json!({"question": "Which host?"})).then(|step| {
        toolwright::Turn::answer(results(step.messages)[0].clone().unwrap().to_string())
    });
    let client = with_scout(
        Runtime::builder(),
        script().call(shop("find"), json!({})).answer("Done."),
        scout,
    )
    .await;
    let waiting = client.run("Go.").policy(Policy::new().deny_tags(["none"])).await.unwrap();
    let question = &waiting.approvals()[0];
    assert_eq!((&*question.prompt, question.result_schema.is_some()), ("Which host?", true));
    for wrong in [
        question.approve(),
        question.answer(json!({})),
        question.answer(json!({"address": "here"})),
    ] {
        let error = client.decide(wrong).await.unwrap_err();
        assert!(matches!(error.kind, RunErrorKind::InvalidAnswer(_)), "{error}");
    }
    // Temporal lists a run a moment after it starts.
    while client.runtime().waiting().await.unwrap() != [waiting.run_id.clone()] {
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
    }
    let done = client.decide(question.answer(json!({"address": "::1"}))).await.unwrap();
    assert_eq!(results(&done.messages), [Ok(json!({"address": "::1"}))]);
    assert!(client.runtime().waiting().await.unwrap().is_empty());
}
