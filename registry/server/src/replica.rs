//! One replica: its copy of the catalog, kept in step with the store.

use std::{
    collections::{HashMap, VecDeque},
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, AtomicUsize},
    },
};

use tokio::{
    sync::{oneshot, watch},
    time::Instant,
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use toolwright::Cancellation;

use crate::{
    catalog::{Catalog, Compiled, Draft},
    error::{Result, StartError, blocking},
    keys::Keys,
    limits::Room,
    metrics::Metrics,
    oidc::Issuer,
    runners::Runners,
    secrets::random_hex,
    settings::{Settings, Storage},
    shapes::Watches,
    shares::{Shares, Turns},
    store::{self, Recorder, Store},
};

/// How long after its last heartbeat a replica with calls in flight is taken for dead.
pub const LIFE_TERM: u64 = 4000;
/// How often a change is planned again when other replicas get in first.
const CHANGE_ATTEMPTS: usize = 64;

/// When a change joins the queue of this replica's changes. Until then it takes its chance.
#[derive(Clone, Copy, PartialEq)]
pub enum Queue {
    AtOnce,
    /// For what is costly to plan, and remembers that work.
    AfterOneTry,
    Never,
}

pub fn life_lease(replica: &str) -> String {
    format!("replica/{replica}")
}

/// What the replies to a streamed call act on.
#[derive(Default)]
pub struct Streamed {
    pub signal: Cancellation,
    /// The open questions, by their numbers.
    pub asked: Mutex<HashMap<u64, oneshot::Sender<serde_json::Value>>>,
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
    /// By caller and call id.
    pub streamed: Mutex<HashMap<(String, String), Arc<Streamed>>>,
    pub room: Room,
    /// Calls in flight, by principal and by toolset.
    pub callers: Shares,
    pub providers: Shares,
    pub streams: Shares,
    /// By principal, so that each keeps one core busy at most.
    pub publishing: Turns,
    /// Calls that are to be recorded after they have ended.
    pub unwritten: Turns,
    /// When each principal's use of each tool and argument was last stored.
    pub noted: Mutex<HashMap<(String, String), u64>>,
    pub watches: Watches,
    pub issuer: Option<Issuer>,
    pub keys: Keys,
    /// Spreads calls over instances.
    pub turn: AtomicUsize,
    /// With `id`, tells one request from its repeats.
    pub attempts: AtomicU64,
    pub closing: CancellationToken,
    readiness: tokio::sync::Mutex<Option<(Instant, bool)>>,
    refreshing: tokio::sync::Mutex<()>,
    pub changing: tokio::sync::Mutex<()>,
}

impl Replica {
    /// Also says whether the store's key may be replaced.
    pub async fn open(settings: Settings) -> Result<(Self, bool), StartError> {
        if matches!((&settings.storage, &settings.keys), (Storage::Redis(_), None)) {
            return Err(StartError::Key(
                "a registry on Redis needs a key for providers' headers and stored results; make \
                 one with `openssl rand -hex 32`, and give every replica the same in \
                 TOOLWRIGHT_KEY or with --key-file"
                    .into(),
            ));
        }
        let ca = settings.provider_ca.as_deref();
        let issuer =
            settings.oidc.clone().map(|it| Issuer::new(it, settings.public_url.as_deref(), ca));
        let (issuer, store) = (issuer.transpose()?, store::open_sound(&settings).await?);
        let (keys, is_new) = match (&settings.keys, &settings.storage) {
            (Some(keys), _) => (keys.clone(), false),
            (None, Storage::Folder(folder)) => Keys::of_folder(folder)?,
            (None, _) => (Keys::random()?, true),
        };
        let changes = store.changes(&Default::default()).await?;
        let catalog = Catalog::empty(keys.clone(), settings.meaning.clone()).apply(changes)?;
        let (room, may_replace) = (Room::new(settings.open_files), is_new || settings.replace_key);
        let replica = Self {
            id: random_hex::<8>(),
            recorder: Recorder::start(store.clone(), settings.result_bytes),
            callers: Shares::new(room.calls, 3),
            providers: Shares::new(room.calls, 1),
            streams: Shares::new(room.streams, 3),
            room,
            publishing: Turns::default(),
            unwritten: Turns::default(),
            noted: Mutex::default(),
            watches: Watches::default(),
            issuer,
            keys,
            store,
            runners: Runners::new(&settings)?,
            metrics: Metrics::new(),
            settings,
            catalog: watch::Sender::new(catalog.into()),
            paged: Mutex::default(),
            compiled: Compiled::default(),
            calls: TaskTracker::new(),
            streamed: Mutex::default(),
            turn: AtomicUsize::new(0),
            attempts: AtomicU64::new(0),
            closing: CancellationToken::new(),
            readiness: Default::default(),
            refreshing: Default::default(),
            changing: Default::default(),
        };
        Ok((replica, may_replace))
    }

    /// Whether it takes calls and can record them.
    pub async fn is_ready(&self) -> bool {
        // One at a time, since anybody may ask.
        let (asked, mut last) = (Instant::now(), self.readiness.lock().await);
        if last.is_none_or(|(checked, _)| checked < asked) {
            *last = Some((Instant::now(), self.store.check_room().await.is_ok()));
        }
        !self.closing.is_cancelled() && last.is_some_and(|(_, has_room)| has_room)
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
                    draft.take_offline(record, None);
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
        queue: Queue,
        plan: impl Fn(&Catalog, &mut Draft) -> Result<T> + Send + Sync + 'static,
    ) -> Result<(T, Arc<Catalog>)> {
        let (mut _alone, plan) = (None, Arc::new(plan));
        for attempt in 0..CHANGE_ATTEMPTS {
            if matches!((queue, attempt), (Queue::AtOnce, 0) | (Queue::AfterOneTry, 1)) {
                _alone = Some(self.changing.lock().await);
            }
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
