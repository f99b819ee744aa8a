//! The far end of a brokered call's path: it picks an instance, and another if that one has
//! certainly not started the call.

use std::{
    sync::{Arc, Mutex, atomic::Ordering},
    time::Duration,
};

use tokio::time::sleep;
use toolwright::{
    __private::lock, BoxFuture, CallError, Context, ErrorCode, Executor, Json, Output, Ran,
    ToolSpec,
};
use toolwright_client::api::{Health, Instance, Kind};

use crate::{catalog::Entry, replica::Replica};

/// The pauses before each further try, unless the provider asks for longer.
const PAUSES: [Duration; 3] =
    [Duration::from_millis(50), Duration::from_millis(200), Duration::from_millis(800)];

pub struct Delivery {
    replica: Arc<Replica>,
    /// The registration that the call was accepted under.
    pub entry: Arc<Entry>,
    tried: Mutex<Vec<String>>,
}

impl Executor for Delivery {
    fn execute<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Output, CallError>> {
        Box::pin(self.send(tool, arguments, cx))
    }

    /// Only a REST service has rules of its own that can be checked without reaching it.
    fn rehearse<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Json, CallError>> {
        Box::pin(async move {
            let record = &self.entry.record;
            let Some(at) =
                self.entry.instances().next().filter(|_| record.runner.kind == Kind::Rest)
            else {
                return Ok(arguments);
            };
            self.replica.runners.executor(record, &at.url, cx)?.rehearse(tool, arguments, cx).await
        })
    }
}

impl Delivery {
    pub fn new(replica: &Arc<Replica>, entry: &Arc<Entry>) -> Self {
        Self { replica: replica.clone(), entry: entry.clone(), tried: Mutex::default() }
    }

    /// The instance that the call was last sent to.
    pub fn destination(&self) -> Option<String> {
        self.tried().last().cloned()
    }

    fn tried(&self) -> std::sync::MutexGuard<'_, Vec<String>> {
        lock(&self.tried)
    }

    async fn send(
        &self,
        tool: &ToolSpec,
        arguments: Json,
        cx: &Context,
    ) -> Result<Output, CallError> {
        let (mut entry, mut pauses) = (self.entry.clone(), PAUSES.iter());
        let (name, turn) = (tool.id().name(), self.replica.turn.fetch_add(1, Ordering::Relaxed));
        loop {
            let Some(instance) = choose(&entry, name, turn, &self.tried()) else {
                let message = format!("{} is down; try again later", tool.id());
                return Err(CallError::refused(ErrorCode::Unavailable, message));
            };
            self.tried().push(instance.url.clone());
            let outcome = match self.replica.runners.executor(&entry.record, &instance.url, cx) {
                Ok(executor) => executor.execute(tool, arguments.clone(), cx).await,
                Err(refusal) => Err(refusal),
            };
            let error = match outcome {
                Err(error) if is_the_instances_own(&error) => error,
                outcome => return outcome,
            };
            let next = choose(&entry, name, turn, &self.tried());
            if next.is_none_or(|next| self.tried().contains(&next.url)) {
                let pause =
                    error.retry_after.zip(pauses.next()).map(|(asked, least)| asked.max(*least));
                match pause.filter(|pause| Some(*pause) < cx.time_left()) {
                    Some(pause) => sleep(pause).await,
                    None => return Err(error),
                }
            }
            entry = self.as_it_is_now(error).await?;
        }
    }

    async fn as_it_is_now(&self, last: CallError) -> Result<Arc<Entry>, CallError> {
        let ((catalog, _), then) =
            (self.replica.current().await.map_err(|_| last)?, &self.entry.record);
        let (code, what) = match catalog.find(&then.name, &then.version) {
            Some(now) if now.is_offline() => (ErrorCode::CallNotAdmitted, "went offline"),
            Some(now) if now.record.token == then.token => return Ok(now.clone()),
            _ => (ErrorCode::AdmissionConflict, "was replaced"),
        };
        let message = format!("{} {what} while the call waited; resolve it again", then.id());
        Err(CallError::refused(code, message))
    }
}

/// One instance that is out, full or has another contract or key does not speak for the rest.
fn is_the_instances_own(error: &CallError) -> bool {
    use ErrorCode::*;
    error.ran == Ran::No && matches!(error.code, Unavailable | Overloaded | CallNotAdmitted)
}

/// A usable instance: the least tried, then one that is not degraded, and then by turns.
pub fn choose<'a>(
    entry: &'a Entry,
    tool: &str,
    turn: usize,
    tried: &[String],
) -> Option<&'a Instance> {
    let rank = |instance: &'a Instance| {
        let health = entry.standing_at(instance, Some(tool)).health;
        let tries = tried.iter().filter(|url| **url == instance.url).count();
        (health != Health::Down).then_some(((tries, health == Health::Degraded), instance))
    };
    let mut usable: Vec<_> = entry.instances().filter_map(rank).collect();
    let best = usable.iter().map(|(rank, _)| *rank).min()?;
    usable.retain(|(rank, _)| *rank == best);
    Some(usable[turn % usable.len()].1)
}
