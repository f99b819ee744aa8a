//! Clients that call one tool as fast as it answers, and check every answer.

use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};

use crate::{Result, process::Process};

const CLIENTS: usize = 16;
const WARM_UP: Duration = Duration::from_secs(2);
const MEASURED: Duration = Duration::from_secs(6);

pub struct Target {
    pub url: String,
    pub tool: &'static str,
    pub token: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Protocol {
    Sessions,
    Stateless,
}

impl Protocol {
    pub fn version(self) -> &'static str {
        match self {
            Self::Sessions => "2025-11-25",
            Self::Stateless => "2026-07-28",
        }
    }
}

pub fn client() -> Result<Client> {
    let builder = Client::builder().no_proxy().tls_certs_only([]);
    Ok(builder.timeout(Duration::from_secs(60)).build()?)
}

struct Caller<'a> {
    client: Client,
    target: &'a Target,
    protocol: Protocol,
    session: Option<String>,
    calls: u64,
}

impl<'a> Caller<'a> {
    async fn connect(target: &'a Target, protocol: Protocol) -> Result<Self> {
        let mut caller = Self { client: client()?, target, protocol, session: None, calls: 0 };
        if protocol == Protocol::Sessions {
            let us = json!({"name": "bench", "version": "1"});
            let params = json!({"protocolVersion": protocol.version(), "capabilities": {}, "clientInfo": us});
            let hello = caller.post(json!({"id": 0, "method": "initialize", "params": params}));
            let reply = hello.send().await?.error_for_status()?;
            let session = reply.headers().get("mcp-session-id");
            caller.session = session.and_then(|id| id.to_str().ok()).map(String::from);
            reply.text().await?;
            caller.post(json!({"method": "notifications/initialized"})).send().await?;
        }
        Ok(caller)
    }

    fn post(&self, mut message: Value) -> RequestBuilder {
        message["jsonrpc"] = "2.0".into();
        let mut request = (self.client.post(&self.target.url).body(message.to_string()))
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream")
            .header("mcp-protocol-version", self.protocol.version());
        if let Some(session) = &self.session {
            request = request.header("mcp-session-id", session);
        }
        self.target.token.iter().fold(request, RequestBuilder::bearer_auth)
    }

    async fn call(&mut self) -> Result {
        self.calls += 1;
        let text = format!("call {}", self.calls);
        let mut params = json!({"name": self.target.tool, "arguments": {"text": text}});
        if self.protocol == Protocol::Stateless {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": self.protocol.version(),
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": {"name": "bench", "version": "1"},
            });
        }
        let request =
            self.post(json!({"id": self.calls, "method": "tools/call", "params": params}));
        let request =
            request.header("mcp-method", "tools/call").header("mcp-name", self.target.tool);
        let body = request.send().await?.text().await?;
        let mut messages = body.lines().map(|line| line.trim_start_matches("data:"));
        let is_echo = |reply: Value| reply["result"]["structuredContent"]["text"] == *text;
        match messages.any(|message| serde_json::from_str(message).is_ok_and(is_echo)) {
            true => Ok(()),
            false => Err(format!("it answered {:.200}", body.trim()).into()),
        }
    }

    async fn call_for(&mut self, time: Duration) -> Result<Vec<Duration>> {
        let (start, mut times) = (Instant::now(), Vec::new());
        while start.elapsed() < time {
            let sent = Instant::now();
            self.call().await?;
            times.push(sent.elapsed());
        }
        Ok(times)
    }
}

/// Four cells of a table: calls a second, two percentiles of their time, and processor time a call.
pub async fn measure(process: &Process, target: &Target, protocol: Protocol) -> Result<String> {
    let mut callers = try_join_all((0..CLIENTS).map(|_| Caller::connect(target, protocol))).await?;
    try_join_all(callers.iter_mut().map(|caller| caller.call_for(WARM_UP))).await?;
    let (start, before) = (Instant::now(), process.processor_time());
    let times = try_join_all(callers.iter_mut().map(|caller| caller.call_for(MEASURED))).await?;
    let (mut times, took) = (times.concat(), start.elapsed());
    times.sort();
    let at = |percent: usize| times[times.len() * percent / 100].as_secs_f64() * 1e3;
    let rate = times.len() as f64 / took.as_secs_f64();
    let used = process.processor_time().zip(before).map(|(after, before)| after - before);
    let each = used.map(|used| used.as_secs_f64() * 1e3 / times.len() as f64);
    let each = each.map_or("not measured here".into(), |each| format!("{each:.2} ms"));
    Ok(format!("{rate:.0} | {:.1} ms | {:.1} ms | {each}", at(50), at(99)))
}
