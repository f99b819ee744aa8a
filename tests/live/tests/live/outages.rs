//! A registry that cannot be reached: caches, direct and local tools, and failover.

use tokio::{net::TcpStream, sync::watch};

use super::*;

/// A TCP relay to the registry that can be cut.
struct Link(String, watch::Sender<bool>);

impl Link {
    async fn to(world: &World) -> Self {
        let ((listener, url), is_up) = (listen().await, watch::Sender::new(true));
        let (target, state) = (world.url.replace("http://", ""), is_up.subscribe());
        tokio::spawn(async move {
            while let Ok((mut near, _)) = listener.accept().await {
                let (mut far, mut state) =
                    (TcpStream::connect(&target).await.unwrap(), state.clone());
                tokio::spawn(async move {
                    tokio::select! {
                        biased;
                        _ = state.wait_for(|is_up| !is_up) => {}
                        _ = tokio::io::copy_bidirectional(&mut near, &mut far) => {}
                    }
                });
            }
        });
        Self(url, is_up)
    }

    fn set_up(&self, is_up: bool) {
        self.1.send_replace(is_up);
    }

    fn connect(&self, cache: Option<Duration>) -> Connect {
        Connect::new(registry::Settings::new("company", None, cache)).urls([&self.0])
    }
}

const HOUR: Option<Duration> = Some(Duration::from_secs(3600));

fn is_unreadable<T>(asked: Result<T, ResolveError>) -> bool {
    matches!(asked, Err(ResolveError::Unreadable(_)))
}

#[tokio::test]
async fn without_a_cache_a_stale_catalog_is_never_used() {
    let world = World::new().await;
    world.publish(orders("1.0.0")).await;
    let link = Link::to(&world).await;
    let runtime = agent(link.connect(None).remote(&world.token).unwrap(), [all()], lister());
    for _ in 0..2 {
        link.set_up(true);
        assert_eq!(ask(&runtime).await.unwrap().0, "orders.status");
        link.set_up(false);
        assert!(is_unreadable(ask(&runtime).await));
    }
}

#[tokio::test]
async fn with_a_cache_local_and_direct_tools_keep_running() {
    let world = World::new().await;
    let caller = |cx: &Context| cx.value::<toolwright_client::Caller>().unwrap().name.clone();
    let direct =
        Provider::new("key").service(service(&simple("rates"), caller)).allow("app", "own");
    let _rates = Replica::start(direct.direct(), world.embedded()).await;
    world.publish_as(simple("clock"), Runner::new(Kind::Local, [])).await;
    world.publish(simple("stock")).await;
    let link = Link::to(&world).await;
    let connect = link.connect(HOUR).direct_key("rates", "own");
    let connection =
        connect.local(service(&simple("clock"), |_| "here".into())).remote(&world.token);
    let calls = ["clock.get", "rates.get", "stock.get"].map(|it| (id(it), json!({"id": "A"})));
    let runtime =
        agent(connection.unwrap(), [all()], ScriptedPlanner::new().batch(calls).answer(""));

    let (local, direct) = (Ok(r#"{"state":"here"}"#), Ok(r#"{"state":"app"}"#));
    assert_eq!(results(&runtime.run("a", "Go.").await.unwrap()), [local, direct, Ok(SHIPPED)]);
    link.set_up(false);
    let outcome = runtime.run("a", "Go.").await.unwrap();
    assert_eq!(results(&outcome), [local, direct, Err(ErrorCode::OutcomeUnknown)]);
    assert_eq!(ask(&runtime).await.unwrap().1, ["stale_catalog"; 2]);
    link.set_up(true);
    eventually("it is fresh again", async || ask(&runtime).await.unwrap().1.is_empty()).await;
}

#[tokio::test]
async fn without_a_cache_an_approved_local_or_direct_call_needs_its_registration_still() {
    let world = World::new().await;
    let direct = Provider::new("key").service(service(&simple("rates"), |_| "ran".into()));
    let _rates = Replica::start(direct.allow("app", "own").direct(), world.embedded()).await;
    world.publish_as(simple("clock"), Runner::new(Kind::Local, [])).await;
    for toolset in ["clock", "rates"] {
        let connect = Connect::new(registry::Settings::new("company", None, None))
            .urls([&world.url])
            .direct_key("rates", "own");
        let connection =
            connect.local(service(&simple("clock"), |_| "ran".into())).remote(&world.token);
        let planner =
            ScriptedPlanner::new().call(id(&format!("{toolset}.get")), json!({"id": "A"}));
        let runtime = agent(connection.unwrap(), [all().confirm_all()], planner.answer(""));
        let waiting = runtime.run("a", "Go.").await.unwrap();
        world.owner.take_offline(toolset, "1.0.0").await.unwrap();
        let outcome = runtime.decide(waiting.approvals()[0].approve()).await.unwrap();
        assert_eq!(results(&outcome), [Err(ErrorCode::CallNotAdmitted)]);
    }
}

#[tokio::test]
async fn a_notice_refreshes_the_copy_with_no_step() {
    let world = World::new().await;
    let link = Link::to(&world).await;
    let runtime = agent(link.connect(HOUR).remote(&world.token).unwrap(), [all()], lister());
    assert_eq!(ask(&runtime).await.unwrap().0, "");
    world.publish(orders("1.0.0")).await;
    let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    eventually("the contract is fetched", async || {
        let metrics = http.get(format!("{}/metrics", world.url)).bearer_auth(&world.token);
        metrics.send().await.unwrap().text().await.unwrap().contains(r#"operation="show""#)
    })
    .await;
    assert_eq!(ask(&runtime).await.unwrap().0, "orders.status");
    link.set_up(false);
    assert_eq!(
        ask(&runtime).await.unwrap(),
        ("orders.status".into(), vec!["stale_catalog".into()])
    );
}

#[tokio::test]
async fn a_copy_is_used_only_until_it_is_too_old() {
    let world = World::new().await;
    let link = Link::to(&world).await;
    let connection = link.connect(Some(Duration::from_millis(300))).remote(&world.token).unwrap();
    let runtime = agent(connection, [all()], lister());
    ask(&runtime).await.unwrap();
    link.set_up(false);
    eventually("the copy is too old", async || is_unreadable(ask(&runtime).await)).await;
}

#[tokio::test]
async fn a_refused_token_is_not_an_outage() {
    let world = World::new().await;
    let link = Link::to(&world).await;
    let runtime = agent(link.connect(HOUR).remote(&world.token).unwrap(), [all()], lister());
    ask(&runtime).await.unwrap();
    world.owner.revoke_token(&world.owner.tokens().await.unwrap()[0].id).await.unwrap();
    assert!(matches!(ask(&runtime).await, Err(ResolveError::Refused(_))));
    link.set_up(false);
    assert!(is_unreadable(ask(&runtime).await));
}

/// Cuts the link under a call that its provider has begun.
async fn cut_off(world: &World, link: &Link, urls: &[&str]) -> Result<Outcome, RunErrorKind> {
    world.publish(orders("1.0.0")).await;
    let is_up = link.1.clone();
    world.provider.handle(move |_| {
        is_up.send_replace(false);
        async {
            tokio::time::sleep(Duration::from_millis(100)).await;
            SHIPPED
        }
    });
    let connection = Connect::new(COMPANY).urls(urls.iter().copied()).remote(&world.token).unwrap();
    agent(connection, [all()], status().answer("")).run("a", "Go.").await.map_err(|it| it.kind)
}

#[tokio::test]
async fn failover_sends_a_call_again_under_its_id() {
    let world = World::new().await;
    let link = Link::to(&world).await;
    let outcome = cut_off(&world, &link, &[&link.0, &world.url]).await.unwrap();
    assert_eq!((results(&outcome), world.provider.calls().len()), (vec![Ok(SHIPPED)], 1));
}

#[tokio::test]
async fn a_refusal_after_a_cut_connection_does_not_say_that_nothing_ran() {
    // The other registry knows no such token.
    let (world, other) = (World::new().await, World::new().await);
    let link = Link::to(&world).await;
    let failure = cut_off(&world, &link, &[&link.0, &other.url]).await.unwrap_err();
    assert!(matches!(failure, RunErrorKind::OutcomeUnknown { .. }), "{failure}");
}
