//! One replica: its copy of the catalog, kept in step with the store.

use std::{
    collections::VecDeque,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, AtomicUsize},
    },
};

use tokio::sync::watch;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{
    Settings, StartError,
    catalog::{Catalog, Compiled, Draft},
    error::{Result, aside},
    keeper,
    metrics::Metrics,
    provider::Providers,
    session::random_hex,
    store::{self, Recorder, Store},
};

/// How often a change is planned again when other replicas get in first.
const CHANGE_ATTEMPTS: usize = 64;

/// One replica of a registry. A clone is cheap. Its background work ends with its last handle.
#[derive(Clone)]
pub struct Registry(pub(crate) Arc<Core>);

pub(crate) struct Core {
    /// New at every start.
    pub replica: String,
    pub settings: Settings,
    pub store: Arc<dyn Store>,
    pub recorder: Recorder,
    pub providers: Providers,
    pub metrics: Metrics,
    /// The newest catalog that this replica has seen.
    pub catalog: watch::Sender<Arc<Catalog>>,
    /// Catalogs that cursors point into, the newest last.
    pub paged: Mutex<VecDeque<Arc<Catalog>>>,
    pub compiled: Compiled,
    pub calls: TaskTracker,
    /// Spreads calls over instances.
    pub turn: AtomicUsize,
    /// With `replica`, tells one request from its repeats.
    pub attempts: AtomicU64,
    pub closing: CancellationToken,
    refreshing: tokio::sync::Mutex<()>,
    changing: tokio::sync::Mutex<()>,
}

impl Registry {
    /// Opens the store, reads the catalog and starts probing. It needs a Tokio runtime.
    pub async fn open(settings: Settings) -> Result<Self, StartError> {
        let store = store::open(&settings.storage, &settings.clock).await;
        let store = store.map_err(|error| StartError::Store(error.0))?;
        let changes = store.changes(&Default::default()).await;
        let catalog = Catalog::default().apply(changes.map_err(|e| StartError::Store(e.0))?);
        let core = Arc::new(Core {
            replica: random_hex::<8>(),
            recorder: Recorder::start(store.clone()),
            store,
            providers: Providers::new(&settings)?,
            metrics: Metrics::new(),
            settings,
            catalog: watch::Sender::new(catalog.map_err(|e| StartError::Store(e.message))?.into()),
            paged: Mutex::default(),
            compiled: Compiled::default(),
            calls: TaskTracker::new(),
            turn: AtomicUsize::new(0),
            attempts: AtomicU64::new(0),
            closing: CancellationToken::new(),
            refreshing: Default::default(),
            changing: Default::default(),
        });
        keeper::start(&core);
        Ok(Self(core))
    }

    /// The store's settings that put the registry's promises at risk, each with its remedy.
    pub async fn weaknesses(&self) -> Vec<String> {
        self.0.store.weaknesses().await
    }

    /// Admits no more calls, ends subscriptions, and waits for the calls in flight, up to the
    /// grace time. Gives whether they all finished.
    pub async fn shut_down(&self) -> bool {
        self.0.closing.cancel();
        self.0.calls.close();
        tokio::time::timeout(self.0.settings.shutdown_grace, self.0.calls.wait()).await.is_ok()
    }
}

impl std::fmt::Debug for Registry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Registry").field(&self.0.replica).finish()
    }
}

impl Core {
    /// The last catalog seen, which may be behind the store.
    pub fn cached(&self) -> Arc<Catalog> {
        self.catalog.borrow().clone()
    }

    /// The catalog as the store has it now, and the store's time.
    ///
    /// Whoever first sees that an offline date has come, or that a lease has run out, writes that
    /// down, so that all replicas agree.
    pub async fn current(&self) -> Result<(Arc<Catalog>, u64)> {
        loop {
            let (catalog, now) = self.refresh().await?;
            if catalog.next_lapse.is_some_and(|end| end <= now) {
                self.drop_lapsed(&catalog, now).await?;
                continue;
            }
            if catalog.next_offline.is_none_or(|date| date > now) {
                return Ok((catalog, now));
            }
            let mut draft = Draft::new(&catalog, now, None);
            for record in catalog.live().map(|entry| &entry.record) {
                if record.offline_at.is_some_and(|date| date <= draft.now) {
                    draft.take_offline(record);
                }
            }
            self.commit(draft).await?;
        }
    }

    async fn drop_lapsed(&self, catalog: &Catalog, now: u64) -> Result<()> {
        let mut all = store::Commit::default();
        for entry in
            catalog.entries.iter().filter(|e| e.leases.next_end().is_some_and(|t| t <= now))
        {
            let (leases, record) = (&entry.leases, &entry.record);
            let one = leases.at(&record.token, now).commit(&record.id(), leases);
            all.conditions.extend(one.conditions);
            all.writes.extend(one.writes);
        }
        Ok(self.store.commit(all).await.map(drop)?)
    }

    async fn refresh(&self) -> Result<(Arc<Catalog>, u64)> {
        let seen = self.cached();
        let mut changes = self.store.changes(&seen.position).await?;
        if changes.position == seen.position {
            return Ok((seen, changes.now));
        }
        let _alone = self.refreshing.lock().await;
        let base = self.cached();
        if !Arc::ptr_eq(&base, &seen) {
            changes = self.store.changes(&base.position).await?;
        }
        let now = changes.now;
        if changes.position == base.position {
            return Ok((base, now));
        }
        if changes.is_whole {
            tracing::error!("the store has lost data; the catalog is now what it still holds");
        }
        let next = Arc::new(aside(move || base.apply(changes)).await?);
        self.catalog.send_replace(next.clone());
        Ok((next, now))
    }

    async fn commit(&self, draft: Draft) -> Result<bool> {
        let Some((commit, log)) = draft.finish() else { return Ok(true) };
        Ok(self.store.commit(commit).await?.then(log).is_some())
    }

    /// Makes one atomic change, and gives the catalog after it. `plan` may run more than once.
    pub async fn change<T: Send + 'static>(
        &self,
        author: Option<&str>,
        plan: impl Fn(&Catalog, &mut Draft) -> Result<T> + Send + Sync + 'static,
    ) -> Result<(T, Arc<Catalog>)> {
        let (_alone, plan) = (self.changing.lock().await, Arc::new(plan));
        for _ in 0..CHANGE_ATTEMPTS {
            let (catalog, now) = self.current().await?;
            let (plan, mut draft) = (plan.clone(), Draft::new(&catalog, now, author));
            let (planned, draft) = aside(move || Ok((plan(&catalog, &mut draft)?, draft))).await?;
            if self.commit(draft).await? {
                return Ok((planned, self.current().await?.0));
            }
        }
        refuse!(Unavailable, "other changes kept getting in first; try again")
    }
}
