//! What holds for every adapter, direct and on Bedrock, streamed and not.

use std::{fs, path::Path};

use serde_json::{Value, json};
use toolwright::{Catalog, EventKind, History, Message, Policy, ToolId, ToolsetSpec, Usage};
use toolwright_models::{ModelError, ModelPlanner, Request, ToolChoice, keep_recent_turns};

use crate::{
    fixture::{BUDGET, Provider, cause, tools},
    script::{Fault, Part::*, Protocol, Reply, done, fail, say, search},
    server::Server,
};

const ID: &str = r#"{"id":7}"#;

fn find_and_call() -> [Reply; 3] {
    [say([Think, search("trends")]), say([Loaded("records_analyze", ID)]), done()]
}

/// A request's history, without the cache marker that moves along it.
fn history(body: &Value) -> Vec<Value> {
    let text = body.get("input").unwrap_or(&body["messages"]).to_string();
    let marker = r#""cache_control":{"type":"ephemeral"}"#;
    serde_json::from_str(
        &text.replace(&format!("{marker},"), "").replace(&format!(",{marker}"), ""),
    )
    .unwrap()
}

#[tokio::test]
async fn searches_calls_and_answers_on_one_budget() {
    for provider in Provider::all() {
        let mut talk = provider.talk().await;
        let replies = [
            say([Think, Text("Let me look."), search("weather")]),
            say([search("trends")]),
            say([Text("Found it."), Loaded("records_analyze", ID)]),
            done(),
        ];
        assert_eq!(talk.turn(replies).await.unwrap(), "Done ✓");
        assert_eq!(talk.searches(), ["weather: []", "trends: [records.analyze]"]);
        let Message::Assistant(turn) = &talk.history()[1] else { panic!() };
        assert_eq!(
            (turn.calls.len(), turn.calls[0].tool.to_string()),
            (1, "records.analyze".into())
        );
        assert_eq!(
            (&*turn.text, turn.usage),
            ("Let me look.\n\nFound it.", Usage::new(300, 30, 120))
        );
        assert_eq!(talk.results(), [ID]);
        let budget =
            |body: &Value| body.get("max_tokens").unwrap_or(&body["max_output_tokens"]).clone();
        let budgets: Vec<_> = talk.server.received().iter().map(|it| budget(&it.body)).collect();
        assert_eq!(budgets, [BUDGET, BUDGET - 10, BUDGET - 20, BUDGET]);
        let pieces = talk.events.iter().filter_map(|event| match event {
            EventKind::Text { text, .. } => Some(text.as_str()),
            _ => None,
        });
        assert_eq!(pieces.clone().collect::<String>(), "Let me look.\n\nFound it.Done ✓");
        assert_eq!(pieces.count(), if provider.streams { 7 } else { 4 });
        assert!(!talk.saved.contains("archive"), "a record holds only what the history refers to");
    }
}

#[tokio::test]
async fn a_saved_history_goes_back_as_it_was_sent() {
    for provider in Provider::all() {
        let mut talk = provider.talk().await;
        talk.turn(find_and_call()).await.unwrap();
        talk.turn([say([Loaded("records_analyze", ID)]), done()]).await.unwrap();
        assert_eq!((talk.results().len(), talk.notices()), (2, vec![]));
        for pair in talk.server.received().windows(2) {
            assert!(
                history(&pair[1].body).starts_with(&history(&pair[0].body)),
                "{}",
                pair[1].text
            );
        }
    }
}

/// With `RECORD_FORMATS` set, it first writes this version's files.
#[tokio::test]
async fn a_history_that_an_earlier_release_saved_goes_back_as_it_did() {
    let formats = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/release/formats");
    let go_on = async |provider: Provider, saved: &History| {
        let mut talk = provider.talk().await;
        talk.saved = json!(saved.0).to_string();
        talk.turn([done()]).await.unwrap();
        let mut sent = history(&talk.server.last().body);
        sent.retain(|message| message["role"] != "system");
        sent
    };
    for provider in Provider::all().filter(|it| it.streams && !it.on_bedrock) {
        let file = format!("messages-{:?}.json", provider.protocol).to_lowercase();
        if std::env::var_os("RECORD_FORMATS").is_some() {
            let mut talk = provider.talk().await;
            talk.turn(find_and_call()).await.unwrap();
            let (saved, folder) =
                (History(talk.history()), formats.join(env!("CARGO_PKG_VERSION")));
            let both = json!([saved, go_on(provider, &saved).await]);
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join(&file), format!("{both}\n")).unwrap();
        }
        for release in formats.read_dir().unwrap() {
            let text = fs::read_to_string(release.unwrap().path().join(&file)).unwrap();
            let (saved, sent): (History, Vec<Value>) = serde_json::from_str(&text).unwrap();
            assert_eq!(go_on(provider, &saved).await, sent);
        }
    }
}

#[tokio::test]
async fn a_search_and_a_call_in_one_reply_are_both_answered() {
    for provider in Provider::all() {
        let mut talk = provider.talk().await;
        let both = say([Call("records_lookup", ID), search("trends")]);
        talk.turn([both, say([Loaded("records_analyze", ID)]), done()]).await.unwrap();
        assert_eq!(talk.results(), [ID, ID]);
        assert!(
            json!(history(&talk.server.received()[1].body)).to_string().contains("records_analyze")
        );
    }
}

#[tokio::test]
async fn only_permitted_tools_are_found_or_sent() {
    for provider in Provider::all() {
        let mut talk = provider.talk().await;
        talk.policy = Policy::new().deny_tools([ToolId::new("records", "analyze")]);
        talk.turn([say([search("trends")]), done()]).await.unwrap();
        assert_eq!(talk.searches(), ["trends: []"]);
        assert!(!talk.server.last().text.contains("analyze"));
    }
}

#[tokio::test]
async fn a_spent_budget_and_endless_searching_are_typed_errors() {
    for provider in Provider::all() {
        let mut talk = provider.talk().await;
        let costly = Reply { output_tokens: BUDGET.into(), ..say([search("trends")]) };
        let error = talk.turn([costly]).await.unwrap_err();
        assert!(
            matches!(cause(&error), ModelError::BudgetSpent { usage, .. } if usage.output_tokens == 1_000)
        );
        let stop = match provider.protocol {
            Protocol::OpenAi => "max_output_tokens",
            Protocol::Anthropic => "max_tokens",
            Protocol::Chat => "length",
        };
        let truncated = Reply { stop: Some(stop), ..say([Call("records_lookup", ID)]) };
        let error = talk.turn([truncated]).await.unwrap_err();
        assert!(matches!(cause(&error), ModelError::BudgetSpent { .. }));
        talk.planner = talk.planner.max_rounds(2);
        let error = talk.turn([say([search("a")]), say([search("b")])]).await.unwrap_err();
        assert!(matches!(cause(&error), ModelError::TooManyRounds { rounds: 2, .. }));
        assert_eq!((talk.server.received().len(), talk.results().len()), (4, 0));
    }
}

#[tokio::test]
async fn a_rate_limit_is_retried_and_then_reported() {
    for provider in Provider::all() {
        let mut talk = provider.talk().await;
        let limited = || fail(Fault::Refuse(429, ("retry-after", "0"), r#"{"message": "Slow."}"#));
        talk.turn([limited(), limited(), done()]).await.unwrap();
        assert_eq!(talk.notices(), ["model_retry"; 2]);
        let error = talk.turn([limited(), limited(), limited()]).await.unwrap_err();
        assert!(error.to_string().ends_with("answered 429: Slow; try again later"), "{error}");
        assert_eq!(talk.server.received().len(), 6);
    }
}

#[tokio::test]
async fn a_cut_reply_runs_nothing() {
    for provider in Provider::all() {
        let mut talk = provider.talk().await;
        // Streamed text has been shown, which alone must rule out a retry.
        let endpoint = provider.endpoint(&talk.server).retries(provider.streams.into());
        talk.planner = ModelPlanner::new(provider.model(endpoint), BUDGET);
        let cut =
            Reply { fault: Some(Fault::Cut), ..say([Text("I will"), Call("records_lookup", ID)]) };
        let error = talk.turn([cut]).await.unwrap_err();
        assert!(matches!(cause(&error), ModelError::CutShort), "{error}");
        assert_eq!((talk.server.received().len(), talk.history().len()), (1, 1));
    }
}

#[tokio::test]
async fn a_bad_call_is_a_failure_that_the_model_can_correct() {
    for provider in Provider::all() {
        let mut talk = provider.talk().await;
        let large = r#"{"id":123456789012345678901234567890}"#;
        let bad = say([Call("records_lookup", r#"{"id":"#), Call("records_lokup", ID)]);
        let good = say([Call("records_lookup", large), Call("records_list", "")]);
        talk.turn([bad, good, done()]).await.unwrap();
        assert_eq!(talk.results(), ["InvalidArguments", "UnknownTool", large, r#"["row"]"#]);
        assert_eq!(talk.server.last().text.matches("123456789012345678901234567890").count(), 2);
    }
}

#[tokio::test]
async fn what_is_for_the_application_never_reaches_a_model() {
    for provider in Provider::all() {
        let mut talk = provider.talk().await;
        talk.deferred.push("list");
        let replies = [
            say([search("list records, cold storage")]),
            say([Loaded("records_list", "{}")]),
            say([Call("records_more", r#"{"continues":"q1"}"#)]),
            done(),
        ];
        talk.turn(replies).await.unwrap();
        talk.turn([done()]).await.unwrap();
        assert_eq!(talk.results(), [r#"["row"]"#; 2]);
        talk.turn([say([Loaded("records_archive", ID)]), done()]).await.ok();
        talk.turn([done()]).await.unwrap();
        let received = talk.server.received();
        for request in &received {
            for private in ["hidden-", "tenant", r#""after""#] {
                assert!(!request.text.contains(private), "{private} in {}", request.text);
            }
        }
        let offers_partner =
            |at: usize| received[at].body["tools"].to_string().contains("records_more");
        assert_eq!([1, 2, 3].map(offers_partner), [false, true, false]);
    }
}

#[tokio::test]
async fn examples_reach_the_model() {
    for provider in Provider::all() {
        let mut talk = provider.talk().await;
        talk.turn([done()]).await.unwrap();
        let tools = talk.server.last().body["tools"].to_string();
        let whole = match provider.protocol {
            Protocol::Anthropic => r#""input_examples":[{"id":4711}]"#,
            _ => r#"Example arguments: {\"id\":4711}"#,
        };
        assert!(tools.contains(whole) && tools.contains("[25]"), "{tools}");
    }
}

#[tokio::test]
async fn a_forced_tool_is_sent_at_once() {
    let toolset = ToolsetSpec::from_json("records", &json!(tools()).to_string()).unwrap();
    let catalog = Catalog::new([], toolset.tools().to_vec());
    let messages = [Message::user("Go on.")];
    for provider in Provider::all() {
        let server = Server::start().await;
        server.will([say([Call("records_analyze", ID)])]);
        let model = provider.model(provider.endpoint(&server));
        let mut request = Request::new(&messages, &catalog, BUDGET);
        request.tool_choice = ToolChoice::Tool(ToolId::new("records", "analyze"));
        assert_eq!(model.respond(request.clone()).await.unwrap().calls.len(), 1);
        let body = server.last().body;
        let mut sent = body["tools"].as_array().unwrap().iter();
        assert!(
            sent.find(|it| it.to_string().contains("records_analyze")).unwrap()["defer_loading"]
                .is_null()
        );
        assert!(body["tool_choice"].to_string().contains("records_analyze"));
        request.tool_choice = ToolChoice::Tool(ToolId::new("records", "absent"));
        assert!(matches!(model.respond(request).await, Err(ModelError::Invalid(_))));
    }
}

#[tokio::test]
async fn the_last_step_of_a_spent_run_can_only_answer() {
    for provider in Provider::all() {
        let mut talk = provider.talk().await;
        talk.limits.max_tool_calls = 1;
        talk.turn(find_and_call()).await.unwrap();
        let body = talk.server.last().body;
        assert!(body["tools"].is_null() || body["tool_choice"].to_string().contains("none"));
        talk.turn([done()]).await.unwrap();
    }
}

#[tokio::test]
async fn tools_that_a_spent_run_hides_are_not_withdrawn() {
    for provider in Provider::all() {
        let mut talk = provider.talk().await;
        talk.limits.max_tool_calls = 1;
        talk.tools.push(
            json!({"name": "end", "inputSchema": {}, "outputSchema": {}, "control": "endsRun"}),
        );
        let [search, call, _] = find_and_call();
        assert_eq!(
            talk.turn([search, call, say([Call("records_end", "{}")])]).await.unwrap(),
            "{}"
        );
        talk.turn([done()]).await.unwrap();
    }
}

#[tokio::test]
async fn a_conversation_moves_between_providers() {
    let mut talk = Provider::all().next().unwrap().talk().await;
    for provider in Provider::all().filter(|it| it.streams && !it.on_bedrock) {
        talk.planner = ModelPlanner::new(provider.model(provider.endpoint(&talk.server)), BUDGET);
        talk.turn(find_and_call()).await.unwrap();
    }
    for provider in Provider::all() {
        talk.planner = ModelPlanner::new(provider.model(provider.endpoint(&talk.server)), BUDGET);
        talk.turn([say([search("trends")]), done()]).await.unwrap();
        assert!(talk.server.last().text.replace('\\', "").matches(ID).count() >= 6);
    }
}

#[tokio::test]
async fn compaction_keeps_whole_exchanges_with_their_searches() {
    for provider in Provider::all() {
        let mut talk = provider.talk().await;
        talk.turn([say([Text("An old answer.")])]).await.unwrap();
        talk.turn(find_and_call()).await.unwrap();
        let history = talk.history();
        assert_eq!(
            [0, 1, 2, 3].map(|turns| keep_recent_turns(&history, turns).len()),
            [0, 4, 6, 6]
        );
        talk.planner = talk.planner.keep_recent_turns(2);
        talk.turn([say([Loaded("records_analyze", ID)]), done()]).await.unwrap();
        let sent = talk.server.last().text;
        assert!(!sent.contains("An old answer.") && sent.contains(r#""trends"#), "{sent}");
        // Now the search itself is cut away, and only the later call is left.
        talk.turn([done()]).await.unwrap();
        assert_eq!(talk.history().len(), 12);
    }
}

#[tokio::test]
async fn reasoning_that_the_provider_dropped_is_reported() {
    for provider in Provider::all() {
        let transformation = Some(match provider.protocol {
            Protocol::OpenAi => {
                json!({"type": "reasoning", "id": "rs", "action": "removed", "reason": "prefix_mismatch"})
            }
            Protocol::Anthropic => {
                json!({"type": "thinking_dropped", "path": "messages.1.content.0", "reason": "prefix_binding_mismatch"})
            }
            Protocol::Chat => continue,
        });
        let mut talk = provider.talk().await;
        talk.turn([Reply { transformation, ..done() }]).await.unwrap();
        assert_eq!(talk.notices(), ["reasoning_dropped"]);
    }
}

#[tokio::test]
async fn a_damaged_record_is_refused_before_sending() {
    for provider in Provider::all() {
        let mut talk = provider.talk().await;
        talk.turn([done()]).await.unwrap();
        talk.saved =
            ["items", "blocks", "messages"].iter().fold(talk.saved, |it, key| it.replace(key, "x"));
        let error = talk.turn([]).await.unwrap_err();
        assert!(matches!(cause(&error), ModelError::DamagedHistory { index: 1, .. }));
    }
}

#[tokio::test]
async fn a_tool_that_has_changed_or_gone_is_no_longer_loaded() {
    for provider in Provider::all().filter(|it| it.protocol != Protocol::Anthropic) {
        let mut talk = provider.talk().await;
        talk.turn(find_and_call()).await.unwrap();
        talk.redefine();
        talk.turn([say([search("record number")]), done()]).await.unwrap();
        let sent = talk.server.last().text;
        assert_eq!(sent.matches(r#""record_number":"#).count(), 1);
        talk.remove("analyze");
        talk.turn([say([Loaded("records_analyze", ID)]), done()]).await.unwrap();
        assert_eq!(talk.results(), [ID, "UnknownTool"]);
        assert!(!talk.server.last().text.contains("Analyse a record"));
    }
}
