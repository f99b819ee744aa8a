//! The MCP client and server against real peers.

mod client;
mod conformance;
mod odd_clients;
mod odd_servers;
mod reference;
mod server;

use serde_json::Value;
use toolwright::{CallError, Context, Service};

async fn call(service: &Service, name: &str, arguments: Value) -> Result<Value, CallError> {
    let output = service.call(name, arguments.into(), &Context::new()).await?;
    Ok(output.value.decode().unwrap())
}
