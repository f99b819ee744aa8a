//! A provider's place in a registry: publishing, holding leases, and leaving.

use std::time::Duration;

use tokio::{task::JoinSet, time::sleep};
use tokio_util::sync::CancellationToken;
use toolwright::ToolsetSpec;
use toolwright_http::client;

use super::Provider;
use crate::{
    Backend, Client, Connection, Error,
    api::{Code, Instance, Kind, Lease, Publish, Published, Runner, Summary},
    connection::Replicas,
};

/// How long calls that were admitted before the leases went may take to arrive.
const LINGER: Duration = Duration::from_millis(500);

/// Holds a provider's leases. Dropped without [`drain`](Self::drain), it lets them run out.
#[derive(Debug)]
#[must_use = "the leases are held only while this lives"]
pub struct Membership {
    provider: Provider,
    leaving: CancellationToken,
    holders: JoinSet<()>,
}

impl Provider {
    /// Publishes each toolset, and holds a lease on it for this replica. `url` is where the
    /// registry reaches [`router`](Self::router). A prerelease is overwritten.
    pub async fn publish(&self, registry: &Connection, url: &str) -> Result<Membership, Error> {
        if self.registry_key.expose().trim().is_empty() {
            return Err(Error::Invalid(
                "the provider's key is empty; give it a long, random one".into(),
            ));
        }
        let (leaving, holders) = (CancellationToken::new(), JoinSet::new());
        let mut membership = Membership { provider: self.clone(), leaving, holders };
        for contract in self.host.services.iter().map(|service| service.spec()) {
            match self.join(registry, url, contract).await {
                Ok((summary, lease)) => {
                    let leaving = membership.leaving.clone();
                    let registry = registry.clone();
                    membership.holders.spawn(async move {
                        hold(registry.backend(), summary, lease, leaving).await
                    });
                }
                // A replica that still has the code of a retired version must be able to start.
                Err(error)
                    if error.code() == Some(Code::Offline) && self.host.services.len() > 1 =>
                {
                    tracing::warn!(%error, "a version is not served");
                }
                Err(error) => {
                    membership.give_up_leases().await;
                    return Err(error);
                }
            }
        }
        Ok(membership)
    }

    async fn join(
        &self,
        registry: &Connection,
        url: &str,
        contract: &ToolsetSpec,
    ) -> Result<(Summary, Lease), Error> {
        let url = client::below(&client::base_url(url)?, [contract.name()]);
        let mut lease = Lease::new(Instance::new(url.clone()).with_health(url), self.term);
        let mut runner = Runner::new(Kind::Http, []);
        let authorization = format!("Bearer {}", self.registry_key.expose().trim());
        runner.headers.insert("Authorization".into(), authorization.into());
        runner.direct = self.direct;
        let mut request = Publish::new(contract.to_contract().to_json(), runner);
        (request.lease, request.drop_guards) = (Some(lease.clone()), self.drops_guards);
        request.unset.extend((!self.direct).then(|| "direct".into()));
        let summary = publish_over(registry.backend(), request).await?.summary;
        summary.warnings.iter().for_each(|warning| tracing::warn!(warning, "published"));
        lease.token.clone_from(&summary.token);
        Ok((summary, lease))
    }
}

/// A prerelease is there to be overwritten. Replacing a release takes its token from the caller.
async fn publish_over(backend: &dyn Backend, mut request: Publish) -> Result<Published, Error> {
    let published = backend.publish(&request).await;
    if published.as_ref().is_err_and(|error| error.code() == Some(Code::AdmissionConflict))
        && request.expected_token.is_none()
        && let Some(name) = request.contract["name"].as_str()
        && let Some(version) = request.contract["version"].as_str()
        && semver::Version::parse(version).is_ok_and(|it| !it.pre.is_empty())
    {
        request.expected_token = Some(backend.show(name, version).await?.summary.token);
        return backend.publish(&request).await;
    }
    published
}

/// A renewal is never cut short, or it could arrive after the lease was given up.
async fn hold(backend: &dyn Backend, of: Summary, mut lease: Lease, leaving: CancellationToken) {
    let every = Duration::from_millis(lease.term_ms / 3);
    let mut pause = every;
    loop {
        if leaving.run_until_cancelled(sleep(pause)).await.is_none() {
            lease.term_ms = 0;
        }
        let renewed = backend.lease(&of.name, &of.version, &lease).await;
        pause = if renewed.is_ok() { every } else { every.min(Duration::from_secs(1)) };
        if let Err(error) = &renewed {
            tracing::warn!(%error, toolset = of.name, version = of.version, "a lease was not kept");
        }
        let code = renewed.err().and_then(|error| error.code());
        if lease.term_ms == 0 || matches!(code, Some(Code::Offline | Code::AdmissionConflict)) {
            break;
        }
    }
}

impl Client {
    /// Publishes, and overwrites a prerelease.
    #[doc(hidden)]
    pub async fn publish_over(&self, request: Publish) -> Result<Published, Error> {
        publish_over(&Replicas::new(vec![self.clone()]), request).await
    }

    /// Renews a lease until `leaving`, and then gives it up.
    #[doc(hidden)]
    pub async fn hold(&self, of: Summary, lease: Lease, leaving: CancellationToken) {
        hold(&Replicas::new(vec![self.clone()]), of, lease, leaving).await;
    }
}

impl Membership {
    /// Gives up the leases, then finishes the calls in flight and refuses any more.
    pub async fn drain(mut self) {
        self.give_up_leases().await;
        sleep(LINGER).await;
        self.provider.host.drain().await;
    }

    async fn give_up_leases(&mut self) {
        self.leaving.cancel();
        while self.holders.join_next().await.is_some() {}
    }
}
