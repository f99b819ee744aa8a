//! The `mcp` kind. A server's calls and probes share one connection.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Mutex, PoisonError},
};

use toolwright_mcp::{Client as Server, Endpoint, Error as McpError};

use super::*;

/// A connection that has had neither call nor probe for this long is closed.
const UNUSED: Duration = Duration::from_secs(10 * 60);

/// A URL with its headers.
type Key = (Url, BTreeMap<String, String>);

#[derive(Default)]
pub struct Servers(Mutex<HashMap<Key, (Server, Instant)>>);

impl Servers {
    /// It connects through `client`, and so past the guard.
    pub fn get(&self, client: &Client, url: Url, runner: &Runner) -> Server {
        let headers = runner.headers.iter().map(|(name, it)| (name.clone(), it.expose().into()));
        let key: Key = (url, headers.collect());
        let mut servers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((server, used)) = servers.get_mut(&key) {
            *used = Instant::now();
            return server.clone();
        }
        servers.retain(|_, (_, used)| used.elapsed() < UNUSED);
        let endpoint = Endpoint::url(key.0.as_str()).through(client.clone());
        let endpoint = key.1.iter().fold(endpoint, |at, (name, value)| at.header(name, value));
        servers.entry(key).or_insert((Server::new(endpoint), Instant::now())).0.clone()
    }
}

pub async fn call(server: Server, call: &Delivery<'_>) -> Result<Output, Failure> {
    let output = server.send(call.tool, call.arguments, call.ends.into_std()).await;
    let output = output.map_err(failure)?;
    if output.value.as_str().len() > reply::RESULT_BYTES { Err(too_large()) } else { Ok(output) }
}

fn failure(error: McpError) -> Failure {
    match error {
        McpError::Unreachable(cause) => broken(&*cause),
        McpError::Overloaded { retry_after, .. } => overloaded(retry_after),
        McpError::Tool(message) => tool_failed(&message),
        McpError::Result(how) => violation(how),
        McpError::Interrupted(cause) => unknown(cause),
        McpError::Drift { .. } => Failure::Final(ApiError::new(Code::CallNotAdmitted, error)),
        McpError::Refused(_) => Failure::Final(ApiError::new(Code::ToolFailed, brief(&error))),
        McpError::Unusable(_) => unavailable(brief(&error)),
        _ if error.ran() == Ran::No => turned_away(brief(&error)),
        _ => unknown(brief(&error)),
    }
}

/// The server's own words may be of any length.
fn brief(error: &McpError) -> String {
    let text = error.to_string();
    text[..text.floor_char_boundary(1024)].into()
}

pub async fn probe(server: Server) -> Finding {
    match server.probe().await {
        Ok(()) => Finding::Pass,
        Err(McpError::Unreachable(cause)) => judge(&*cause),
        Err(error) => Finding::Fail(brief(&error)),
    }
}
