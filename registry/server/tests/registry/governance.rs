//! The admin's policy, guards that stay, and the call log.

use futures_util::{StreamExt, future::join_all};
use registry_testkit::{eventually, orders, tool, toolset};
use toolwright::{
    BoxFuture, CallError, Context, ErrorCode, Executor, Json, Output, Service, ToolSpec,
    ToolsetSpec,
};
use toolwright_client::Connect;

use super::{pages::Visit, *};

on_both_stores!(
    an_outsider_finds_no_trace_of_a_hidden_tool,
    the_policy_holds_at_once_on_every_replica,
    two_replicas_hold_one_rate_limit,
    the_log_shows_each_only_its_own,
    a_toolset_changes_hands_and_a_purged_number_stays_taken,
);

/// All that the API, the gateway and the pages say to one token, when it asks about `name`.
async fn survey(world: &World, secret: &str, name: &str, token: &str) -> Vec<(String, String)> {
    let (http, id, mut heard) = (http(), format!("{name}.status"), Vec::new());
    let mut hear = async |what: String, request: reqwest::RequestBuilder| {
        let mut reply = request.bearer_auth(secret).send().await.unwrap();
        let mut text = reply.status().to_string();
        while let Some(chunk) = reply.chunk().await.unwrap() {
            text += &String::from_utf8_lossy(&chunk);
            if what.ends_with("events") {
                break;
            }
        }
        heard.push((what, text));
    };
    for (method, template, _) in access::ROUTES {
        let call = Call::new(&id, token, json!({"id": "A-17"}));
        let path = template.replace("{name}", name).replace("{version}", "1.0.0");
        let twin = toolset("twin", "1.0.0", [tool("status", "wage.query.state")]);
        let body = match template.rsplit('/').next().unwrap() {
            "validate" => json!(Validate::new(&id, json!({}))),
            "calls" | "stream" => json!(call),
            "reply" => json!({"cancel": {}}),
            "toolsets" | "previews" => json!(world.request(twin)),
            "discover" => json!({"text": "status", "down": true, "deprecated": true}),
            "lease" => {
                json!({"token": token, "instance": {"url": world.provider.url}, "termMs": 1000})
            }
            _ if template.contains("relays") => json!({"method": "prompts/list", "params": {}}),
            _ => json!({}),
        };
        let url = world.url.clone() + &path.replace("{id}", &call.id);
        let request = http.request(method.parse().unwrap(), url).body(body.to_string());
        hear(format!("{method} {template}"), request).await;
    }
    for query in ["", "?search=true", &format!("?toolsets={name}")] {
        let asked = [
            ("tools/list", json!({})),
            ("prompts/list", json!({})),
            ("resources/list", json!({})),
            ("tools/call", json!({"name": format!("{name}__status"), "arguments": {}})),
            ("tools/call", json!({"name": "search_tools", "arguments": {"query": "status"}})),
        ];
        let post = |mut message: Value| {
            message["jsonrpc"] = "2.0".into();
            let request = http.post(format!("{}/mcp{query}", world.url)).body(message.to_string());
            let request = request.header("accept", "application/json, text/event-stream");
            request.header("content-type", "application/json").bearer_auth(secret)
        };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        let hello = json!({"id": 0, "method": "initialize", "params": hello});
        let opened = post(hello).send().await.unwrap();
        let session = opened.headers().get("mcp-session-id").cloned();
        let within = |it| session.iter().fold(post(it), |it, id| it.header("mcp-session-id", id));
        heard.push(("initialize".into(), opened.text().await.unwrap()));
        within(json!({"method": "notifications/initialized"})).send().await.unwrap();
        for (method, params) in asked {
            let reply = within(json!({"id": 1, "method": method, "params": params})).send().await;
            heard.push((method.into(), reply.unwrap().text().await.unwrap()));
        }
    }
    let visit = Visit::with(world, secret).await;
    let own = ["/", "/status", "/tools", "/tools?q=status", "/toolsets", "/usage", "/admin"];
    let pages = ["/toolset?name=@", "/tool?toolset=@&name=status", "/compare?toolset=@"];
    let about = [name, "orders"].into_iter().flat_map(|name| pages.map(|it| it.replace('@', name)));
    for path in own.map(String::from).into_iter().chain(about) {
        heard.push((path.clone(), visit.get(&path).await));
    }
    heard
}

async fn an_outsider_finds_no_trace_of_a_hidden_tool(world: World) {
    let pay = with(tool("status", "salary.query.slip"), json!({"description": "Classified."}));
    let hidden = with(toolset("wagebook", "1.0.0", [pay]), json!({"tags": ["classified"]}));
    let token = world.publish(hidden).await;
    world.shop.deprecate("wagebook", "1.0.0", &Deprecate::default()).await.unwrap();
    let needy =
        with(tool("status", "order.query.status"), json!({"dependsOn": ["salary.query.slip"]}));
    let open = world
        .publish(toolset("orders", "1.0.0", [needy, tool("statusx", "bonus.query.sum")]))
        .await;
    let rule = json!({"tools": ["wagebook.*", "orders.statusx"], "allow": ["group:people"]});
    world.set_policy(json!({"access": [rule]})).await;
    let member = json!({"principal": "ann", "role": "agent", "groups": ["people"]});
    let heard = survey(&world, &world.secret(member).await, "wagebook", &token).await;
    for place in ["POST /v1/discover", "GET /v1/sunsets", "tools/list", "tools/call", "/tools"] {
        assert!(heard.iter().any(|(at, it)| at == place && it.contains("wagebook")), "{place}");
    }
    let calls = world.provider.calls().len();
    for role in ["agent", "developer"] {
        let outsider = world.secret(json!({"principal": role, "role": role})).await;
        // These never spell a hidden name, so no reply may.
        let near = survey(&world, &outsider, "wageboo", &token).await;
        for (place, text) in near.iter().chain(&survey(&world, &outsider, "orders", &open).await) {
            for trace in ["wagebook", "salary", "classified", "statusx", "bonus"] {
                let text = text.rsplit("</style>").next().unwrap();
                assert!(!text.to_lowercase().contains(trace), "{trace} at {place}: {text}");
            }
        }
        // Asked for by name, it is refused in the same words as what does not exist.
        let named = survey(&world, &outsider, "wagebook", &token).await;
        for ((place, text), (_, absent)) in named.iter().zip(&near) {
            let is_refusal =
                |text: &str| text.starts_with('4') || text.contains("That did not work");
            assert_eq!(is_refusal(text), is_refusal(absent), "{place}");
            if is_refusal(text) {
                assert_eq!(text.replace("wagebook", "wageboo"), *absent, "{place}");
            }
            assert!(
                !text.contains("salary")
                    && text.contains("not_permitted") == absent.contains("not_permitted"),
                "{place}: {text}"
            );
        }
    }
    assert!(world.provider.calls()[calls..].iter().all(|it| it.path == "/orders/status"));

    let eve = world.client(json!({"principal": "eve", "role": "agent"})).await;
    let mut notices = eve.subscribe().await.unwrap();
    world.admin.take_offline("wagebook", "1.0.0").await.unwrap();
    world.publish(toolset("last", "1.0.0", [tool("one", "last.query.one")])).await;
    loop {
        let named = notices.next().await.unwrap().unwrap().toolsets;
        assert!(!named.contains(&"wagebook".into()));
        if named.contains(&"last".into()) {
            break;
        }
    }
}

async fn the_policy_holds_at_once_on_every_replica(world: World) {
    let (token, other) = (world.publish(orders("1.0.0")).await, world.replica().await);
    other.agent.call(&world.call(&token)).await.unwrap();

    world.set_policy(json!({"confirm": ["orders.*"]})).await;
    let mut call = world.call(&token);
    refused(other.agent.call(&call).await, Code::ApprovalRequired);
    assert!(other.show("orders").await.contract.tools[0].confirmation.is_some());
    call.approved = true;
    other.agent.call(&call).await.unwrap();

    refused(world.admin.set_policy(&Policy::default()).await, Code::DropsGuard);
    world.set_policy(json!({"disabled": ["orders.status"]})).await;
    says(&world.audit().await, &["dropped guards: `orders.*` in `confirm`"]);
    refused(other.agent.call(&world.call(&token)).await, Code::CallNotAdmitted);
    refused(other.admin.call(&world.call(&token)).await, Code::NotPermitted);

    let rule = json!({"tools": ["orders.*"], "allow": ["principal:ann"]});
    let ask = |who| from(json!({"principal": who, "tool": "orders.status"}));
    for (policy, reason) in [
        (json!({"default": "deny"}), "`deny`"),
        (json!({"access": [rule]}), "only [principal:ann]"),
    ] {
        world.set_policy(policy).await;
        refused(other.agent.call(&world.call(&token)).await, Code::CallNotAdmitted);
        let embedded = other.registry.session("bot", Role::Agent).unwrap();
        assert!(embedded.list(ListQuery::default()).await.unwrap().items.is_empty());
        let verdict = world.admin.access(&ask("bot")).await.unwrap();
        assert!(!verdict.allowed && verdict.reasons.concat().contains(reason), "{verdict:?}");
    }
    assert!(world.admin.access(&ask("ann")).await.unwrap().allowed);
    assert_eq!(world.provider.calls().len(), 2);
}

#[tokio::test]
async fn a_verdict_names_each_token_that_it_does_not_hold_for() {
    let world = World::on_sqlite().await;
    world.publish(orders("1.0.0")).await;
    world.set_policy(json!({"access": [{"tools": ["orders.*"], "allow": ["group:people"]}]})).await;
    for groups in [json!([]), json!(["people"])] {
        let token = json!({"principal": "eve", "role": "agent", "groups": groups});
        world.admin.create_token(&from(token)).await.unwrap();
    }
    let query = from(json!({"principal": "eve", "tool": "orders.status"}));
    let verdict = world.admin.access(&query).await.unwrap();
    assert!(verdict.allowed);
    for token in world.admin.tokens().await.unwrap().iter().filter(|it| it.principal == "eve") {
        assert_eq!(verdict.reasons.concat().contains(&token.id), token.groups.is_empty());
    }
}

#[tokio::test]
async fn a_slip_in_a_policy_is_refused_or_named() {
    let world = World::on_sqlite().await;
    world.publish(orders("1.0.0")).await;
    let set = async |policy| world.admin.set_policy(&from(policy)).await;
    let error = refused(set(json!({"confirms": ["orders.*"]})).await, Code::InvalidRequest);
    says(&error.message, &["`confirm`"]);
    refused(
        set(json!({"access": [{"tools": ["orders.*"], "allow": ["ann"]}]})).await,
        Code::InvalidRequest,
    );
    let warnings = set(json!({"disabled": ["orders.statsu"]})).await.unwrap().warnings;
    says(&warnings.concat(), &["matches no tool", "orders.status"]);
}

#[tokio::test]
async fn the_audit_says_whom_a_changed_rule_lets_in() {
    let world = World::on_sqlite().await;
    for (allow, calls) in [("group:people", 5), ("*", 500)] {
        let limit = json!({"tools": ["a.*"], "calls": calls, "per": "1h"});
        world
            .set_policy(
                json!({"access": [{"tools": ["a.*"], "allow": [allow]}], "rateLimits": [limit]}),
            )
            .await;
    }
    let last = world.admin.audit(0).await.unwrap().pop().unwrap();
    says(&last.detail.unwrap(), &["`a.*` allows *", "`a.*` allows 500 calls in 1h"]);
}

async fn two_replicas_hold_one_rate_limit(world: World) {
    let mut contract = orders("1.0.0");
    contract["tools"][0]["annotations"] = json!({"idempotentHint": true});
    let (token, other) = (world.publish(contract).await, world.replica().await);
    world
        .set_policy(json!({"rateLimits": [{"tools": ["orders.*"], "calls": 10, "per": "1h"}]}))
        .await;
    let calls = Vec::from_iter((0..40).map(|_| world.call(&token)));
    let replicas = [&world.agent, &other.agent].into_iter().cycle();
    let outcomes = join_all(replicas.zip(&calls).map(|(it, call)| it.call(call))).await;
    assert_eq!(world.provider.calls().len(), 10);
    for (outcome, call) in outcomes.into_iter().zip(&calls) {
        match outcome {
            Ok(_) => drop(other.agent.call(call).await.expect("a repeat costs nothing")),
            _ => assert!(refused(outcome, Code::LimitReached).retry_after_ms > Some(3_000_000)),
        }
    }
    world.billing.call(&world.call(&token)).await.unwrap();
    world.settings.clock.advance(DAY / 24);
    other.agent.call(&world.call(&token)).await.unwrap();
}

async fn the_log_shows_each_only_its_own(world: World) {
    let token = world.publish(orders("1.0.0")).await;
    let (mut approved, mut wrong) = (world.call(&token), world.call(&token));
    (approved.approved, wrong.arguments) = (true, json!({}).into());
    for _ in 0..2 {
        world.agent.call(&approved).await.unwrap();
    }
    refused(world.agent.call(&wrong).await, Code::InvalidArguments);
    world.billing.call(&world.call(&token)).await.unwrap();
    world.set_policy(json!({"default": "deny"})).await;
    refused(world.billing.call(&world.call(&token)).await, Code::CallNotAdmitted);

    let read = async |client: &Client, query| {
        let calls = client.calls(&from(query)).await.unwrap().calls;
        Vec::from_iter(calls.iter().map(|it| format!("{} {}", it.principal, it.outcome)))
    };
    let all = ["billing not_permitted", "billing ok", "bot invalid_arguments", "bot ok"];
    assert_eq!(read(&world.admin, json!({})).await, all);
    assert_eq!(read(&world.shop, json!({"tool": "orders", "since": "1d"})).await, all);
    assert_eq!(read(&world.agent, json!({})).await, all[2..]);
    assert_eq!(read(&world.billing, json!({})).await, ["billing call_not_admitted", all[1]]);
    assert_eq!(read(&world.admin, json!({"principal": "bot", "failed": true})).await, all[2..3]);
    let first = world.admin.calls(&from(json!({"limit": 3}))).await.unwrap();
    let rest = world.admin.calls(&from(json!({"cursor": first.next_cursor}))).await.unwrap();
    let [oldest] = &rest.calls[..] else { panic!("{rest:?}") };
    assert_eq!((&oldest.id, oldest.approved_by.as_deref()), (&approved.id, Some("bot")));
    assert!(!json!([first, rest]).to_string().contains("A-17"));

    world.settings.clock.advance(31 * DAY);
    eventually("the log expires", async || read(&world.admin, json!({})).await.is_empty()).await;
}

#[tokio::test]
async fn a_guard_is_lost_only_by_consent() {
    let world = World::on_sqlite().await;
    let mut guarded = orders("2.0.0");
    guarded["tools"][0]["confirmation"] = json!({"prompt": "Sure?"});
    world.publish(orders("1.0.0")).await;
    let published = world.shop.publish(&world.request(guarded)).await.unwrap();
    says(&published.summary.warnings.concat(), &["orders@1.0.0 still runs `status`"]);
    refused(world.shop.deprecate("orders", "2.0.0", &Deprecate::default()).await, Code::DropsGuard);
    refused(world.admin.take_offline("orders", "2.0.0").await, Code::DropsGuard);

    let mut imported = world.request(orders("2.1.0"));
    refused(world.shop.publish(&imported).await, Code::DropsGuard);
    imported.imported = true;
    world.shop.publish(&imported).await.unwrap();
    assert!(world.show("orders").await.contract.tools[0].confirmation.is_some());

    let mut bare = world.request(orders("2.2.0"));
    bare.drop_guards = true;
    world.shop.publish(&bare).await.unwrap();
    says(&world.audit().await, &["dropped guards: `status`"]);

    let mut slip = orders("3.0.0");
    slip["tools"][0]["confirm"] = json!({});
    let error = refused(world.shop.publish(&world.request(slip)).await, Code::InvalidContract);
    says(&error.message, &["confirmation"]);
}

#[tokio::test]
async fn an_edit_changes_what_it_names_and_headers_stay_with_their_host() {
    let (world, elsewhere) = (World::on_sqlite().await, Provider::start().await);
    let mut first = world.request(orders("1.0.0"));
    first.runner.instances[0].health = Some(format!("{}/orders/health", world.provider.url));
    first.runner.headers.insert("x-key".into(), "old".into());
    let token = world.shop.publish(&first).await.unwrap().summary.token;
    let edit = async |runner, unset| {
        let (contract, runner) =
            (json!({"name": "orders", "version": "1.0.0"}), with(json!({"kind": "http"}), runner));
        let request = from(json!({"contract": contract, "runner": runner, "unset": unset}));
        let warnings = world.shop.publish(&request).await.unwrap().summary.warnings;
        world.agent.call(&world.call(&token)).await.unwrap();
        let runner = world.shop.show("orders", None).await.unwrap().runner.unwrap();
        (runner.instances[0].health.is_some(), warnings.concat())
    };
    assert!(edit(json!({"headers": {"X-Key": "new"}}), json!([])).await.0);
    assert!(!edit(json!({}), json!(["health"])).await.0);
    assert!(world.provider.calls().iter().all(|it| it.header("x-key") == "new"));
    says(
        &edit(json!({"instances": [{"url": elsewhere.url}]}), json!([])).await.1,
        &["another host"],
    );
    assert!(!elsewhere.calls()[0].headers.contains_key("x-key"));
    says(&world.audit().await, &["header X-Key", "health from"]);
}

#[tokio::test]
async fn a_token_sets_only_the_labels_it_was_granted_and_expires() {
    let world = World::on_sqlite().await;
    let mut call = world.call(&world.publish(orders("1.0.0")).await);
    call.labels.insert("tenant".into(), "other".into());
    let app = json!({"principal": "app", "role": "agent"});
    refused(world.client(app.clone()).await.call(&call).await, Code::Forbidden);
    let granted = world.client(with(app, json!({"maySet": ["tenant"], "expires": "7d"}))).await;
    granted.call(&call).await.unwrap();
    world.settings.clock.advance(7 * DAY);
    refused(granted.list(&ListQuery::default()).await, Code::Unauthenticated);
}

async fn a_toolset_changes_hands_and_a_purged_number_stays_taken(world: World) {
    world.publish(orders("1.0.0")).await;
    world.publish(with(orders("1.0.1"), json!({"description": "pasted-by-mistake"}))).await;
    world.admin.purge("orders", "1.0.1", false.into()).await.unwrap();
    assert!(!storage::holds(&world, "pasted-by-mistake").await);
    assert_eq!(world.show("orders").await.summary.version, "1.0.0");
    refused(world.shop.publish(&world.request(orders("1.0.1"))).await, Code::VersionExists);

    world.admin.transfer("orders", "billing").await.unwrap();
    refused(world.shop.publish(&world.request(orders("1.1.0"))).await, Code::Taken);
    let again = world.billing.publish(&world.request(orders("1.0.0"))).await.unwrap();
    assert_eq!(again.effect, Effect::Unchanged);
    world.billing.publish(&world.request(orders("1.1.0"))).await.unwrap();
}

struct Handler;

impl Executor for Handler {
    fn execute<'a>(
        &'a self,
        _: &'a ToolSpec,
        _: Json,
        _: &'a Context,
    ) -> BoxFuture<'a, Result<Output, CallError>> {
        Box::pin(async { Ok(Output::new(json!({"state": "here"}).into())) })
    }
}

#[tokio::test]
async fn a_cached_catalog_and_its_local_and_direct_tools_follow_the_policy() {
    let declared = toolwright::registry::Settings::new("company", None, Some(DAY));
    for runner in [json!({"kind": "local"}), json!({"kind": "http", "direct": true})] {
        let (world, mut contract) =
            (World::on(Settings::new(Storage::Memory)).await, orders("1.0.0"));
        contract["tools"][0]["annotations"] = json!({"idempotentHint": true});
        let mut request = Publish::new(contract, from(runner));
        request
            .runner
            .instances
            .extend(request.runner.direct.then(|| Instance::new(&world.provider.url)));
        world.shop.publish(&request).await.unwrap();
        let spec = ToolsetSpec::accepted(world.show("orders").await.contract);
        let connect = Connect::new(declared.clone())
            .urls([&world.url])
            .local(Service::new(spec.clone(), Handler));
        let secret = world.secret(json!({"principal": "bot", "role": "agent"})).await;
        let executor = connect.remote(&secret).unwrap().executor(&spec);
        let call = async || {
            let outcome = executor
                .execute(&spec.tools()[0], json!({"id": "A"}).into(), &Context::new())
                .await;
            outcome.err().map(|it| it.code)
        };
        assert_eq!(call().await, None);
        let steps = [
            (json!({"confirm": ["orders.*"]}), Some(ErrorCode::ApprovalRequired)),
            (json!({"disabled": ["orders.*"]}), Some(ErrorCode::CallNotAdmitted)),
            (json!({}), None),
            (json!({"default": "deny"}), Some(ErrorCode::CallNotAdmitted)),
        ];
        for (policy, expected) in steps {
            world.set_policy(policy.clone()).await;
            eventually(&format!("{policy} holds"), async || call().await == expected).await;
        }
    }
}
