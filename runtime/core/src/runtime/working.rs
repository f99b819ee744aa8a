//! The runs that are at work in this process, so that one can be stopped by its id.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard},
    time::Duration,
};

use tokio::{sync::oneshot, time::timeout};

use crate::{Cancellation, Message, RunErrorKind, sync::lock};

/// A run stops well within this, unless nobody polls it.
const PATIENCE: Duration = Duration::from_secs(3);

/// Each with those who wait for its history. Two copies of one run differ in their number.
type Runs = BTreeMap<(String, u64), (Cancellation, Vec<oneshot::Sender<Vec<Message>>>)>;

#[derive(Default)]
pub(crate) struct Working(Mutex<Runs>);

/// A run's place among them, until it is dropped.
pub(super) struct Place<'a>(&'a Working, (String, u64));

impl Working {
    fn runs(&self) -> MutexGuard<'_, Runs> {
        lock(&self.0)
    }

    pub(super) fn enter(&self, id: &str, signal: Cancellation) -> Place<'_> {
        let mut runs = self.runs();
        let last = runs.range((id.into(), 0)..(id.into(), u64::MAX)).next_back();
        let key = (id.to_owned(), last.map_or(0, |((_, number), _)| number + 1));
        runs.insert(key.clone(), (signal, Vec::new()));
        Place(self, key)
    }

    /// Signals the run and waits for it to stop. None if it is not at work here.
    pub(super) async fn stop(&self, id: &str) -> Option<Result<Vec<Message>, RunErrorKind>> {
        let mut endings = Vec::new();
        for (_, (signal, waiting)) in self.runs().range_mut((id.into(), 0)..(id.into(), u64::MAX)) {
            let (sender, ending) = oneshot::channel();
            waiting.push(sender);
            endings.push(ending);
            signal.cancel();
        }
        let mut history = None;
        for ending in endings {
            let ended = timeout(PATIENCE, ending).await.map_err(|_| RunErrorKind::Busy);
            history = ended.map(Result::ok).transpose().or(history);
        }
        history
    }
}

impl Place<'_> {
    pub(super) fn tell(&self, history: impl Fn() -> Vec<Message>) {
        let waiting = self.0.runs().get_mut(&self.1).map(|run| std::mem::take(&mut run.1));
        waiting.into_iter().flatten().for_each(|to| drop(to.send(history())));
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.0.runs().remove(&self.1);
    }
}
