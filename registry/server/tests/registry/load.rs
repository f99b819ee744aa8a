//! Nobody starves anybody, and sizes have limits.

use std::future::pending;

use futures_util::future::join_all;
use registry_testkit::{eventually, orders, tool, toolset};
use tokio::{io::AsyncWriteExt, net::TcpStream, task::JoinSet};

use super::*;

on_both_stores!(
    hanging_calls_leave_others_their_share,
    a_harmless_call_is_recorded_behind_its_answer
);

async fn hanging_calls_leave_others_their_share(world: World) {
    let mut settings = world.settings.clone();
    (settings.open_files, settings.call_timeout) = (Some(256), DAY);
    let (world, stuck) = (World::on(settings).await, Provider::start().await);
    stuck.handle(|_| pending::<()>());
    let (token, mut hanging) = (world.publish(orders("1.0.0")).await, JoinSet::new());
    // First on one provider, and then on so many that the principal's own share ends.
    for (names, who) in [(0..1, "`slow0` has"), (1..5, "you have")] {
        for name in names.map(|number| format!("slow{number}")) {
            let contract = toolset(&name, "1.0.0", [tool("wait", &format!("{name}.query.end"))]);
            let runner = Runner::new(Kind::Http, [Instance::new(&stuck.url)]);
            let slow =
                world.billing.publish(&Publish::new(contract, runner)).await.unwrap().summary.token;
            for _ in 0..80 {
                let (greedy, call) = (
                    world.billing.clone(),
                    Call::new(format!("{name}.wait"), &slow, json!({"id": "A"})),
                );
                hanging.spawn(async move { greedy.call(&call).await });
            }
        }
        let mut refusals = String::new();
        eventually("each call hangs or is refused", async || {
            while let Some(ended) = hanging.try_join_next() {
                refusals += &refused(ended.unwrap(), Code::Overloaded).message;
            }
            hanging.len() == stuck.calls().len()
        })
        .await;
        says(&refusals, &[who]);
        let calls = Vec::from_iter((0..8).map(|_| world.call(&token)));
        for outcome in join_all(calls.iter().map(|call| world.agent.call(call))).await {
            outcome.unwrap();
        }
        assert_eq!(http().get(format!("{}/readyz", world.url)).send().await.unwrap().status(), 200);
    }
}

#[tokio::test]
async fn idle_connections_give_way() {
    let mut settings = Settings::new(Storage::Memory);
    settings.open_files = Some(64);
    let world = World::on(settings).await;
    let idle = join_all((0..80).map(|_| TcpStream::connect(&world.url["http://".len()..]))).await;
    assert!(idle.iter().all(Result::is_ok));
    let asking = http().get(format!("{}/healthz", world.url)).timeout(Duration::from_secs(30));
    assert_eq!(asking.send().await.unwrap().status(), 200);
}

#[tokio::test]
async fn hanging_probes_hide_no_other_owners_outage() {
    let (world, stuck) = (World::on(Settings::new(Storage::Memory)).await, Provider::start().await);
    stuck.handle(|_| pending::<()>());
    for number in 0..20 {
        let contract = toolset(
            &format!("slow{number}"),
            "1.0.0",
            [tool("wait", &format!("slow{number}.query.end"))],
        );
        let at = |it| {
            Instance::new(format!("{}/{it}", stuck.url))
                .with_health(format!("{}/{it}/up", stuck.url))
        };
        let mut request = Publish::new(contract, Runner::new(Kind::Http, (0..16).map(at)));
        request.runner.probe_timeout = Some("30s".into());
        world.billing.publish(&request).await.unwrap();
    }
    world.provider.reply(reqwest::StatusCode::INTERNAL_SERVER_ERROR);
    let mut request = world.request(orders("1.0.0"));
    request.runner.instances[0].health = Some(format!("{}/orders/up", world.provider.url));
    request.runner.probe_interval = Some("100ms".into());
    world.shop.publish(&request).await.unwrap();
    eventually("it is down", async || world.show("orders").await.summary.health == Health::Down)
        .await;
    assert!(stuck.probes() <= 128, "one owner has half of the probes at most");
}

async fn a_harmless_call_is_recorded_behind_its_answer(world: World) {
    let mut contract = orders("1.0.0");
    contract["tools"][0]["annotations"] = json!({"idempotentHint": true});
    let (token, other) = (world.publish(contract).await, world.replica().await);
    let call = world.call(&token);
    for outcome in join_all((0..8).map(|_| world.agent.call(&call))).await {
        outcome.unwrap();
    }
    world.agent.outcome(&call.id).await.unwrap();
    other.agent.call(&call).await.unwrap();
    assert_eq!(world.provider.calls().len(), 1);
    assert_eq!(world.shop.impact("orders", "1.0.0").await.unwrap().callers[0].calls, 1);

    let issued = world.admin.create_token(&NewToken::new("app", Role::Agent)).await.unwrap();
    let app = Client::new(&other.url, issued.secret.expose()).unwrap();
    app.call(&world.call(&token)).await.unwrap();
    world.admin.revoke_token(&issued.token.id).await.unwrap();
    refused(app.call(&world.call(&token)).await, Code::Unauthenticated);
}

#[tokio::test]
async fn a_half_sent_request_does_not_hold_up_a_stop() {
    let mut settings = Settings::new(Storage::Memory);
    settings.shutdown_grace = Duration::from_secs(20);
    let (registry, listener) =
        (Registry::open(settings).await.unwrap(), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let (address, secret) = (listener.local_addr().unwrap(), "an-admin-token-for-this-test");
    registry.add_admin(&secret.into()).await.unwrap();
    let mut held = Vec::new();
    let half_send = async {
        let head = |path| {
            format!(
                "POST {path} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {secret}\r\naccept: application/json, text/event-stream\r\ncontent-type: application/json\r\ncontent-length: 99\r\n\r\n{{"
            )
        };
        let form = head("/sign-in")
            .replace("type: application/json", "type: application/x-www-form-urlencoded");
        for half in ["GET /hea".into(), head("/v1/calls"), head("/mcp"), form] {
            let mut stream = TcpStream::connect(address).await.unwrap();
            stream.write_all(half.as_bytes()).await.unwrap();
            held.push(stream);
        }
        http().get(format!("http://{address}/readyz")).send().await.unwrap();
    };
    assert!(registry.serve(listener, None, half_send).await);
}

#[tokio::test]
async fn a_search_counts_tools_and_not_versions() {
    let world = World::on(Settings::new(Storage::Memory)).await;
    for patch in 0..5 {
        world.publish(orders(&format!("1.0.{patch}"))).await;
    }
    world.publish(toolset("parcels", "1.0.0", [tool("status", "parcel.query.status")])).await;
    let found = world.agent.discover(&from(json!({"text": "status", "limit": 2}))).await.unwrap();
    assert!(
        ["orders", "parcels"].iter().all(|name| found.items.iter().any(|it| it.toolset == *name))
    );
}

#[tokio::test]
async fn huge_texts_deceptive_names_and_short_notice_are_stopped() {
    let world = World::on(Settings::new(Storage::Memory)).await;
    world.publish(orders("1.0.0")).await;
    let publish = async |keys| {
        let contract = with(toolset("other", "1.0.0", [tool("look", "other.query.thing")]), keys);
        world.billing.publish(&world.request(contract)).await
    };
    let huge = publish(json!({"description": "x".repeat(1 << 20)})).await;
    says(&refused(huge, Code::InvalidContract).message, &["KiB"]);
    let unseen = refused(publish(json!({"name": "orders\u{200b}"})).await, Code::InvalidContract);
    assert!(!unseen.message.contains('\u{200b}'), "{}", unseen.message);
    let alike = publish(json!({"name": "\u{43e}rders"})).await.unwrap();
    says(&alike.summary.warnings.concat(), &["`orders`"]);
    let hasty = from(json!({"offlineAfter": "1ms"}));
    refused(world.shop.deprecate("orders", "1.0.0", &hasty).await, Code::Forbidden);
}

#[tokio::test]
async fn a_principals_oldest_mcp_session_gives_way_to_its_new_ones() {
    let (world, http) = (World::on(Settings::new(Storage::Memory)).await, http());
    let secret = async |name| world.secret(json!({"principal": name, "role": "agent"})).await;
    let (modest, greedy) = (secret("modest").await, secret("greedy").await);
    let post = |secret: &str, method, params| {
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let request = http.post(format!("{}/mcp", world.url)).bearer_auth(secret);
        request.header("content-type", "application/json").body(message.to_string())
    };
    let mut sessions = Vec::new();
    for secret in [&modest].into_iter().chain([&greedy; 257]) {
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        sessions.push(
            post(secret, "initialize", hello).send().await.unwrap().headers()["mcp-session-id"]
                .clone(),
        );
    }
    for (secret, at, status) in [(&modest, 0, 200), (&greedy, 1, 404), (&greedy, 257, 200)] {
        let ping = post(secret, "ping", json!({})).header("mcp-session-id", &sessions[at]);
        assert_eq!(ping.send().await.unwrap().status(), status);
    }
}
