//! This program run again, as the MCP server or as a registry.

use std::{path::Path, process::Command};

use tokio::net::TcpListener;
use toolwright::{Output, Service, ToolsetSpec};
use toolwright_client::{
    Client,
    api::{Instance, Kind, Publish, Runner},
};
use toolwright_mcp::Server;
use toolwright_registry::{Registry, Settings, Storage, new_secret};

use crate::{Result, load::Target, process::Process};

fn contract() -> Result<ToolsetSpec> {
    let text = serde_json::json!(
        {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
    );
    let echo = serde_json::json!(
        {"name": "echo", "description": "Repeats a text.", "inputSchema": text, "outputSchema": text}
    );
    let file = serde_json::json!({"version": "1.0.0", "tools": [echo]});
    Ok(ToolsetSpec::from_json("up", &file.to_string())?)
}

pub async fn be(role: &str, port: u16, rest: &[String]) -> Result {
    let listener = TcpListener::bind(("127.0.0.1", port)).await?;
    if role == "server" {
        let echo = Service::from_fn(contract()?, async |_, text, _| Ok(Output::new(text)));
        return Ok(Server::new(echo).serve_http(listener, std::future::pending::<()>()).await?);
    }
    let registry = Registry::open(Settings::new(Storage::Folder("registry".into()))).await?;
    registry.add_admin(&rest.concat().into()).await?;
    registry.serve(listener, None, std::future::pending::<()>()).await;
    Ok(())
}

async fn start(folder: &Path, role: &str, rest: &[&str]) -> Result<Process> {
    let mut command = Command::new(std::env::current_exe()?);
    let on_port = |port: &str| {
        command.args([role, port]).args(rest);
        command
    };
    Process::start(folder, on_port).await
}

pub async fn upstream(folder: &Path) -> Result<(Process, Target)> {
    let process = start(folder, "server", &[]).await?;
    let target = Target { url: format!("{}/mcp", process.url), tool: "echo", token: None };
    Ok((process, target))
}

pub async fn gateway(folder: &Path, upstream: &str) -> Result<(Process, Target)> {
    let token = new_secret().expose().to_owned();
    let process = start(folder, "registry", &[&token]).await?;
    let runner = Runner::new(Kind::Mcp, [Instance::new(upstream)]);
    let request = Publish::new(contract()?.to_contract().to_json(), runner);
    Client::new(&process.url, &token)?.publish(&request).await?;
    let url = format!("{}/mcp?toolsets=up", process.url);
    Ok((process, Target { url, tool: "up_echo", token: Some(token) }))
}
