//! The catalog at one revision: immutable, in memory, and made from the store's rows alone.

mod contract;
mod draft;
mod entry;
mod leases;
mod tools;
mod view;

use std::{
    cmp::Reverse,
    collections::HashMap,
    sync::{Arc, OnceLock},
};

pub use contract::{Compiled, Contract, likenesses};
pub use draft::Draft;
pub use entry::{Entry, Record};
pub use leases::Leases;
use semver::Version;
use serde::de::DeserializeOwned;
use tools::Tools;
pub use tools::{Facet, Place};
use toolwright_client::api::{Policy, Status, Token};

use crate::{
    error::{Result, internal},
    rows::{PolicyRow, TokenRow},
    store::{Changes, Position, Row},
};

/// The kinds of rows. A row's key is `<kind>/<id>`.
pub mod row {
    /// Written with every change but one of health, so that rules over many rows hold.
    pub const GUARD: &str = "guard";
    pub const POLICY: &str = "policy";
    /// By the hash of its secret.
    pub const TOKEN: &str = "token";
    /// The rest are by `name@version`.
    pub const REGISTRATION: &str = "registration";
    pub const CONTRACT: &str = "contract";
    pub const HEALTH: &str = "health";
    pub const LEASES: &str = "leases";
    /// Empty. Written with the leases whenever an instance joins or leaves.
    pub const MEMBERS: &str = "members";

    pub fn key(kind: &str, id: &str) -> String {
        format!("{kind}/{id}")
    }
}

#[derive(Clone, Debug)]
pub struct Access {
    pub token: Token,
    pub revision: u64,
}

#[derive(Clone, Default)]
pub struct Catalog {
    pub position: Position,
    pub guard_revision: u64,
    /// The last revision that changed what a listing shows.
    shown_revision: u64,
    pub policy: Arc<Policy>,
    pub tokens: Arc<HashMap<String, Access>>,
    /// By name, and then newest first.
    pub entries: Vec<Arc<Entry>>,
    /// The earliest offline date that is still to come.
    pub next_offline: Option<u64>,
    /// When the first lease runs out.
    pub next_lapse: Option<u64>,
    /// Shared between revisions that have the same contracts.
    tools: Arc<OnceLock<Tools>>,
    /// Capabilities that are of no use now, each with the one that is to blame.
    failing: OnceLock<HashMap<String, String>>,
}

impl Catalog {
    pub fn revision(&self) -> String {
        format!("{}-{}", self.position.epoch, self.shown_revision)
    }

    /// Newest first.
    pub fn versions(&self, name: &str) -> &[Arc<Entry>] {
        let from = &self.entries[self.entries.partition_point(|e| *e.record.name < *name)..];
        &from[..from.partition_point(|entry| entry.record.name == name)]
    }

    pub fn find(&self, name: &str, version: &str) -> Option<&Arc<Entry>> {
        self.versions(name).iter().find(|entry| entry.record.version == version)
    }

    /// The highest active release, or else deprecated release, or else prerelease.
    pub fn latest(&self, name: &str) -> Option<&Arc<Entry>> {
        let live = self.versions(name).iter().filter(|entry| !entry.is_offline());
        live.min_by_key(|e| (!e.version.pre.is_empty(), e.record.status == Status::Deprecated))
    }

    pub fn live(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.entries.iter().filter(|entry| !entry.is_offline())
    }

    /// The next revision.
    pub fn apply(&self, changes: Changes) -> Result<Self> {
        let mut next = if changes.is_whole { Self::default() } else { self.clone() };
        (next.position, next.failing) = (changes.position, OnceLock::new());
        let mut rows = changes.rows;
        // A registration needs its contract, and health and leases need their registration.
        rows.sort_by_key(|r| {
            (!r.key.starts_with(row::CONTRACT), !r.key.starts_with(row::REGISTRATION))
        });
        let mut contracts = HashMap::new();
        for found in rows {
            let (kind, id) = found.key.split_once('/').unwrap_or_default();
            match kind {
                row::GUARD => next.guard_revision = found.revision,
                row::POLICY => {
                    let PolicyRow { rules, unknown } = read(&found)?;
                    next.policy = Arc::new(rules.into());
                    // To ignore a newer replica's rule would be to break it.
                    if let Some(rule) = unknown.keys().next() {
                        return Err(internal(format!(
                            "the policy has `{rule}`; upgrade Toolwright"
                        )));
                    }
                }
                row::TOKEN => {
                    let access = Access {
                        token: read::<TokenRow>(&found)?.into(),
                        revision: found.revision,
                    };
                    Arc::make_mut(&mut next.tokens).insert(id.into(), access);
                }
                row::CONTRACT => {
                    contracts.insert(id.to_owned(), Arc::new(Contract::new(read(&found)?)?));
                }
                row::REGISTRATION => next.register(&found, contracts.remove(id))?,
                row::HEALTH | row::LEASES | row::MEMBERS => {
                    let (name, version) = id.rsplit_once('@').unwrap_or_default();
                    if let Ok(at) = next.locate(name, &version.parse().map_err(internal)?) {
                        update(Arc::make_mut(&mut next.entries[at]), kind, &found)?;
                    }
                }
                _ => {}
            }
            if !matches!(kind, row::GUARD | row::TOKEN | row::LEASES) {
                next.shown_revision = next.shown_revision.max(found.revision);
            }
        }
        let dates = next.live().filter_map(|entry| entry.record.offline_at);
        next.next_offline = dates.min().map(|date| date.as_millis());
        next.next_lapse = next.entries.iter().filter_map(|entry| entry.leases.next_end()).min();
        Ok(next)
    }

    fn locate(&self, name: &str, version: &Version) -> Result<usize, usize> {
        let wanted = (name, Reverse(version));
        self.entries.binary_search_by(|e| (&*e.record.name, Reverse(&e.version)).cmp(&wanted))
    }

    fn register(&mut self, found: &Row, contract: Option<Arc<Contract>>) -> Result<()> {
        let (record, record_revision): (Record, _) = (read(found)?, found.revision);
        let version = record.version.parse().map_err(internal)?;
        if contract.is_some() || record.status == Status::Offline {
            self.tools = Arc::default();
        }
        match (self.locate(&record.name, &version), contract) {
            (Ok(at), contract) => {
                let entry = Arc::make_mut(&mut self.entries[at]);
                if (&entry.record.token, &entry.record.runner) != (&record.token, &record.runner) {
                    entry.runner_revision = record_revision;
                }
                (entry.record, entry.record_revision) = (record, record_revision);
                if let Some(contract) = contract {
                    entry.contract = contract;
                }
            }
            (Err(at), Some(contract)) => {
                let (streaks, streaks_revision) = Default::default();
                let entry = Entry {
                    record,
                    record_revision,
                    runner_revision: record_revision,
                    version,
                    contract,
                    streaks,
                    streaks_revision,
                    leases: Leases::default(),
                    members_revision: 0,
                };
                self.entries.insert(at, Arc::new(entry));
            }
            (Err(_), None) => return Err(internal(format!("{} has no contract", found.key))),
        }
        Ok(())
    }
}

fn update(entry: &mut Entry, kind: &str, found: &Row) -> Result<()> {
    match kind {
        row::HEALTH => (entry.streaks, entry.streaks_revision) = (read(found)?, found.revision),
        row::LEASES => entry.leases = Leases::load(read(found)?, found.revision),
        _ => {
            entry.members_revision = found.revision;
            entry.runner_revision = entry.runner_revision.max(found.revision);
        }
    }
    Ok(())
}

fn read<T: DeserializeOwned>(row: &Row) -> Result<T> {
    // The error's text could quote a credential.
    let unreadable = |error: serde_json::Error| {
        internal(format!("the stored row {} is unreadable at byte {}", row.key, error.column()))
    };
    serde_json::from_str(&row.value).map_err(unreadable)
}
