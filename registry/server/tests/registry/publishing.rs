use registry_testkit::{orders, tool, toolset};

use super::*;

on_both_stores!(
    a_version_is_immutable,
    only_the_expected_registration_is_replaced,
    a_breaking_change_needs_a_breaking_version,
    names_capabilities_and_endpoints_have_one_owner,
);

async fn a_version_is_immutable(world: World) {
    let mut request = world.request(with(orders("1.0.0"), json!({"owner": "someone"})));
    let first = world.shop.publish(&request).await.unwrap();
    assert_eq!((first.effect, &*first.summary.owner), (Effect::Published, "shop"));
    let revision = world.agent.list(&ListQuery::default()).await.unwrap().revision;
    assert_eq!(world.shop.publish(&request).await.unwrap().effect, Effect::Unchanged);
    assert!(world.agent.list_if_changed(&from(json!({})), &revision).await.unwrap().is_none());

    request.runner.instances[0].url += "/moved";
    let edited = world.shop.publish(&request).await.unwrap();
    assert_eq!((edited.effect, edited.summary.token), (Effect::Edited, first.summary.token));

    let other = world.shop.publish(&world.request(stricter_orders("1.0.0"))).await;
    assert!(refused(other, Code::VersionExists).message.contains("region"));
    refused(world.shop.publish(&world.request(orders("1.0.0+again"))).await, Code::VersionExists);
}

async fn only_the_expected_registration_is_replaced(world: World) {
    let first = world.publish(orders("1.0.0-rc.1")).await;
    let mut request = world.request(stricter_orders("1.0.0-rc.1"));
    refused(world.shop.publish(&request).await, Code::AdmissionConflict);
    request.expected_token = Some(first.clone());
    let second = world.shop.publish(&request).await.unwrap();
    assert_eq!(second.effect, Effect::Replaced);

    request.contract = orders("1.0.0-rc.1");
    refused(world.shop.publish(&request).await, Code::AdmissionConflict);
    request.expected_token = Some(second.summary.token);
    assert_ne!(world.shop.publish(&request).await.unwrap().summary.token, first);

    let release = world.publish(stricter_orders("1.0.0")).await;
    let mut request = world.request(stricter_orders("1.0.0"));
    request.runner.kind = Kind::Grpc;
    refused(world.shop.publish(&request).await, Code::AdmissionConflict);
    request.expected_token = Some(release.clone());
    assert_ne!(world.shop.publish(&request).await.unwrap().summary.token, release);
}

async fn a_breaking_change_needs_a_breaking_version(world: World) {
    world.publish(orders("1.0.0")).await;
    for version in ["1.0.1", "1.1.0", "1.1.0-rc.1"] {
        let outcome = world.shop.publish(&world.request(stricter_orders(version))).await;
        let error = refused(outcome, Code::BreakingChange);
        assert!(
            error.message.contains("use 2.0.0") && error.message.contains(r#"{"id":"#),
            "{error}"
        );
        assert!(error.report.unwrap()["changes"][0]["witness"]["id"].is_string());
    }
    world.publish(stricter_orders("2.0.0")).await;
    world.publish(orders("1.2.0")).await;
    // Whoever pins `^1.1` would lose this tool on getting 1.2.0.
    let more = [tool("status", "order.query.status"), tool("cancel", "order.cancel.item")];
    let between = world.request(toolset("orders", "1.1.0", more.clone()));
    refused(world.shop.publish(&between).await, Code::BreakingChange);
    let small = world.shop.publish(&world.request(toolset("orders", "1.2.1", more))).await.unwrap();
    assert!(small.summary.warnings[0].contains("use 1.3.0"));
}

async fn names_capabilities_and_endpoints_have_one_owner(world: World) {
    world.publish(orders("1.0.0")).await;
    let billing = async |request| world.billing.publish(&request).await;
    refused(billing(world.request(orders("1.1.0"))).await, Code::Taken);
    let rival = world.request(with(orders("1.0.0"), json!({"name": "rival"})));
    assert!(refused(billing(rival).await, Code::Taken).message.contains("`orders` of `shop`"));

    let mut request = world.request(toolset("bills", "1.0.0", [tool("pay", "bill.pay.now")]));
    request.runner.instances[0].url = world.provider.url.replace("127.0.0.1", "localhost");
    refused(billing(request.clone()).await, Code::Taken);
    let policy = from(json!({"sharedEndpoints": [world.provider.url]}));
    world.admin.set_policy(&policy).await.unwrap();
    billing(request).await.unwrap();
}

#[tokio::test]
async fn a_faulty_contract_is_refused_whole() {
    let world = World::on_sqlite().await;
    let deep = (0..70).fold(json!({}), |inner, _| json!({"items": inner}));
    let faults = [
        (json!({"outputSchema": null}), "no `outputSchema`"),
        (json!({"inputSchema": null}), "no `inputSchema`"),
        (json!({"outputSchema": {"$ref": "other.json"}}), "inside the schema"),
        (json!({"outputSchema": {"type": "text"}}), "unusable"),
        (json!({"outputSchema": deep}), "64 levels"),
        (json!({"outputSchema": {"description": "x".repeat(300_000)}}), "256 KiB"),
        (json!({"control": "endsRun"}), "remove `control`"),
        (json!({"control": "bookkeeping"}), "remove `control`"),
        (json!({"capability": "Order.query"}), "capability name"),
        (json!({"name": ".."}), "has no URL"),
        (json!({"capability": null}), "has no capability"),
    ];
    let contract =
        |keys| toolset("t", "1.0.0", [tool("a", "a.b.c"), with(tool("b", "d.e.f"), keys)]);
    for (keys, expected) in faults {
        let error = refused(
            world.shop.publish(&world.request(contract(keys))).await,
            Code::InvalidContract,
        );
        assert!(error.message.contains(expected), "{error}");
    }
    let crowd = toolset("t", "1.0.0", (0..10_001).map(|_| json!({"name": "a", "inputSchema": {}})));
    let unversioned = with(orders("1.0.0"), json!({"version": null}));
    for contract in [crowd, unversioned, toolset("t", "1.0.0", []), json!([])] {
        refused(world.shop.publish(&world.request(contract)).await, Code::InvalidContract);
    }
    assert!(world.agent.list(&ListQuery::default()).await.unwrap().items.is_empty());
    world.admin.set_policy(&from(json!({"optionalCapabilities": true}))).await.unwrap();
    world.publish(contract(json!({"capability": null}))).await;
}

#[tokio::test]
async fn a_registration_needs_a_way_to_run() {
    let world = World::on_sqlite().await;
    let good = world.request(orders("1.0.0"));
    let at = |keys| json!({"instances": [with(json!({"url": world.provider.url}), keys)]});
    for keys in [
        json!({"kind": "carrier-pigeon"}),
        json!({"instances": []}),
        json!({"probeInterval": "1ms"}),
        json!({"headers": {"X-Key": "a\r\nX-Other: b"}}),
        json!({"headers": {"Toolwright-Caller": "admin"}}),
        at(json!({"url": "file:///tools"})),
        at(json!({"url": world.provider.url.replace("//", "//user:secret@")})),
        at(json!({"toolHealth": {"missing": world.provider.url}})),
    ] {
        let request = Publish::new(orders("1.0.0"), from(with(json!(good.runner), keys)));
        refused(world.shop.publish(&request).await, Code::InvalidRequest);
    }
}

#[tokio::test]
async fn a_near_duplicate_is_named_with_its_owner() {
    let world = World::on_sqlite().await;
    world.publish(toolset("people", "1.0.0", [tool("user_lookup", "people.query.one")])).await;
    let tools = [tool("get_user", "crm.read.person"), tool("delete_user", "crm.delete.person")];
    let request = world.request(toolset("crm", "1.0.0", tools));
    let warnings = world.billing.publish(&request).await.unwrap().summary.warnings;
    assert_eq!(warnings, ["crm.get_user may duplicate people.user_lookup, which `shop` owns"]);
}

#[tokio::test]
async fn missing_and_circular_dependencies_are_refused() {
    let world = World::on_sqlite().await;
    let needing = |name: &str, version, needs: &[&str]| {
        let tool = with(tool("run", &format!("{name}.do.it")), json!({"dependsOn": needs}));
        world.request(toolset(name, version, [tool]))
    };
    refused(world.shop.publish(&needing("a", "1.0.0", &["b.do.it"])).await, Code::BadDependency);
    refused(world.shop.publish(&needing("a", "1.0.0", &["a.do.it"])).await, Code::BadDependency);
    world.shop.publish(&needing("b", "1.0.0", &[])).await.unwrap();
    world.shop.publish(&needing("a", "1.0.0", &["b.do.it"])).await.unwrap();
    let cycle = world.shop.publish(&needing("b", "1.1.0", &["a.do.it"])).await;
    assert!(refused(cycle, Code::BadDependency).message.contains("b.do.it -> a.do.it -> b.do.it"));
}

#[tokio::test]
#[ignore = "needs TOOLWRIGHT_DATA"]
async fn every_usable_tool_of_a_public_catalog_is_published_and_found() {
    let world = World::on_sqlite().await;
    world.admin.set_policy(&from(json!({"optionalCapabilities": true}))).await.unwrap();
    let path = std::env::var("TOOLWRIGHT_DATA").unwrap() + "/mcpm/tools.jsonl";
    let text = std::fs::read_to_string(path).unwrap();
    let mut published = Vec::new();
    for listing in toolwright_contract::listing::read(&text, "").unwrap() {
        let contract = toolwright_contract::Verdict::of(listing).accepted.to_contract();
        if contract.tools.is_empty() {
            continue;
        }
        let token = world.publish(with(contract.to_json(), json!({"version": "1.0.0"}))).await;
        assert_eq!(world.show(&contract.name).await.contract.tools, contract.tools);
        published.extend(
            contract
                .tools
                .iter()
                .map(|it| (format!("{}.{}", contract.name, it.name), token.clone())),
        );
    }
    assert!(published.len() > 2000);
    for (id, token) in published {
        let query = from(json!({"text": id, "limit": 1}));
        assert_eq!(world.agent.discover(&query).await.unwrap().items[0].token, token, "{id}");
    }
}

#[tokio::test]
async fn the_name_of_the_built_in_toolset_is_refused() {
    let world = World::on_sqlite().await;
    let contract = with(registry_testkit::orders("1.0.0"), json!({"name": "toolwright"}));
    refused(world.shop.publish(&world.request(contract)).await, Code::InvalidContract);
}

#[tokio::test]
async fn a_template_that_costs_too_much_is_refused_and_a_likely_slip_gets_a_warning() {
    let world = World::on_sqlite().await;
    let publish = async |prompt: &str| {
        let mut contract = orders("1.0.0");
        contract["tools"][0]["confirmation"] = json!({"prompt": prompt});
        world.shop.publish(&world.request(contract)).await
    };
    let signs = format!("{{{{ {}1 }}}}", "-".repeat(8000));
    let doubling = format!("{{% set a=1 %}}{}{{{{ a }}}}", "{% set a=[a,a] %}".repeat(40));
    for costly in [signs, doubling] {
        refused(publish(&costly).await, Code::InvalidContract);
    }
    let published = json!(publish("Pay for {id}?").await.unwrap());
    assert!(published["warnings"].to_string().contains("{{ id }}"), "{published}");
}
