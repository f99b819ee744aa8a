use futures_util::StreamExt;
use registry_testkit::{orders, tool, toolset};

use super::*;

on_both_stores!(pages_show_one_revision, a_change_reaches_another_replicas_subscribers);

async fn find(world: &World, query: Value) -> String {
    let found = world.agent.discover(&from(query)).await.unwrap().items;
    let found = found.iter().map(|it| format!("{}@{}", it.tool.name, it.version));
    found.collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn filters_text_and_vocabulary_find_tools() {
    let world = World::on_sqlite().await;
    for version in ["1.9.0", "1.10.0", "0.1.0"] {
        world.publish(with(orders(version), json!({"tags": ["shop"]}))).await;
    }
    world.shop.deprecate("orders", "0.1.0", &Deprecate::default()).await.unwrap();
    let pay = with(tool("pay", "bill.create.payment"), json!({"description": "Pay an invoice."}));
    let state = with(tool("state", "bill.query.status"), json!({"tags": ["fast"]}));
    world.billing.publish(&world.request(toolset("bills", "1.0.0", [pay, state]))).await.unwrap();
    assert_eq!(find(&world, json!({"text": "查询订单状态"})).await, "");
    let vocabulary = json!({"查询": "query", "订单": "order", "状态": "status", "Tab": "payment"});
    world.admin.set_policy(&from(json!({"vocabulary": vocabulary}))).await.unwrap();

    for (query, expected) in [
        (json!({}), "pay@1.0.0 state@1.0.0 status@1.10.0 status@1.9.0"),
        (json!({"domain": "order", "deprecated": true}), "status@1.10.0 status@1.9.0 status@0.1.0"),
        (json!({"action": "query", "owner": "billing"}), "state@1.0.0"),
        (json!({"domain": "订单", "target": "STATUS"}), "status@1.10.0 status@1.9.0"),
        (json!({"tags": ["shop", "fast"]}), ""),
        (json!({"tags": ["fast"]}), "state@1.0.0"),
        (json!({"domain": "bill", "preferredTags": ["fast"]}), "state@1.0.0 pay@1.0.0"),
        (json!({"text": "invoices"}), "pay@1.0.0"),
        (json!({"text": "查询订单状态"}), "status@1.10.0 status@1.9.0 state@1.0.0"),
        (json!({"text": "my TAB"}), "pay@1.0.0"),
        (json!({"text": "timetable"}), ""),
    ] {
        assert_eq!(find(&world, query.clone()).await, expected, "{query}");
    }
    refused(world.agent.discover(&from(json!({"limit": 0}))).await, Code::InvalidRequest);
}

async fn pages_show_one_revision(world: World) {
    let named = |name: &str| toolset(name, "1.0.0", [tool(name, &format!("{name}.b.c"))]);
    for name in ["b", "c", "d"] {
        world.publish(named(name)).await;
    }
    let first = world.agent.list_page(&from(json!({"limit": 2}))).await.unwrap();
    let tools = world.agent.discover(&from(json!({"limit": 2}))).await.unwrap();
    world.publish(named("a")).await;
    let rest = from(json!({"cursor": first.next_cursor}));
    let second = world.agent.list_page(&rest).await.unwrap();
    assert_eq!(
        (&second.revision, &*second.items[0].name, second.items.len()),
        (&first.revision, "d", 1)
    );
    assert_eq!(find(&world, json!({"cursor": tools.next_cursor})).await, "d@1.0.0");
    refused(world.replica().await.agent.list_page(&rest).await, Code::StaleCursor);

    let by_ones = from(json!({"limit": 1}));
    let all = world.agent.list_if_changed(&by_ones, &first.revision).await.unwrap().unwrap();
    let session = world.registry.session("shop", Role::Agent).unwrap();
    assert_eq!(session.list(by_ones.clone()).await.unwrap().items, all.items);
    assert_eq!(Vec::from_iter(all.items.iter().map(|it| &it.name)), ["a", "b", "c", "d"]);
    assert!(world.agent.list_if_changed(&by_ones, &all.revision).await.unwrap().is_none());
}

async fn a_change_reaches_another_replicas_subscribers(world: World) {
    let other = world.replica().await;
    let mut changes = other.agent.subscribe().await.unwrap();
    assert!(changes.next().await.unwrap().unwrap().toolsets.is_empty());
    world.publish(orders("1.0.0")).await;
    let change = changes.next().await.unwrap().unwrap();
    assert_eq!(change.toolsets, ["orders"]);
    assert_eq!(change.revision, world.agent.list(&ListQuery::default()).await.unwrap().revision);

    world.shop.deprecate("orders", "1.0.0", &Deprecate::default()).await.unwrap();
    assert_eq!(changes.next().await.unwrap().unwrap().toolsets, ["orders"]);
    world.settings.clock.advance(DAY * 30);
    assert_eq!(changes.next().await.unwrap().unwrap().toolsets, ["orders"]);

    for token in world.admin.tokens().await.unwrap().iter().filter(|it| it.principal == "bot") {
        world.admin.revoke_token(&token.id).await.unwrap();
    }
    assert!(changes.next().await.is_none());
}

#[tokio::test]
async fn odd_names_stay_text() {
    let world = World::on_sqlite().await;
    let (name, local) = ("@a/b?c#订 单%2F", "x/../y?z #");
    let token = world.publish(toolset(name, "1.0.0+build", [tool(local, "a.b.c")])).await;
    assert_eq!(world.agent.show(name, Some("1.0.0+build")).await.unwrap().summary.token, token);
    assert_eq!(world.agent.list(&from(json!({"name": name}))).await.unwrap().items.len(), 1);
    world
        .agent
        .call(&Call::new(format!("{name}.{local}"), token, json!({"id": ""})))
        .await
        .unwrap();
    assert!(world.provider.calls()[0].path.ends_with("/x%2F..%2Fy%3Fz%20%23"));
}
