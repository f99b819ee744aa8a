//! The catalog at one revision: immutable, in memory, and made from the store's rows alone.

mod contract;
mod dependencies;
mod draft;
mod entry;
mod leases;
mod lookup;
pub mod policy;
pub mod row;
mod shelf;
mod sight;
mod view;

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, OnceLock},
};

pub use contract::{Compiled, Contract, likenesses};
pub use draft::Draft;
use entry::Learned;
pub use entry::{Entry, Record, registration_of};
pub use leases::Leases;
pub use lookup::{no_such_version, shown};
use policy::{Rules, Viewer};
use semver::Version;
use serde::de::DeserializeOwned;
pub use shelf::Facet;
use shelf::Shelved;
use toolwright::{ToolId, meaning::Meaning};
use toolwright_client::api::{Status, Token};
use toolwright_contract::shape::Shape;

use crate::{
    error::{Result, internal},
    guard::place,
    keys::Keys,
    rows::{KeyRow, PolicyRow, TokenRow},
    store::{Changes, Position, Row},
};

#[derive(Clone, Debug)]
pub struct Access {
    pub token: Token,
    pub revision: u64,
}

#[derive(Clone, Default)]
pub struct Catalog {
    pub position: Position,
    pub guard_revision: u64,
    pub policy_revision: u64,
    /// The last revision that changed what a listing shows.
    shown_revision: u64,
    pub rules: Arc<Rules>,
    pub keys: Keys,
    pub key: KeyRow,
    pub meaning: Option<Meaning>,
    /// Toolsets' names with the versions that were purged.
    pub purged: Arc<HashSet<(String, Version)>>,
    pub tokens: Arc<HashMap<String, Access>>,
    /// By name, and then newest first.
    pub entries: Vec<Arc<Entry>>,
    /// The earliest offline date that is still to come.
    pub next_offline: Option<u64>,
    /// When the first lease runs out.
    pub next_lapse: Option<u64>,
    has_drift: bool,
    pub shelved: Shelved,
    derived: Derived,
}

/// What is worked out from one catalog when it is first needed.
#[derive(Default)]
struct Derived {
    /// Capabilities that are of no use now, each with the one that is to blame.
    failing: OnceLock<HashMap<String, String>>,
    views: Mutex<HashMap<Viewer, Arc<Catalog>>>,
}

/// A catalog is cloned in order to be changed.
impl Clone for Derived {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// The highest active release, or else deprecated release, or else prerelease, of versions that
/// come newest first.
pub fn latest<'a>(versions: impl Iterator<Item = &'a Arc<Entry>>) -> Option<&'a Arc<Entry>> {
    let live = versions.filter(|entry| !entry.is_offline());
    live.min_by_key(|e| (!e.version.pre.is_empty(), e.record.status == Status::Deprecated))
}

pub fn shape_id(registration: &str, tool: &str) -> String {
    format!("{registration}\n{tool}")
}

impl Catalog {
    pub fn empty(keys: Keys, meaning: Option<Meaning>) -> Self {
        Self { keys, meaning, ..Self::default() }
    }

    pub fn lacking_headers(&self) -> Vec<String> {
        self.live().filter(|it| it.record.has_lost_headers).map(|it| it.record.id()).collect()
    }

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

    pub fn latest(&self, name: &str) -> Option<&Arc<Entry>> {
        latest(self.versions(name).iter())
    }

    pub fn live(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.entries.iter().filter(|entry| !entry.is_offline())
    }

    /// The next revision.
    pub fn apply(&self, changes: Changes) -> Result<Self> {
        let mut next = match changes.is_whole {
            true => Self::empty(self.keys.clone(), self.meaning.clone()),
            false => self.clone(),
        };
        let (rules, mut added) = (next.rules.clone(), Vec::new());
        next.position = changes.position;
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
                    (next.rules, next.policy_revision) =
                        (Rules::new(rules.into()).into(), found.revision);
                    // To ignore a newer replica's rule would be to break it.
                    if let Some(rule) = unknown.keys().next() {
                        return Err(internal(format!(
                            "the policy has `{rule}`; upgrade Toolwright"
                        )));
                    }
                }
                row::KEY => next.key = read(&found)?,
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
                row::REGISTRATION => added.extend(next.register(&found, contracts.remove(id))?),
                row::HEALTH | row::LEASES | row::MEMBERS | row::SHAPE => {
                    let (id, tool) = id.split_once('\n').unwrap_or((id, ""));
                    let (name, version) = id.rsplit_once('@').unwrap_or_default();
                    if let Ok(at) = next.locate(name, &version.parse().map_err(internal)?) {
                        let entry = Arc::make_mut(&mut next.entries[at]);
                        update(entry, kind, tool, &found)?;
                        next.shown_revision = next.shown_revision.max(entry.findings_revision);
                    }
                }
                _ => {}
            }
            if !matches!(kind, row::GUARD | row::TOKEN | row::LEASES | row::KEY | row::SHAPE) {
                next.shown_revision = next.shown_revision.max(found.revision);
            }
        }
        if !Arc::ptr_eq(&rules, &next.rules) {
            for entry in &mut next.entries {
                Arc::make_mut(entry).rulings = next.rules.rulings(entry.contract.tools());
            }
        }
        (next.next_offline, next.next_lapse, next.has_drift) = Default::default();
        for entry in &next.entries {
            let date = entry.record.offline_at.filter(|_| !entry.is_offline());
            next.next_offline =
                next.next_offline.into_iter().chain(date.map(|it| it.as_millis())).min();
            next.next_lapse = next.next_lapse.into_iter().chain(entry.leases.next_end()).min();
            next.has_drift |= entry.streaks.values().any(|streak| !streak.drift.is_empty());
        }
        added.sort_by(|a, b| (&a.record.name, &b.version).cmp(&(&b.record.name, &a.version)));
        next.shelved = next.shelved.with(&added, next.live(), next.meaning.as_ref());
        Ok(next)
    }

    fn locate(&self, name: &str, version: &Version) -> Result<usize, usize> {
        let wanted = (name, Reverse(version));
        self.entries.binary_search_by(|e| (&*e.record.name, Reverse(&e.version)).cmp(&wanted))
    }

    /// Gives the entry if its tools are new.
    fn register(
        &mut self,
        found: &Row,
        contract: Option<Arc<Contract>>,
    ) -> Result<Option<Arc<Entry>>> {
        let record = read::<Record>(found)?.opened_with(&self.keys);
        let version: Version = record.version.parse().map_err(internal)?;
        let at = self.locate(&record.name, &version);
        if record.is_purged {
            drop(at.map(|at| self.entries.remove(at)));
            Arc::make_mut(&mut self.purged).insert((record.name, version));
            return Ok(None);
        }
        let at = match (at, &contract) {
            (Ok(at), _) => at,
            (Err(at), Some(contract)) => {
                self.entries
                    .insert(at, Entry::new(record.clone(), version, contract.clone()).into());
                at
            }
            (Err(_), None) => return Err(internal(format!("{} has no contract", found.key))),
        };
        let (entry, is_new) = (Arc::make_mut(&mut self.entries[at]), contract.is_some());
        if is_new || entry.record.runner != record.runner {
            entry.runner_revision = found.revision;
        }
        (entry.record, entry.record_revision) = (record, found.revision);
        if let Some(contract) = contract {
            (entry.rulings, entry.contract) = (self.rules.rulings(contract.tools()), contract);
        }
        note_places(entry);
        Ok(Some(self.entries[at].clone()).filter(|entry| is_new && !entry.is_offline()))
    }
}

fn note_places(entry: &mut Entry) {
    entry.places = entry.instances().filter_map(|at| Some(place(&at.url.parse().ok()?))).collect();
}

fn update(entry: &mut Entry, kind: &str, tool: &str, found: &Row) -> Result<()> {
    match kind {
        row::HEALTH => (entry.streaks, entry.streaks_revision) = (read(found)?, found.revision),
        row::LEASES => {
            entry.leases = Leases::load(read(found)?, found.revision);
            note_places(entry);
        }
        row::SHAPE => {
            let shape: Shape = read::<Option<_>>(found)?.unwrap_or_default();
            let findings = shape.findings(&ToolId::new(&entry.record.name, tool));
            if entry.shapes.get(tool).map_or(&[][..], |it| &it.findings) != findings {
                entry.findings_revision = entry.findings_revision.max(found.revision);
            }
            entry
                .shapes
                .insert(tool.into(), Learned { shape, findings, revision: found.revision }.into());
        }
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
