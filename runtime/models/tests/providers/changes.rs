//! Claude, and a catalog that changes during the conversation.

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use toolwright_models::{ModelError, ToolChanges, keep_recent_turns};

use crate::{
    anthropic::{ID, found, hosted, searching},
    fixture::{Provider, Talk, all_of, cause, tools},
    script::{Part::*, Protocol::Anthropic, done, say, search},
    server::Received,
};

/// A conversation in which the model has thought, found `analyze` and called it.
async fn begun(provider: Provider, takes: ToolChanges) -> Talk {
    let mut talk = hosted(provider, takes).await;
    talk.turn([say([Think, searching(), found(), Loaded("records_analyze", ID)]), done()])
        .await
        .unwrap();
    talk
}

/// The changes that a request tells, as `+name`, `-name` and `=name`.
fn told(body: &Value) -> Vec<String> {
    let messages = body["messages"].as_array().unwrap().iter();
    let blocks = messages
        .filter(|it| it["role"] == "system")
        .flat_map(|it| it["content"].as_array().unwrap());
    let spell = |block: &Value| match block["tool"]["name"].as_str() {
        Some(name) if block["type"] == "tool_addition" => format!("+{name}"),
        Some(name) => format!("-{name}"),
        None => format!("={}", block["tool"]["definition"]["name"].as_str().unwrap()),
    };
    blocks.map(spell).collect()
}

fn asks_for(request: &Received, beta: &str) -> bool {
    format!("{:?} {}", request.headers.get("anthropic-beta"), request.body["anthropic_beta"])
        .contains(beta)
}

#[tokio::test]
async fn a_removal_and_a_return_leave_the_list_of_tools_alone() {
    for provider in Provider::of(Anthropic) {
        let mut talk = begun(provider, ToolChanges::ByReference).await;
        talk.remove("analyze");
        talk.turn([say([Loaded("records_analyze", ID)]), done()]).await.unwrap();
        assert_eq!(talk.results(), [ID, "UnknownTool"]);
        talk.tools = tools();
        talk.turn([done()]).await.unwrap();
        let last = talk.server.last();
        assert_eq!(told(&last.body), ["-records_analyze", "+records_analyze"]);
        assert_eq!(last.body["tools"], talk.server.received()[0].body["tools"]);
        assert!(
            asks_for(&last, "mid-conversation-tool-changes") && last.body["thinking"].is_null()
        );
    }
}

#[tokio::test]
async fn a_change_that_got_an_empty_reply_is_told_again_at_the_end() {
    for provider in Provider::of(Anthropic) {
        let mut talk = begun(provider, ToolChanges::ByReference).await;
        talk.remove("analyze");
        talk.turn([say([]), say([Text(" ")])]).await.unwrap_err();
        talk.turn([done()]).await.unwrap();
        let body = talk.server.last().body;
        assert_eq!(told(&body), ["-records_analyze"]);
        assert_eq!(body["messages"].as_array().unwrap().last().unwrap()["role"], "system");
    }
}

#[tokio::test]
async fn an_edit_of_the_list_uses_the_thinking_control_and_says_so_once() {
    for provider in Provider::of(Anthropic) {
        for takes in [ToolChanges::None, ToolChanges::ByReference] {
            let mut talk = begun(provider, takes).await;
            talk.remove("archive");
            talk.tools.push(json!({"name": "count", "inputSchema": {}}));
            talk.turn([say([Think, Call("records_lookup", ID)]), done()]).await.unwrap();
            let last = talk.server.last();
            assert_eq!(
                last.body["thinking"]["block_binding"]["prefix_mismatch_behavior"],
                "drop_block"
            );
            assert!(asks_for(&last, "thinking-binding-controls") && !last.text.contains("archive"));
            assert_eq!(talk.notices(), ["reasoning_invalidated"]);
            assert_eq!(told(&last.body) == ["+records_count"], takes == ToolChanges::ByReference);
            assert_eq!(all_of("thinking", &last.body).len(), 2, "the history is never reset");
        }
    }
}

#[tokio::test]
async fn inline_definitions_add_and_redefine_without_an_edit() {
    for provider in Provider::of(Anthropic).filter(|it| !it.on_bedrock) {
        let mut talk = begun(provider, ToolChanges::Inline).await;
        talk.redefine();
        let replies = [
            say([Loaded("records_analyze", r#"{"record_number":7}"#), Call("records_list", "{}")]),
            say([Call("records_more", "{}")]),
            done(),
        ];
        talk.turn(replies).await.unwrap();
        let last = talk.server.last();
        assert_eq!(told(&last.body), ["=records_analyze", "=records_more", "-records_more"]);
        assert_eq!(last.body["tools"], talk.server.received()[0].body["tools"]);
        assert!(asks_for(&last, "inline-tools") && talk.notices().is_empty());
    }
}

#[tokio::test]
async fn a_change_that_cannot_be_told_fails_before_sending_until_compaction() {
    for provider in Provider::of(Anthropic) {
        let most = if provider.on_bedrock { ToolChanges::Inline } else { ToolChanges::ByReference };
        for (takes, expected) in [(ToolChanges::None, "was withdrawn"), (most, "was redefined")] {
            let mut talk = begun(provider, takes).await;
            match takes {
                ToolChanges::None => talk.remove("analyze"),
                _ => talk.redefine(),
            }
            let error = talk.turn([]).await.unwrap_err();
            assert!(
                matches!(cause(&error), ModelError::CatalogChanged { change, .. } if *change == expected)
            );
            assert!(
                error.to_string().contains("records.analyze")
                    && error.to_string().contains("new conversation")
            );
            assert_eq!(talk.server.received().len(), 2);
            talk.planner = talk.planner.keep_recent_turns(1);
            talk.turn([done()]).await.unwrap();
        }
    }
}

/// What the model believes that it can call, by name, after reading a request from the top.
fn believed(body: &Value) -> serde_json::Map<String, Value> {
    let name = |tool: &Value| tool["name"].as_str().unwrap().to_owned();
    let declared =
        body["tools"].as_array().into_iter().flatten().filter(|it| it["name"] != "tool_search");
    let mut known: serde_json::Map<_, _> =
        declared.map(|it| (name(it), it["input_schema"].clone())).collect();
    let mut removed = Vec::new();
    let blocks = body["messages"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|it| it["content"].as_array().unwrap());
    for block in blocks {
        if let Some(definition) = block["tool"].get("definition") {
            known.insert(name(definition), definition["input_schema"].clone());
            removed.retain(|it| *it != name(definition));
        }
        for reference in all_of("tool_reference", block) {
            let named = reference.get("name").unwrap_or(&reference["tool_name"]).as_str().unwrap();
            assert!(known.contains_key(named), "{named} is not declared in {body}");
            removed.retain(|it| it != named);
            removed.extend((block["type"] == "tool_removal").then(|| named.to_owned()));
        }
    }
    known.retain(|name, _| !removed.contains(name));
    known
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(3), ..Default::default() })]

    #[test]
    fn the_model_always_believes_todays_catalog(turns in prop::collection::vec((any::<[bool; 5]>(), 1..5usize), 1..7)) {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
            let provider = Provider::of(Anthropic).next().unwrap();
            let mut talk = Talk::with(|server| {
                let model = toolwright_models::Anthropic::new(provider.endpoint(server), "m");
                model.search(toolwright_models::AnthropicSearch::Ranked).tool_changes(ToolChanges::Inline)
            }).await;
            for ([has_lookup, has_analyze, is_redefined, is_deferred, calls], kept) in turns {
                talk.tools = tools()[..3].to_vec();
                if is_redefined {
                    talk.redefine();
                }
                let mut is_offered = [has_lookup, has_analyze, true].into_iter();
                talk.tools.retain(|_| is_offered.next().unwrap());
                talk.deferred = if is_deferred { vec!["archive", "analyze"] } else { vec!["archive"] };
                talk.saved = json!(keep_recent_turns(&talk.history(), kept)).to_string();
                let call = calls.then(|| say([Call("records_lookup", ID), Loaded("records_analyze", ID)]));
                talk.turn([say([search("trends")])].into_iter().chain(call).chain([done()])).await.unwrap();
                let offered = talk.tools.iter().map(|it| (format!("records_{}", it["name"].as_str().unwrap()), it["inputSchema"].clone()));
                assert_eq!(believed(&talk.server.last().body), serde_json::Map::from_iter(offered));
            }
        });
    }
}
