//! What the registry needs of a store. Each method is one atomic, durable step.
//!
//! A store knows no rule of the registry. It holds rows of text, each with the revision that wrote
//! it, so that a replica can ask what has changed and can write on condition that nothing has.
//! Rows are never deleted. All times are milliseconds on the store's clock.

mod open;
mod recorder;
mod redis;
mod sqlite;
#[cfg(test)]
mod tests;

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::UNIX_EPOCH,
};

use async_trait::async_trait;
pub use open::open_sound;
pub use recorder::{Later, Recorder};
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use toolwright_client::api::{ApiError, Code};

use crate::error::StartError;

/// The most call records that one sweep removes.
pub const SWEEP_BATCH: usize = 1000;
/// Outcomes past this size share a budget of bytes.
const LARGE_OUTCOME: usize = 4096;
/// Takes the place of an outcome that the budget had no room for.
const DROPPED: &str = "dropped";
/// A full store still takes a commit up to this size, so that an admin can revoke.
const VITAL_BYTES: usize = 64 << 10;
/// About how many calls one page of them has.
const CALL_PAGE: usize = 64;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct StoreError(pub String);

impl From<StoreError> for ApiError {
    fn from(error: StoreError) -> Self {
        // An outage fails every request, so it is logged once in ten seconds.
        static LOGGED: AtomicU64 = AtomicU64::new(0);
        let period = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() / 10;
        if LOGGED.swap(period, Ordering::Relaxed) != period {
            tracing::error!(%error, "the store failed");
        }
        Self::new(Code::Unavailable, "the registry cannot use its store; try again shortly")
    }
}

impl From<StoreError> for StartError {
    fn from(error: StoreError) -> Self {
        Self::Store(error.0)
    }
}

pub type Stored<T> = Result<T, StoreError>;

#[async_trait]
pub trait Store: Send + Sync {
    /// The rows written after `since`, or all if the store's history does not contain it.
    async fn changes(&self, since: &Position) -> Stored<Changes>;

    /// Writes everything, or nothing and gives false if a condition fails.
    async fn commit(&self, commit: Commit) -> Stored<bool>;

    /// Entries of the audit log with their numbers, which count from 1.
    async fn audit(&self, after: u64, limit: usize) -> Stored<Vec<(u64, String)>>;

    /// Records each admission whose call is new, whose conditions hold and whose quotas have room,
    /// in order, and gives a verdict for each. Then stores each settlement whose call has no
    /// outcome yet, and the items.
    async fn record(&self, batch: Batch) -> Stored<Vec<Admitted>>;

    /// The next calls whose ids are from `from` on. A page ends with a millisecond.
    async fn calls(&self, from: u64) -> Stored<Vec<CallItem>>;

    /// Parts of the call log with their numbers, newest first. A number is about its time in
    /// microseconds.
    async fn log(&self, up_to: u64, limit: usize) -> Stored<Vec<(u64, String)>>;

    async fn call(&self, key: &CallKey) -> Stored<Option<StoredCall>>;

    async fn usage(&self, registration: &str) -> Stored<Vec<Usage>>;

    /// Takes or renews a lease unless another holder has it. A `term` of zero gives it up.
    async fn lease(&self, name: &str, holder: &str, term: u64) -> Stored<Lease>;

    /// Removes calls whose ids are older than `retention`, and never admits such an id again.
    /// Removes the log before `log_retention`.
    async fn sweep(&self, retention: u64, log_retention: u64) -> Stored<usize>;

    /// Fails if there is no room to record calls.
    async fn check_room(&self) -> Stored<()>;

    /// Rids its files of what has been overwritten, and leaves them whole.
    async fn scrub(&self, is_thorough: bool) -> Stored<()>;

    /// Signals other replicas' commits until the connection is lost. Polling makes up for gaps.
    async fn watch(&self, _changed: &Notify) -> Stored<()> {
        std::future::pending().await
    }

    /// The store's settings that put the registry's promises at risk.
    async fn weaknesses(&self) -> Vec<Weakness> {
        Vec::new()
    }
}

pub struct Weakness {
    pub message: String,
    /// Whether it is known to lose acknowledged writes, and not only able to.
    pub is_certain: bool,
}

#[derive(Debug, Default)]
pub struct Batch {
    pub admissions: Vec<Admission>,
    pub settlements: Vec<Settlement>,
    pub items: Vec<Item>,
    /// The most bytes of large outcomes to keep. The oldest give way.
    pub budget: u64,
}

impl Batch {
    fn writes(&self) -> bool {
        let admits = self.admissions.iter().any(|it| it.entry != CallEntry::Look);
        admits || !self.settlements.is_empty() || !self.items.is_empty()
    }
}

/// Something that is written as it is, over whatever has its key. Backups are made of these.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Item {
    Call(CallItem),
    Usage(String, Usage),
    /// Without a number, it is the newest.
    Log(Option<u64>, String),
    /// No unknown id from before this time is admitted.
    Horizon(u64),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallItem {
    pub created: u64,
    pub name: String,
    pub at: u64,
    pub record: String,
    pub outcome: Option<String>,
}

/// At most so many calls in so long from the first.
#[derive(Clone, Debug, PartialEq)]
pub struct Quota {
    pub name: String,
    pub calls: u32,
    pub per: u64,
}

/// A point in a store's history. The epoch is random, and new whenever the store starts empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub epoch: String,
    pub revision: u64,
}

#[derive(Debug)]
pub struct Changes {
    pub position: Position,
    pub now: u64,
    /// Whether `rows` replaces all that the reader has.
    pub is_whole: bool,
    pub rows: Vec<Row>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Row {
    pub key: String,
    pub revision: u64,
    pub value: String,
}

/// Keys, each with the revision that it must have. A missing row's is zero.
pub type Conditions = Vec<(String, u64)>;

#[derive(Clone, Debug, Default)]
pub struct Commit {
    pub conditions: Conditions,
    pub writes: Vec<(String, String)>,
    pub audit: Vec<String>,
}

impl Commit {
    fn is_vital(&self) -> bool {
        self.writes.iter().map(|(_, value)| value.len()).sum::<usize>() <= VITAL_BYTES
    }
}

#[derive(Clone, Debug)]
pub struct CallKey {
    /// The time in the call's id.
    pub created: u64,
    pub name: String,
}

/// Whose use of which registration a call counts as.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tally {
    pub registration: String,
    pub principal: String,
}

#[derive(Clone, Debug)]
pub struct Admission {
    pub key: CallKey,
    pub retention: u64,
    pub conditions: Conditions,
    /// The registration's offline date.
    pub before: Option<u64>,
    pub quotas: Vec<Quota>,
    pub record: String,
    pub entry: CallEntry,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CallEntry {
    ToSend(Tally),
    /// Recorded with this outcome, and never sent.
    Refused(String),
    /// Only judged. Nothing is written or spent.
    Look,
}

#[derive(Clone, Debug)]
pub struct Settlement {
    pub key: CallKey,
    pub outcome: Arc<str>,
    /// Whom the outcome counts against, as a contract violation.
    pub violator: Option<Tally>,
}

#[derive(Debug)]
pub enum Admitted {
    New,
    Known(StoredCall),
    /// A condition failed, or the offline date has come.
    Stale,
    /// The id is unknown, and older than the records.
    Expired,
    /// A quota is used up for so many milliseconds more.
    Limited(u64),
}

#[derive(Debug)]
pub struct StoredCall {
    pub record: String,
    pub admitted_at: u64,
    pub outcome: Option<String>,
    pub now: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub principal: String,
    pub calls: u64,
    pub last_call: u64,
    pub violations: u64,
}

#[derive(Debug)]
pub struct Lease {
    pub is_ours: bool,
    pub until: u64,
    pub holder: String,
}

fn unknown_format(what: &str, found: impl std::fmt::Display, ours: u32) -> StoreError {
    StoreError(format!(
        "its {what} has version {found} and this build reads up to {ours}; use the build that wrote it"
    ))
}
