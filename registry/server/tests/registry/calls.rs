use std::sync::Arc;

use axum::http::StatusCode;
use futures_util::future::join_all;
use registry_testkit::{eventually, orders, tool, toolset};
use tokio::sync::Semaphore;
use toolwright::{Json, Ran};

use super::*;

on_both_stores!(
    a_repeat_waits_for_the_first_and_runs_nothing,
    old_arguments_never_meet_a_new_contract,
    a_replacement_during_a_retry_is_a_conflict,
    a_broken_promise_is_counted_and_withheld,
    records_expire,
);

/// Makes each call wait for a permit.
fn hold_calls(world: &World) -> Arc<Semaphore> {
    let gate = Arc::new(Semaphore::new(0));
    let permits = gate.clone();
    world.provider.handle(move |_| {
        let permits = permits.clone();
        async move { permits.acquire().await.map(|_| r#"{"state":"late"}"#).unwrap() }
    });
    gate
}

async fn replace(world: &World, token: &str) -> String {
    let mut request = world.request(stricter_orders("1.0.0-rc.1"));
    request.expected_token = Some(token.into());
    world.shop.publish(&request).await.unwrap().summary.token
}

async fn a_repeat_waits_for_the_first_and_runs_nothing(world: World) {
    let (other, gate) = (world.replica().await, hold_calls(&world));
    let mut call = world.call(&world.publish(orders("1.0.0")).await);
    let has_arrived =
        || eventually("the call arrives", async || !world.provider.calls().is_empty());
    // The first caller hangs up, which cancels nothing.
    tokio::select! {
        answer = world.agent.call(&call) => panic!("{answer:?}"),
        () = has_arrived() => {}
    }
    let repeats = join_all([&world, &other, &other].map(|world| world.agent.call(&call)));
    let release = async {
        tokio::time::sleep(Duration::from_millis(100)).await;
        gate.add_permits(1);
    };
    for answer in tokio::join!(repeats, release).0 {
        assert_eq!(answer.unwrap().result.as_str(), r#"{"state":"late"}"#);
    }
    world.admin.take_offline("orders", "1.0.0").await.unwrap();
    assert_eq!(world.agent.call(&call).await, other.agent.outcome(&call.id).await);
    world.agent.call(&call).await.unwrap();
    refused(world.admin.outcome(&call.id).await, Code::NotFound);
    refused(world.billing.call(&call).await, Code::CallNotAdmitted);

    call.labels.insert("tenant".into(), "other".into());
    refused(world.agent.call(&call).await, Code::CallIdReused);
    (call.labels, call.arguments) = (Default::default(), json!({"id": "other"}).into());
    refused(world.agent.call(&call).await, Code::CallIdReused);
    assert_eq!(world.provider.calls().len(), 1);
}

async fn old_arguments_never_meet_a_new_contract(world: World) {
    let old = world.publish(orders("1.0.0-rc.1")).await;
    world.agent.call(&world.call(&old)).await.unwrap();
    let other = World { provider: Provider::start().await, ..world.replica().await };
    let new = replace(&other, &old).await;
    let call = world.call(&old);
    assert_eq!(refused(world.agent.call(&call).await, Code::CallNotAdmitted).ran, Ran::No);
    refused(other.agent.outcome(&call.id).await, Code::CallNotAdmitted);
    let error = refused(world.agent.call(&world.call(&new)).await, Code::InvalidArguments);
    assert_eq!(error.violations[0].path, "/region");
    assert_eq!((world.provider.calls().len(), other.provider.calls().len()), (1, 0));
}

async fn a_replacement_during_a_retry_is_a_conflict(world: World) {
    let token = world.publish(orders("1.0.0-rc.1")).await;
    let (shop, mut request) = (world.shop.clone(), world.request(stricter_orders("1.0.0-rc.1")));
    request.expected_token = Some(token.clone());
    world.provider.handle(move |_| {
        let (shop, request) = (shop.clone(), request.clone());
        async move { shop.publish(&request).await.map(|_| StatusCode::TOO_MANY_REQUESTS).unwrap() }
    });
    let error = refused(world.agent.call(&world.call(&token)).await, Code::AdmissionConflict);
    assert_eq!((error.ran, world.provider.calls().len()), (Ran::No, 1));
}

async fn a_broken_promise_is_counted_and_withheld(world: World) {
    let call = world.call(&world.publish(orders("1.0.0")).await);
    world.provider.reply(r#"{"state": 31337}"#);
    for _ in 0..2 {
        let error = refused(world.agent.call(&call).await, Code::ContractViolation);
        assert_eq!((error.ran, &*error.violations[0].path), (Ran::Yes, "/state"));
        assert!(!json!(error).to_string().contains("31337"));
    }
    assert_eq!(world.shop.impact("orders", "1.0.0").await.unwrap().contract_violations, 1);
}

async fn records_expire(world: World) {
    let token = world.publish(orders("1.0.0")).await;
    let (mut call, unsent) = (world.call(&token), world.call(&token));
    world.agent.call(&call).await.unwrap();
    world.settings.clock.advance(DAY / 2);
    world.agent.call(&call).await.unwrap();
    world.settings.clock.advance(DAY);
    refused(world.agent.call(&unsent).await, Code::CallIdExpired);
    eventually("the record is swept", async || world.agent.outcome(&call.id).await.is_err()).await;
    assert_eq!(refused(world.agent.call(&call).await, Code::CallIdExpired).ran, Ran::Unknown);
    for id in
        ["call-1", "00000000-0000-4000-8000-000000000000", "ffffffff-ffff-7000-8000-000000000000"]
    {
        call.id = id.into();
        refused(world.agent.call(&call).await, Code::InvalidRequest);
    }
    assert_eq!(world.provider.calls().len(), 1);
}

#[tokio::test]
async fn labels_and_approval_travel_outside_the_arguments() {
    let world = World::on_sqlite().await;
    let keys = json!({"injected": {"id": "tenant"}, "confirmation": {}});
    let status = with(tool("status", "order.query.status"), keys);
    let mut call = world.call(&world.publish(toolset("orders", "1.0.0", [status])).await);
    refused(world.agent.call(&call).await, Code::MissingLabel);
    let client = async |tenant| {
        let request =
            from(json!({"principal": "app", "role": "agent", "labels": {"tenant": tenant}}));
        let issued = world.admin.create_token(&request).await.unwrap();
        Client::new(&world.url, issued.secret.expose()).unwrap()
    };
    let (ours, theirs) = (client("a&b\n订").await, client("other").await);
    refused(ours.call(&call).await, Code::ApprovalRequired);
    call.approved = true;
    ours.call(&call).await.unwrap();
    let [seen] = &world.provider.calls()[..] else { panic!("one call was sent") };
    assert_eq!(seen.body, json!({"id": "a&b\n订"}).to_string());
    assert_eq!(seen.header("toolwright-labels"), "tenant=a%26b%0A%E8%AE%A2");

    refused(theirs.outcome(&call.id).await, Code::NotFound);
    refused(theirs.call(&call).await, Code::CallIdReused);
    call.labels.insert("tenant".into(), "a&b\n订".into());
    refused(theirs.call(&call).await, Code::Forbidden);
}

#[tokio::test]
async fn arguments_are_validated_with_or_without_a_call() {
    let world = World::on_sqlite().await;
    let token = world.publish(orders("1.0.0")).await;
    let validate = async |value| world.agent.validate(&Validate::new("orders.status", value)).await;
    assert!(validate(json!({"id": "A"})).await.unwrap().valid);
    assert_eq!(validate(json!({"id": 1})).await.unwrap().error.unwrap().violations[0].path, "/id");
    let call = async |tool, text: String| {
        world.agent.call(&Call::new(tool, &token, Json::from_text(text))).await
    };
    assert!(
        refused(call("orders.statos", "{}".into()).await, Code::UnknownTool)
            .message
            .contains("`status`")
    );
    let deep = format!("{{\"id\":{}{}}}", "[".repeat(100_000), "]".repeat(100_000));
    refused(call("orders.status", deep).await, Code::InvalidArguments);
    refused(
        call("orders.status", r#"{"id": 1, "id": "twice"}"#.into()).await,
        Code::InvalidArguments,
    );
    refused(
        call("orders.status", json!({"id": "x".repeat(8 << 20)}).to_string()).await,
        Code::TooLarge,
    );
    assert!(world.provider.calls().is_empty());
}

#[tokio::test]
async fn shutting_down_finishes_calls_and_admits_no_more() {
    let world = World::on_sqlite().await;
    let (gate, token) = (hold_calls(&world), world.publish(orders("1.0.0")).await);
    let (first, embedded) =
        (world.call(&token), world.registry.session("bot", Role::Agent).unwrap());
    let stop = async {
        eventually("the call arrives", async || !world.provider.calls().is_empty()).await;
        let late = async {
            let refusal = embedded.call(world.call(&token)).await.unwrap_err();
            gate.add_permits(1);
            refusal.code
        };
        tokio::join!(biased; world.registry.shut_down(), late)
    };
    let (answer, stopped) = tokio::join!(world.agent.call(&first), stop);
    assert_eq!((answer.is_ok(), stopped), (true, (true, Code::Unavailable)));
}

#[tokio::test]
async fn a_full_redis_admits_nothing_and_still_answers_repeats() {
    let Some(world) = World::on_redis().await else { return };
    let token = world.publish(orders("1.0.0")).await;
    let first = world.call(&token);
    let answer = world.agent.call(&first).await.unwrap();
    world.redis.as_ref().unwrap().command("CONFIG SET maxmemory 1");
    let pair = async |_| {
        let fresh = world.call(&token);
        tokio::join!(world.agent.call(&fresh), world.agent.call(&first))
    };
    for (fresh, repeat) in join_all((0..20).map(pair)).await {
        refused(fresh, Code::Unavailable);
        assert_eq!(repeat.unwrap(), answer);
    }
    assert_eq!(world.provider.calls().len(), 1);
}

/// The test has one thread, so work done on it would let nothing else finish first.
#[tokio::test]
async fn costly_validation_holds_up_no_other_call() {
    let world = World::on_sqlite().await;
    let mut contract = registry_testkit::orders("1.0.0");
    contract["tools"][0]["inputSchema"]["properties"]["id"]["pattern"] =
        r"(?=.*[A-Z])(?=.*\d).{4,}".into();
    let token = world.publish(contract).await;
    let session = world.registry.session("bot", Role::Agent).unwrap();
    let costly =
        || session.call(Call::new("orders.status", &token, json!({"id": "a".repeat(200_000)})));
    let mut both = std::pin::pin!(async { tokio::join!(costly(), costly()) });
    tokio::select! {
        biased;
        _ = &mut both => panic!("the costly calls ran on the async worker"),
        () = tokio::task::yield_now() => {}
    }
    world.agent.call(&world.call(&token)).await.unwrap();
    let (first, second) = both.await;
    assert_eq!([first.unwrap_err().code, second.unwrap_err().code], [Code::InvalidArguments; 2]);
}
