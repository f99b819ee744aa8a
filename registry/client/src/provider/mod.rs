//! Serves toolsets to a registry, and to callers that come straight.

mod answer;
mod membership;
mod routes;

use std::{sync::Arc, time::Duration};

pub use membership::Membership;
pub use routes::{Routes, RoutesBody};
use sha2::{Digest, Sha256};
use tokio::{net::TcpListener, sync::Semaphore};
use tokio_util::task::TaskTracker;
use toolwright::Service;

use crate::{Connection, Error, api::Secret};

/// Who made a call. A provider's handlers find it with `Context::value`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Caller {
    /// Its principal, or the name that [`Provider::allow`] gave it.
    pub name: String,
}

/// Services behind the provider protocol: each toolset at `/<its name>`, in any number of versions.
/// Clones share one count of calls in flight.
#[derive(Clone, Debug)]
#[must_use]
pub struct Provider {
    services: Vec<Service>,
    registry_key: Secret,
    /// The hash of each key, with its caller's name; none for the registry, which names its own.
    keys: Vec<(Vec<u8>, Option<String>)>,
    direct: bool,
    term: Duration,
    /// Closed once the provider has drained.
    room: Arc<Semaphore>,
    calls: TaskTracker,
}

/// Hashes are compared, so that the time taken says nothing of a key.
fn hash(key: &str) -> Vec<u8> {
    Sha256::digest(key.trim()).to_vec()
}

impl Provider {
    /// A provider that answers those who send this bearer key. Publishing hands the key to the
    /// registry, so all replicas need the same one.
    pub fn new(registry_key: impl Into<Secret>) -> Self {
        let registry_key = registry_key.into();
        Self {
            services: Vec::new(),
            keys: vec![(hash(registry_key.expose()), None)],
            registry_key,
            direct: false,
            term: Duration::from_secs(15),
            room: Arc::new(Semaphore::new(256)),
            calls: TaskTracker::new(),
        }
    }

    /// Adds a toolset, or another version of one.
    pub fn service(mut self, service: Service) -> Self {
        self.services.push(service);
        self
    }

    /// Also answers a caller that comes straight, with this key. It is trusted with labels.
    pub fn allow(mut self, caller: impl Into<String>, key: &str) -> Self {
        self.keys.push((hash(key), Some(caller.into())));
        self
    }

    /// Publishes its toolsets as direct, so that consumers call it themselves.
    pub fn direct(self) -> Self {
        Self { direct: true, ..self }
    }

    /// Reports overload beyond this many calls at once. 256 by default.
    pub fn max_calls(self, most: usize) -> Self {
        Self { room: Arc::new(Semaphore::new(most.min(Semaphore::MAX_PERMITS))), ..self }
    }

    /// How soon it drops out of the catalog if it dies. 15 seconds by default.
    pub fn lease_term(self, term: Duration) -> Self {
        Self { term, ..self }
    }

    /// The routes, for an existing server to mount, as with axum's `nest_service`. See
    /// [`publish`](Self::publish).
    pub fn router(&self) -> Routes {
        Routes::new(self.clone())
    }

    /// Serves, publishes and holds its leases until `stop`, and then drains. `url` is where the
    /// registry reaches the listener.
    pub async fn serve(
        &self,
        listener: TcpListener,
        url: &str,
        registry: &Connection,
        stop: impl Future,
    ) -> Result<(), Error> {
        let closing = tokio_util::sync::CancellationToken::new();
        let serving = axum::serve(listener, self.router().0)
            .with_graceful_shutdown(closing.clone().cancelled_owned());
        let belonging = async {
            let _closer = closing.drop_guard();
            let membership = self.publish(registry, url).await?;
            stop.await;
            membership.drain().await;
            Ok(())
        };
        // Serving never fails: it waits and accepts again.
        tokio::join!(serving.into_future(), belonging).1
    }
}
