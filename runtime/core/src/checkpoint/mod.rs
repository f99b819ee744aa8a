//! Where runs are saved, so that they can wait for a decision and outlive their process.

pub(crate) mod lease;
mod memory;
#[cfg(feature = "sqlite")]
mod sqlite;

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

pub use memory::MemoryStore;
#[cfg(feature = "sqlite")]
pub use sqlite::SqliteStore;

pub use crate::error::CheckpointError;
use crate::{
    BoxError, Message, async_trait, error::CHECKPOINT_FORMAT, run::RunState, stored::Stored,
};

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
    messages: &'a [Message],
}

impl Grown<'_> {
    /// The text of each message from this position on.
    pub fn messages_from(&self, first: usize) -> Vec<String> {
        let text = |message: &Message| serde_json::json!(message.store()).to_string();
        self.messages.iter().skip(first).map(text).collect()
    }
}

/// What follows a checkpoint's last message.
const END: &str = "]}}";
/// A shorter run is saved whole.
const LONG_FROM: usize = 8;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format_version: u64,
    run: T,
}

pub(crate) async fn load(store: &dyn Store, id: &str) -> Result<Option<RunState>, CheckpointError> {
    #[derive(Deserialize)]
    struct Header {
        format_version: u64,
    }
    let Some(Checkpoint { revision, json }) = store.load(id).await? else { return Ok(None) };
    let damaged = |error: serde_json::Error| CheckpointError::Damaged(error.to_string());
    let Header { format_version } = serde_json::from_str(&json).map_err(damaged)?;
    if format_version > CHECKPOINT_FORMAT {
        return Err(CheckpointError::NewerFormat(format_version));
    }
    let Versioned { run, .. } = serde_json::from_str(&json).map_err(damaged)?;
    let run = RunState::load(run);
    if run.id != id {
        return Err(CheckpointError::Damaged("it holds another run".into()));
    }
    Ok(Some(RunState { revision, ..run }))
}

pub(crate) async fn save(store: &dyn Store, run: &mut RunState) -> Result<(), CheckpointError> {
    let long = (run.messages.len() >= LONG_FROM).then(|| std::mem::take(&mut run.messages));
    let json =
        serde_json::to_string(&Versioned { format_version: CHECKPOINT_FORMAT, run: run.store() });
    let (revision, is_long) = (run.revision.saturating_add(1), long.is_some());
    if let Some(messages) = long {
        run.messages = messages;
    }
    let json = json.map_err(BoxError::from)?;
    let saving = match json.strip_suffix(END).filter(|_| is_long) {
        Some(head) => {
            store.append(&run.id, Grown { revision, head: head.into(), messages: &run.messages })
        }
        None => store.save(&run.id, Checkpoint { revision, json }),
    };
    if !saving.await? {
        return Err(CheckpointError::Conflict);
    }
    run.revision = revision;
    Ok(())
}

/// The runs that wait, and that no other run called.
pub(crate) async fn waiting(store: &dyn Store) -> Result<Vec<String>, CheckpointError> {
    let mut found = Vec::new();
    for id in store.waiting().await? {
        match load(store, &id).await {
            Ok(run) => {
                found.extend(run.filter(|it| it.is_waiting() && !it.is_child()).map(|it| it.id))
            }
            Err(error @ CheckpointError::Store(_)) => return Err(error),
            Err(_) => {}
        }
    }
    Ok(found)
}

/// Deletes a run after its children, so that an interruption leaves nothing out of reach.
pub(crate) async fn forget(store: &dyn Store, id: &str) -> Result<(), CheckpointError> {
    let mut family = vec![id.to_owned()];
    let (mut seen, mut next) = (HashSet::from([id.to_owned()]), 0);
    while let Some(id) = family.get(next) {
        next += 1;
        let children = match load(store, id).await {
            Ok(run) => run.map(|run| run.children).unwrap_or_default(),
            Err(CheckpointError::Damaged(_)) => Vec::new(),
            Err(other) => return Err(other),
        };
        family.extend(children.into_iter().filter(|child| seen.insert(child.clone())));
    }
    for id in family.iter().rev() {
        store.delete(id).await?;
    }
    Ok(())
}
