//! Whatever models reply, in whatever order, each later request is one that a provider takes. The
//! wire checker sees these requests too.

use std::collections::HashSet;

use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use serde_json::Value;
use toolwright_contract::dialect::is_wire_name;

use crate::{
    fixture::{Provider, Talk, all_of},
    script::{Part, Protocol, Reply, done, say, search},
};

fn replies() -> impl Strategy<Value = Vec<(Vec<usize>, Option<&'static str>)>> {
    let ids = select(vec![None, Some("call_0"), Some("c00000001"), Some("")]);
    prop::collection::vec((prop::collection::vec(0..9_usize, 0..4), ids), 1..4)
}

fn part(number: usize) -> Part {
    match number {
        0 | 1 => Part::Think,
        2 => Part::Text("So."),
        3 => Part::Text(" "),
        4 => search("trends"),
        5 => Part::Call("records_lookup", r#"{"id":1}"#),
        6 => Part::Call("records_lookup", r#"{"id":999}"#),
        7 => Part::Call("records_lookup", r#"{"to":"an"#),
        _ => Part::Call("till.open now", "{}"),
    }
}

pub fn check(protocol: Protocol, body: &Value) {
    let (kind, [id, name, arguments], answer) = match protocol {
        Protocol::OpenAi => ("function_call", ["/call_id", "/name", "/arguments"], "/call_id"),
        Protocol::Anthropic => ("tool_use", ["/id", "/name", "/input"], "/tool_use_id"),
        Protocol::Chat => {
            ("function", ["/id", "/function/name", "/function/arguments"], "/tool_call_id")
        }
    };
    let history = body.get("input").unwrap_or(&body["messages"]);
    let mut open = HashSet::new();
    for call in all_of(kind, history) {
        let text = |at| call.pointer(at).unwrap().as_str();
        assert!(is_wire_name(text(id).unwrap()) && open.insert(text(id).unwrap()), "{history}");
        assert!(is_wire_name(text(name).unwrap()), "{history}");
        assert!(
            text(arguments).is_none_or(|it| it.parse::<Value>().unwrap().is_object()),
            "{history}"
        );
    }
    let items = history.as_array().unwrap();
    let answers =
        all_of("tool_result", history).into_iter().chain(all_of("function_call_output", history));
    for result in answers.chain(items.iter().filter(|it| it["role"] == "tool")) {
        assert!(open.remove(result.pointer(answer).unwrap().as_str().unwrap()), "{history}");
    }
    assert!(open.is_empty(), "{history}");
    for (item, next) in items.iter().zip(items.iter().skip(1)) {
        let last = item["content"].as_array().and_then(|it| it.last());
        let is_ours = next["role"] == "user"
            || next["type"].as_str().is_some_and(|it| it.ends_with("_output"));
        assert!(last.is_none_or(|it| it["type"] != "thinking"), "{history}");
        assert!(item["type"] != "reasoning" || !is_ours, "{history}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(15), ..Default::default() })]

    #[test]
    fn every_history_can_be_sent_to_every_adapter(turns in prop::collection::vec((0..10_usize, replies()), 1..4)) {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
            let providers = Vec::from_iter(Provider::all());
            let mut saved = "[]".to_owned();
            let last = [0, 4, 8].map(|at| (at, Vec::new()));
            for (at, replies) in turns.into_iter().chain(last) {
                let provider = providers[at];
                let mut talk: Talk = provider.talk().await;
                talk.saved = saved;
                let reply = |(parts, id): (Vec<usize>, _)| Reply { id, is_sloppy: true, ..say(parts.into_iter().map(part)) };
                // A run that fails leaves a history too.
                drop(talk.turn(replies.into_iter().map(reply).chain([done()])).await);
                let requests = talk.server.received();
                assert!(!requests.is_empty(), "{}", talk.saved);
                requests.iter().for_each(|request| check(provider.protocol, &request.body));
                saved = talk.saved;
            }
        });
    }
}
