//! Probes each registration for its health and for drift.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use futures_util::{StreamExt, stream};
use serde_json::json;
use tokio::task::JoinSet;
use toolwright::{Drift, call::Probe};

use crate::{
    catalog::{Catalog, Entry, row},
    error::Result,
    health::{self, Streaks},
    replica::Replica,
    settings::millis,
    shares::Shares,
    store::Commit,
};

/// What a probe's lease allows beyond the probe, for storing its finding.
const PROBE_MARGIN: u64 = 1000;
/// Of one registration.
const URLS_AT_ONCE: usize = 16;

pub struct Prober {
    /// By owner.
    shares: Shares,
    /// By registration: the revision of its runner, and when to try for its lease next.
    due: HashMap<String, (u64, u64)>,
    rounds: JoinSet<(String, u64, u64)>,
}

impl Prober {
    pub fn new(replica: &Replica) -> Self {
        let shares = Shares::new(replica.room.probes.max(4 * URLS_AT_ONCE), 1);
        Self { shares, due: HashMap::new(), rounds: JoinSet::new() }
    }

    pub fn start_due(&mut self, replica: &Arc<Replica>, catalog: &Catalog, now: u64) {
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
        let due_since = |entry: &Entry| match self.due.get(&entry.record.token) {
            Some(&(revision, time)) if revision == entry.runner_revision => {
                Some(time).filter(|it| *it <= now)
            }
            _ => Some(0),
        };
        let live = catalog.live().filter(|_| !replica.closing.is_cancelled());
        let mut waiting: Vec<_> =
            live.filter_map(|entry| Some((due_since(entry)?, entry))).collect();
        // Whatever has waited longest goes first, so that an owner's own probes take turns too.
        waiting.sort_by_key(|(since, _)| *since);
        for (_, entry) in waiting {
            let (token, revision) = (&entry.record.token, entry.runner_revision);
            let urls = if entry.record.has_lost_headers { 0 } else { entry.probed_urls().len() };
            if urls > 0 {
                let Some(share) = self.shares.take(&entry.record.owner, urls.min(URLS_AT_ONCE))
                else {
                    continue;
                };
                let (replica, entry) = (replica.clone(), entry.clone());
                self.rounds.spawn(async move {
                    let next = round(&replica, &entry).await.unwrap_or(now + PROBE_MARGIN);
                    drop(share);
                    (entry.record.token.clone(), revision, next)
                });
            }
            self.due.insert(token.clone(), (revision, u64::MAX));
        }
    }
}

/// Probes a registration unless another replica has it. Gives the time to try again.
async fn round(replica: &Replica, entry: &Entry) -> Result<u64> {
    let record = &entry.record;
    let (interval, within) = (millis(record.probe_interval()), record.probe_timeout());
    // Named by how it runs, so that an edit or a new instance is probed at once.
    let name =
        format!("probe/{}/{}/{}", record.token, entry.record_revision, entry.members_revision);
    let term = interval.max(millis(within) + PROBE_MARGIN);
    let lease = replica.store.lease(&name, &replica.id, term).await?;
    if !lease.is_ours {
        return Ok(lease.until);
    }
    let probe = |url: String| async move {
        let (finding, drift) = replica.runners.probe(record, &entry.contract, &url, within).await;
        replica.metrics.probed(&finding);
        if let Probe::Inconclusive(cause) = &finding {
            tracing::warn!(registration = record.id(), cause, "a probe could not be made");
        }
        (url, finding, drift)
    };
    let probes: Vec<_> = entry.probed_urls().into_iter().cloned().map(probe).collect();
    let findings = stream::iter(probes).buffer_unordered(URLS_AT_ONCE).collect().await;
    store_findings(replica, entry, findings).await?;
    Ok(lease.until - term + interval)
}

/// Health has a row of its own, so this can undo no other change.
async fn store_findings(
    replica: &Replica,
    probed: &Entry,
    found: Vec<(String, Probe, Vec<Drift>)>,
) -> Result<()> {
    let (catalog, _) = replica.current().await?;
    let entry = catalog.find(&probed.record.name, &probed.record.version);
    let runs_alike = |entry: &&Arc<Entry>| {
        (&entry.record.runner, &entry.record.token) == (&probed.record.runner, &probed.record.token)
            && entry.leased().eq(probed.leased())
    };
    let Some(entry) = entry.filter(runs_alike) else {
        return Ok(());
    };
    let streaks = found.into_iter().filter_map(|(url, finding, drift)| {
        let mut streak = health::advance(entry.streaks.get(&url), finding)?;
        streak.drift.extend(drift);
        Some((url, streak))
    });
    let streaks: Streaks = streaks.collect();
    if streaks != entry.streaks {
        let known: HashSet<_> =
            entry.streaks.values().flat_map(|it| &it.drift).map(Drift::to_string).collect();
        for drift in
            streaks.values().flat_map(|it| &it.drift).filter(|it| !known.contains(&it.to_string()))
        {
            let (registration, finding) = (entry.record.id(), &drift.message);
            tracing::warn!(
                registration,
                tool = drift.tool,
                path = drift.path,
                finding,
                "a tool has drifted"
            );
        }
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
