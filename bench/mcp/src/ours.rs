//! This program run again, as the MCP server, a registry, a local gateway or a bare proxy.

use std::{
    path::Path,
    process::Command,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::serve::ListenerExt;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use toolwright::{Output, Service, ToolsetSpec};
use toolwright_client::{
    Client,
    api::{Instance, Kind, Publish, Runner},
};
use toolwright_gateway::{Gateway, servers::Servers};
use toolwright_mcp::{Endpoint, Logins, Server};
use toolwright_registry::{Registry, Settings, Storage, new_secret};

use crate::{Result, load::Target, process::Process};

fn contract() -> Result<ToolsetSpec> {
    let text = json!(
        {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
    );
    let echo = json!(
        {"name": "echo", "description": "Repeats a text.", "inputSchema": text, "outputSchema": text}
    );
    let file = json!({"version": "1.0.0", "tools": [echo]});
    Ok(ToolsetSpec::from_json("up", &file.to_string())?)
}

pub async fn be(role: &str, port: u16, rest: &[String]) -> Result {
    if role == "stdio" {
        return Ok(Gateway::default().serve_stdio(servers(rest.concat().as_ref())?).await?);
    }
    let listener = TcpListener::bind(("127.0.0.1", port)).await?;
    if role == "bare" || role == "local" {
        let router = if role == "bare" {
            crate::bare::router(&rest.concat()).await?
        } else {
            local(&rest.concat()).await?
        };
        return Ok(
            axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), router).await?
        );
    }
    if role == "server" {
        let echo = Service::from_fn(contract()?, async |_, text, _| Ok(Output::new(text)));
        return Ok(Server::new(echo).serve_http(listener, std::future::pending::<()>()).await?);
    }
    let registry = Registry::open(Settings::new(Storage::Folder("registry".into()))).await?;
    registry.add_admin(&rest.concat().into()).await?;
    registry.serve(listener, None, std::future::pending::<()>()).await;
    Ok(())
}

fn servers(folder: &Path) -> Result<Servers> {
    Ok(Servers::open(&folder.join("mcp.json"), folder, &Logins::new(folder), None)?)
}

/// The gateway of `toolwright mcp --servers`, on HTTP so that the same clients can load it.
async fn local(upstream: &str) -> Result<axum::Router> {
    std::fs::write("mcp.json", json!({"mcpServers": {"up": {"url": upstream}}}).to_string())?;
    let (servers, mut gateway) = (servers(".".as_ref())?, Gateway::default());
    servers.accept().await;
    gateway.toolsets.insert("up".into());
    let (tools, front) = (
        gateway.over(servers, Arc::default(), "bench"),
        toolwright_gateway::front(Default::default()),
    );
    Ok(axum::Router::new()
        .fallback(move |request| async move { front.respond(tools, "bench", request).await }))
}

pub async fn proxy(folder: &Path, role: &str, upstream: &str) -> Result<(Process, Target)> {
    let process = start(folder, role, &[upstream]).await?;
    let tool = if role == "bare" { "echo" } else { "up_echo" };
    let target = Target { url: format!("{}/mcp", process.url), tool, token: None };
    Ok((process, target))
}

/// From the start of a gateway with 20 remembered servers to its first listing.
pub async fn first_listing(upstream: &str) -> Result<Duration> {
    let folder = tempfile::tempdir()?;
    let all: Value =
        (0..20).map(|n| (format!("s{n}"), json!({"url": format!("{upstream}?{n}")}))).collect();
    std::fs::write(folder.path().join("mcp.json"), json!({"mcpServers": all}).to_string())?;
    servers(folder.path())?.accept().await;
    let arguments = ["stdio".as_ref(), "0".as_ref(), folder.path()];
    let (client, start) = (
        toolwright_mcp::Client::new(Endpoint::command(std::env::current_exe()?, arguments)),
        Instant::now(),
    );
    client.import("gateway").await?;
    let took = start.elapsed();
    client.close().await;
    Ok(took)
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
