use std::{collections::HashMap, sync::Arc};

use tokio::sync::Mutex;

use super::{Checkpoint, Store};
use crate::{BoxError, async_trait};

/// Checkpoints that last as long as the process. Clones share them.
#[derive(Clone, Debug, Default)]
pub struct MemoryStore(Arc<Mutex<HashMap<String, Checkpoint>>>);

impl MemoryStore {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }
}

#[async_trait]
impl Store for MemoryStore {
    async fn load(&self, run_id: &str) -> Result<Option<Checkpoint>, BoxError> {
        Ok(self.0.lock().await.get(run_id).cloned())
    }

    async fn save(&self, run_id: &str, checkpoint: Checkpoint) -> Result<bool, BoxError> {
        let mut runs = self.0.lock().await;
        let stored = runs.get(run_id).map_or(0, |stored| stored.revision);
        let is_next = checkpoint.revision.checked_sub(1) == Some(stored);
        if is_next {
            runs.insert(run_id.into(), checkpoint);
        }
        Ok(is_next)
    }

    async fn delete(&self, run_id: &str) -> Result<(), BoxError> {
        self.0.lock().await.remove(run_id);
        Ok(())
    }
}
