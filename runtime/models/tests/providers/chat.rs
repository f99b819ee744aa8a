use serde_json::{Value, json};
use toolwright::{Catalog, Message, Turn, async_trait};
use toolwright_models::{
    ChatCompletions, Model, ModelClass, ModelError, ModelPlanner, Models, Request,
};

use crate::{
    fixture::{BUDGET, Provider, Talk, cause},
    script::{Fault, Protocol::Chat, Reply, done, fail, say, search, stream},
    server::Server,
};

#[tokio::test]
async fn deferred_tools_are_refused_without_the_opt_in() {
    for provider in Provider::of(Chat) {
        let mut talk =
            Talk::with(|server| ChatCompletions::new(provider.endpoint(server), "m")).await;
        let error = talk.turn([]).await.unwrap_err();
        assert!(matches!(cause(&error), ModelError::ToolSearchUnsupported));
        assert!(talk.server.received().is_empty());
        talk.deferred.clear();
        talk.turn([done()]).await.unwrap();
        assert!(!talk.server.last().text.contains("tool_search"));
    }
}

#[tokio::test]
async fn portable_search_offers_its_hits_from_then_on() {
    for provider in Provider::of(Chat) {
        let mut talk = provider.talk().await;
        talk.turn([say([search("trends")]), done()]).await.unwrap();
        talk.turn([done()]).await.unwrap();
        let offered = |tool| {
            talk.server
                .received()
                .iter()
                .map(|it| it.body["tools"].to_string().contains(tool))
                .collect::<Vec<_>>()
        };
        assert_eq!(offered("records_analyze"), [false, true, true]);
        assert_eq!(offered("records_archive"), [false; 3]);
    }
}

#[tokio::test]
async fn a_search_that_finds_nothing_new_says_to_go_on() {
    for provider in Provider::of(Chat) {
        let mut talk = provider.talk().await;
        talk.turn([say([search("trends")]), say([search("trends")]), done()]).await.unwrap();
        let told =
            talk.server.received().into_iter().map(|it| it.text.contains("these tools already"));
        assert_eq!(Vec::from_iter(told), [false, false, true]);
    }
}

#[tokio::test]
async fn only_empty_replies_in_a_row_end_a_turn() {
    let (mut talk, empty) = (other().await, || deltas([], "stop"));
    talk.turn([empty(), say([search("trends")]), empty(), done()]).await.unwrap();
    assert_eq!(talk.server.received().len(), 4);
}

#[tokio::test]
async fn an_empty_reply_is_followed_once_by_advice_to_search() {
    for (has_deferred, expected) in [(true, [false, true, false]), (false, [false; 3])] {
        let mut talk = other().await;
        talk.deferred.retain(|_| has_deferred);
        talk.turn([deltas([], "stop"), done()]).await.unwrap();
        talk.turn([done()]).await.unwrap();
        let received = talk.server.received();
        let advised = received.iter().map(|it| it.text.contains("If no listed tool fits"));
        assert_eq!(Vec::from_iter(advised), expected);
        let count = |at: usize| received[at].body["messages"].as_array().unwrap().len();
        assert_eq!(count(0), count(1));
    }
}

#[tokio::test]
async fn calls_of_an_untidy_server_are_told_apart() {
    let untidy = r#"data: {"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"name":"a_x","arguments":{"n":1}}}]}}]}

data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"b","function":{"name":"a_y","arguments":"{}"}}]},"finish_reason":"stop"}]}

data: [DONE]

"#;
    let server = Server::start().await;
    server.will([fail(Fault::Refuse(200, ("content-type", "text/event-stream"), untidy))]);
    let model = ChatCompletions::new(Provider::of(Chat).next().unwrap().endpoint(&server), "m");
    let turn = model
        .respond(Request::new(&[Message::user("Go.")], &Catalog::default(), BUDGET))
        .await
        .unwrap();
    let calls: Vec<_> =
        turn.calls.iter().map(|it| format!("{} {} {}", it.id, it.tool, it.arguments)).collect();
    assert_eq!(calls, [r#"c00000000 a.x {"n":1}"#, "b a.y {}"]);
}

fn deltas(deltas: impl IntoIterator<Item = Value>, reason: &str) -> Reply {
    let chunks = deltas.into_iter().map(|delta| json!({"choices": [{"delta": delta}]}));
    stream(chunks.chain([json!({"choices": [{"delta": {}, "finish_reason": reason}]})]))
}

async fn other() -> Talk {
    let provider = Provider::of(Chat).next().unwrap();
    Talk::with(|server| ChatCompletions::new(provider.endpoint(server), "other").portable_search())
        .await
}

#[tokio::test]
async fn fragments_make_the_calls_that_the_model_meant() {
    const NAME: &str = "records_lookup";
    let (one, two, head, tail) = (r#"{"id":1}"#, r#"{"id":2}"#, r#"{"id""#, ":1}");
    let cases = [
        (
            vec![(0, "a", NAME, ""), (0, "b", "", head), (0, "c", "", tail), (0, "d", "", "")],
            vec![one],
        ),
        (vec![(0, "a", NAME, head), (0, "b", NAME, tail), (0, "c", NAME, "")], vec![one]),
        (vec![(0, "a", NAME, one), (1, "a", NAME, one)], vec![one]),
        (vec![(0, "a", NAME, one), (1, "a", NAME, two)], vec![one, two]),
        (vec![(0, "a", NAME, one), (0, "b", NAME, ""), (1, "", "", two)], vec![one, two]),
        (vec![(0, "a", NAME, "{}"), (0, "", "", head), (0, "", "", tail)], vec![one]),
        (vec![(0, "a", NAME, head), (0, "", "", tail), (0, "a", NAME, one)], vec![one]),
        (vec![(0, "a", NAME, head), (1, "b", NAME, two), (0, "", "", tail)], vec![one, two]),
        (vec![(0, "a", NAME, one), (1, "a", NAME, r#"{ "\u0069d": 1 }"#)], vec![one]),
        (vec![(0, "a", NAME, "{}"), (0, "b", NAME, one)], vec![one]),
        (vec![(0, "a", NAME, ""), (1, "a", NAME, one)], vec![one]),
        (vec![(0, "a", NAME, ""), (1, "b", "", one)], vec![one]),
        (vec![(-1, "", NAME, one), (-1, "", NAME, two)], vec![one, two]),
        (
            vec![(-1, "a", "", head), (-1, "", "records_", ""), (-1, "", "", tail)],
            vec!["UnknownTool"],
        ),
        (vec![(1, "a", "records_", ""), (1, "", "lookup", ""), (1, "", "", one)], vec![one]),
    ];
    for (fragments, results) in cases {
        let delta = |&(index, id, name, arguments): &(i8, &str, &str, &str)| json!({"tool_calls": [{"index": u8::try_from(index).ok(), "id": id, "function": {"name": name, "arguments": arguments}}]});
        let mut talk = other().await;
        talk.turn([deltas(fragments.iter().map(delta), "tool_calls"), done()]).await.unwrap();
        assert_eq!(talk.results(), results, "{fragments:?}");
    }
}

#[tokio::test]
async fn only_a_reason_that_means_complete_counts() {
    let call = json!({"tool_calls": [{"id": "a", "function": {"name": "records_lookup", "arguments": "{\"id\":1}"}}]});
    for reason in ["error", "abort", "insufficient_system_resource"] {
        let mut talk = other().await;
        let error = talk
            .turn([deltas([json!({"content": "Half"}), call.clone()], reason)])
            .await
            .unwrap_err();
        assert!(matches!(cause(&error), ModelError::Stopped { .. }) && talk.results().is_empty());
    }
    let parts = json!({"content": [{"type": "thinking", "text": "Hm."}, {"type": "text", "text": "Whole"}]});
    assert_eq!(other().await.turn([deltas([parts], "stop")]).await.unwrap(), "Whole");
    let busy = stream([json!({"error": {"code": 503, "message": "Busy."}})]);
    assert_eq!(other().await.turn([busy, done()]).await.unwrap(), "Done ✓");
}

#[tokio::test]
async fn reasoning_and_signatures_go_back_unchanged() {
    let detail =
        |text| json!([{"type": "reasoning.text", "index": 0, "format": "v1", "text": text}]);
    let call = json!({
        "id": "a", "type": "function", "function": {"name": "records_lookup", "arguments": "{\"id\":1}"},
        "extra_content": {"google": {"thought_signature": "sig"}},
    });
    let thought = |text| json!({"reasoning_content": text, "reasoning_details": detail(text)});
    let mut talk = other().await;
    let first =
        deltas([thought("Let "), thought("me."), json!({"tool_calls": [call]})], "tool_calls");
    talk.turn([first, done()]).await.unwrap();
    let mut whole = thought("Let me.");
    (whole["role"], whole["content"], whole["tool_calls"]) =
        (json!("assistant"), json!(""), json!([call]));
    assert_eq!(talk.server.last().body["messages"][2], whole);
}

#[tokio::test]
async fn a_request_has_one_output_limit_and_at_most_128_tools() {
    let provider = Provider::of(Chat).next().unwrap();
    let model =
        |server: &Server| ChatCompletions::new(provider.endpoint(server), "m").portable_search();
    let mut talk =
        Talk::with(|server| model(server).parameter("max_completion_tokens", json!(77))).await;
    let word = |n: usize| {
        [n / 6, 9 + n % 6]
            .map(|at| char::from(b"bcdfghjklmnpqrt"[at]).to_string().repeat(3))
            .concat()
    };
    let names = Vec::from_iter((0..150).map(|n| &*format!("t{n}").leak()));
    let tool = |(n, name)| json!({"name": name, "description": word(n / 5), "inputSchema": {}});
    talk.tools.extend(names.iter().enumerate().map(tool));
    talk.deferred.extend(&names);
    for topic in 0..30 {
        talk.turn([say([search(&word(topic))]), done()]).await.unwrap();
    }
    let body = talk.server.last().body;
    assert_eq!((&body["max_completion_tokens"], body.get("max_tokens")), (&json!(77), None));
    assert_eq!(body["tools"].as_array().unwrap().len(), 128);
    let offers = |name| body["tools"].to_string().contains(&format!("\"records_{name}\""));
    assert!(offers("lookup") && offers("t149") && !offers("t0"));
}

#[tokio::test]
async fn a_server_that_reads_far_less_than_it_was_sent_gets_a_notice() {
    let mut talk = other().await;
    talk.turn([done()]).await.unwrap();
    assert!(talk.notices().is_empty());
    talk.saved = json!([Message::user("a long story ".repeat(3000))]).to_string();
    talk.turn([done()]).await.unwrap();
    assert_eq!(talk.notices(), ["input_truncated"]);
}

struct Named(&'static str);

#[async_trait]
impl Model for Named {
    async fn respond(&self, _: Request<'_>) -> Result<Turn, ModelError> {
        Ok(Turn::answer(self.0))
    }
}

#[tokio::test]
async fn a_class_picks_its_model_and_any_model_without_search_refuses_deferral() {
    let mut talk = Talk::with(|_| Named("default")).await;
    assert!(matches!(cause(&talk.turn([]).await.unwrap_err()), ModelError::ToolSearchUnsupported));
    talk.deferred.clear();
    let models = Models::new(Named("default")).small(Named("small"));
    for (class, name) in [(ModelClass::Small, "small"), (ModelClass::Strong, "default")] {
        talk.planner = ModelPlanner::new(models.clone(), BUDGET).class(class);
        assert_eq!(talk.turn([]).await.unwrap(), name);
    }
}

#[tokio::test]
async fn the_older_form_of_a_call_runs_and_one_models_signatures_stay_from_another() {
    let call = json!({"name": "records_lookup", "arguments": "{\"id\":1}"});
    let mut talk = other().await;
    let reply =
        deltas([json!({"reasoning_content": "Hm.", "function_call": call})], "function_call");
    talk.turn([reply, done()]).await.unwrap();
    assert!(talk.results() == [r#"{"id":1}"#] && talk.server.last().text.contains("Hm."));
    let mut next = Provider::of(Chat).next().unwrap().talk().await;
    next.saved = talk.saved;
    next.turn([done()]).await.unwrap();
    assert!(!next.server.last().text.contains("Hm."));
}
