use axum::http::StatusCode;
use registry_testkit::{eventually, orders, tool, toolset};
use toolwright_registry::Allowed;

use super::*;

const INTERVAL: Duration = Duration::from_secs(30);

on_both_stores!(
    flapping_is_down_only_at_three_in_a_row,
    a_probe_does_not_undo_a_deprecation,
    one_replica_probes_and_all_know,
);

impl World {
    pub fn probed(&self, contract: Value) -> Publish {
        let mut request = self.request(contract);
        let instance = &mut request.runner.instances[0];
        instance.health = Some(format!("{}/health", instance.url));
        request
    }

    /// Waits until the toolset's health, or the reason for it, has these words.
    pub async fn until(&self, name: &str, words: &str) {
        let is_so = async || {
            let summary = self.show(name).await.summary;
            format!("{} {:?}", summary.health, summary.health_reason).contains(words)
        };
        eventually(&format!("{name} is {words}"), is_so).await;
    }

    /// Lets the clock run through the second and the third failed probe.
    pub async fn until_down(&self, name: &str) {
        for words in ["the last probe", "the last two"] {
            self.until(name, words).await;
            self.settings.clock.advance(INTERVAL);
        }
        self.until(name, "three").await;
    }
}

async fn flapping_is_down_only_at_three_in_a_row(world: World) {
    let (pass, fail) = (StatusCode::OK, StatusCode::INTERNAL_SERVER_ERROR);
    let steps = [
        (fail, "degraded Some(\"the last probe failed: HTTP 500"),
        (fail, "degraded Some(\"the last two"),
        (pass, "healthy"),
        (fail, "degraded Some(\"the last probe"),
        (fail, "degraded Some(\"the last two"),
        (fail, "down"),
        (pass, "healthy"),
    ];
    for (step, (reply, expected)) in (1..).zip(steps) {
        world.provider.reply(reply);
        match step {
            1 => drop(world.shop.publish(&world.probed(orders("1.0.0"))).await.unwrap()),
            _ => world.settings.clock.advance(INTERVAL),
        }
        world.until("orders", expected).await;
        assert_eq!(world.provider.probes(), step);
        let is_offered = [
            world.agent.list(&ListQuery::default()).await.unwrap().items.len() == 1,
            world.agent.discover(&Discover::default()).await.unwrap().items.len() == 1,
            world.agent.resolve("orders", &Want::default()).await.is_ok(),
        ];
        assert_eq!(is_offered, [step != 6; 3]);
    }
    assert!(world.provider.calls().is_empty());
}

async fn a_probe_does_not_undo_a_deprecation(world: World) {
    let shop = world.replica().await.shop;
    world.provider.handle(move |_| {
        let shop = shop.clone();
        async move {
            shop.deprecate("orders", "1.0.0", &Deprecate::default()).await.unwrap();
            StatusCode::IM_A_TEAPOT
        }
    });
    world.shop.publish(&world.probed(orders("1.0.0"))).await.unwrap();
    world.until("orders", "418").await;
    assert_eq!(world.show("orders").await.summary.status, Status::Deprecated);
}

async fn one_replica_probes_and_all_know(world: World) {
    let others = [world.replica().await, world.replica().await];
    world.provider.reply(StatusCode::BAD_GATEWAY);
    let token = world.shop.publish(&world.probed(orders("1.0.0"))).await.unwrap().summary.token;
    others[0].until_down("orders").await;
    let started_later = world.replica().await;
    let summary = started_later.show("orders").await.summary;
    assert!(summary.health == Health::Down && summary.health_reason.unwrap().contains("502"));
    refused(others[1].agent.call(&world.call(&token)).await, Code::Down);
    assert_eq!((world.provider.probes(), world.provider.calls().len()), (3, 0));
}

#[tokio::test]
async fn one_broken_tool_degrades_only_what_needs_it() {
    let world = World::on_sqlite().await;
    world.provider.handle(async |seen| match &*seen.path {
        "/broken" => StatusCode::NOT_FOUND,
        _ => StatusCode::OK,
    });
    let tools = [tool("status", "order.query.status"), tool("cancel", "order.cancel.item")];
    let mut request = world.probed(toolset("orders", "1.0.0", tools));
    let url = format!("{}/broken", world.provider.url);
    request.runner.instances[0].tool_health.insert("cancel".into(), url);
    world.shop.publish(&request).await.unwrap();
    let needing = |name: &str, needs| {
        with(tool(name, &format!("bill.{name}.it")), json!({"dependsOn": [needs]}))
    };
    let tools = [
        needing("refund", "order.cancel.item"),
        needing("undo", "bill.refund.it"),
        needing("pay", "order.query.status"),
    ];
    world.publish(toolset("bills", "1.0.0", tools)).await;
    world.until_down("orders").await;

    let orders = world.agent.resolve("orders", &Want::default()).await.unwrap();
    assert_eq!(
        (orders.summary.health, orders.tools[0].health),
        (Health::Degraded, Health::Healthy)
    );
    assert_eq!(orders.summary.down_tools, ["cancel"]);
    let bills = world.show("bills").await.tools;
    let healths = Vec::from_iter(bills.iter().map(|tool| tool.health));
    assert_eq!(healths, [Health::Degraded, Health::Degraded, Health::Unknown]);
    assert!(bills[1].health_reason.as_ref().unwrap().contains("order.cancel.item"));
}

#[tokio::test]
async fn a_silent_provider_times_out_and_holds_up_no_other() {
    let world = World::on_sqlite().await;
    world.provider.handle(async |seen| {
        if seen.path.starts_with("/silent") {
            std::future::pending::<()>().await;
        }
    });
    let silent = |name, within: &str| {
        let mut request = world.probed(toolset(name, "1.0.0", [tool("a", &format!("{name}.b.c"))]));
        request.runner.probe_timeout = Some(within.into());
        request
    };
    world.shop.publish(&silent("silent-long", "1h")).await.unwrap();
    world.shop.publish(&silent("silent-short", "50ms")).await.unwrap();
    world.shop.publish(&world.probed(orders("1.0.0"))).await.unwrap();
    world.until("silent-short", "no answer within 50ms").await;
    world.until("orders", "healthy").await;
    assert_eq!(world.show("silent-long").await.summary.health, Health::Unknown);
}

#[tokio::test]
async fn the_guard_stops_calls_and_probes_and_blames_no_provider() {
    let world = World::on_sqlite().await;
    world.registry.shut_down().await;
    let mut request = world.probed(orders("1.0.0"));
    let by_name = json!(request.runner.instances[0]).to_string().replace("127.0.0.1", "localhost");
    request.runner.instances.push(serde_json::from_str(&by_name).unwrap());
    let shop = world.registry.session("shop", Role::Developer).unwrap();
    let token = shop.publish(request.clone()).await.unwrap().summary.token;

    let mut settings = world.settings.clone();
    settings.allowed = Allowed::new(["127.0.0.2"]).unwrap();
    let strict = World::on(settings).await;
    for instance in request.runner.instances.clone() {
        request.runner.instances = vec![instance];
        refused(strict.shop.publish(&request).await, Code::AddressNotAllowed);
    }
    let error = refused(strict.agent.call(&strict.call(&token)).await, Code::ProviderUnavailable);
    assert!(error.message.contains("does not allow") && !error.message.contains("127."), "{error}");
    let issued = strict.admin.create_token(&NewToken::new("scraper", Role::Agent)).await.unwrap();
    for round in 1..=3 {
        let counted = format!("toolwright_probes_total{{finding=\"inconclusive\"}} {}", 2 * round);
        let metrics =
            || http().get(format!("{}/metrics", strict.url)).bearer_auth(issued.secret.expose());
        let is_counted =
            async || metrics().send().await.unwrap().text().await.unwrap().contains(&counted);
        eventually(&counted, is_counted).await;
        strict.settings.clock.advance(INTERVAL);
    }
    assert_eq!(strict.show("orders").await.summary.health, Health::Unknown);
    assert_eq!((world.provider.probes(), world.provider.calls().len()), (0, 0));
}
