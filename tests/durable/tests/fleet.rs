//! Two workers and two registry replicas on Redis, killed by turns under 200 runs. It is a
//! program of its own, since it leaves no processor time for tests beside it.

#[path = "durable/node.rs"]
mod node;

use std::{collections::BTreeSet, time::Duration};

use registry_testkit::{Provider, RedisServer, eventually, orders};
use test_durable::{address, free_port, unique};
use tokio::{task::JoinSet, time::sleep};
use toolwright::{Outcome, RunError, RunErrorKind};
use toolwright_client::api::{Instance, Kind, NewToken, Publish, Role, Runner};
use toolwright_registry::{Keys, Registry, Settings, Storage};

use crate::node::{Node, client};

const RUNS: usize = 200;
const KILLS: usize = 4;
const KEY: &str = "a-key-that-only-this-test-ever-uses";

/// Publishes `orders`, whose tool is not idempotent, and gives an agent's token.
async fn publish(redis: &RedisServer, provider: &Provider) -> String {
    let mut settings = Settings::new(Storage::Redis(redis.url().into()));
    settings.keys = Some(Keys::parse(KEY).unwrap());
    let registry = Registry::open(settings).await.unwrap();
    let admin = registry.session("shop", Role::Admin).unwrap();
    let runner = Runner::new(Kind::Http, [Instance::new(&provider.url)]);
    admin.publish(Publish::new(orders("1.0.0"), runner)).await.unwrap();
    let token = admin.create_token(NewToken::new("clerk", Role::Agent)).await.unwrap();
    registry.shut_down().await;
    token.secret.expose().into()
}

/// Gives how each run ended, and checks in the provider's own log that no call ran twice.
async fn under_fire(redis: &RedisServer, kills_replicas: bool) -> Vec<Result<Outcome, RunError>> {
    let (provider, task_queue) = (Provider::start().await, unique());
    provider
        .handle(async |_| (sleep(Duration::from_millis(300)).await, r#"{"state":"shipped"}"#).1);
    let token = publish(redis, &provider).await;
    let addresses = [(); 2].map(|()| format!("127.0.0.1:{}", free_port()));
    let replica = async |at: usize| {
        let node = Node::start(&["replica", &redis.url(), KEY, &addresses[at]]);
        eventually("the replica listens", async || {
            std::net::TcpStream::connect(&addresses[at]).is_ok()
        })
        .await;
        Some(node)
    };
    let worker = |at: usize| {
        let [temporal, near, far] =
            [address(), &addresses[at], &addresses[1 - at]].map(|at| format!("http://{at}"));
        Some(Node::start(&["consumer", &temporal, &task_queue, &token, &near, &far]))
    };
    let (mut replicas, mut workers) =
        ([replica(0).await, replica(1).await], [worker(0), worker(1)]);

    let runtime = client(&task_queue).await;
    let runs: JoinSet<_> =
        (0..RUNS).map(|run| runtime.run("clerk", run.to_string()).into_future()).collect();
    let runs = tokio::spawn(runs.join_all());
    for kill in 1..=KILLS {
        while provider.calls().len() < kill * RUNS / 2 && !runs.is_finished() {
            sleep(Duration::from_millis(20)).await;
        }
        assert!(!runs.is_finished(), "{:?}", runs.await.unwrap()[0]);
        let at = kill % 2;
        workers[at] = None;
        workers[at] = worker(at);
        if kills_replicas {
            replicas[at] = None;
            replicas[at] = replica(at).await;
        }
    }
    let (ended, calls) = (runs.await.unwrap(), provider.calls());
    let ids: BTreeSet<_> = calls.iter().map(|call| call.header("toolwright-call-id")).collect();
    let steps: BTreeSet<_> = calls.iter().map(|call| &call.body).collect();
    assert_eq!([ids.len(), steps.len()], [calls.len(); 2]);
    ended
}

fn has_all_results(outcome: &Outcome) -> bool {
    outcome.messages.iter().filter_map(|message| message.as_result()?.outcome.as_ref().ok()).count()
        == 3
}

#[tokio::test(flavor = "multi_thread")]
async fn no_call_runs_twice_and_only_a_lost_replica_leaves_one_in_doubt() {
    for kills_replicas in [false, true] {
        let Some(redis) = RedisServer::start() else { return };
        let mut in_doubt = 0;
        for ended in under_fire(&redis, kills_replicas).await {
            match ended {
                Ok(outcome) => assert!(has_all_results(&outcome), "{outcome:?}"),
                Err(error) => {
                    let is_in_doubt = matches!(error.kind, RunErrorKind::OutcomeUnknown { .. });
                    assert!(kills_replicas && is_in_doubt, "{error}");
                    in_doubt += 1;
                }
            }
        }
        println!("replicas killed: {kills_replicas}; {in_doubt} of {RUNS} runs ended in doubt");
    }
}
