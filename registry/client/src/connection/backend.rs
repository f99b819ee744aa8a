//! What a connection needs of a registry, and how several URLs stand in for each other.

use std::{
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use futures_util::{StreamExt, stream::BoxStream};
use tokio::time::{sleep, timeout};
use toolwright::{Ran, async_trait};

use crate::{Client, Error, api::*};

/// How long one URL gets for what is small, and for what carries a contract.
const BRIEF: Duration = Duration::from_secs(5);
const PATIENT: Duration = Duration::from_secs(60);
/// Before each further round of the URLs that a call makes.
const PAUSES: [Duration; 3] =
    [Duration::ZERO, Duration::from_millis(100), Duration::from_millis(500)];

/// A registry, remote or in this process.
#[async_trait]
#[allow(missing_docs)]
pub trait Backend: Send + Sync + 'static {
    /// The whole listing, unless the catalog is still at `revision`.
    async fn list(
        &self,
        query: &ListQuery,
        revision: &str,
    ) -> Result<Option<Paged<Summary>>, Error>;
    async fn show(&self, name: &str, version: &str) -> Result<Registration, Error>;
    /// An item for each change, until the connection is lost.
    async fn changes(&self) -> Result<BoxStream<'static, ()>, Error>;
    async fn call(&self, call: &Call) -> Result<Answer, Error>;
    async fn validate(&self, request: &Validate) -> Result<Validation, Error>;
    async fn publish(&self, request: &Publish) -> Result<Published, Error>;
    async fn lease(&self, name: &str, version: &str, lease: &Lease) -> Result<Leased, Error>;
}

/// Replicas of one registry. Requests go to one until it fails.
pub struct Replicas {
    clients: Vec<Client>,
    preferred: AtomicUsize,
}

impl Replicas {
    pub fn new(clients: Vec<Client>) -> Self {
        Self { clients, preferred: AtomicUsize::new(0) }
    }

    async fn any<'a, T, F: Future<Output = Result<T, Error>>>(
        &'a self,
        within: Duration,
        ask: impl Fn(&'a Client) -> F,
    ) -> Result<T, Error> {
        let (first, count) = (self.preferred.load(Ordering::Relaxed), self.clients.len());
        let silent = || Err(Error::Interrupted(format!("no answer within {within:?}")));
        let mut answer = silent();
        for at in (first..first + count).map(|at| at % count) {
            answer = timeout(within, ask(&self.clients[at])).await.unwrap_or_else(|_| silent());
            if !answer.as_ref().is_err_and(Error::is_outage) {
                break;
            }
            self.preferred.store((at + 1) % count, Ordering::Relaxed);
        }
        answer
    }
}

/// Notes in `doubt` the first failure after which the call may have run.
async fn attempt(client: &Client, call: &Call, doubt: &OnceLock<Error>) -> Result<Answer, Error> {
    let within = call.timeout_ms.map_or(Duration::MAX, |ms| Duration::from_millis(ms) + BRIEF);
    let silent = |_| Err(Error::Interrupted("the call's time is up".into()));
    timeout(within, client.call(call)).await.unwrap_or_else(silent).inspect_err(|error| {
        if error.is_outage() && error.ran() != Ran::No {
            doubt.get_or_init(|| error.clone());
        }
    })
}

/// Whether the error is the call's recorded outcome, and not only this attempt's.
fn is_recorded(error: &Error) -> bool {
    use Code::*;
    let Error::Api(error) = error else { return false };
    error.ran != Ran::No
        || matches!(error.code, CallNotAdmitted | AdmissionConflict | ProviderUnavailable)
}

#[async_trait]
impl Backend for Replicas {
    async fn list(
        &self,
        query: &ListQuery,
        revision: &str,
    ) -> Result<Option<Paged<Summary>>, Error> {
        self.any(BRIEF, |client| client.list_if_changed(query, revision)).await
    }

    async fn show(&self, name: &str, version: &str) -> Result<Registration, Error> {
        self.any(PATIENT, |client| client.show(name, Some(version))).await
    }

    async fn changes(&self) -> Result<BoxStream<'static, ()>, Error> {
        let changes = self.any(BRIEF, Client::subscribe).await?;
        Ok(changes.take_while(|it| std::future::ready(it.is_ok())).map(drop).boxed())
    }

    /// Every attempt has the same id, so the tool runs at most once.
    async fn call(&self, call: &Call) -> Result<Answer, Error> {
        let doubt = OnceLock::new();
        let round = || self.any(Duration::MAX, |client| attempt(client, call, &doubt));
        let mut answer = round().await;
        for pause in PAUSES {
            if !answer.as_ref().is_err_and(Error::is_outage) {
                break;
            }
            sleep(pause).await;
            answer = round().await;
        }
        answer.map_err(|last| doubt.get().filter(|_| !is_recorded(&last)).cloned().unwrap_or(last))
    }

    async fn validate(&self, request: &Validate) -> Result<Validation, Error> {
        self.any(BRIEF, |client| client.validate(request)).await
    }

    async fn publish(&self, request: &Publish) -> Result<Published, Error> {
        self.any(PATIENT, |client| client.publish(request)).await
    }

    async fn lease(&self, name: &str, version: &str, lease: &Lease) -> Result<Leased, Error> {
        // The next URL must get its turn before the lease runs out.
        let share = Duration::from_millis(lease.term_ms / 4).clamp(Duration::from_secs(1), BRIEF);
        self.any(share, |client| client.lease(name, version, lease)).await
    }
}
