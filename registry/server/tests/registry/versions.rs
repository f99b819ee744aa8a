use registry_testkit::{orders, tool, toolset};

use super::*;

on_both_stores!(
    a_deprecated_version_warns_and_then_goes_offline,
    an_upgrade_is_one_step_or_none,
    those_who_would_miss_a_version_are_shown,
);

async fn a_deprecated_version_warns_and_then_goes_offline(world: World) {
    let token = world.publish(orders("1.0.0")).await;
    let deprecated = world.shop.deprecate("orders", "1.0.0", &Deprecate::default()).await.unwrap();
    let notice = deprecated.offline_at.unwrap().as_millis() - deprecated.published_at.as_millis();
    assert_eq!(notice / DAY.as_millis() as u64, 30);
    assert!(world.agent.list(&ListQuery::default()).await.unwrap().items.is_empty());

    world.settings.clock.advance(DAY * 29);
    let again = world.shop.deprecate("orders", "1.0.0", &Deprecate::default()).await.unwrap();
    assert_eq!(again.offline_at, deprecated.offline_at);
    let answer = world.agent.call(&world.call(&token)).await.unwrap();
    assert!(answer.warnings[0].contains("orders@1.0.0 is deprecated"));

    world.settings.clock.advance(DAY);
    refused(world.agent.call(&world.call(&token)).await, Code::CallNotAdmitted);
    refused(world.agent.resolve("orders", &Want::pin("^1")).await, Code::Offline);
    refused(world.shop.publish(&world.request(orders("1.0.0"))).await, Code::Offline);
    refused(world.shop.deprecate("orders", "1.0.0", &Deprecate::default()).await, Code::Offline);
    let last = world.admin.audit(0).await.unwrap().pop().unwrap();
    assert_eq!((last.principal, &*last.action, &*last.subject), (None, "offline", "orders@1.0.0"));

    let mut clock_set_back = world.settings.clone();
    clock_set_back.clock = Default::default();
    assert_eq!(
        World::on(clock_set_back).await.show("orders").await.summary.status,
        Status::Offline
    );
}

async fn an_upgrade_is_one_step_or_none(world: World) {
    world.publish(orders("1.0.0")).await;
    let upgrade = async |contract, older: &str| {
        let mut request = world.request(contract);
        (request.deprecates, request.offline_after) = (Some(older.into()), Some("7d".into()));
        world.shop.publish(&request).await
    };
    let statuses = async || {
        let all = world.agent.list(&from(json!({"deprecated": true}))).await.unwrap().items;
        all.iter().map(|it| format!("{} {}", it.version, it.status)).collect::<Vec<_>>()
    };
    refused(upgrade(stricter_orders("1.1.0"), "1.0.0").await, Code::BreakingChange);
    refused(upgrade(stricter_orders("2.0.0"), "0.9.0").await, Code::NotFound);
    assert_eq!(statuses().await, ["1.0.0 active"]);
    upgrade(stricter_orders("2.0.0"), "1.0.0").await.unwrap();
    assert_eq!(statuses().await, ["2.0.0 active", "1.0.0 deprecated"]);

    world.shop.deprecate("orders", "2.0.0", &from(json!({"offlineAfter": "8d"}))).await.unwrap();
    let sunsets = world.agent.sunsets().await.unwrap();
    assert_eq!(Vec::from_iter(sunsets.iter().map(|it| &it.version)), ["1.0.0", "2.0.0"]);
}

async fn those_who_would_miss_a_version_are_shown(world: World) {
    let token = world.publish(orders("1.0.0")).await;
    let pay = with(tool("pay", "bill.pay.now"), json!({"dependsOn": ["order.query.status"]}));
    world.billing.publish(&world.request(toolset("bills", "1.0.0", [pay]))).await.unwrap();
    world.billing.call(&world.call(&token)).await.unwrap();
    world.settings.clock.advance(DAY * 31);
    world.agent.call(&world.call(&token)).await.unwrap();

    let impact = world.admin.impact("orders", "1.0.0").await.unwrap();
    let [dependant] = &impact.dependants[..] else { panic!("{impact:?}") };
    assert_eq!(
        (&*dependant.tool, &*dependant.owner, dependant.stranded),
        ("bills.pay", "billing", true)
    );
    assert_eq!(Vec::from_iter(impact.callers.iter().map(|it| &it.principal)), ["bot"]);
    world.admin.take_offline("orders", "1.0.0").await.unwrap();
    assert_eq!(world.show("bills").await.tools[0].health, Health::Degraded);
}

#[tokio::test]
async fn latest_and_pins_follow_semver() {
    let world = World::on_sqlite().await;
    let resolved = async |want| world.agent.resolve("orders", &want).await.unwrap().summary;
    let deprecate = async |version| world.shop.deprecate("orders", version, &from(json!({}))).await;
    world.publish(orders("2.0.0-rc.1")).await;
    assert_eq!(resolved(Want::default()).await.version, "2.0.0-rc.1");
    world.publish(orders("1.10.0")).await;
    world.publish(orders("1.9.0")).await;
    assert_eq!(resolved(Want::version("1.10.0")).await.version, "1.10.0");
    assert_eq!(resolved(Want::pin("~1.9")).await.version, "1.9.0");
    refused(world.agent.resolve("orders", &Want::version("1.9.0")).await, Code::VersionMismatch);
    refused(world.agent.resolve("orders", &Want::pin("^3")).await, Code::NotFound);
    let typo = refused(world.agent.resolve("order", &Want::default()).await, Code::NotFound);
    assert!(typo.message.contains("did you mean `orders`"));

    deprecate("1.10.0").await.unwrap();
    assert_eq!(resolved(Want::default()).await.version, "1.9.0");
    assert_eq!(resolved(Want::pin("^1")).await.version, "1.10.0");
    deprecate("1.9.0").await.unwrap();
    let latest = resolved(Want::default()).await;
    assert_eq!((&*latest.version, latest.warnings.len()), ("1.10.0", 1));
}

#[tokio::test]
async fn one_tool_can_be_deprecated() {
    let world = World::on_sqlite().await;
    let tools = [tool("status", "order.query.status"), tool("track", "order.query.track")];
    let token = world.publish(toolset("orders", "1.0.0", tools)).await;
    let request = from(json!({"tool": "status", "replacement": "orders.track"}));
    assert_eq!(
        world.shop.deprecate("orders", "1.0.0", &request).await.unwrap().status,
        Status::Active
    );
    let answer = world.agent.call(&world.call(&token)).await.unwrap();
    assert_eq!(answer.warnings, ["orders.status is deprecated; use orders.track"]);
    let found = world.agent.discover(&Discover::default()).await.unwrap().items;
    assert_eq!(Vec::from_iter(found.iter().map(|it| &it.tool.name)), ["track"]);
}
