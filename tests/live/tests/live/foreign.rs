//! Providers that share no code with Toolwright.

use std::process::{Command, Stdio};

use axum::{
    body::{Body, Bytes},
    http::HeaderMap,
};
use http_body_util::{BodyExt, Full};
use toolwright_client::api::{Health, NewToken};

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_python_provider_uses_the_whole_protocol() {
    const EXACT: &str = "123456789012345678901234567891";
    let world = World::new().await;
    let issued = world.owner.create_token(NewToken::new("library", Role::Developer)).await.unwrap();
    let mut python = Command::new("python3")
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/live/library.py"))
        .envs([("TOOLWRIGHT_URL", &*world.url), ("TOOLWRIGHT_TOKEN", issued.secret.expose())])
        .stdin(Stdio::piped())
        .spawn()
        .expect("this test needs Python 3.11 or later");
    let health = async || world.owner.show("library", None).await.ok().map(|it| it.summary.health);
    eventually("it is healthy", async || health().await == Some(Health::Healthy)).await;

    let (list, fine) = (id("library.list books"), id("library.fine"));
    let planner = (ScriptedPlanner::new().search_and_call("a member's books", json!({})))
        .call(list, json!({"continues": "q1"}))
        .call(fine.clone(), json!({"amount": 0}))
        .call(fine, Json::from_text(format!(r#"{{"amount": {EXACT}}}"#)));
    let runtime = agent(world.connection(), [all().defer_all()], planner.answer("Done."));
    let first = runtime.run("a", "Go.").label("member", "Zoë").await.unwrap();
    let second = runtime.decide(first.approvals()[0].approve()).await.unwrap();
    let last = runtime.decide(second.approvals()[0].approve()).await.unwrap();
    let charged = format!(r#"{{"charged": {EXACT}}}"#);
    let expected = [Ok(r#"["Zo\u00eb: Sanditon"]"#), Err(ErrorCode::ToolFailed), Ok(&*charged)];
    assert_eq!(results(&last)[1..], expected);
    let id = &second.approvals()[0].call_id;
    let seen = json!({"id": id, "caller": "bot", "version": "1.0.0", "labels": {"member": "Zoë"}, "hasTime": true});
    assert_eq!(last.server_data[0].data.decode::<Value>().unwrap(), seen);

    drop(python.stdin.take());
    assert!(tokio::task::spawn_blocking(move || python.wait()).await.unwrap().unwrap().success());
    assert_eq!(health().await, Some(Health::Down));
}

#[tokio::test]
async fn an_agent_calls_a_grpc_provider() {
    let world = World::new().await;
    world.provider.handle(async |seen| {
        // Field 1 of either reply: the status `SERVING`, or `result_json`.
        let result = [&[1 << 3 | 2, SHIPPED.len() as u8], SHIPPED.as_bytes()].concat();
        let message = if seen.is_probe { vec![1 << 3, 1] } else { result };
        let frame = [&[0], &(message.len() as u32).to_be_bytes()[..], &message].concat();
        let done = HeaderMap::from_iter([("grpc-status".parse().unwrap(), 0.into())]);
        let body = Full::new(Bytes::from(frame)).with_trailers(async { Some(Ok(done)) });
        ([("content-type", "application/grpc")], Body::new(body))
    });
    let runner = Runner::new(Kind::Grpc, [Instance::new(&world.provider.url)]);
    world.publish_as(orders("1.0.0"), runner).await;
    let outcome = agent(world.connection(), [all()], status().answer("")).run("a", "Go.").await;
    assert_eq!(results(&outcome.unwrap()), [Ok(SHIPPED)]);
    assert_eq!(world.paths_called(), ["/toolwright.v1.Provider/Call"]);
}
