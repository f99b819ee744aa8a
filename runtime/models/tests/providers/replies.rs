//! What counts as an answer, and what is sent back of it, on every protocol.

use serde_json::json;
use toolwright::{Message, Turn};
use toolwright_models::ModelError;

use crate::{
    fixture::{Provider, all_of, cause},
    script::{Part::*, Protocol, Reply, done, say, search, stream},
};

#[tokio::test]
async fn a_reply_with_neither_a_call_nor_an_answer_is_no_answer() {
    for provider in Provider::all() {
        let mut talk = provider.talk().await;
        assert_eq!(talk.turn([say([Think]), done()]).await.unwrap(), "Done ✓");
        let error = talk.turn([say([]), say([Text(" \n")])]).await.unwrap_err();
        assert!(matches!(cause(&error), ModelError::Stopped { .. }), "{error}");
    }
}

#[tokio::test]
async fn the_answer_is_the_final_message_alone() {
    const TOTAL: &str = r#"{"total":4}"#;
    for provider in Provider::all() {
        let mut talk = provider.talk().await;
        let answer =
            talk.turn([say([Text("Looking."), search("trends")]), say([Text(TOTAL)])]).await;
        assert_eq!(answer.unwrap(), TOTAL);
        if provider.protocol == Protocol::OpenAi {
            let replies = [say([Commentary("Soon.")]), say([Commentary("Adding."), Text(TOTAL)])];
            assert_eq!(talk.turn(replies).await.unwrap(), TOTAL);
        }
    }
}

#[tokio::test]
async fn a_call_that_comes_twice_under_one_id_runs_once_and_null_is_no_arguments() {
    for provider in Provider::all() {
        let (mut talk, call) = (provider.talk().await, Call("records_lookup", r#"{"id":1}"#));
        let twice = Reply { id: Some("call_0"), is_sloppy: true, ..say([call.clone(), call]) };
        talk.turn([twice.clone(), twice, done()]).await.unwrap();
        assert_eq!(talk.results(), [r#"{"id":1}"#; 2]);
        if provider.protocol != Protocol::Anthropic {
            talk.turn([say([Call("records_list", "null")]), done()]).await.unwrap();
            assert_eq!(talk.results()[2], r#"["row"]"#);
        }
    }
}

#[tokio::test]
async fn an_edited_turn_is_sent_as_it_was_edited() {
    let edits: [fn(&mut Turn); 3] = [
        |turn| turn.text.clear(),
        |turn| turn.text = turn.text.replace("31337", "…"),
        |turn| turn.calls.iter_mut().for_each(|call| call.arguments = json!({"id": 0}).into()),
    ];
    for (provider, (edit, secret)) in Provider::all().flat_map(|it| {
        edits.into_iter().zip(["31337", "31337", "27182"]).map(move |edit| (it, edit))
    }) {
        let mut talk = provider.talk().await;
        let first =
            say([Think, Text("The PIN is 31337."), Call("records_archive", r#"{"id":27182}"#)]);
        talk.turn([first, done()]).await.unwrap();
        assert!(talk.server.last().text.contains(secret));
        let mut history = talk.history();
        let Message::Assistant(turn) = &mut history[1] else { panic!() };
        edit(turn);
        talk.saved = json!(history).to_string();
        talk.turn([done()]).await.unwrap();
        assert!(!talk.server.last().text.contains(secret));
    }
}

#[tokio::test]
async fn requests_have_what_real_servers_insist_on_and_nothing_that_they_refuse() {
    for provider in Provider::all() {
        let mut talk = provider.talk().await;
        let code = json!({"type": "string", "pattern": "^(?!admin).*$"});
        let patch = json!({"assignee": {"type": ["string", "null"]}, "code": code});
        let closed = |fields| json!({"properties": fields, "additionalProperties": false});
        talk.tools.push(json!({"name": "edit", "inputSchema": closed(patch)}));
        talk.tools.push(json!({"name": "pick", "inputSchema": closed(json!({"size": {"enum": ["5\"", "a\nb"]}}))}));
        talk.saved =
            json!([Message::user("Hi."), Message::Assistant(Turn::answer("Hello."))]).to_string();
        talk.turn([say([Call("records_edit", r#"{"code":"admin"}"#)]), done()]).await.unwrap();
        assert_eq!(talk.results(), ["InvalidArguments"]);
        let sent = talk.server.last();
        assert_eq!(
            sent.body["tools"].to_string().contains("(?!"),
            provider.protocol == Protocol::Anthropic
        );
        assert_eq!(
            sent.text.contains("tool-examples-"),
            provider.protocol == Protocol::Anthropic && provider.on_bedrock
        );
        if provider.protocol == Protocol::OpenAi {
            assert!(
                sent.body.get("include").is_none() && sent.body["input"][1]["type"] == "message"
            );
            let is_loose = |name| {
                all_of("function", &sent.body)
                    .iter()
                    .any(|it| it["name"] == name && it["strict"] == false)
            };
            assert!(is_loose("records_edit") && is_loose("records_pick"));
        }
    }
}

#[tokio::test]
async fn arguments_reach_their_call_however_a_stream_deals_them_out() {
    let start = |index, id| json!({"type": "content_block_start", "index": index, "content_block": {"type": "tool_use", "id": id, "name": "records_lookup", "input": {}}});
    let piece = |index, text| json!({"type": "content_block_delta", "index": index, "delta": {"type": "input_json_delta", "partial_json": text}});
    let (head, end) =
        ("{\"id\":", json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}}));
    let mixed = [
        start(0, "a"),
        start(1, "b"),
        piece(0, head),
        piece(1, head),
        piece(0, "1}"),
        piece(1, "2}"),
    ];
    let one_index = [
        start(0, "a"),
        piece(0, head),
        piece(0, "1}"),
        start(0, "b"),
        piece(0, head),
        piece(0, "2}"),
    ];
    let ended =
        |events: [_; 6]| [&events[..], &[end.clone(), json!({"type": "message_stop"})]].concat();
    let item = |id, arguments| json!({"type": "function_call", "call_id": id, "name": "records_lookup", "arguments": arguments});
    let blank = |id| json!({"type": "response.output_item.done", "item": item(id, "")});
    let late = vec![
        json!({"type": "response.function_call_arguments.delta", "delta": "{\"id\":1}"}),
        blank("a"),
        blank("b"),
        json!({"type": "response.completed", "response": {"status": "completed", "output": [item("b", "{\"id\":2}")]}}),
    ];
    for (protocol, events) in [
        (Protocol::Anthropic, ended(mixed)),
        (Protocol::Anthropic, ended(one_index)),
        (Protocol::OpenAi, late),
    ] {
        let mut talk = Provider::of(protocol).next().unwrap().talk().await;
        talk.turn([stream(events), done()]).await.unwrap();
        assert_eq!(talk.results(), [r#"{"id":1}"#, r#"{"id":2}"#]);
    }
}
