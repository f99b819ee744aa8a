use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::as_text;
use crate::BoxError;

/// The version of the checkpoint format that this build writes, and the newest that it reads.
pub(crate) const CHECKPOINT_FORMAT: u64 = 1;

/// Why a run could not be saved or loaded. The stored checkpoint is left as it is.
#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CheckpointError {
    /// The store failed.
    #[error("the checkpoint store failed: {0}")]
    Store(#[serde(with = "as_text")] Arc<dyn std::error::Error + Send + Sync>),
    /// Somebody else saved the run in between, and carries it on.
    #[error("another process has taken this run over; leave the run to it")]
    Conflict,
    /// It is not a checkpoint.
    #[error("the checkpoint is damaged ({0}); restore it from a backup, or forget the run")]
    Damaged(String),
    /// A later release wrote it.
    #[error(
        "the checkpoint has format version {0}, and this build reads {CHECKPOINT_FORMAT}; upgrade Toolwright"
    )]
    NewerFormat(u64),
}

impl From<BoxError> for CheckpointError {
    fn from(error: BoxError) -> Self {
        Self::Store(error.into())
    }
}
