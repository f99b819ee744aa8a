//! Instances that hold a lease.

use registry_testkit::orders;

use super::*;

on_both_stores!(a_lease_is_kept_until_it_is_given_up_or_runs_out, leases_race_and_none_is_lost);

const MINUTE: Duration = Duration::from_secs(60);

impl World {
    /// Publishes `orders` with no fixed instance, and gives its first lease.
    async fn leased_orders(&self, version: &str) -> Lease {
        let mut lease = Lease::new(Instance::new(format!("{}/a", self.provider.url)), MINUTE);
        let mut request = Publish::new(orders(version), Runner::new(Kind::Http, []));
        request.lease = Some(lease.clone());
        lease.token = self.shop.publish(&request).await.unwrap().summary.token;
        lease
    }

    async fn leased(&self) -> Vec<String> {
        self.shop.show("orders", None).await.unwrap().leased
    }
}

async fn a_lease_is_kept_until_it_is_given_up_or_runs_out(world: World) {
    let (replica, mut lease) = (world.replica().await, world.leased_orders("1.0.0").await);
    let revision = async |of: &World| of.agent.list(&ListQuery::default()).await.unwrap().revision;
    let before = revision(&world).await;
    for _ in 0..3 {
        world.settings.clock.advance(MINUTE / 2);
        replica.shop.lease("orders", "1.0.0", &lease).await.unwrap();
    }
    assert_eq!([revision(&world).await, revision(&world.replica().await).await], [&*before; 2]);
    replica.agent.call(&world.call(&lease.token)).await.unwrap();
    assert!(world.show("orders").await.leased.is_empty(), "an agent sees no address");

    world.settings.clock.advance(MINUTE);
    refused(replica.agent.resolve("orders", &Want::default()).await, Code::Down);
    assert!(world.agent.discover(&Discover::default()).await.unwrap().items.is_empty());
    world.shop.lease("orders", "1.0.0", &lease).await.unwrap();
    replica.agent.call(&world.call(&lease.token)).await.unwrap();
    lease.term_ms = 0;
    world.shop.lease("orders", "1.0.0", &lease).await.unwrap();
    refused(replica.agent.call(&world.call(&lease.token)).await, Code::Down);
}

async fn leases_race_and_none_is_lost(world: World) {
    let (replica, first) = (world.replica().await, world.leased_orders("1.0.0").await);
    let clients = [&world.shop, &replica.shop].into_iter().cycle();
    let racers = (0..12).zip(clients).map(async |(n, client)| {
        let mut lease = first.clone();
        lease.instance.url += &n.to_string();
        for term_ms in [60_000, 60_000, n % 2 * 60_000] {
            lease.term_ms = term_ms;
            client.lease("orders", "1.0.0", &lease).await.unwrap();
        }
    });
    futures_util::future::join_all(racers).await;
    assert_eq!(world.leased().await.len(), 7);
}

#[tokio::test]
async fn a_lease_keeps_to_the_rules_of_publishing() {
    let world = World::on_sqlite().await;
    let lease = world.leased_orders("1.0.0-rc.1").await;
    let take = async |lease| world.shop.lease("orders", "1.0.0-rc.1", &from(lease)).await;
    refused(world.billing.lease("orders", "1.0.0-rc.1", &lease).await, Code::Forbidden);
    refused(take(with(json!(lease), json!({"termMs": u64::MAX}))).await, Code::InvalidRequest);
    let at = |url: &str| with(json!(lease), json!({"instance": {"url": url}}));
    refused(take(at("no URL")).await, Code::InvalidRequest);

    let bills = registry_testkit::toolset("bills", "1.0.0", [registry_testkit::tool("a", "a.b.c")]);
    let mut theirs = world.request(bills);
    world.billing.publish(&theirs).await.unwrap();
    refused(take(at(&theirs.runner.instances[0].url)).await, Code::Taken);
    theirs.runner.instances = vec![lease.instance.clone()];
    refused(world.billing.publish(&theirs).await, Code::Taken);

    let mut replacement = world.request(stricter_orders("1.0.0-rc.1"));
    replacement.expected_token = Some(lease.token.clone());
    world.shop.publish(&replacement).await.unwrap();
    assert!(world.leased().await.is_empty());
    refused(take(json!(lease)).await, Code::AdmissionConflict);
}
