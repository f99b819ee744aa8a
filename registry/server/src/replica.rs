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
    catalog::{Catalog, Compiled, Draft},
    error::{Result, StartError, blocking},
    metrics::Metrics,
    runners::Runners,
    secrets::random_hex,
    settings::Settings,
    store::{self, Recorder, Store},
};

/// How long after its last heartbeat a replica with calls in flight is taken for dead.
pub const LIFE_TERM: u64 = 4000;
/// How often a change is planned again when other replicas get in first.
const CHANGE_ATTEMPTS: usize = 64;

pub fn life_lease(replica: &str) -> String {
    format!("replica/{replica}")
}

pub(crate) struct Replica {
    /// New at every start.
    pub id: String,
    pub settings: Settings,
    pub store: Arc<dyn Store>,
    pub recorder: Recorder,
    pub runners: Runners,
    pub metrics: Metrics,
    /// The newest catalog that this replica has seen.
    pub catalog: watch::Sender<Arc<Catalog>>,
    /// Catalogs that cursors point into, the newest last.
    pub paged: Mutex<VecDeque<Arc<Catalog>>>,
    pub compiled: Compiled,
    pub calls: TaskTracker,
    /// Spreads calls over instances.
    pub turn: AtomicUsize,
    /// With `id`, tells one request from its repeats.
    pub attempts: AtomicU64,
    pub closing: CancellationToken,
    refreshing: tokio::sync::Mutex<()>,
    changing: tokio::sync::Mutex<()>,
}

impl Replica {
    pub async fn open(settings: Settings) -> Result<Self, StartError> {
        let store = store::open(&settings.storage, &settings.clock).await;
        let store = store.map_err(|error| StartError::Store(error.0))?;
        let changes = store.changes(&Default::default()).await;
        let catalog = Catalog::default().apply(changes.map_err(|e| StartError::Store(e.0))?);
        Ok(Self {
            id: random_hex::<8>(),
            recorder: Recorder::start(store.clone()),
            store,
            runners: Runners::new(&settings)?,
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
        })
    }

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
        let next = Arc::new(blocking(move || base.apply(changes)).await?);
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
            let (planned, draft) =
                blocking(move || Ok((plan(&catalog, &mut draft)?, draft))).await?;
            if self.commit(draft).await? {
                return Ok((planned, self.current().await?.0));
            }
        }
        refuse!(Unavailable, "other changes kept getting in first; try again")
    }
}
