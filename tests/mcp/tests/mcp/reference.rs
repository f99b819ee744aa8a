//! The reference servers: imported, generated, compiled and called.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Command, Stdio},
};

use test_mcp::npm;
use test_suite::Project;
use toolwright_mcp::{Client, Endpoint};

use crate::call;

const DESIGN: &str = r#"
toolwright::toolset! { pub Filesystem = from_schemas("filesystem", "filesystem.json"); }
toolwright::toolset! { pub Everything = from_schemas("everything", "everything.json"); }
toolwright::design! { Filesystem, Everything }
"#;

/// Its executor hands each call to the test, which has the MCP client built already.
const APP: &str = r#"
#[allow(dead_code)]
mod generated;
use generated::{everything as e, filesystem as f};
use toolwright::{Context, Json, Output, Service, ToolError, ToolsetSpec};

fn relay(spec: &ToolsetSpec) -> Service {
    Service::from_fn(spec.clone(), async |tool, arguments, _| {
        println!("{} {arguments}", tool.id());
        let line = std::io::stdin().lines().next().unwrap()?;
        match line.strip_prefix("error ") {
            Some(message) => Err(ToolError::shown(message)),
            None => Ok(Output::new(Json::from_text(line))),
        }
    })
}

#[tokio::main]
async fn main() -> Result<(), toolwright::BoxError> {
    let (files, all) = (f::Client::new(relay(f::spec())), e::Client::new(relay(e::spec())));
    let cx = Context::new();
    files.write_file(&cx, &f::WriteFileArgs::new("héllo", "a.txt")).await?;
    let read = files.read_text_file(&cx, &f::ReadTextFileArgs::new("a.txt")).await?;
    assert_eq!(read.content, "héllo");
    let missing = files.read_text_file(&cx, &f::ReadTextFileArgs::new("b.txt")).await;
    assert!(missing.unwrap_err().message.contains("ENOENT"));

    assert_eq!(all.echo(&cx, &e::EchoArgs::new("hi")).await?.text(), "Echo: hi");
    let image = all.get_tiny_image(&cx, &e::GetTinyImageArgs::new()).await?;
    let image = image.content.iter().find(|block| block["type"] == "image").unwrap();
    assert!(image["mimeType"] == "image/png" && image["data"].as_str().unwrap().starts_with("iVBOR"));
    let city = Json::from_text("{\"location\": \"Chicago\"}").decode()?;
    assert!(all.get_structured_content(&cx, &city).await?.humidity.as_f64().is_some());
    Ok(())
}
"#;

#[tokio::test]
async fn they_are_called_through_generated_clients() {
    let Some([node, filesystem]) = npm("mcp-server-filesystem") else { return };
    let Some([_, everything]) = npm("mcp-server-everything") else { return };
    let (folder, project) = (tempfile::tempdir().unwrap(), Project::new("mcp-reference"));
    let root = folder.path().display().to_string();
    let servers =
        [("filesystem", [filesystem, root], 14), ("everything", [everything, "stdio".into()], 12)];
    let mut services = std::collections::HashMap::new();
    for (name, arguments, tools) in servers {
        let client = Client::new(Endpoint::command(&node, arguments));
        let spec = client.import(name).await.unwrap().accepted;
        assert_eq!(spec.tools().len(), tools);
        project.write(&format!("design/{name}.json"), &spec.to_contract().to_json().to_string());
        services.insert(name, client.connect(&spec).await.unwrap());
    }
    project.write("design/src/lib.rs", DESIGN);
    project.write("app/src/main.rs", APP);
    project.ok("xtask", "run -- gen");
    project.ok("app", "build");

    let app = project.path("../../trybuild/debug/mcp-reference-app");
    let mut app = Command::new(app).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut replies, calls) = (app.stdin.take().unwrap(), app.stdout.take().unwrap());
    for line in BufReader::new(calls).lines().map(Result::unwrap) {
        let (id, arguments) = line.split_once(' ').unwrap();
        let (toolset, tool) = id.split_once('.').unwrap();
        match call(&services[toolset], tool, arguments.parse().unwrap()).await {
            Ok(result) => writeln!(replies, "{result}").unwrap(),
            Err(error) => writeln!(replies, "error {}", error.message).unwrap(),
        }
    }
    assert!(app.wait().unwrap().success());
    assert_eq!(std::fs::read_to_string(folder.path().join("a.txt")).unwrap(), "héllo");
}
