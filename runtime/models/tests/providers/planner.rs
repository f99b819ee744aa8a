//! Compaction, fallback and recordings.

use std::sync::Arc;

use serde_json::json;
use toolwright::{
    Agent, AgentClient, Event, EventKind, Message, Output, Runtime, Service, ToolsetSpec, Use,
};
use toolwright_models::{Model, ModelError, ModelPlanner, Or, Recorder, Replay, Request};

use crate::{
    fixture::{BUDGET, Provider, Talk, cause},
    script::{Fault, Part::*, Protocol, done, fail, say, search},
    server::Server,
};

fn client(planner: ModelPlanner, instructions: &str) -> AgentClient {
    let listing = json!([{"name": "trends", "description": "Show trends.", "inputSchema": {}, "outputSchema": {}}]);
    let spec = ToolsetSpec::from_json("records", &listing.to_string()).unwrap();
    let service = Service::from_fn(spec, async |_, _, _| {
        Ok(Output::new(json!({"rows": "x".repeat(300)}).into()))
    });
    let (mut builder, mut agent) =
        (Runtime::builder(), Agent::new("a").uses(Use::toolset("records").defer_all()));
    (agent.instructions, agent.limits.max_tool_calls) = (instructions.into(), 1000);
    builder.register(agent, planner, [service]).unwrap();
    AgentClient::new(&builder.build().unwrap(), "a")
}

/// Has the server search, call and answer in turn, and summarise when it is asked to.
struct Chatty(Arc<dyn Model>, Arc<Server>, usize);

#[toolwright::async_trait]
impl Model for Chatty {
    async fn respond(&self, request: Request<'_>) -> Result<toolwright::Turn, ModelError> {
        let asked = self.1.received().len();
        self.1.will(match request.messages.last() {
            _ if request.instructions.starts_with("Summarise") => vec![say([Text("They talked.")])],
            Some(Message::Tool(_)) if asked >= self.2 => vec![done()],
            _ => vec![say([Think, search("trends")]), say([Loaded("records_trends", "{}")])],
        });
        self.0.respond(request).await
    }

    fn can_search(&self) -> bool {
        true
    }
}

#[tokio::test]
async fn a_long_run_keeps_every_request_under_the_size_and_fit_to_send() {
    for provider in [Protocol::OpenAi, Protocol::Anthropic, Protocol::Chat]
        .map(|it| Provider::of(it).next().unwrap())
    {
        let server = Arc::new(Server::start().await);
        let model = Chatty(provider.model(provider.endpoint(&server)), server.clone(), 80);
        let outcome = client(ModelPlanner::new(model, BUDGET).max_context(4000), "")
            .run("Find the trends.")
            .await
            .unwrap();
        assert!(outcome.messages.len() > 60 && server.last().text.contains("They talked."));
        for request in server.received() {
            assert!(request.text.len() < 12_000, "{}", request.text);
            assert!(
                request.text.contains("Find the trends.") || request.text.contains("Summarise")
            );
            crate::histories::check(provider.protocol, &request.body);
        }
    }
}

/// Notes the size of each request, and refuses one past its own limit.
struct Sized(std::sync::Mutex<Vec<usize>>, usize);

#[toolwright::async_trait]
impl Model for Sized {
    async fn respond(&self, request: Request<'_>) -> Result<toolwright::Turn, ModelError> {
        let bytes = json!(request.messages).to_string().len();
        self.0.lock().unwrap().push(bytes);
        let too_long = ModelError::stopped("model_context_window_exceeded", Default::default());
        (bytes <= self.1).then(|| toolwright::Turn::answer("Yes. ".repeat(20))).ok_or(too_long)
    }

    fn can_search(&self) -> bool {
        true
    }
}

#[tokio::test]
async fn a_thousand_turns_stay_under_the_set_size_or_the_models_own_and_the_history_stays_whole() {
    for (set, own) in [(4000, 12_000), (128_000, 12_000)] {
        let model = Arc::new(Sized(Default::default(), own));
        let (client, mut history) =
            (client(ModelPlanner::new(model.clone(), BUDGET).max_context(set), ""), Vec::new());
        for turn in 0..1000 {
            history =
                client.run(format!("Question {turn}?")).history(history).await.unwrap().messages;
        }
        let sizes = model.0.lock().unwrap();
        assert!(history.len() == 2000 && sizes.len() < 1200, "{} requests", sizes.len());
        assert_eq!(sizes.iter().all(|it| *it <= own), set == 4000);
    }
}

#[tokio::test]
async fn a_backup_answers_after_a_transient_failure_and_never_after_text() {
    let provider = Provider::of(Protocol::Chat).next().unwrap();
    let backup = Server::start().await;
    let model = |server: &Server| provider.model(provider.endpoint(server).retries(0));
    let mut talk = Talk::with(|server| model(server).or(model(&backup))).await;
    backup.will([done()]);
    talk.turn([fail(Fault::Refuse(503, ("x", ""), "busy"))]).await.unwrap();
    assert_eq!(talk.notices(), ["fallback"]);
    let half = crate::script::stream([json!({"choices": [{"delta": {"content": "Half"}}]})]);
    for last in [half, fail(Fault::Refuse(401, ("x", ""), "no"))] {
        talk.turn([last]).await.unwrap_err();
    }
    assert_eq!(backup.received().len(), 1);
}

#[tokio::test]
async fn a_recording_replays_offline_and_says_what_has_changed() {
    let (provider, server) =
        (Provider::of(Protocol::Anthropic).next().unwrap(), Server::start().await);
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("new/trends.json");
    server.will([say([search("trends")]), say([Loaded("records_trends", "{}")]), done()]);
    let recorder = Recorder::new(provider.model(provider.endpoint(&server)), &file);
    let real = client(ModelPlanner::new(recorder, BUDGET), "Be brief.").run("Go.").await.unwrap();
    assert!(!std::fs::read_to_string(&file).unwrap().contains(crate::fixture::KEY));

    let replaying = |instructions| {
        client(ModelPlanner::new(Replay::open(&file).unwrap(), BUDGET), instructions).run("Go.")
    };
    let (run, mut events) = replaying("Be brief.").with_events();
    let again = run.await.unwrap();
    assert_eq!((again.answer(), again.messages.len(), again.usage), (real.answer(), 4, real.usage));
    let mut shown = String::new();
    while let Some(Event { kind, .. }) = events.next().await {
        if let EventKind::Text { text, .. } = kind {
            shown += &text;
        }
    }
    assert_eq!(Some(&*shown), real.answer());
    let changed = cause(&replaying("Be kind.").await.unwrap_err()).to_string();
    assert!(
        changed.ends_with("/instructions\n    recorded: \"Be brief.\"\n    now:      \"Be kind.\""),
        "{changed}"
    );
}
