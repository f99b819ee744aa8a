//! Lets one caller at a time work on a session, across processes, with no clock in common.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::oneshot,
    task::JoinHandle,
    time::{Instant, sleep},
};

use super::{Checkpoint, CheckpointError, Store};

/// A lease whose revision stands still for this long has lost its holder.
const LAPSE: Duration = Duration::from_secs(10);
const RENEWAL: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(25);

/// Dropping it gives it up too, a moment later.
pub(crate) struct Lease {
    /// Takes whether to delete the lease's record.
    end: oneshot::Sender<bool>,
    renewing: JoinHandle<()>,
}

fn record(revision: u64, is_held: bool) -> Checkpoint {
    Checkpoint::new(revision, format!(r#"{{"held":{is_held}}}"#))
}

impl Lease {
    pub async fn take(store: Arc<dyn Store>, id: &str) -> Result<Self, CheckpointError> {
        let (key, mut revision, mut since) = (format!("lease/{id}"), 0, Instant::now());
        loop {
            let now = store.load(&key).await?.unwrap_or(record(0, false));
            if std::mem::replace(&mut revision, now.revision) != now.revision {
                since = Instant::now();
            }
            let is_free = now.json.contains("false") || since.elapsed() > LAPSE;
            if is_free && store.save(&key, record(revision + 1, true)).await? {
                let (end, ended) = oneshot::channel();
                return Ok(Self {
                    end,
                    renewing: tokio::spawn(renew(store, key, revision + 1, ended)),
                });
            }
            sleep(POLL).await;
        }
    }

    pub async fn end(self, deletes: bool) {
        self.end.send(deletes).ok();
        self.renewing.await.ok();
    }
}

/// If the store fails, the lease lapses. The run's own revisions still keep two holders apart.
async fn renew(
    store: Arc<dyn Store>,
    key: String,
    mut revision: u64,
    mut ended: oneshot::Receiver<bool>,
) {
    let deletes = loop {
        tokio::select! {
            deletes = &mut ended => break deletes == Ok(true),
            () = sleep(RENEWAL) => match store.save(&key, record(revision + 1, true)).await {
                Ok(true) => revision += 1,
                Ok(false) => return,
                Err(_) => {}
            },
        }
    };
    match deletes {
        true => drop(store.delete(&key).await),
        false => drop(store.save(&key, record(revision + 1, false)).await),
    }
}
