//! The official conformance scenarios for a server of tools, and for its client.

use std::sync::Arc;

use serde_json::{Value, json};
use test_mcp::{npm, python, serve};
use toolwright::{Output, Service, ToolError, ToolsetSpec};
use toolwright_gateway::{Gateway, Memory, servers::Servers};
use toolwright_mcp::{Client, Endpoint, Logins, Server, SignIn};

const SCENARIOS: [&str; 12] = [
    "server-initialize",
    "ping",
    "tools-list",
    "tools-call-simple-text",
    "tools-call-image",
    "tools-call-audio",
    "tools-call-embedded-resource",
    "tools-call-mixed-content",
    "tools-call-error",
    "json-schema-2020-12",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
];

/// The tools that the scenarios call, each with its content.
fn expected() -> Value {
    let text = json!({"type": "text", "text": "This is a simple text response for testing."});
    let image = json!({"type": "image", "data": "iVBORw0KGgo=", "mimeType": "image/png"});
    let resource =
        json!({"uri": "test://embedded-resource", "mimeType": "text/plain", "text": "A"});
    let resource = json!({"type": "resource", "resource": resource});
    json!({
        "test_simple_text": [text],
        "test_image_content": [image],
        "test_audio_content": [{"type": "audio", "data": "UklGRg==", "mimeType": "audio/wav"}],
        "test_embedded_resource": [resource],
        "test_multiple_content_types": [text, image, resource],
        "test_error_handling": null,
        "json_schema_2020_12_tool": [text],
    })
}

#[tokio::test]
async fn the_server_scenarios_pass() {
    let Some(suite) = npm("conformance") else { return };
    let input = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "$defs": {"address": {"type": "object", "properties": {"city": {"type": "string"}}}},
        "properties": {"name": {"type": "string"}, "address": {"$ref": "#/$defs/address"}},
        "additionalProperties": false,
    });
    let tool = |name| json!({"name": name, "description": "For a scenario.", "inputSchema": input});
    let tools = Value::from_iter(expected().as_object().unwrap().keys().cloned().map(tool));
    let spec = ToolsetSpec::from_json("conformance", &tools.to_string()).unwrap();
    let service = Service::from_fn(spec, async |tool, _, _| match &expected()[tool.id().name()] {
        Value::Null => Err(ToolError::shown("This tool intentionally returns an error")),
        content => Ok(Output::new(json!({"content": content}).into())),
    });
    let url = serve(Server::new(service)).await;
    for scenario in SCENARIOS {
        pass(&suite, ["server", "--url", &url], scenario).await;
    }
}

/// The suite takes a client as a command, and adds its server's URL. That command is this test.
#[tokio::test]
async fn the_client_scenarios_pass() {
    if std::env::var_os("MCP_CONFORMANCE_SCENARIO").is_some() {
        let client = Client::new(Endpoint::url(std::env::args().next_back().unwrap()));
        let spec = client.import("suite").await.unwrap().into_result().unwrap();
        for tool in spec.tools() {
            let deadline = std::time::Instant::now() + std::time::Duration::from_secs(20);
            let takes_numbers = tool.id().name() == "add_numbers";
            let arguments = if takes_numbers { json!({"a": 2, "b": 3}) } else { json!({}) };
            client.send(tool, &arguments.into(), deadline).await.unwrap();
        }
        return client.close().await;
    }
    let Some(suite) = npm("conformance") else { return };
    let this = std::env::current_exe().unwrap();
    let command = format!("'{}' --exact conformance::the_client_scenarios_pass", this.display());
    for scenario in ["initialize", "tools_call", "sse-retry"] {
        pass(&suite, ["client", "--command", &command], scenario).await;
    }
}

#[tokio::test]
async fn the_authorization_scenarios_pass() {
    if let Ok(scenario) = std::env::var("MCP_CONFORMANCE_SCENARIO") {
        return sign_in_and_call(&scenario, &std::env::args().next_back().unwrap()).await;
    }
    let Some(suite) = npm("conformance") else { return };
    let this = std::env::current_exe().unwrap();
    let command =
        format!("'{}' --exact conformance::the_authorization_scenarios_pass", this.display());
    let scenarios = "metadata-default metadata-var1 metadata-var2 metadata-var3 \
        scope-from-www-authenticate scope-from-scopes-supported scope-omitted-when-undefined \
        token-endpoint-auth-basic token-endpoint-auth-post token-endpoint-auth-none pre-registration \
        2025-03-26-oauth-endpoint-fallback resource-mismatch \
        offline-access-scope offline-access-not-supported client-credentials-basic";
    for scenario in scenarios.split_whitespace() {
        pass(&suite, ["client", "--command", &command], &format!("auth/{scenario}")).await;
    }
}

async fn sign_in_and_call(scenario: &str, url: &str) {
    let context = std::env::var("MCP_CONFORMANCE_CONTEXT").unwrap_or("{}".into());
    let (context, folder) = (context.parse::<Value>().unwrap(), tempfile::tempdir().unwrap());
    let (logins, mut how) = (Logins::new(folder.path()), SignIn::default());
    [how.client_id, how.client_secret] =
        ["client_id", "client_secret"].map(|key| context[key].as_str().map(String::from));
    how.as_client = scenario.contains("client-credentials");
    let browser = reqwest::Client::builder().no_proxy().build().unwrap();
    let signed_in =
        logins.sign_in(url, how, |page| drop(tokio::spawn(browser.get(page).send()))).await;
    if scenario.ends_with("mismatch") {
        return assert!(signed_in.is_err());
    }
    signed_in.unwrap();
    let client = Client::new(logins.endpoint(url));
    for tool in client.import("suite").await.unwrap().accepted.tools() {
        let deadline = std::time::Instant::now() + std::time::Duration::from_secs(20);
        client.send(tool, &json!({}).into(), deadline).await.unwrap();
    }
    client.close().await;
}

/// The suite needs a URL, so the local gateway is put on one. The server's name, `test`, makes the
/// tools' names those that the scenarios call.
#[tokio::test(flavor = "multi_thread")]
async fn the_gateway_passes_on_progress_questions_resources_and_prompts() {
    let Some((suite, [python, script])) = npm("conformance").zip(python("rich_server.py")) else {
        return;
    };
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("mcp.json");
    std::fs::write(
        &file,
        json!({"mcpServers": {"test": {"command": python, "args": [script]}}}).to_string(),
    )
    .unwrap();
    let servers = Servers::open(&file, folder.path(), &Logins::new(folder.path()), None).unwrap();
    servers.accept().await;
    let mut gateway = Gateway::default();
    gateway.toolsets.insert("test".into());
    let tools = gateway.over(servers.clone(), Arc::new(Memory::default()), "suite");
    let front = toolwright_gateway::front(Default::default());
    let respond = move |request| async move { front.respond(tools, "suite", request).await };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(respond)).into_future());
    let scenarios = "tools-call-with-progress tools-call-elicitation resources-list resources-read-text \
        resources-read-binary resources-templates-read prompts-list prompts-get-simple \
        prompts-get-with-args prompts-get-embedded-resource prompts-get-with-image completion-complete";
    for scenario in scenarios.split_whitespace() {
        pass(&suite, ["server", "--url", &url], scenario).await;
    }
    servers.close().await;
}

async fn pass([node, suite]: &[String; 2], subject: [&str; 3], scenario: &str) {
    let (mut run, folder) = (tokio::process::Command::new(node), tempfile::tempdir().unwrap());
    run.arg(suite).args(subject).args(["--scenario", scenario]).current_dir(&folder);
    let output = run.output().await.unwrap();
    let printed = [output.stdout, output.stderr].concat();
    let printed = String::from_utf8_lossy(&printed);
    let has_passed = printed.contains(" 0 failed") && !printed.contains("Passed: 0/");
    assert!(output.status.success() && has_passed, "{scenario}: {printed}");
}
