//! Where runs are saved, so that they can wait for a decision and outlive their process.

mod memory;
#[cfg(feature = "sqlite")]
mod sqlite;

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

pub use memory::MemoryStore;
#[cfg(feature = "sqlite")]
pub use sqlite::SqliteStore;

pub use crate::error::CheckpointError;
use crate::{BoxError, async_trait, error::CHECKPOINT_FORMAT, run::RunState, stored::Stored};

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
}

/// Keeps the newest checkpoint of each run.
#[async_trait]
pub trait Store: Send + Sync + 'static {
    /// The run's checkpoint.
    async fn load(&self, run_id: &str) -> Result<Option<Checkpoint>, BoxError>;

    /// In one atomic step: saves durably and gives `true` if the stored revision is the one just
    /// before, or if there is none and this is the first. Otherwise changes nothing.
    async fn save(&self, run_id: &str, checkpoint: Checkpoint) -> Result<bool, BoxError>;

    /// Removes the run's checkpoint, if there is one.
    async fn delete(&self, run_id: &str) -> Result<(), BoxError>;
}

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
    let json =
        serde_json::to_string(&Versioned { format_version: CHECKPOINT_FORMAT, run: run.store() });
    let revision = run.revision.saturating_add(1);
    if !store.save(&run.id, Checkpoint { revision, json: json.map_err(BoxError::from)? }).await? {
        return Err(CheckpointError::Conflict);
    }
    run.revision = revision;
    Ok(())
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
