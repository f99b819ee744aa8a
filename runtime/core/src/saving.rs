//! Turns runs into checkpoints and back.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::{
    BoxError,
    checkpoint::{Checkpoint, CheckpointError, END, Grown, Store},
    error::CHECKPOINT_FORMAT,
    run::RunState,
    stored::Stored,
};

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
