//! A registry as a source of an agent's tools.

mod backend;
mod calls;
mod choice;
mod connect;
mod listing;

use std::{
    fmt,
    sync::{Arc, Mutex, Once, Weak, atomic::AtomicUsize},
    time::Duration,
};

pub use backend::Backend;
#[cfg(feature = "provider")]
pub(crate) use backend::Replicas;
pub use connect::Connect;
use futures_util::StreamExt;
use listing::{Contracts, Listing, ReadError};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};
use toolwright::{
    __private::lock,
    CallError, Context, ErrorCode, Json, Output, Progress, ToolSpec, async_trait,
    registry::{Registration, Registry, ResolveError, Wanted},
};

use crate::{Client, Error, api::ListQuery};

/// How often a step reads again because a registration was replaced under it.
const REREADS: usize = 3;
/// How soon a copy that is cut off tries the registry again.
const RETRY: Duration = Duration::from_millis(250);
/// The longest that a copy goes unconfirmed while all is well.
const CONFIRM_EVERY: Duration = Duration::from_secs(30);

/// A registry for `RuntimeBuilder::registry`, for generated clients and for providers. Clones
/// share one copy of its catalog. [`Connect`] makes one.
#[derive(Clone)]
pub struct Connection(Arc<Shared>);

struct Shared {
    settings: Connect,
    backend: Box<dyn Backend>,
    copy: Mutex<Option<LocalCopy>>,
    contracts: Contracts,
    /// Spreads direct calls over instances.
    turn: AtomicUsize,
    following: Once,
    closed: CancellationToken,
    _closer: DropGuard,
}

/// The last listing. With a cache, it has all its contracts.
#[derive(Clone)]
struct LocalCopy {
    listing: Arc<Listing>,
    /// When the request began that last found it current.
    confirmed: Instant,
    /// The outage that the last request met.
    outage: Option<Error>,
}

fn unread(error: Error) -> ResolveError {
    ReadError::Request(error).into()
}

impl Connect {
    /// Connects over HTTP with an access token. It waits for no answer.
    pub fn remote(self, token: &str) -> Result<Connection, Error> {
        if self.urls.is_empty() {
            let remedy = "declare a `url`, or give `Connect::urls`";
            return Err(Error::Invalid(format!("registry `{}` has no URL; {remedy}", self.name)));
        }
        let clients = self.urls.iter().map(|url| Client::build(url, token, self.ca.as_deref()));
        let replicas = backend::Replicas::new(clients.collect::<Result<_, _>>()?);
        Ok(self.embedded(replicas))
    }

    /// Connects to a registry in this process: give a `toolwright_registry::Session`. The trait is
    /// not for programs to implement, and may change in any release.
    pub fn embedded(self, session: impl Backend) -> Connection {
        Connection::new(self, Box::new(session))
    }
}

impl Connection {
    fn new(settings: Connect, backend: Box<dyn Backend>) -> Self {
        let closed = CancellationToken::new();
        let connection = Self(Arc::new(Shared {
            settings,
            backend,
            copy: Mutex::default(),
            contracts: Contracts::default(),
            turn: AtomicUsize::new(0),
            following: Once::new(),
            _closer: closed.clone().drop_guard(),
            closed,
        }));
        connection.start_following();
        connection
    }

    /// Outside a Tokio runtime, this waits for the first step.
    fn start_following(&self) {
        if let (Some(age), Ok(runtime)) =
            (self.0.settings.cache, tokio::runtime::Handle::try_current())
        {
            self.0.following.call_once(|| {
                let following =
                    follow(Arc::downgrade(&self.0), (age / 8).clamp(RETRY, CONFIRM_EVERY));
                runtime.spawn(self.0.closed.clone().run_until_cancelled_owned(following));
            });
        }
    }

    #[cfg(feature = "provider")]
    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.0.backend
    }
}

/// Refreshes the copy at each notice, and now and then in case one is lost.
async fn follow(shared: Weak<Shared>, every: Duration) -> Option<()> {
    loop {
        let changes = shared.upgrade()?.backend.changes().await;
        let mut changes = changes.unwrap_or_else(|_| futures_util::stream::empty().boxed());
        while shared.upgrade()?.refresh().await.is_ok() {
            if let Ok(None) = timeout(every, changes.next()).await {
                break;
            }
        }
        sleep(RETRY).await;
    }
}

impl Shared {
    fn copy(&self) -> Option<LocalCopy> {
        lock(&self.copy).clone()
    }

    /// The listing as it is now, at the cost of one conditional request if nothing has changed.
    async fn refresh(&self) -> Result<Arc<Listing>, Error> {
        let asked = Instant::now();
        let fetched = self.fetch(self.copy().map(|copy| copy.listing)).await;
        let mut copy = lock(&self.copy);
        let listing = match (fetched, &mut *copy) {
            (Ok(_), Some(newer)) if newer.confirmed > asked => return Ok(newer.listing.clone()),
            (Ok(ours), Some(same)) if same.listing.revision == ours.revision => {
                same.listing.clone()
            }
            (Ok(ours), _) => ours,
            (Err(error), Some(held)) if error.is_outage() => {
                if held.confirmed <= asked {
                    held.outage = Some(error.clone());
                }
                return Err(error);
            }
            // A later outage must not bring back what a refusal took away.
            (Err(error), _) => {
                *copy = None;
                return Err(error);
            }
        };
        *copy = Some(LocalCopy { listing: listing.clone(), confirmed: asked, outage: None });
        Ok(listing)
    }

    async fn fetch(&self, held: Option<Arc<Listing>>) -> Result<Arc<Listing>, Error> {
        let query =
            ListQuery { deprecated: true, down: true, limit: Some(1000), ..Default::default() };
        let revision = held.as_ref().map_or("", |listing| &listing.revision);
        let listing = match (self.backend.list(&query, revision).await?, &held) {
            (Some(all), _) => Arc::new(Listing::new(all.revision, all.items, &self.contracts)),
            (None, Some(held)) => held.clone(),
            (None, None) => return Err(Error::Unexpected("it sent no listing".into())),
        };
        if self.settings.cache.is_some() {
            listing.complete(&*self.backend).await?;
        }
        Ok(listing)
    }

    /// The copy, if the registry is out and the copy is young enough to plan from.
    fn fallback(&self, progress: &Progress) -> Option<Arc<Listing>> {
        let LocalCopy { listing, confirmed, outage } = self.copy()?;
        let age = Some(confirmed.elapsed()).filter(|age| Some(*age) < self.settings.cache)?;
        let message = format!("planning from a copy of the catalog, {age:.1?} old: {}", outage?);
        progress.notice("stale_catalog", message);
        Some(listing)
    }

    async fn read(
        &self,
        wanted: &[Wanted],
        progress: &Progress,
    ) -> Result<Vec<Arc<[Registration]>>, ReadError> {
        // In a known outage, only the follower waits for the registry.
        let listing = match self.fallback(progress) {
            Some(copy) => copy,
            None => (self.refresh().await)
                .or_else(|error| self.fallback(progress).ok_or(ReadError::Request(error)))?,
        };
        let mut choices = Vec::new();
        for wanted in wanted {
            choices.push(self.choose(&listing, wanted).await?);
        }
        for (code, message) in choices.iter().flat_map(|choice| &choice.notices) {
            progress.notice(code, message);
        }
        Ok(choices.iter().map(|choice| choice.registrations.clone()).collect())
    }
}

#[async_trait]
impl Registry for Connection {
    async fn resolve(
        &self,
        wanted: &[Wanted],
        progress: &Progress,
    ) -> Result<Vec<Arc<[Registration]>>, ResolveError> {
        self.start_following();
        for _ in 0..REREADS {
            match self.0.read(wanted, progress).await {
                Err(ReadError::Replaced(_)) => {}
                read => return Ok(read?),
            }
        }
        Ok(self.0.read(wanted, progress).await?)
    }

    async fn call(
        &self,
        token: &str,
        tool: &ToolSpec,
        arguments: Json,
        cx: &Context,
    ) -> Result<Output, CallError> {
        self.0.route(token, tool).await?.execute(tool, arguments, cx).await
    }

    async fn rehearse(
        &self,
        token: &str,
        tool: &ToolSpec,
        arguments: Json,
        cx: &Context,
    ) -> Result<Json, CallError> {
        match self.0.route(token, tool).await {
            // The registry may be back by the time that a person has decided.
            Err(outage) if outage.code == ErrorCode::Unavailable => Ok(arguments),
            route => route?.rehearse(tool, arguments, cx).await,
        }
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Connection").field(&self.0.settings).finish()
    }
}
