use std::sync::Arc;

use http::{HeaderMap, StatusCode};
use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;
use tokio_util::task::TaskTracker;
use toolwright::{Service, call::Layers};

use crate::{client::bearer_of, protocol};

/// Services, and who may call them. Clones share one count of calls in flight.
#[derive(Clone, Debug)]
pub struct Host {
    /// Each toolset, in any number of versions.
    pub services: Vec<Service>,
    /// Around every service's own.
    pub layers: Layers,
    /// The hash of each key, with its caller's name; none for the registry, which names its own.
    keys: Vec<(Vec<u8>, Option<String>)>,
    /// Closed once the host has drained.
    pub(super) room: Arc<Semaphore>,
    pub(super) calls: TaskTracker,
}

/// Hashes are compared, so that the time taken says nothing of a key.
fn hash(key: &str) -> Vec<u8> {
    Sha256::digest(key.trim()).to_vec()
}

pub(super) fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

impl Host {
    /// A host that answers the registry that has this key.
    pub fn new(registry_key: &str) -> Self {
        Self {
            services: Vec::new(),
            layers: Layers::default(),
            keys: vec![(hash(registry_key), None)],
            room: Arc::new(Semaphore::new(256)),
            calls: TaskTracker::new(),
        }
    }

    /// Also answers a caller that comes straight, with this key.
    pub fn allow(&mut self, caller: String, key: &str) {
        self.keys.push((hash(key), Some(caller)));
    }

    /// Reports overload beyond this many calls at once.
    pub fn limit_calls(&mut self, most: usize) {
        self.room = Arc::new(Semaphore::new(most.min(Semaphore::MAX_PERMITS)));
    }

    /// Refuses further calls, and waits for those in flight.
    pub async fn drain(&self) {
        self.room.close();
        self.calls.close();
        self.calls.wait().await;
    }

    /// The name that goes with the request's key, which is none for the registry.
    pub(super) fn authorize(&self, headers: &HeaderMap) -> Result<Option<&str>, StatusCode> {
        let key = bearer_of(headers).map(hash);
        let known = self.keys.iter().find(|(ours, _)| Some(ours) == key.as_ref());
        known.map(|(_, name)| name.as_deref()).ok_or(StatusCode::UNAUTHORIZED)
    }

    /// Of those with the fingerprint, the one of the version, or else the last added.
    pub(super) fn serving(&self, toolset: &str, headers: &HeaderMap) -> Option<&Service> {
        let (fingerprint, version) =
            (text(headers, protocol::FINGERPRINT), text(headers, protocol::VERSION));
        let fitting = self.services.iter().filter(|service| {
            let spec = service.spec();
            spec.name() == toolset && fingerprint.is_none_or(|it| it == spec.fingerprints().tools)
        });
        fitting.max_by_key(|service| service.spec().version() == version)
    }
}
