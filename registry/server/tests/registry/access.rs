use registry_testkit::orders;

use super::*;

on_both_stores!(a_revoked_token_stops_on_every_replica);

/// Spelled out here, so that a route's role cannot change, or a route appear, unnoticed.
pub const ROUTES: [(&str, &str, Option<Role>); 37] = [
    ("GET", "/healthz", None),
    ("GET", "/readyz", None),
    ("GET", "/metrics", Some(Role::Agent)),
    ("GET", "/v1/openapi.json", Some(Role::Agent)),
    ("GET", "/v1/toolsets", Some(Role::Agent)),
    ("GET", "/v1/toolsets/{name}", Some(Role::Agent)),
    ("GET", "/v1/toolsets/{name}/{version}", Some(Role::Agent)),
    ("GET", "/v1/sunsets", Some(Role::Agent)),
    ("GET", "/v1/events", Some(Role::Agent)),
    ("POST", "/v1/discover", Some(Role::Agent)),
    ("POST", "/v1/validate", Some(Role::Agent)),
    ("POST", "/v1/calls", Some(Role::Agent)),
    ("POST", "/v1/calls/stream", Some(Role::Agent)),
    ("POST", "/v1/calls/{id}/reply", Some(Role::Agent)),
    ("GET", "/v1/calls/{id}", Some(Role::Agent)),
    ("GET", "/v1/calls", Some(Role::Agent)),
    ("GET", "/v1/drift", Some(Role::Agent)),
    ("POST", "/v1/relays/{name}", Some(Role::Agent)),
    ("POST", "/v1/previews", Some(Role::Developer)),
    ("GET", "/v1/toolsets/{name}/{version}/shapes", Some(Role::Developer)),
    ("POST", "/v1/toolsets/{name}/{version}/shapes", Some(Role::Developer)),
    ("POST", "/v1/toolsets", Some(Role::Developer)),
    ("POST", "/v1/toolsets/{name}/{version}/deprecate", Some(Role::Developer)),
    ("PUT", "/v1/toolsets/{name}/{version}/lease", Some(Role::Developer)),
    ("GET", "/v1/toolsets/{name}/{version}/impact", Some(Role::Developer)),
    ("POST", "/v1/toolsets/{name}/{version}/offline", Some(Role::Admin)),
    ("POST", "/v1/toolsets/{name}/{version}/purge", Some(Role::Admin)),
    ("PUT", "/v1/owners/{name}", Some(Role::Admin)),
    ("POST", "/v1/access", Some(Role::Admin)),
    ("PUT", "/v1/policy/force", Some(Role::Admin)),
    ("GET", "/v1/backup", Some(Role::Admin)),
    ("POST", "/v1/tokens", Some(Role::Admin)),
    ("GET", "/v1/tokens", Some(Role::Admin)),
    ("DELETE", "/v1/tokens/{id}", Some(Role::Admin)),
    ("GET", "/v1/policy", Some(Role::Admin)),
    ("PUT", "/v1/policy", Some(Role::Admin)),
    ("GET", "/v1/audit", Some(Role::Admin)),
];

#[tokio::test]
async fn every_route_is_tried_with_every_role() {
    let (world, http) = (World::on_sqlite().await, http());
    let token = world.publish(orders("1.0.0")).await;
    let call = world.call(&token);
    let mut callers = vec![(None, String::new()), (None, "tw_unknown".into())];
    for role in [Role::Agent, Role::Developer, Role::Admin] {
        let issued = world.admin.create_token(&NewToken::new("shop", role)).await.unwrap();
        callers.push((Some(role), issued.secret.expose().into()));
    }
    let spare = world.admin.create_token(&NewToken::new("spare", Role::Agent)).await.unwrap();
    for (method, template, least) in ROUTES {
        let id = if template.contains("calls") { &call.id } else { &spare.token.id };
        let path =
            template.replace("{name}", "orders").replace("{version}", "1.0.0").replace("{id}", id);
        let body = match (method, template) {
            ("POST", "/v1/validate") => json!(Validate::new("orders.status", json!({}))),
            ("POST", "/v1/calls" | "/v1/calls/stream") => json!(call),
            ("POST", "/v1/toolsets" | "/v1/previews") => json!(world.request(orders("1.0.1"))),
            (_, "/v1/relays/{name}") => json!({"method": "prompts/list", "params": {}}),
            (_, "/v1/calls/{id}/reply") => json!({"cancel": {}}),
            (_, "/v1/owners/{name}") => json!({"owner": "shop"}),
            (_, "/v1/access") => json!({"principal": "bot", "tool": "orders.status"}),
            ("POST", "/v1/tokens") => json!(NewToken::new("new", Role::Agent)),
            (_, "/v1/toolsets/{name}/{version}/lease") => {
                json!({"token": token, "instance": {"url": world.provider.url}, "termMs": 1000})
            }
            _ => json!({}),
        };
        for (role, secret) in &callers {
            let mut request = http.request(method.parse().unwrap(), format!("{}{path}", world.url));
            if !secret.is_empty() {
                request = request.bearer_auth(secret);
            }
            let expected = match role {
                // `orders` is no MCP server, and its call has ended.
                Some(_) if template.contains("relays") || template.ends_with("reply") => 404,
                _ if *role >= least => 200,
                None => 401,
                Some(_) => 403,
            };
            let status = request.body(body.to_string()).send().await.unwrap().status();
            assert_eq!(status, expected, "{method} {path} as {role:?}");
        }
    }

    let request = http.get(format!("{}/v1/openapi.json", world.url)).bearer_auth(&callers[2].1);
    let text = request.send().await.unwrap().text().await.unwrap();
    let document: Value = serde_json::from_str(&text).unwrap();
    let paths = document["paths"].as_object().unwrap();
    assert_eq!(paths.values().map(|it| it.as_object().unwrap().len()).sum::<usize>(), ROUTES.len());
    for (method, path, least) in ROUTES {
        assert_eq!(paths[path][method.to_lowercase()]["x-least-role"], json!(least));
    }
    for reference in text.split(r##""$ref":"#"##).skip(1) {
        assert!(
            document.pointer(reference.split('"').next().unwrap()).is_some(),
            "{reference:.60}"
        );
    }
}

#[tokio::test]
async fn a_developer_manages_only_its_own_and_nobody_sees_a_credential() {
    let world = World::on_sqlite().await;
    let mut request = world.request(orders("1.0.0"));
    request.runner.headers.insert("X-Key".into(), "provider-secret".into());
    world.shop.publish(&request).await.unwrap();
    refused(
        world.billing.deprecate("orders", "1.0.0", &Deprecate::default()).await,
        Code::Forbidden,
    );
    refused(world.billing.impact("orders", "1.0.0").await, Code::Forbidden);
    let clients =
        [(&world.agent, false), (&world.billing, false), (&world.shop, true), (&world.admin, true)];
    for (client, sees_address) in clients {
        let shown = json!(client.show("orders", None).await.unwrap()).to_string();
        assert_eq!(
            (shown.contains("127.0.0.1"), shown.contains("provider-secret")),
            (sees_address, false)
        );
    }
    world.admin.deprecate("orders", "1.0.0", &Deprecate::default()).await.unwrap();
    let log = world.admin.audit(4).await.unwrap();
    let log = log.iter().map(|it| (it.number, it.principal.as_deref().unwrap(), &*it.action));
    assert_eq!(Vec::from_iter(log), [(5, "shop", "published"), (6, "admin", "deprecated")]);
}

#[tokio::test]
async fn an_embedded_session_keeps_to_its_role() {
    let world = World::on(Settings::new(Storage::Memory)).await;
    world.publish(orders("1.0.0")).await;
    let [agent, developer] =
        [Role::Agent, Role::Developer].map(|role| world.registry.session("shop", role).unwrap());
    let errors = [
        agent.publish(world.request(orders("1.0.1"))).await.err(),
        agent.deprecate("orders", "1.0.0", Deprecate::default()).await.err(),
        developer.take_offline("orders", "1.0.0").await.err(),
        developer.create_token(NewToken::new("me", Role::Admin)).await.err(),
        developer.set_policy(Policy::default()).await.err(),
        developer.audit(0).await.err(),
    ];
    assert_eq!(errors.map(|error| error.unwrap().code), [Code::Forbidden; 6]);
}

async fn a_revoked_token_stops_on_every_replica(world: World) {
    let last_admin =
        world.admin.tokens().await.unwrap().into_iter().find(|it| it.role == Role::Admin);
    refused(world.admin.revoke_token(&last_admin.unwrap().id).await, Code::InvalidRequest);
    let other = world.replica().await;
    let issued = world.admin.create_token(&NewToken::new("shop", Role::Developer)).await.unwrap();
    let client = Client::new(&other.url, issued.secret.expose()).unwrap();
    let token = client.publish(&world.request(orders("1.0.0"))).await.unwrap().summary.token;
    world.admin.revoke_token(&issued.token.id).await.unwrap();
    refused(client.call(&world.call(&token)).await, Code::Unauthenticated);
    refused(client.sunsets().await, Code::Unauthenticated);
    world.shop.deprecate("orders", "1.0.0", &Deprecate::default()).await.unwrap();

    for file in world.folder.iter().flat_map(|folder| folder.path().read_dir().unwrap()) {
        let bytes = std::fs::read(file.unwrap().path()).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains(issued.secret.expose()));
    }
}

#[tokio::test]
async fn a_client_reads_unknown_roles_and_rules_and_a_registry_refuses_them() {
    let world = World::on(Settings::new(Storage::Memory)).await;
    let role: Role = from(json!("auditor"));
    assert_eq!(from::<Effect>(json!("merged")), Effect::Other);
    refused(world.admin.create_token(&NewToken::new("me", role)).await, Code::InvalidRequest);
    let session = world.registry.session("me", role).unwrap();
    assert_eq!(session.sunsets().await.unwrap_err().code, Code::Forbidden);

    let policy: Policy = from(json!({"sharedEndpoint": []}));
    assert_eq!(json!(policy)["sharedEndpoint"], json!([]));
    refused(world.admin.set_policy(&policy).await, Code::InvalidRequest);
}
