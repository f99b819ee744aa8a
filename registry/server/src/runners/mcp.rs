//! The `mcp` kind. A server's calls and probes share one connection.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use reqwest::{Client, Url};
use toolwright_client::api::Runner;
use toolwright_mcp::{Client as Server, Endpoint};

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
