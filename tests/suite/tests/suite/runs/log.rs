//! The runtime's own listener, secrets, and the hook around planning.

use serde_json::{Value, json};
use toolwright::{BoxError, Event, Layer, Message, Planner, Runtime, Step, Turn, async_trait};

use super::{Seen, kinds, script, shop::*};

const SECRET: &str = "hunter2-hunter2";

#[tokio::test]
async fn one_listener_hears_resumed_and_child_runs_and_no_secret_shows() {
    let deploy = |env: Value| (shop("deploy"), json!({"env": env, "api_token": SECRET}));
    let scout =
        script().batch([deploy("production".into()), deploy("broken".into()), deploy(7.into())]);
    let (all, own) = (Seen::<Event>::new(), Seen::<Event>::new());
    let clerk =
        script().batch([(shop("find"), json!({})), deploy("staging".into())]).answer("Done.");
    let client = with_scout(
        Runtime::builder().on_event(all.adder()),
        clerk,
        scout.answer(r#"{"address": "::1"}"#),
    )
    .await;
    let waiting = client.run("Go.").on_event(own.adder()).await.unwrap();
    assert_eq!(waiting.approvals()[0].prompt, "Deploy to production with ***?");
    let asked = own.all().pop().unwrap();
    let toolwright::EventKind::Waiting { approvals, .. } =
        serde_json::from_value::<Event>(json!(asked)).unwrap().kind
    else {
        panic!()
    };
    let done = client.decide(approvals[0].approve().by("ann")).await.unwrap();

    let events = all.all();
    let of = |kind: &str| {
        Vec::from_iter(
            events.iter().map(|it| json!(it)["kind"].clone()).filter(|it| it["type"] == kind),
        )
    };
    assert_eq!(
        (of("started").len(), of("ended").len(), of("progress").len(), of("call_ended").len()),
        (4, 2, 3, 5)
    );
    assert_eq!(of("decided")[0]["by"], "ann");
    let refused =
        of("call_ended").into_iter().find(|it| it["outcome"]["Err"]["code"] == "invalid_arguments");
    assert_eq!(refused.unwrap()["arguments"], json!({"env": 7, "api_token": "***"}));
    assert!(
        of("call_ended")
            .iter()
            .any(|it| it["outcome"]["Ok"]["value"] == true && it["duration_ms"].is_f64())
    );
    assert!(events.iter().all(|it| it.time.elapsed().unwrap_or_default().as_secs() < 600));
    assert!(kinds(&own.all()).contains(&"progress".into()));
    let everything =
        format!("{} {events:?} {waiting:?} {done:?} {}", json!(events), waiting.approvals()[0]);
    assert!(!everything.contains(SECRET), "{everything}");

    let browser =
        String::from_iter(events.iter().filter_map(Event::for_browser).map(|it| it.to_string()));
    assert!(
        browser.contains("Deploying to staging with ***") && browser.contains("Half way"),
        "{browser}"
    );
    assert!(["::1", "refused", "ann"].iter().all(|it| !browser.contains(it)), "{browser}");
}

#[tokio::test]
async fn a_secret_does_not_show_where_a_result_repeats_it_or_a_model_misspells_its_name() {
    let calls = [
        (shop("sign_in"), json!({"login": ["ann", format!("{SECRET}\"")]})),
        (shop("deploy"), json!({"env": "staging", "apiToken": SECRET})),
        (shop("deplyo"), json!({"env": "staging", "arguments": {"api_token": SECRET}})),
    ];
    let (client, events) = (clerk(script().batch(calls).answer("Done.")).await, Seen::new());
    let done = client.run("Go.").on_event(events.adder()).await.unwrap();
    let log = json!(events.all()).to_string();
    assert!(log.contains("Signed in with *** and ***.") && log.contains("staging"), "{log}");
    assert!(!log.contains(SECRET), "{log}");
    assert!(super::shown(&done.messages).contains(SECRET), "the model gets the result as it is");
}

#[tokio::test]
async fn cancelling_by_id_stops_a_run_at_work_and_logs_the_end_of_each_call() {
    let deploy = (shop("deploy"), json!({"env": "production", "api_token": "t"}));
    let client = clerk(script().batch([deploy, (shop("linger"), json!({}))]).answer("Done.")).await;
    let (run, mut events) = client.run("Go.").with_events();
    let running = tokio::spawn(run.into_future());
    let mut seen = Vec::new();
    while let Some(event) = events.next().await {
        if matches!(event.kind, toolwright::EventKind::CallStarted { .. }) {
            assert_eq!(client.runtime().cancel(&event.run_id).await.unwrap().len(), 4);
        }
        seen.push(event);
    }
    let error = running.await.unwrap().unwrap_err();
    assert!(matches!(error.kind, toolwright::RunErrorKind::Cancelled), "{error}");
    assert_eq!(kinds(&seen).iter().filter(|it| *it == "call_ended").count(), 2);
}

struct Redact;

#[async_trait]
impl Layer for Redact {
    async fn plan(&self, step: Step<'_>, next: &dyn Planner) -> Result<Turn, BoxError> {
        let (mut step, messages) = (step, [Message::user("My card is ****.")]);
        (step.messages, step.instructions) = (&messages, "Be brief.");
        next.plan(step).await
    }
}

#[tokio::test]
async fn a_layer_changes_what_the_planner_gets_and_not_the_history() {
    let echo =
        script().then(|step| Turn::answer(format!("{} {:?}", step.instructions, step.messages)));
    let client = with_scout(Runtime::builder().layer(Redact), echo, script()).await;
    let outcome = client.run("My card is 4111.").await.unwrap();
    let got = outcome.answer().unwrap();
    assert!(got.starts_with("Be brief.") && got.contains("****") && !got.contains("4111"), "{got}");
    assert_eq!(outcome.messages[0], Message::user("My card is 4111."));
}
