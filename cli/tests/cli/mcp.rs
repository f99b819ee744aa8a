//! `import`, `publish --mcp`, and the gateway over HTTP and on stdio.

use std::{fs, path::Path};

use example_app::{Shop, generated::orders};
use registry_testkit::eventually;
use serde_json::{Value, json};
use test_mcp::{MODES, OfficialClient, code, npm, python, python_http, serve};
use toolwright::{Content, Json, Labels, Output, Service, ToolsetSpec};
use toolwright_client::api::{Instance, Kind, Publish, Runner};
use toolwright_contract::{Verdict, listing};
use toolwright_mcp::{Client, Endpoint, Server as McpServer};

use crate::{data, server::Server, toolwright};

/// Each tool answers with its own id.
fn parrot(spec: ToolsetSpec) -> McpServer {
    McpServer::new(Service::from_fn(spec, async |tool, _, _| {
        Ok(Output::new(Json::encode(&Content::from_text(tool.id().to_string()))?))
    }))
}

fn weather(version: &str, tools: &[&str]) -> ToolsetSpec {
    let city = json!({"properties": {"city": {"type": "string"}}, "required": ["city"]});
    let tool =
        |name| json!({"name": name, "description": "Tells the weather.", "inputSchema": city});
    let file = json!({"version": version, "tools": Value::from_iter(tools.iter().map(tool))});
    ToolsetSpec::from_json("weather", &file.to_string()).unwrap()
}

pub async fn publish(registry: &Server, spec: &ToolsetSpec, url: &str) {
    let mut contract = spec.to_contract();
    contract.version.get_or_insert("1.0.0".into());
    let request = Publish::new(contract.to_json(), Runner::new(Kind::Mcp, [Instance::new(url)]));
    registry.client().publish(&request).await.unwrap();
}

/// Over HTTP and through `toolwright mcp`, each in the older and the current protocol.
pub fn ways_in(registry: &Server, token: &str, toolset: Option<&str>) -> Vec<Value> {
    let url = format!("{}/mcp?toolsets={}", registry.url, toolset.unwrap_or_default());
    let mut command = vec![env!("CARGO_BIN_EXE_toolwright"), "mcp"];
    command.extend(toolset.into_iter().flat_map(|name| ["--toolset", name]));
    let env = json!({"TOOLWRIGHT_URL": registry.url, "TOOLWRIGHT_TOKEN": token});
    let both = |mode| {
        [
            json!({"mode": mode, "elicits": true, "url": url, "token": token.trim()}),
            json!({"mode": mode, "elicits": true, "command": command, "env": env}),
        ]
    };
    MODES.into_iter().flat_map(both).collect()
}

#[test]
fn import_prints_the_contract_that_the_example_uses() {
    let Some([node, server]) = npm("mcp-server-filesystem") else { return };
    let ran = toolwright(&["import", "filesystem", "--", &node, &server, "."], &[]);
    let kept = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/design/schemas");
    assert_eq!(ran.stdout, fs::read_to_string(kept.join("filesystem.json")).unwrap());
    assert_eq!(toolwright(&["import", "x", "--", "no-such-mcp-server"], &[]).status, 1);
    assert_eq!(toolwright(&["import", "x"], &[]).status, 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_server_with_a_key_is_published_probed_and_called() {
    let guarded = parrot(weather("1.2.0", &["forecast"]))
        .bearer(async |token| (token == "s3cret").then(Labels::new));
    let (url, folder) = (serve(guarded).await, tempfile::tempdir().unwrap());
    let registry = Server::start(folder.path(), &[]);
    let refused = registry.run(&format!("import weather --url {url}"));
    assert!(refused.status == 1 && refused.stderr.contains("401"), "{}", refused.stderr);

    let mut publish = std::process::Command::new(env!("CARGO_BIN_EXE_toolwright"));
    publish.args(["publish", "--name", "weather", "--mcp", &url]).env("KEY", "Bearer s3cret");
    publish.env("TOOLWRIGHT_URL", &registry.url).env("TOOLWRIGHT_TOKEN", &registry.token);
    let published = publish.args(["--header", "Authorization=env:KEY"]).output().unwrap();
    assert_eq!(published.stdout, b"published weather@1.2.0\n", "{published:?}");
    let shown = || registry.run("show weather --json").json();
    eventually("it is healthy", async || shown()["health"] == "healthy").await;
    let call = || registry.run(r#"call weather.forecast {"city":"Oslo"} --json"#).json();
    assert_eq!(call()["content"][0]["text"], "weather.forecast");
    assert!(!format!("{} {:?}", shown(), registry.log()).contains("s3cret"));

    fs::write(folder.path().join("weather.json"), shown()["contract"].to_string()).unwrap();
    let other = serve(parrot(weather("1.2.0", &["tides"]))).await;
    let refused = registry.run(&format!("publish weather.json --mcp {other}"));
    assert!(
        refused.status == 1 && refused.stderr.contains("weather.forecast"),
        "{}",
        refused.stderr
    );

    registry.run("publish weather.json --unset header:Authorization --probe-interval 100ms");
    eventually("it is down without its key", async || shown()["health"] == "down").await;
    assert!(shown()["healthReason"].as_str().unwrap().contains("401"));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_official_client_searches_and_calls_through_the_gateway() {
    let folder = tempfile::tempdir().unwrap();
    let registry = Server::start(folder.path(), &[]);
    let (spec, ledger) = (weather("1.0.0", &["forecast"]), folder.path().join("ledger"));
    publish(&registry, &spec, &serve(parrot(spec.clone())).await).await;
    // The registry injects the customer and asks for approval, so the server does neither.
    let shop = orders::service(Shop { ledger: ledger.clone(), bank_delay: Default::default() });
    let mut refunds = orders::contract();
    refunds.tools.retain(|tool| tool.name == "refund");
    let governed = ToolsetSpec::new(refunds.clone()).unwrap();
    (refunds.tools[0].injected, refunds.tools[0].confirmation) = Default::default();
    refunds.tools[0].examples.clear();
    let shop = shop.unwrap();
    let plain = Service::from_fn(ToolsetSpec::new(refunds).unwrap(), move |_, arguments, cx| {
        let customer = arguments.decode::<Value>().unwrap()["customer"].take();
        let cx = cx.with_label("customer", customer.as_str().unwrap());
        let (shop, cx) = (shop.clone(), cx.with_approval(orders::Tool::Refund));
        async move { Ok(shop.call("refund", arguments, &cx).await?) }
    });
    publish(&registry, &governed, &serve(McpServer::new(plain)).await).await;
    let token = registry.run("token create ada --role agent --label customer=ada").stdout;

    for (round, settings) in ways_in(&registry, &token, None).into_iter().enumerate() {
        let Some(mut client) = OfficialClient::connect(settings) else { return };
        let listed = client.list().await;
        assert!(listed.len() == 2 && json!(listed).to_string().len() < 1000);
        let found = client.call("search_tools", json!({"query": "weather in a city"})).await;
        let found = &found["structuredContent"]["tools"][0];
        assert_eq!(found["inputSchema"]["required"], json!(["city"]));
        let forecast = |arguments| json!({"tool": found["tool"], "arguments": arguments});
        let result = client.call("call_tool", forecast(json!({"city": "Oslo"}))).await;
        assert_eq!(result["content"][0]["text"], "weather.forecast");
        assert_eq!(code(&client.call("call_tool", forecast(json!({}))).await), "invalid_arguments");
        let astray = client.call("call_tool", json!({"tool": "climate.tides"})).await;
        assert_eq!(code(&astray), "unknown_tool");
        let missing = client.call("call_tool", json!({"tool": "weather.tides"})).await;
        assert_eq!(code(&missing), "unknown_tool");
        assert!(!missing.to_string().contains("did you mean"), "{missing}");
        for misspelt in ["weather.forcast", "weather_forecast", "wether.forecast", "forecast"] {
            let refused = client.call("call_tool", json!({"tool": misspelt})).await.to_string();
            assert!(refused.contains("did you mean `weather.forecast`"), "{refused}");
        }
        let direct = client.call("weather.forecast", json!({"city": "Oslo"})).await.to_string();
        assert!(direct.contains("give its id to `call_tool`"), "{direct}");
        let nothing = client.call("search_tools", json!({"query": "xylophone"})).await.to_string();
        assert!(nothing.contains("search again with other words"), "{nothing}");

        let found = client.call("search_tools", json!({"query": "orders.refund"})).await;
        assert!(!found["structuredContent"].to_string().contains("customer"), "{found}");
        let refund = json!({"tool": "orders.refund", "arguments": {"order": "A-1", "cents": 5}});
        let denied = client.call("call_tool", refund.clone()).await;
        assert_eq!(denied["structuredContent"]["refunded"], false);
        let made = client.call_approved("call_tool", refund).await;
        let shown = r#"{"cents":5,"customer":"ada","order":"A-1"}"#;
        assert_eq!(
            made["asked"],
            json!([format!("Refund 5 cents for order A-1?\nArguments: {shown}")])
        );
        let refunds = fs::read_to_string(&ledger).unwrap();
        assert_eq!(refunds.matches(r#""customer":"ada""#).count(), round + 1);
    }

    let gateway = Endpoint::url(format!("{}/mcp", registry.url));
    let anonymous = Client::new(gateway.clone()).probe().await.unwrap_err();
    assert!(anonymous.to_string().contains("401"));
    let ada = Client::new(gateway.header("Authorization", format!("Bearer {}", token.trim())));
    ada.probe().await.unwrap();
    let tokens = registry.client().tokens().await.unwrap();
    let id = &tokens.iter().find(|token| token.principal == "ada").unwrap().id;
    registry.client().revoke_token(id).await.unwrap();
    assert!(ada.probe().await.unwrap_err().to_string().contains("401"));
}

#[tokio::test(flavor = "multi_thread")]
async fn chosen_toolsets_are_listed_and_their_changes_announced() {
    let folder = tempfile::tempdir().unwrap();
    let registry = Server::start(folder.path(), &[]);
    let names = ["forecast", "rain", "snow", "wind", "tides"];
    let url = serve(parrot(weather("1.0.0", &names))).await;
    publish(&registry, &weather("1.0.0", &names[..1]), &url).await;
    for (settings, next) in
        ways_in(&registry, &registry.token, Some("weather")).into_iter().zip(1..)
    {
        let Some(mut client) = OfficialClient::connect(settings) else { return };
        client.ask(json!({"do": "listen"})).await;
        assert_eq!(client.list().await.len(), next);
        publish(&registry, &weather(&format!("1.{next}.0"), &names[..=next]), &url).await;
        let added = format!("weather_{}", names[next]);
        client.ask(json!({"do": "await", "name": added})).await;
        let result = client.call(&added, json!({"city": "Oslo"})).await;
        assert_eq!(result["content"][0]["text"], format!("weather.{}", names[next]));
    }
    assert!(registry.run("mcp --toolset wether").stderr.contains("did you mean `weather`"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_listener_holds_up_no_shutdown_and_connections_pass_the_guard() {
    let (folder, spec) = (tempfile::tempdir().unwrap(), weather("1.0.0", &["forecast"]));
    let mut registry = Server::start(folder.path(), &[]);
    let url = serve(parrot(spec.clone())).await.replace("127.0.0.1", "localhost");
    publish(&registry, &spec, &url).await;
    let gateway = Endpoint::url(format!("{}/mcp?toolsets=weather", registry.url));
    let key = format!("Bearer {}", registry.token.trim());
    let listener = Client::new(gateway.header("Authorization", key));
    listener.probe().await.unwrap();
    std::process::Command::new("kill").arg(registry.process.id().to_string()).status().unwrap();
    assert!(registry.process.wait().unwrap().success(), "{:?}", registry.log());

    let registry = Server::start(folder.path(), &["--allow", "127.0.0.2"]);
    let error =
        registry.run(r#"call weather.forecast {"city":"Oslo"} --json"#).json()["error"].take();
    assert_eq!((&error["code"], &error["ran"]), (&json!("provider_unavailable"), &json!("no")));
    assert!(error["message"].as_str().unwrap().contains("does not allow"), "{error}");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs TOOLWRIGHT_DATA"]
async fn every_accepted_tool_of_a_public_catalog_is_found_through_the_gateway() {
    let folder = tempfile::tempdir().unwrap();
    let registry = Server::start(folder.path(), &[]);
    let listings = listing::read(&fs::read_to_string(data("mcpm/tools.jsonl")).unwrap(), "tools");
    let mut ids = Vec::new();
    for accepted in listings.unwrap().into_iter().map(|listing| Verdict::of(listing).accepted) {
        if !accepted.tools().is_empty() {
            let url = serve(parrot(accepted.clone())).await;
            let imported = Client::new(Endpoint::url(&url)).import(accepted.name()).await.unwrap();
            publish(&registry, &imported.into_result().unwrap(), &url).await;
            ids.extend(accepted.tools().iter().map(|tool| tool.id().clone()));
        }
    }
    let key = format!("Bearer {}", registry.token.trim());
    let gateway = Endpoint::url(format!("{}/mcp", registry.url)).header("Authorization", key);
    let gateway = Client::new(gateway);
    let gateway = Service::new(gateway.import("gateway").await.unwrap().accepted, gateway);
    for id in &ids {
        let request = json!({"query": format!("{} {}", id.toolset(), id.name())}).into();
        let found = gateway.call("search_tools", request, &Default::default()).await.unwrap();
        let found: Value = found.value.decode().unwrap();
        let is_it = |tool: &Value| tool["tool"] == id.to_string();
        assert!(found["tools"].as_array().unwrap().iter().any(is_it), "{id}");
    }
    assert_eq!(ids.len(), 2081);
}

#[test]
fn an_imported_command_gets_only_the_variables_that_it_is_given() {
    let Some([python, script]) = python("old_server.py") else { return };
    let import = |flags: &[&str]| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_toolwright"));
        command.args(["import", "x"]).args(flags).args(["--", &python, &script]);
        // With this variable, the server's listing never ends.
        String::from_utf8(command.env("ENDLESS", "1").output().unwrap().stderr).unwrap()
    };
    assert!(!import(&[]).contains("do not end"));
    assert!(import(&["--env", "ENDLESS"]).contains("do not end"));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_error_that_may_follow_the_handler_reaches_one_instance_of_two() {
    let Some((url, _server)) = python_http("curt_server.py").await else { return };
    let folder = tempfile::tempdir().unwrap();
    let registry = Server::start(folder.path(), &[]);
    let tools = json!([{"name": "act", "inputSchema": {"type": "object"}}]);
    let contract = json!({"name": "curt", "version": "1.0.0", "tools": tools});
    let instances = [Instance::new(&url), Instance::new(format!("{url}/again"))];
    registry
        .client()
        .publish(&Publish::new(contract, Runner::new(Kind::Mcp, instances)))
        .await
        .unwrap();
    let failed = registry.run(r#"call curt.act {"error":{"code":-32602,"message":"no"}} --json"#);
    assert_eq!(failed.json()["error"]["ran"], "unknown");
    assert_eq!(registry.run("call curt.act {} --json").json()["structuredContent"]["calls"], 2);
}
