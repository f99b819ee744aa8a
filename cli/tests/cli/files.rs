//! Images and pages on their way through the registry and the gateway.

use std::sync::Arc;

use registry_testkit::Provider;
use serde_json::{Value, json};
use test_mcp::{OfficialClient, npm, serve};
use toolwright::{
    Agent, Catalog, Context, Output, Page, Part, Runtime, ScriptedPlanner, Service, ToolId,
    ToolsetSpec, Use,
    registry::{self, Wanted},
};
use toolwright_client::Connect;
use toolwright_mcp::{Client, Endpoint, Server as McpServer};
use toolwright_models::{self as models, Credentials, Model, Request};

use crate::{
    mcp::{publish, ways_in},
    server::Server,
};

#[tokio::test(flavor = "multi_thread")]
async fn the_filesystem_servers_image_reaches_the_official_client_and_every_model() {
    let Some([node, program]) = npm("mcp-server-filesystem") else { return };
    let folder = tempfile::tempdir().unwrap();
    let png =
        [&include_bytes!("../../../examples/chat/src/bin/probe/red.png")[..], &vec![7; 3_500_000]]
            .concat();
    let (file, sent) = (folder.path().join("a.png"), Part::image("image/png", &png));
    std::fs::write(&file, png).unwrap();
    let stock = Client::new(Endpoint::command(node, [program.into(), folder.path().to_owned()]));
    let spec = stock.import("fs").await.unwrap().accepted;
    let registry = Server::start(folder.path(), &[]);
    publish(&registry, &spec, &serve(McpServer::new(stock.connect(&spec).await.unwrap())).await)
        .await;

    let way_in = ways_in(&registry, &registry.token, None).swap_remove(0);
    let Some(mut official) = OfficialClient::connect(way_in) else { return };
    let got = official
        .call("call_tool", json!({"tool": "fs.read_media_file", "arguments": {"path": file}}))
        .await;
    let blocks = Vec::from_iter(
        got["content"]
            .as_array()
            .unwrap_or_else(|| panic!("{got}"))
            .iter()
            .map(|it| (&it["type"], &it["data"])),
    );
    assert!(blocks == [(&json!("image"), &sent.block()["data"])], "{:.300}", got.to_string());

    let connect =
        Connect::new(registry::Settings::new("company", None, None)).urls([&registry.url]);
    let mut builder =
        Runtime::builder().registry("company", connect.remote(&registry.token).unwrap());
    let planner =
        ScriptedPlanner::new().call(ToolId::new("fs", "read_media_file"), json!({"path": file}));
    builder
        .register(
            Agent::new("a").uses(Use::registry("company", Wanted::All)),
            planner.answer("Red."),
            [],
        )
        .unwrap();
    let messages = builder.build().unwrap().run("a", "Look.").await.unwrap().messages;
    let provider = Provider::start().await;
    let endpoint = models::Endpoint::new(&provider.url, Credentials::none()).unwrap();
    let adapters: [(Arc<dyn Model>, _); 3] = [
        (Arc::new(models::OpenAi::new(endpoint.clone(), "m")), "/input/2/output/1/image_url"),
        (
            Arc::new(models::Anthropic::new(endpoint.clone(), "m")),
            "/messages/2/content/0/content/1/source/data",
        ),
        (
            Arc::new(models::ChatCompletions::new(endpoint, "m")),
            "/messages/4/content/1/image_url/url",
        ),
    ];
    for (model, place) in adapters {
        drop(model.respond(Request::new(&messages[..3], &Catalog::default(), 100)).await);
        let body = provider.calls().pop().unwrap().body;
        let (request, base64): (Value, _) =
            (serde_json::from_slice(&body).unwrap(), sent.media().unwrap().base64);
        assert!(request.pointer(place).unwrap().as_str().unwrap().ends_with(base64));
        assert!(body.len() < base64.len() + 2000);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn notes_images_and_pages_beside_a_structured_result_arrive() {
    let open = json!({"type": "object", "properties": {"anything": true}});
    let tools = json!([{"name": "save", "capability": "store.update.all", "inputSchema": open, "outputSchema": open, "paging": {"kind": "bounded"}}]);
    let spec =
        ToolsetSpec::from_json("store", &json!({"version": "1.0.0", "tools": tools}).to_string())
            .unwrap();
    let parts = [Part::text("only 1 of 3 saved"), Part::image("image/png", "chart")];
    let saved =
        parts.iter().cloned().fold(Output::new(json!({"saved": 1}).into()), Output::with_part);
    let service = Service::from_fn(spec, move |_, _, _| {
        std::future::ready(Ok(saved.clone().with_page(Page::narrow(1, "ask for fewer"))))
    });
    let folder = tempfile::tempdir().unwrap();
    let registry = Server::start(folder.path(), &[]);
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let provider = toolwright_client::Provider::new("key").service(service);
    tokio::spawn(provider.router().serve(listener, Default::default()));
    let connect =
        Connect::new(registry::Settings::new("company", None, None)).urls([&registry.url]);
    let _lease = provider.publish(&connect.remote(&registry.token).unwrap(), &url).await.unwrap();

    let gateway = Endpoint::url(format!("{}/mcp/?toolsets=store", registry.url));
    let client =
        Client::new(gateway.header("authorization", format!("Bearer {}", registry.token.trim())));
    let listed = client.import("gateway").await.unwrap().accepted;
    assert_eq!(listed.tools()[0].contract().input_schema["properties"]["anything"], json!({}));
    let output = Service::new(listed, client)
        .call("store_save", json!({}).into(), &Context::new())
        .await
        .unwrap();
    let result: Value = output.value.decode().unwrap();
    assert_eq!((&result["saved"], &result["page"]["truncated"]), (&json!(1), &json!(true)));
    assert!(parts.iter().all(|part| output.parts.contains(part)), "{output:?}");
}
