//! Conversations that the runtime keeps.

use serde_json::json;
use toolwright::{ErrorCode, Message, RunErrorKind, Turn};

use super::{results, script, shop::*, shown};

fn said(messages: &[Message]) -> Vec<&str> {
    let texts = messages.iter().filter_map(|message| match message {
        Message::User { text, .. } | Message::Assistant(Turn { text, .. }) => Some(&**text),
        _ => None,
    });
    texts.filter(|it| !it.is_empty()).collect()
}

#[tokio::test]
async fn sends_at_once_lose_and_interleave_no_turn_and_a_session_can_be_listed_and_deleted() {
    let planner = script().call(shop("export"), json!({"rows": 1}));
    let client =
        clerk(planner.then(|step| Turn::answer(said(step.messages).pop().unwrap().to_uppercase())))
            .await;
    let id = format!("it's {}", toolwright::Context::new().call_id());
    let session = client.session(&id);
    let sends = ["a", "b", "c", "d"].map(|text| tokio::spawn(session.send(text).answer()));
    for (send, answer) in sends.into_iter().zip(["A", "B", "C", "D"]) {
        assert_eq!(send.await.unwrap().unwrap(), answer);
    }
    let history = session.messages().await.unwrap();
    let mut turns = Vec::from_iter(said(&history).chunks(2).map(<[_]>::concat));
    turns.sort();
    assert_eq!((turns, history.len()), (["aA", "bB", "cC", "dD"].map(String::from).into(), 16));
    assert_eq!(client.sessions().await.unwrap(), [id]);
    session.delete().await.unwrap();
    assert!(
        client.sessions().await.unwrap().is_empty() && session.messages().await.unwrap().is_empty()
    );
}

#[tokio::test]
async fn a_new_message_declines_what_is_pending_and_goes_on() {
    let calls = [
        (shop("deploy"), json!({"env": "production", "api_token": "t"})),
        (shop("ask"), json!({"question": "?"})),
    ];
    let client = clerk(script().batch(calls).answer("Stopped.")).await;
    let session = client.session(toolwright::Context::new().call_id());
    let waiting = session.send("Deploy.").await.unwrap();
    assert_eq!(session.approvals().await.unwrap(), waiting.approvals());
    let done = session.send("No, wait.").await.unwrap();
    assert_eq!(said(&done.messages), ["Deploy.", "No, wait.", "Stopped."]);
    assert_eq!(results(&done.messages), [Err(ErrorCode::Denied), Err(ErrorCode::Denied)]);
    assert!(shown(&done.messages).contains("may hold their answer"));
    let late = client.decide(waiting.approvals()[0].approve()).await.unwrap_err();
    assert!(matches!(late.kind, RunErrorKind::AlreadyDecided), "{late}");
    let again = session.send("Deploy.").id("another").await.unwrap();
    assert_eq!((again.approvals().len(), &*again.run_id), (2, session.run_id()));
    client.runtime().cancel(session.run_id()).await.unwrap();
    assert_eq!(session.messages().await.unwrap().len(), 10);
}
