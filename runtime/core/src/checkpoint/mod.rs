//! Where runs are saved, so that they can wait for a decision and outlive their process.

pub(crate) mod lease;
mod memory;
#[cfg(feature = "sqlite")]
mod sqlite;

pub use memory::MemoryStore;
#[cfg(feature = "sqlite")]
pub use sqlite::SqliteStore;

pub use crate::error::CheckpointError;
use crate::{BoxError, Message, async_trait, stored::Stored};

/// A run as JSON text, and how many times it has been saved.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checkpoint {
    /// 1 at the first save, and one more at each later one.
    pub revision: u64,
    /// The run.
    pub json: String,
}

impl Checkpoint {
    /// A checkpoint as a store has kept it.
    pub fn new(revision: u64, json: impl Into<String>) -> Self {
        Self { revision, json: json.into() }
    }

    /// A checkpoint from the pieces of a [`Grown`].
    pub fn joined(revision: u64, head: &str, messages: impl AsRef<[String]>) -> Self {
        Self { revision, json: [head, &messages.as_ref().join(","), END].concat() }
    }
}

/// Keeps the newest checkpoint of each run. Leases on sessions are kept in the same way, and so are
/// Temporal's large values.
#[async_trait]
pub trait Store: Send + Sync + 'static {
    /// The run's checkpoint.
    async fn load(&self, run_id: &str) -> Result<Option<Checkpoint>, BoxError>;

    /// In one atomic step: saves durably and gives `true` if the stored revision is the one just
    /// before, or if there is none and this is the first. Otherwise changes nothing.
    async fn save(&self, run_id: &str, checkpoint: Checkpoint) -> Result<bool, BoxError>;

    /// Removes the run's checkpoint, if there is one.
    async fn delete(&self, run_id: &str) -> Result<(), BoxError>;

    /// As [`save`](Self::save), for a long run. A store that keeps the messages apart writes only the
    /// head and the new ones, and joins them again in `load`.
    async fn append(&self, run_id: &str, grown: Grown<'_>) -> Result<bool, BoxError> {
        let whole = Checkpoint::joined(grown.revision, &grown.head, grown.messages_from(0));
        self.save(run_id, whole).await
    }

    /// Every id that starts with `prefix`. Listing sessions and waiting runs needs this.
    async fn ids(&self, _prefix: &str) -> Result<Vec<String>, BoxError> {
        Err("it cannot list what it has; implement `Store::ids`".into())
    }

    /// The ids of all runs that wait, and perhaps of others.
    async fn waiting(&self) -> Result<Vec<String>, BoxError> {
        self.ids("").await
    }
}

/// A checkpoint in pieces. A run's messages never change once they are saved.
#[derive(Debug)]
#[non_exhaustive]
pub struct Grown<'a> {
    /// One more than the last.
    pub revision: u64,
    /// The text before the first message.
    pub head: String,
    pub(crate) messages: &'a [Message],
}

impl Grown<'_> {
    /// The text of each message from this position on.
    pub fn messages_from(&self, first: usize) -> Vec<String> {
        let text = |message: &Message| serde_json::json!(message.store()).to_string();
        self.messages.iter().skip(first).map(text).collect()
    }
}

/// What follows a checkpoint's last message.
pub(crate) const END: &str = "]}}";
