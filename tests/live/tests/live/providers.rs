//! Providers that are written in Rust.

use std::{
    collections::HashMap,
    sync::atomic::{AtomicUsize, Ordering},
};

use example_live::{Depot, generated::shipping};
use live_design::Parcel;
use tokio::{sync::Semaphore, task::JoinSet};
use toolwright::registry::Registry;
use toolwright_client::Endpoint;

use super::*;

async fn track(executor: impl Executor, number: &str) -> Result<String, (ErrorCode, String)> {
    let parcel = Parcel { number: number.into() };
    let found = shipping::Client::new(executor).track(&Context::new(), &parcel).await;
    found.map(|it| it.city).map_err(|error| (error.code, error.message))
}

#[tokio::test]
async fn one_stub_works_locally_through_a_registry_and_over_plain_http() {
    let (world, service) = (World::new().await, shipping::service(Depot).unwrap());
    let provider = Provider::new("key").service(service.clone()).allow("app", "own");
    let (listener, url) = listen().await;
    let existing = axum::Router::new().nest_service("/{area}", provider.router());
    tokio::spawn(axum::serve(listener, existing).into_future());
    let _member = provider.publish(&world.embedded(), &format!("{url}/tools")).await.unwrap();
    let newer = example_live::reworked("2.0.0", Arc::default()).unwrap();
    let _newer = Replica::start(Provider::new("key").service(newer), world.embedded()).await;

    let plain = Endpoint::new(&format!("{url}/tools/shipping"), shipping::spec(), Some("own"));
    let brokered = world.connection().executor(shipping::spec());
    let executors: [Arc<dyn Executor>; 3] =
        [Arc::new(service), Arc::new(brokered), Arc::new(plain.unwrap())];
    for executor in executors {
        assert_eq!(track(executor.clone(), "P-1").await.unwrap(), "Lisbon");
        let expected = (ErrorCode::ToolFailed, "no parcel has that number".into());
        assert_eq!(track(executor, "X").await, Err(expected));
    }
}

#[tokio::test]
async fn paging_labels_approval_and_server_data_pass_through_a_provider() {
    use example_app::{Shop, generated::orders};
    let (world, folder) = (World::new().await, tempfile::tempdir().unwrap());
    let policy = serde_json::from_value(json!({"optionalCapabilities": true})).unwrap();
    world.owner.set_policy(policy).await.unwrap();
    let shop = Shop { ledger: folder.path().join("ledger"), bank_delay: Duration::ZERO };
    let provider = Provider::new("key").service(orders::service(shop.clone()).unwrap());
    let replica = Replica::start(provider.allow("app", "own"), world.embedded()).await;
    let refund = json!({"order": "A-5", "cents": 100});
    let planner = (ScriptedPlanner::new().call(id("orders.list"), json!({})))
        .call(id("orders.more"), json!({"continues": "q1"}))
        .call(id("orders.refund"), refund.clone());
    let runtime = agent(world.connection(), [all()], planner.answer("Done."));
    let waiting = runtime.run("a", "Go.").label("customer", "jörg & co").await.unwrap();
    let outcome = runtime.decide(waiting.approvals()[0].approve()).await.unwrap();
    assert!(results(&outcome)[1].unwrap().contains("lamp"));
    let call_id = &waiting.approvals()[0].call_id;
    assert_eq!(outcome.server_data[0].data, json!({"entry": call_id}).into());

    let plain =
        Endpoint::new(&format!("{}/orders", replica.url), orders::spec(), Some("own")).unwrap();
    let cx = Context::new().with_label("customer", "eve");
    let unapproved = plain.execute(orders::Tool::Refund.spec(), refund.into(), &cx).await;
    assert_eq!(unapproved.unwrap_err().code, ErrorCode::ApprovalRequired);
    let entry: Value = serde_json::from_slice(&std::fs::read(shop.ledger).unwrap()).unwrap();
    assert_eq!(entry["customer"], "jörg & co");
}

async fn call(
    url: &str,
    contract: &Value,
    key: Option<&str>,
    id: &str,
) -> Result<Output, CallError> {
    let spec = spec(contract);
    let endpoint = Endpoint::new(&format!("{url}/orders"), &spec, key).unwrap();
    endpoint.execute(&spec.tools()[0], json!({"id": id}).into(), &Context::new()).await
}

#[tokio::test]
async fn a_provider_guards_its_handler_and_finishes_its_calls_when_it_drains() {
    let (world, contract) = (World::new().await, orders("1.0.0"));
    let (gate, started) = (Arc::new(Semaphore::new(0)), Arc::new(AtomicUsize::new(0)));
    let shared = (gate.clone(), started.clone());
    let service = Service::from_fn(spec(&contract), move |_, arguments, _| {
        let (gate, started) = shared.clone();
        async move {
            match arguments.decode::<Value>()?["id"].as_str() {
                Some("panic") => panic!("as it was told to"),
                Some("fail") => return Err(ToolError::internal("a secret")),
                Some("lie") => return Ok(Output::new(json!({"state": ["a secret"]}).into())),
                _ => started.fetch_add(1, Ordering::Relaxed),
            };
            drop(gate.acquire().await);
            Ok(Output::new(Json::from_text(SHIPPED)))
        }
    });
    let provider = Provider::new("key").service(service).allow("app", "own").allow("nobody", "");
    let replica = Replica::start(provider.max_calls(1), world.embedded()).await;
    let (url, other) = (replica.url.clone(), with_tool(contract.clone(), idempotent()));
    for (contract, key, id, code, ran) in [
        (&contract, None, "A", ErrorCode::NotPermitted, Ran::No),
        (&contract, Some(""), "A", ErrorCode::NotPermitted, Ran::No),
        (&contract, Some("guess"), "A", ErrorCode::NotPermitted, Ran::No),
        (&other, Some("own"), "A", ErrorCode::CallNotAdmitted, Ran::No),
        (&contract, Some("own"), "panic", ErrorCode::Internal, Ran::Unknown),
        (&contract, Some("own"), "fail", ErrorCode::Internal, Ran::Yes),
        (&contract, Some("own"), "lie", ErrorCode::ContractViolation, Ran::Yes),
    ] {
        let error = call(&url, contract, key, id).await.unwrap_err();
        assert_eq!((error.code, error.ran), (code, ran), "{key:?} {id}");
        assert!(!error.to_string().contains("secret"), "{error}");
    }

    let slow = agent(world.connection(), [all()], status().then(list_tools)).run("a", "Go.");
    let slow = tokio::spawn(slow.into_future());
    eventually("the call runs", async || started.load(Ordering::Relaxed) == 1).await;
    assert_eq!(
        call(&url, &contract, Some("own"), "A").await.unwrap_err().code,
        ErrorCode::Overloaded
    );
    let draining = tokio::spawn(replica.drain());
    let leased = async || world.owner.show("orders", None).await.unwrap().leased;
    eventually("the lease is given up", async || leased().await.is_empty()).await;
    assert!(!draining.is_finished());
    gate.add_permits(1);
    let outcome = slow.await.unwrap().unwrap();
    assert_eq!((results(&outcome), outcome.answer()), (vec![Ok(SHIPPED)], Some("")));
    draining.await.unwrap();
    assert_eq!(started.load(Ordering::Relaxed), 1);
}

#[tokio::test]
async fn replicas_share_the_load_and_a_dead_one_drops_out() {
    let world = World::new().await;
    let start = async |name: &'static str| {
        let provider =
            Provider::new("key").service(service(&orders("1.0.0"), move |_| name.into()));
        Replica::start(provider.lease_term(Duration::from_millis(900)), world.embedded()).await
    };
    let (first, second) = (start("first").await, start("second").await);
    let runtime = agent(world.connection(), [latest("orders")], status().answer(""));
    let answered_by = async |name| {
        let outcome = runtime.run("a", "Go.").await;
        outcome.is_ok_and(|outcome| results(&outcome)[0].is_ok_and(|it| it.contains(name)))
    };
    eventually("one answers", async || answered_by("first").await).await;
    eventually("the other does", async || answered_by("second").await).await;
    first.kill().await;
    let leased = async || world.owner.show("orders", None).await.unwrap().leased;
    eventually("it drops out", async || leased().await == [format!("{}/orders", second.url)]).await;
    world.settings.clock.advance(Duration::from_secs(1));
    eventually("a lapsed lease is taken again", async || answered_by("second").await).await;
    second.kill().await;
    eventually("none is left", async || leased().await.is_empty()).await;
    assert!(matches!(ask(&runtime).await, Err(ResolveError::Down { .. })));
}

#[tokio::test(flavor = "multi_thread")]
async fn in_a_rolling_upgrade_no_call_fails_runs_twice_or_meets_the_wrong_contract() {
    const CALLS: usize = 10_000;
    let world = World::new().await;
    let v2 = with_tool(
        orders("2.0.0"),
        json!({"inputSchema": {"type": "object", "required": ["number"]}}),
    );
    let ran = Arc::new(Mutex::new(HashMap::<String, usize>::new()));
    let start = async |name: &'static str, contracts: &[&Value]| {
        let services = contracts.iter().map(|contract| {
            let (ran, version) = (ran.clone(), spec(contract).version().unwrap().to_owned());
            service(contract, move |cx| {
                *ran.lock().unwrap().entry(cx.call_id().into()).or_default() += 1;
                format!("{version} {name}")
            })
        });
        Replica::start(services.fold(Provider::new("key"), Provider::service), world.embedded())
            .await
    };
    let v1 = orders("1.0.0");
    let old = [start("old", &[&v1]).await, start("old", &[&v1]).await];

    // Calls are let through in step with the upgrade, so that each stage is under load.
    let (tickets, done) = (Arc::new(Semaphore::new(0)), Arc::new(AtomicUsize::new(0)));
    let connection =
        Connect::new(COMPANY).embedded(world.registry.session("bot", Role::Agent).unwrap());
    let wanted = [Wanted::Latest("orders".into()), Wanted::Pin("orders".into(), "^1".into())];
    let callers = wanted.iter().cycle().take(16).cloned().map(|wanted| {
        let (connection, tickets, done) = (connection.clone(), tickets.clone(), done.clone());
        async move {
            let (wanted, mut states) = ([wanted], std::collections::BTreeSet::new());
            while tickets.acquire().await.map(|ticket| ticket.forget()).is_ok() {
                let offered = connection.resolve(&wanted, &Progress::default()).await.unwrap();
                let registry::Registration { toolset, token, .. } = &offered[0][0];
                let version = toolset.version().unwrap();
                let arguments =
                    if version == "1.0.0" { json!({"id": "A"}) } else { json!({"number": 1}) };
                let output = connection
                    .call(token, &toolset.tools()[0], arguments.into(), &Context::new())
                    .await;
                let state = output.unwrap().value.decode::<Value>().unwrap()["state"].to_string();
                assert!(state.contains(version), "{state}");
                states.insert(state);
                done.fetch_add(1, Ordering::Relaxed);
            }
            states
        }
    });
    let callers: JoinSet<_> = callers.collect();
    let mut allowed = 0;
    let mut next_stage = async |calls| {
        tickets.add_permits(calls);
        eventually("the load is on", async || done.load(Ordering::Relaxed) > allowed + 100).await;
        allowed += calls;
    };
    let mut new = Vec::new();
    for replica in old {
        next_stage(CALLS / 10).await;
        new.push(start("new", &[&v1, &v2]).await);
        for _ in 0..2 {
            next_stage(CALLS / 10).await;
        }
        replica.drain().await;
        for _ in 0..2 {
            next_stage(CALLS / 10).await;
        }
    }
    eventually("all are done", async || done.load(Ordering::Relaxed) == CALLS).await;
    tickets.close();
    let states: std::collections::BTreeSet<_> =
        callers.join_all().await.into_iter().flatten().collect();
    assert_eq!(Vec::from_iter(states), [r#""1.0.0 new""#, r#""1.0.0 old""#, r#""2.0.0 new""#]);
    let ran = ran.lock().unwrap();
    assert_eq!((ran.len(), ran.values().max()), (CALLS, Some(&1)));
}
