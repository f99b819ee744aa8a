use std::{collections::BTreeMap, sync::Arc};

use tokio::sync::Mutex;

use super::{Checkpoint, Grown, Store};
use crate::{BoxError, async_trait};

/// Checkpoints that last as long as the process. Clones share them.
#[derive(Clone, Debug, Default)]
pub struct MemoryStore(Arc<Mutex<BTreeMap<String, Kept>>>);

/// A whole checkpoint, or its head and its messages.
#[derive(Debug)]
struct Kept(Checkpoint, Vec<String>);

impl MemoryStore {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }

    async fn put(
        &self,
        run_id: &str,
        head: Checkpoint,
        change: impl FnOnce(&mut Vec<String>),
    ) -> bool {
        let mut runs = self.0.lock().await;
        let is_next =
            head.revision.checked_sub(1) == Some(runs.get(run_id).map_or(0, |it| it.0.revision));
        if is_next {
            let mut messages = runs.remove(run_id).map(|it| it.1).unwrap_or_default();
            change(&mut messages);
            runs.insert(run_id.into(), Kept(head, messages));
        }
        is_next
    }
}

#[async_trait]
impl Store for MemoryStore {
    async fn load(&self, run_id: &str) -> Result<Option<Checkpoint>, BoxError> {
        Ok(self.0.lock().await.get(run_id).map(|Kept(head, messages)| match messages.is_empty() {
            true => head.clone(),
            false => Checkpoint::joined(head.revision, &head.json, messages),
        }))
    }

    async fn save(&self, run_id: &str, checkpoint: Checkpoint) -> Result<bool, BoxError> {
        Ok(self.put(run_id, checkpoint, Vec::clear).await)
    }

    async fn append(&self, run_id: &str, grown: Grown<'_>) -> Result<bool, BoxError> {
        let head = Checkpoint::new(grown.revision, &grown.head);
        Ok(self.put(run_id, head, |kept| kept.extend(grown.messages_from(kept.len()))).await)
    }

    async fn delete(&self, run_id: &str) -> Result<(), BoxError> {
        self.0.lock().await.remove(run_id);
        Ok(())
    }

    async fn ids(&self, prefix: &str) -> Result<Vec<String>, BoxError> {
        Ok(self.0.lock().await.keys().filter(|id| id.starts_with(prefix)).cloned().collect())
    }
}
