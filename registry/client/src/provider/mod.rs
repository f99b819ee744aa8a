//! Serves toolsets to a registry, and to callers that come straight.

mod membership;

use std::time::Duration;

pub use membership::Membership;
use tokio::net::TcpListener;
use toolwright::{Layer, Service};
use toolwright_http::provider::{Host, Routes};

use crate::{Connection, Error, api::Secret};

/// Services behind the provider protocol: each toolset at `/<its name>`, in any number of versions.
/// Clones share one count of calls in flight.
#[derive(Clone, Debug)]
#[must_use]
pub struct Provider {
    host: Host,
    registry_key: Secret,
    direct: bool,
    drops_guards: bool,
    term: Duration,
}

impl Provider {
    /// A provider that answers those who send this bearer key. Publishing hands the key to the
    /// registry, so all replicas need the same one.
    pub fn new(registry_key: impl Into<Secret>) -> Self {
        let registry_key = registry_key.into();
        let host = Host::new(registry_key.expose());
        Self {
            host,
            registry_key,
            direct: false,
            drops_guards: false,
            term: Duration::from_secs(15),
        }
    }

    /// Wraps every call in a layer, inside those that were added before it and outside a service's own.
    pub fn layer(mut self, layer: impl Layer) -> Self {
        self.host.layers = self.host.layers.with(layer);
        self
    }

    /// Adds a toolset, or another version of one.
    pub fn service(mut self, service: Service) -> Self {
        self.host.services.push(service);
        self
    }

    /// Also answers a caller that comes straight, with this key. It is trusted with labels.
    pub fn allow(mut self, caller: impl Into<String>, key: &str) -> Self {
        self.host.allow(caller.into(), key);
        self
    }

    /// Publishes its toolsets as direct, so that consumers call it themselves.
    pub fn direct(self) -> Self {
        Self { direct: true, ..self }
    }

    /// Lets it publish a version that removes or weakens an approval or a required label.
    pub fn drop_guards(self) -> Self {
        Self { drops_guards: true, ..self }
    }

    /// Reports overload beyond this many calls at once. 256 by default.
    pub fn max_calls(mut self, most: usize) -> Self {
        self.host.limit_calls(most);
        self
    }

    /// How soon it drops out of the catalog if it dies. 15 seconds by default.
    pub fn lease_term(self, term: Duration) -> Self {
        Self { term, ..self }
    }

    /// The routes, for an existing server to mount, as with axum's `nest_service`. See
    /// [`publish`](Self::publish).
    pub fn router(&self) -> Routes {
        Routes::new(self.host.clone())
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
        let serving = self.router().serve(listener, closing.clone());
        let belonging = async {
            let _closer = closing.drop_guard();
            let membership = self.publish(registry, url).await?;
            stop.await;
            membership.drain().await;
            Ok(())
        };
        tokio::join!(serving, belonging).1
    }
}
