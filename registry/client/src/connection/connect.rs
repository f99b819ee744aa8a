//! The settings of a connection.

use std::{collections::HashMap, time::Duration};

use toolwright::{Service, registry::Settings};

use super::{Backend, Connection, backend::Replicas};
use crate::{Client, Error, api::Secret};

/// Sets up a [`Connection`] to a declared registry.
#[derive(Clone, Debug)]
#[must_use]
pub struct Connect {
    name: &'static str,
    urls: Vec<String>,
    pub(super) cache: Option<Duration>,
    pub(super) ca: Option<Vec<u8>>,
    pub(super) handlers: Vec<Service>,
    /// By toolset.
    pub(super) keys: HashMap<String, Secret>,
}

impl Connect {
    /// Starts from a generated registry's `SETTINGS`, or a toolset's `PUBLISH_TO`.
    pub fn new(declared: Settings) -> Self {
        let Settings { name, url, cache, .. } = declared;
        let urls = url.into_iter().map(Into::into).collect();
        Self { name, urls, cache, ca: None, handlers: Vec::new(), keys: HashMap::new() }
    }

    /// Replaces the declared URL with those of one registry's replicas, to be tried in order.
    pub fn urls(self, urls: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { urls: urls.into_iter().map(Into::into).collect(), ..self }
    }

    /// Trusts only the authorities in this PEM text, for the registry and for direct providers.
    pub fn ca(self, pem: impl Into<Vec<u8>>) -> Self {
        Self { ca: Some(pem.into()), ..self }
    }

    /// Runs the `local` registration that has this service's contract.
    pub fn local(mut self, service: Service) -> Self {
        self.handlers.push(service);
        self
    }

    /// Sends this bearer key to the provider of a direct toolset.
    pub fn direct_key(mut self, toolset: impl Into<String>, key: impl Into<Secret>) -> Self {
        self.keys.insert(toolset.into(), key.into());
        self
    }

    /// Connects over HTTP with an access token. It waits for no answer.
    pub fn remote(self, token: &str) -> Result<Connection, Error> {
        if self.urls.is_empty() {
            let remedy = "declare a `url`, or give `Connect::urls`";
            return Err(Error::Invalid(format!("registry `{}` has no URL; {remedy}", self.name)));
        }
        let clients = self.urls.iter().map(|url| Client::build(url, token, self.ca.as_deref()));
        let replicas = Replicas::new(clients.collect::<Result<_, _>>()?);
        Ok(self.embedded(replicas))
    }

    /// Connects to a registry in this process: give a `toolwright_registry::Session`. The trait is
    /// not for programs to implement, and may change in any release.
    pub fn embedded(self, session: impl Backend) -> Connection {
        Connection::new(self, Box::new(session))
    }
}
