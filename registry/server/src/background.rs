//! A replica's background work: following the store, probing, sweeping, and showing that it lives.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Weak},
    time::Duration,
};

use futures_util::future::join_all;
use serde_json::json;
use tokio::{
    sync::Notify,
    task::JoinSet,
    time::{sleep, timeout},
};
use toolwright::call::Probe;

use crate::{
    catalog::{Catalog, Entry, row},
    error::Result,
    health::{self, Streaks},
    limits,
    replica::{LIFE_TERM, Replica, life_lease},
    settings::millis,
    store::{Commit, SWEEP_BATCH},
};

/// How soon a lost notice, a due probe or an offline date is noticed.
const TICK: Duration = Duration::from_millis(100);
const HEARTBEAT: Duration = Duration::from_secs(1);
const SWEEP_EVERY: u64 = 10_000;
/// What a probe's lease allows beyond the probe, for storing its finding.
const PROBE_MARGIN: u64 = 1000;

pub fn start(replica: &Arc<Replica>) {
    let (weak, store, mut changed) =
        (Arc::downgrade(replica), replica.store.clone(), replica.catalog.subscribe());
    tokio::spawn(async move {
        let wake = Notify::new();
        let listen = async {
            loop {
                if let Err(error) = store.watch(&wake).await {
                    tracing::debug!(%error, "no change notices; polling");
                }
                sleep(HEARTBEAT).await;
            }
        };
        let follow = async {
            while changed.changed().await.is_ok() {
                wake.notify_one();
            }
        };
        tokio::select! {
            () = keep(&weak, &wake) => {}
            () = beat(&weak) => {}
            () = follow => {}
            () = listen => {}
        }
    });
}

async fn beat(replica: &Weak<Replica>) {
    while let Some(replica) = replica.upgrade() {
        if !replica.calls.is_empty() {
            // A missed beat makes a repeat say `outcome_unknown` early, which is safe.
            drop(replica.store.lease(&life_lease(&replica.id), &replica.id, LIFE_TERM).await);
        }
        drop(replica);
        sleep(HEARTBEAT).await;
    }
}

async fn keep(replica: &Weak<Replica>, wake: &Notify) {
    let (mut prober, mut next_sweep, mut is_cut_off) = (Prober::default(), 0, false);
    while let Some(replica) = replica.upgrade() {
        let current = replica.current().await;
        if std::mem::replace(&mut is_cut_off, current.is_err()) && current.is_ok() {
            tracing::info!("the store is available again");
        }
        if let Ok((catalog, now)) = current {
            prober.start_due(&replica, &catalog, now);
            if now >= next_sweep {
                let swept = replica.store.sweep(millis(replica.settings.call_retention)).await;
                let has_more = swept.is_ok_and(|removed| removed == SWEEP_BATCH);
                next_sweep = if has_more { now } else { now + SWEEP_EVERY };
                if has_more {
                    wake.notify_one();
                }
            }
        }
        drop(replica);
        drop(timeout(TICK, wake.notified()).await);
    }
}

#[derive(Default)]
struct Prober {
    /// By registration: the revision of its runner, and when to try for its lease next.
    due: HashMap<String, (u64, u64)>,
    rounds: JoinSet<(String, u64, u64)>,
}

impl Prober {
    fn start_due(&mut self, replica: &Arc<Replica>, catalog: &Catalog, now: u64) {
        while let Some(done) = self.rounds.try_join_next() {
            if let Ok((token, revision, next)) = done {
                self.due.entry(token).and_modify(|due| {
                    *due = if due.0 == revision { (revision, next) } else { *due };
                });
            }
        }
        if self.due.len() > 2 * catalog.entries.len() {
            let live: HashSet<_> = catalog.live().map(|entry| &entry.record.token).collect();
            self.due.retain(|token, _| live.contains(token));
        }
        for entry in catalog.live().filter(|_| !replica.closing.is_cancelled()) {
            let (token, revision) = (&entry.record.token, entry.runner_revision);
            let is_waiting = |due: &(u64, u64)| due.0 == revision && due.1 > now;
            if self.due.get(token).is_some_and(is_waiting) {
                continue;
            }
            if self.rounds.len() >= limits::PROBES_IN_FLIGHT {
                break;
            }
            self.due.insert(token.clone(), (revision, u64::MAX));
            if !entry.probed_urls().is_empty() {
                let (replica, entry) = (replica.clone(), entry.clone());
                self.rounds.spawn(async move {
                    let next = round(&replica, &entry).await.unwrap_or(now + millis(HEARTBEAT));
                    (entry.record.token.clone(), revision, next)
                });
            }
        }
    }
}

/// Probes a registration unless another replica has it. Gives the time to try again.
async fn round(replica: &Replica, entry: &Entry) -> Result<u64> {
    let record = &entry.record;
    let (interval, within) = (millis(record.probe_interval()), record.probe_timeout());
    // Named by how it runs, so that an edit or a new instance is probed at once.
    let runner = toolwright_contract::names::hash(&json!(record.runner).to_string());
    let name = format!("probe/{}/{runner:x}/{}", record.token, entry.members_revision);
    let term = interval.max(millis(within) + PROBE_MARGIN);
    let lease = replica.store.lease(&name, &replica.id, term).await?;
    if !lease.is_ours {
        return Ok(lease.until);
    }
    let probe = |url: String| async move {
        let finding = replica.runners.probe(record, &url, within).await;
        replica.metrics.probed(&finding);
        if let Probe::Inconclusive(cause) = &finding {
            tracing::warn!(registration = record.id(), cause, "a probe could not be made");
        }
        (url, finding)
    };
    let findings = join_all(entry.probed_urls().into_iter().cloned().map(probe)).await;
    store_findings(replica, entry, findings).await?;
    Ok(lease.until - term + interval)
}

/// Health has a row of its own, so this can undo no other change.
async fn store_findings(
    replica: &Replica,
    probed: &Entry,
    found: Vec<(String, Probe)>,
) -> Result<()> {
    let (catalog, _) = replica.current().await?;
    let entry = catalog.find(&probed.record.name, &probed.record.version);
    let runs_alike = |entry: &&Arc<Entry>| {
        entry.record.runner == probed.record.runner && entry.leased().eq(probed.leased())
    };
    let Some(entry) = entry.filter(runs_alike) else {
        return Ok(());
    };
    let streaks = found.into_iter().filter_map(|(url, finding)| {
        health::advance(entry.streaks.get(&url), finding).map(|streak| (url, streak))
    });
    let streaks: Streaks = streaks.collect();
    if streaks != entry.streaks {
        let key = row::key(row::HEALTH, &entry.record.id());
        let conditions = vec![(key.clone(), entry.streaks_revision)];
        let writes = vec![(key, json!(streaks).to_string())];
        replica.store.commit(Commit { conditions, writes, audit: Vec::new() }).await?;
        let (catalog, _) = replica.current().await?;
        if let Some(entry) = catalog.find(&entry.record.name, &entry.record.version) {
            let summary = catalog.summary(entry);
            let (registration, reason) = (entry.record.id(), summary.health_reason);
            tracing::info!(registration, health = %summary.health, reason, "health changed");
        }
    }
    Ok(())
}
