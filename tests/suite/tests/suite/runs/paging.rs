//! Results that come a page at a time.

use serde_json::json;
use test_suite::generated::lab::Tool;
use toolwright::{ErrorCode, Step, Turn};

use super::*;

fn continues(handle: &str) -> Value {
    json!({"continues": handle})
}

fn pages(messages: &[Message]) -> Vec<String> {
    let first_item = |page: Value| page[0].as_str().unwrap().to_owned();
    results(messages).into_iter().map(|r| r.map_or_else(|e| format!("{e:?}"), first_item)).collect()
}

#[tokio::test]
async fn a_partner_is_offered_at_once_and_only_while_there_is_a_next_page() {
    for source in SOURCES {
        let (offered, mut script) = (Seen::new(), script());
        let steps = [
            Some((Tool::List, text("a"))),
            Some((Tool::More, json!({}))),
            Some((Tool::More, json!({}))),
            None,
        ];
        for call in steps {
            let note = offered.adder();
            script = script.then(move |step: &Step<'_>| {
                assert!(!step.catalog.is_deferred(&Tool::More.into()));
                note(names(step.catalog.eager()).contains(&"more".into()));
                Turn::calls(call.clone().map(|(tool, with)| toolwright::ToolCall::new(tool, with)))
            });
        }
        let outcome = Rig::on(source, script).await.run().await.unwrap();
        assert_eq!(pages(&outcome.messages), ["a1", "a2", "a3"]);
        assert_eq!(offered.all(), [false, true, true, false]);
        let shown = shown(&outcome.messages);
        assert!(shown.contains(r#""continues":"q1""#) && !shown.contains("cursor-"), "{shown}");
    }
}

#[tokio::test]
async fn parallel_queries_page_independently() {
    for source in SOURCES {
        let again = |query: &str, handle: &str| json!({"text": query, "continues": handle});
        let script = script()
            .batch([(Tool::List, text("a")), (Tool::List, text("b")), (Tool::Scan, text("c"))])
            .batch([(Tool::More, continues("q2")), (Tool::Scan, again("c", "q3"))])
            .batch([(Tool::More, continues("q1")), (Tool::More, continues("q2"))])
            .answer("Done.");
        let outcome = Rig::on(source, script).await.run().await.unwrap();
        assert_eq!(pages(&outcome.messages), ["a1", "b1", "c1", "b2", "c2", "a2", "b3"]);
    }
}

#[tokio::test]
async fn a_model_cannot_set_a_cursor_or_continue_what_is_not_open() {
    let script = script()
        .batch([(Tool::More, json!({})), (Tool::List, text("a")), (Tool::List, text("b"))])
        .batch([
            (Tool::More, json!({})),
            (Tool::More, continues("q9")),
            (Tool::Scan, json!({"text": "c", "cursor": "cursor-3"})),
        ])
        .answer("Done.");
    let rig = Rig::new(script).await;
    let outcome = rig.run().await.unwrap();
    assert!(errors(&outcome.messages).iter().all(|e| e.code == ErrorCode::InvalidArguments));
    assert_eq!((errors(&outcome.messages).len(), rig.lab.tools()), (4, vec!["list", "list"]));
    assert!(!Tool::Scan.spec().model_schema().to_string().contains("cursor"));
}

#[tokio::test]
async fn a_cursor_that_does_not_advance_is_an_error_and_closes_its_query() {
    let more = || (Tool::More, json!({}));
    let script = script().call(Tool::List, text("stuck")).batch([more()]).batch([more()]);
    let outcome = Rig::new(script.answer("Done.")).await.run().await.unwrap();
    assert_eq!(pages(&outcome.messages), ["stuck1", "ContractViolation", "InvalidArguments"]);
}

#[tokio::test]
async fn a_later_run_continues_a_query_from_the_history() {
    let script = script().call(Tool::List, text("a")).answer("More?").call(Tool::More, json!({}));
    let rig = Rig::new(script.answer("Done.")).await;
    let saved = serde_json::to_string(&rig.run().await.unwrap().messages).unwrap();
    let history: Vec<Message> = serde_json::from_str(&saved).unwrap();
    assert_eq!(pages(&rig.run().history(history).await.unwrap().messages), ["a1", "a2"]);
}

#[tokio::test]
async fn a_bounded_page_shows_its_hint() {
    let rig = Rig::new(script().call(Tool::Top, json!({})).answer("Done.")).await;
    let shown: Value = serde_json::from_str(&shown(&rig.run().await.unwrap().messages)).unwrap();
    let page = json!({"returned": 1, "truncated": true, "hint": "name a city"});
    assert_eq!(shown, json!({"result": ["a"], "page": page}));
}
