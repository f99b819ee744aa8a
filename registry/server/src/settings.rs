//! What one replica is started with.

use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use toolwright::{Layer, call::Layers, meaning::Meaning};
use toolwright_client::api::Secret;

use crate::{guard::Allowed, keys::Keys, oidc::Oidc};

/// Where the catalog and the calls are kept.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Storage {
    /// In this process, until it ends.
    Memory,
    /// In SQLite, in this folder.
    Folder(PathBuf),
    /// In the Redis at this URL, which any number of replicas can share.
    Redis(Secret),
}

/// What one replica is started with.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// Where the catalog and the calls are kept.
    pub storage: Storage,
    /// Where providers may be. Loopback alone by default.
    pub allowed: Allowed,
    /// Authorities to trust for providers besides the system's, in PEM.
    pub provider_ca: Option<Vec<u8>>,
    /// How long a call may take if its tool does not say. 30 seconds by default.
    pub call_timeout: Duration,
    /// How long a call's record is kept, from the time in its id. A day by default.
    pub call_retention: Duration,
    /// How long shutting down waits for requests and calls. 30 seconds by default.
    pub shutdown_grace: Duration,
    /// How long reports of progress can keep an MCP call alive. Ten minutes by default.
    pub call_maximum: Duration,
    /// How long the call log is kept. 30 days by default.
    pub log_retention: Duration,
    /// How many bytes of large results are kept for repeats. 128 MiB by default.
    pub result_bytes: u64,
    /// How many open files to size its shares of connections and calls to. The process's limit by default.
    pub open_files: Option<usize>,
    /// What encrypts providers' headers and stored results. Redis needs it, and a folder gets its own.
    pub keys: Option<Keys>,
    /// Starts although none of the keys is the store's, and so without what that one encrypted.
    pub replace_key: bool,
    /// Starts on a Redis that would lose acknowledged writes.
    pub accept_data_loss: bool,
    /// The identity provider whose tokens are accepted too.
    pub oidc: Option<Oidc>,
    /// The URL at which people and clients reach it, if that is through a proxy.
    pub public_url: Option<String>,
    /// Adds meaning to the search by words.
    pub meaning: Option<Meaning>,
    /// The clock.
    #[doc(hidden)]
    pub clock: Clock,
    pub(crate) layers: Layers,
}

impl Settings {
    /// The defaults, on this storage.
    pub fn new(storage: Storage) -> Self {
        Self {
            storage,
            allowed: Allowed::default(),
            provider_ca: None,
            call_timeout: Duration::from_secs(30),
            call_retention: Duration::from_secs(24 * 60 * 60),
            shutdown_grace: Duration::from_secs(30),
            call_maximum: toolwright_mcp::relay::LONGEST_CALL,
            log_retention: Duration::from_secs(30 * 24 * 60 * 60),
            result_bytes: 128 << 20,
            open_files: None,
            keys: None,
            replace_key: false,
            accept_data_loss: false,
            oidc: None,
            public_url: None,
            meaning: None,
            clock: Clock::default(),
            layers: Layers::default(),
        }
    }

    /// Wraps every brokered call in a layer, inside those that were added before it.
    #[must_use]
    pub fn layer(self, layer: impl Layer) -> Self {
        Self { layers: self.layers.with(layer), ..self }
    }
}

/// The store's clock, which a test can put forward. Clones move together.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct Clock(Arc<AtomicU64>);

impl Clock {
    /// Puts the clock forward.
    pub fn advance(&self, by: Duration) {
        self.0.fetch_add(millis(by), Ordering::Relaxed);
    }

    /// This machine's time, in milliseconds.
    pub(crate) fn now(&self) -> u64 {
        millis(std::time::UNIX_EPOCH.elapsed().unwrap_or_default() + self.lead())
    }

    /// How far it has been put forward.
    pub fn lead(&self) -> Duration {
        Duration::from_millis(self.0.load(Ordering::Relaxed))
    }
}

/// Capped at a century, so that sums of times cannot overflow and stay exact in Lua.
pub(crate) fn millis(time: Duration) -> u64 {
    time.as_millis().min(100 * 366 * 24 * 60 * 60 * 1000) as u64
}
