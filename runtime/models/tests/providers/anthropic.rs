//! Hosted search, paused turns and caching.

use serde_json::{Value, json};
use toolwright::Message;
use toolwright_models::{Anthropic, AnthropicSearch, ModelError, ToolChanges};

use crate::{
    fixture::{Provider, Talk, all_of, cause},
    script::{Part, Part::*, Protocol, Reply, done, say},
};

pub const ID: &str = r#"{"id":7}"#;

pub async fn hosted(provider: Provider, takes: ToolChanges) -> Talk {
    Talk::with(|server| Anthropic::new(provider.endpoint(server), "m").tool_changes(takes)).await
}

pub fn searching() -> Part {
    let input = json!({"pattern": "trend"});
    Block(
        json!({"type": "server_tool_use", "id": "srvtoolu_1", "name": "tool_search_tool_regex", "input": input}),
    )
}

pub fn found() -> Part {
    let references = json!([{"type": "tool_reference", "tool_name": "records_analyze"}]);
    let content = json!({"type": "tool_search_tool_search_result", "tool_references": references});
    Block(
        json!({"type": "tool_search_tool_result", "tool_use_id": "srvtoolu_1", "content": content}),
    )
}

fn pause(parts: impl IntoIterator<Item = Part>) -> Reply {
    Reply { stop: Some("pause_turn"), ..say(parts) }
}

#[tokio::test]
async fn the_catalog_goes_with_deferral_flags_and_no_deferred_tool_is_cached() {
    for provider in Provider::of(Protocol::Anthropic) {
        let mut talk = hosted(provider, ToolChanges::None).await;
        talk.turn([say([Think, searching(), found(), Loaded("records_analyze", ID)]), done()])
            .await
            .unwrap();
        assert_eq!(
            (talk.searches(), talk.results()),
            (vec!["trend: [records.analyze]".into()], vec![ID.into()])
        );
        let last = talk.server.last();
        let flags = |tool: &Value| {
            json!([tool["name"], tool["defer_loading"], tool["cache_control"].is_object()])
        };
        let expected = json!([
            ["tool_search_tool_regex", null, false],
            ["records_list", null, false],
            ["records_lookup", null, true],
            ["records_analyze", true, false],
            ["records_archive", true, false],
        ]);
        assert_eq!(
            last.body["tools"].as_array().unwrap().iter().map(flags).collect::<Value>(),
            expected
        );
        assert_eq!(all_of("ephemeral", &last.body).len(), 3);
        let thinking = json!({"type": "thinking", "thinking": "Hm.", "signature": "sig"});
        assert_eq!(last.body["messages"][1]["content"][0], thinking);
        assert!(last.body["thinking"].is_null() && !talk.saved.contains("archive"));
        match provider.on_bedrock {
            true => assert_eq!(
                last.body["anthropic_beta"],
                json!(["tool-search-tool-2025-10-19", "tool-examples-2025-10-29"])
            ),
            false => assert_eq!(last.headers["anthropic-version"], "2026-10-21"),
        }
    }
}

#[tokio::test]
async fn a_hosted_search_that_fails_is_reported_and_the_turn_goes_on() {
    for provider in Provider::of(Protocol::Anthropic) {
        let mut talk = Talk::with(|server| {
            let model = Anthropic::new(provider.endpoint(server), "m");
            model.search(AnthropicSearch::Bm25).prompt_caching(false)
        })
        .await;
        let (name, input) = ("tool_search_tool_bm25", json!({"query": "trends"}));
        let error = json!({"type": "tool_search_tool_result_error", "error_code": "unavailable"});
        let reply = say([
            Block(json!({"type": "server_tool_use", "id": "s", "name": name, "input": input})),
            Block(json!({"type": "tool_search_tool_result", "tool_use_id": "s", "content": error})),
            Call("records_lookup", ID),
        ]);
        talk.turn([reply, done()]).await.unwrap();
        assert_eq!(
            (talk.searches(), talk.notices()),
            (vec!["trends: []".into()], vec!["search_failed"])
        );
        let last = talk.server.last().body;
        assert_eq!(last["tools"][0]["name"], name);
        assert!(all_of("ephemeral", &last).is_empty());
    }
}

#[tokio::test]
async fn a_paused_turn_goes_on_up_to_a_cap() {
    for provider in Provider::of(Protocol::Anthropic) {
        let mut talk = hosted(provider, ToolChanges::None).await;
        talk.turn([pause([searching()]), say([found(), Text("Done.")])]).await.unwrap();
        let resent = talk.server.last().body;
        assert_eq!(resent["messages"].as_array().unwrap().last().unwrap()["role"], "assistant");
        assert_eq!((resent["max_tokens"].as_u64(), talk.history().len()), (Some(990), 2));
        let error = talk.turn(vec![pause([Text("Still here.")]); 8]).await.unwrap_err();
        assert!(matches!(cause(&error), ModelError::TooManyRounds { rounds: 8, .. }));
    }
}

#[tokio::test]
async fn a_search_is_paired_with_a_result_one_response_later() {
    for provider in Provider::of(Protocol::Anthropic) {
        let mut talk = hosted(provider, ToolChanges::ByReference).await;
        let split = say([searching(), Call("records_list", "{}")]);
        talk.turn([split, say([found(), Loaded("records_analyze", ID)]), done()]).await.unwrap();
        assert_eq!(talk.searches(), ["trend: [records.analyze]"]);
        // The paging partner's addition waits until the search has its result.
        let added = |at: usize| all_of("tool_addition", &talk.server.received()[at].body).len();
        assert_eq!([added(1), added(2)], [0, 1]);
    }
}

#[tokio::test]
async fn a_search_that_a_new_message_overtook_is_left_out() {
    let mut talk =
        hosted(Provider::of(Protocol::Anthropic).next().unwrap(), ToolChanges::None).await;
    let refusal = Reply { stop: Some("refusal"), ..say([]) };
    let error =
        talk.turn([say([searching(), Call("records_lookup", ID)]), refusal]).await.unwrap_err();
    assert!(matches!(cause(&error), ModelError::Stopped { .. }));
    assert!(matches!(talk.history()[2], Message::Tool(_)));
    talk.turn([done()]).await.unwrap();
    assert!(all_of("server_tool_use", &talk.server.last().body).is_empty());
}

#[tokio::test]
async fn a_union_with_a_refused_key_makes_the_round_trip() {
    let mut talk =
        hosted(Provider::of(Protocol::Anthropic).next().unwrap(), ToolChanges::None).await;
    let variant =
        json!({"type": "object", "properties": {"名": {"type": "string"}}, "required": ["名"]});
    talk.tools =
        vec![json!({"name": "find", "inputSchema": {"oneOf": [variant]}, "outputSchema": {}})];
    talk.turn([done()]).await.unwrap();
    let schema = &talk.server.last().body["tools"][0]["input_schema"];
    let alias = schema["properties"]["input"]["oneOf"][0]["required"][0].as_str().unwrap();
    let arguments = json!({"input": {alias: "Ada"}}).to_string().leak();
    talk.turn([say([Call("records_find", arguments)]), done()]).await.unwrap();
    assert_eq!(talk.results(), [r#"{"名":"Ada"}"#]);
}

#[tokio::test]
async fn another_makers_server_is_sent_only_the_tools_that_were_found() {
    let provider = Provider::of(crate::script::Protocol::Anthropic).next().unwrap();
    let model = |server: &_| Anthropic::new(provider.endpoint(server), "m");
    let mut talk =
        Talk::with(|server| model(server).search(toolwright_models::AnthropicSearch::Portable))
            .await;
    talk.turn([say([crate::script::search("trends")]), done()]).await.unwrap();
    talk.turn([done()]).await.unwrap();
    let sent = talk.server.received();
    let offered = sent.iter().map(|it| it.body["tools"].to_string().contains("records_analyze"));
    assert_eq!(Vec::from_iter(offered), [false, true, true]);
    assert!(
        sent.iter()
            .all(|it| !it.text.contains("defer_loading") && !it.text.contains("tool_reference"))
    );
}
