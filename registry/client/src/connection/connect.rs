//! The settings of a connection.

use std::{collections::HashMap, time::Duration};

use toolwright::{Service, registry::Settings};

use crate::api::Secret;

/// Sets up a [`Connection`](crate::Connection) to a declared registry.
#[derive(Clone, Debug)]
#[must_use]
pub struct Connect {
    pub(super) name: &'static str,
    pub(super) urls: Vec<String>,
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
}
