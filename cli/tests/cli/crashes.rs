//! Registries that are killed, that race, and that lose their Redis.

use std::{collections::HashSet, sync::Mutex, time::Duration};

use futures_util::future::join_all;
use registry_testkit::{Provider, RedisServer, eventually, orders, tool, toolset};
use serde_json::json;
use toolwright::Ran;
use toolwright_client::api::{Call, Code, Effect, ListQuery};

use crate::server::{Server, served_by};

/// Runs a test with the arguments of each store.
macro_rules! on_both_stores {
    ($($test:ident),*) => {$(
        mod $test {
            #[tokio::test(flavor = "multi_thread")]
            async fn sqlite() {
                super::$test(&["--data", "data"]).await;
            }

            #[tokio::test(flavor = "multi_thread")]
            async fn redis() {
                if let Some(redis) = super::RedisServer::start() {
                    super::$test(&["--redis", &redis.url()]).await;
                }
            }
        }
    )*};
}

on_both_stores!(a_kill_loses_nothing_acknowledged_and_runs_nothing_twice, one_of_two_replicas_wins);

async fn a_kill_loses_nothing_acknowledged_and_runs_nothing_twice(store: &[&str]) {
    let (folder, provider) = (tempfile::tempdir().unwrap(), Provider::start().await);
    provider.handle(async |seen| {
        if seen.body == r#"{"id":"stuck"}"# {
            std::future::pending::<()>().await;
        }
        json!({"state": seen.header("toolwright-call-id")}).to_string()
    });
    let (calls, published) = (Mutex::new(Vec::new()), Mutex::new(Vec::new()));
    let (mut stuck, mut token) = (Vec::new(), String::new());
    for round in 1..=3 {
        let server = Server::start(folder.path(), store);
        let client = server.client();
        token = client.publish(&served_by(&provider, orders("1.0.0"))).await.unwrap().summary.token;
        stuck.push(Call::new("orders.status", &token, json!({"id": "stuck"})));
        let calling = (0..8).map(async |_| {
            loop {
                let call = Call::new("orders.status", &token, json!({"id": "A"}));
                let answer = client.call(&call).await.ok();
                calls.lock().unwrap().push((call, answer.clone()));
                let Some(_) = answer else { break };
            }
        });
        let publishing = async {
            for name in (0..).map(|number| format!("set-{round}-{number}")) {
                let tools = ["a", "b"].map(|local| tool(local, &format!("{name}.do.{local}")));
                let request = served_by(&provider, toolset(&name, "1.0.0", tools));
                let Ok(done) = client.publish(&request).await else { break };
                published.lock().unwrap().push(done.summary.token);
            }
        };
        let killing = async {
            let is_busy = async || {
                let sent = provider.calls();
                let stuck = sent.iter().filter(|seen| seen.body == r#"{"id":"stuck"}"#).count();
                stuck == round
                    && sent.len() > 40 * round
                    && published.lock().unwrap().len() > 3 * round
            };
            eventually("the registry is busy", is_busy).await;
            drop(server);
        };
        let (cut, ..) =
            tokio::join!(client.call(&stuck[round - 1]), join_all(calling), publishing, killing);
        assert_eq!(cut.unwrap_err().ran(), Ran::Unknown);
    }

    let server = Server::start(folder.path(), store);
    let client = server.client();
    let listed = client.list(&ListQuery::default()).await.unwrap().items;
    let tokens: HashSet<_> = listed.iter().map(|it| &it.token).collect();
    assert!(published.into_inner().unwrap().iter().chain([&token]).all(|it| tokens.contains(it)));
    assert!(listed.iter().all(|it| it.name == "orders" || it.tool_count == 2));
    let audit = client.audit(0).await.unwrap();
    assert_eq!(audit.iter().filter(|entry| entry.action == "published").count(), listed.len());
    for (call, acknowledged) in calls.into_inner().unwrap() {
        match (client.call(&call).await, acknowledged) {
            (again, Some(first)) => assert_eq!(again, Ok(first)),
            (Ok(answer), None) => assert!(answer.result.as_str().contains(&call.id)),
            (Err(error), None) => assert_eq!(error.code(), Some(Code::OutcomeUnknown)),
        }
    }
    for call in &stuck {
        assert_eq!(client.call(call).await.unwrap_err().code(), Some(Code::OutcomeUnknown));
    }
    let sent = provider.calls();
    let ids: HashSet<_> = sent.iter().map(|seen| seen.header("toolwright-call-id")).collect();
    assert_eq!(ids.len(), sent.len());
}

async fn one_of_two_replicas_wins(store: &[&str]) {
    let (folder, provider) = (tempfile::tempdir().unwrap(), Provider::start().await);
    let servers = [(); 2].map(|()| Server::start(folder.path(), store));
    let clients = servers.each_ref().map(Server::client);
    for minor in 0..10 {
        let version = format!("1.{minor}.0");
        let racing = clients.iter().zip(["one", "two"]).map(async |(client, words)| {
            let mut contract = orders(&version);
            contract["description"] = words.into();
            client.publish(&served_by(&provider, contract)).await
        });
        let (winner, loser) = match &join_all(racing).await[..] {
            [Ok(winner), Err(loser)] | [Err(loser), Ok(winner)] => (winner.clone(), loser.code()),
            other => panic!("{other:?}"),
        };
        assert_eq!((winner.effect, loser), (Effect::Published, Some(Code::VersionExists)));
        let call = Call::new("orders.status", &winner.summary.token, json!({"id": "A"}));
        let answers = join_all(clients.iter().map(|client| client.call(&call))).await;
        assert!(answers.iter().all(Result::is_ok), "{answers:?}");
        assert_eq!(provider.calls().len(), minor + 1);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_redis_restart_is_survived() {
    let Some(mut redis) = RedisServer::start() else { return };
    redis.command("CONFIG SET appendfsync everysec");
    let (folder, provider) = (tempfile::tempdir().unwrap(), Provider::start().await);
    let server = Server::start(folder.path(), &["--redis", &redis.url(), "--accept-data-loss"]);
    let warning = &server.log()[0];
    assert!(warning["level"] == "WARN" && warning.to_string().contains("appendfsync always"));
    redis.command("CONFIG SET appendfsync always");

    let client = server.client();
    let token = client.publish(&served_by(&provider, orders("1.0.0"))).await.unwrap().summary.token;
    let [before, across, during] =
        [(); 3].map(|()| Call::new("orders.status", &token, json!({"id": ""})));
    let first = client.call(&before).await.unwrap();
    let (release, released) = tokio::sync::watch::channel(false);
    provider.handle(move |_| {
        let mut released = released.clone();
        async move { released.wait_for(|it| *it).await.map(|_| r#"{"state":"late"}"#).unwrap() }
    });
    let outage = async {
        eventually("the call arrives", async || provider.calls().len() == 2).await;
        redis.kill();
        release.send_replace(true);
        assert_eq!(client.call(&during).await.unwrap_err().code(), Some(Code::Unavailable));
        assert_eq!(server.get("/readyz").0, 503);
        assert_eq!((server.get("/healthz").0, provider.calls().len()), (200, 2));
        tokio::time::sleep(Duration::from_millis(100)).await;
        redis.restart();
    };
    let late = tokio::join!(client.call(&across), outage).0.unwrap();
    assert_eq!(server.get("/readyz").0, 200);
    assert_eq!((client.call(&before).await, client.call(&across).await), (Ok(first), Ok(late)));
    client.call(&during).await.unwrap();
    assert_eq!(provider.calls().len(), 3);
}

#[cfg(unix)]
#[tokio::test(flavor = "multi_thread")]
async fn a_termination_signal_lets_calls_finish() {
    let (folder, provider) = (tempfile::tempdir().unwrap(), Provider::start().await);
    let mut server = Server::start(folder.path(), &[]);
    let (client, id) = (server.client(), server.process.id());
    let token = client.publish(&served_by(&provider, orders("1.0.0"))).await.unwrap().summary.token;
    let address = server.url.trim_start_matches("http://").to_owned();
    provider.handle(move |_| {
        let address = address.clone();
        async move {
            std::process::Command::new("sh").arg("-c").arg(format!("kill {id}")).status().unwrap();
            while std::net::TcpStream::connect(&address).is_ok() {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
            r#"{"state":"late"}"#
        }
    });
    let _subscription = client.subscribe().await.unwrap();
    let call = Call::new("orders.status", token, json!({"id": ""}));
    let answer = client.call(&call).await.unwrap();
    assert!(server.process.wait().unwrap().success());
    assert_eq!(server.log().pop().unwrap()["message"], "stopped");
    assert_eq!(Server::start(folder.path(), &[]).client().outcome(&call.id).await, Ok(answer));
}
