//! Stores calls in groups. What waits while one group is stored makes the next, so that many
//! calls share one exchange with the store and one sync to disk.

use std::{any::Any, sync::Arc, time::Duration};

use tokio::{
    sync::{mpsc, oneshot},
    task::JoinSet,
    time::{Instant, timeout_at},
};

use super::*;

/// A group is closed at either, so that storing it stays quick and within Redis's limits.
const MOST_STEPS: usize = 512;
const OUTCOME_BYTES: usize = 4 << 20;
/// How long what nobody waits for may wait for a write to go with.
const LINGER: Duration = Duration::from_millis(50);

type Reply<T> = oneshot::Sender<Stored<T>>;

/// What is written behind a call, with no sync of its own.
pub enum Later {
    /// A call that has ended, with whatever must be held until it is written.
    Call(Box<(Admission, Settlement)>, Box<dyn Any + Send>),
    Line(String),
    Item(Item),
}

enum Step {
    Admit(Admission, Reply<Admitted>),
    Settle(Settlement, Reply<()>),
    Later(Later),
    Flush(Reply<()>),
}

pub struct Recorder(mpsc::UnboundedSender<Step>);

impl Recorder {
    pub fn start(store: Arc<dyn Store>, budget: u64) -> Self {
        let (sender, queue) = mpsc::unbounded_channel();
        tokio::spawn(work(store, budget, queue));
        Self(sender)
    }

    pub async fn admit(&self, admission: Admission) -> Stored<Admitted> {
        self.ask(|reply| Step::Admit(admission, reply)).await
    }

    pub async fn settle(&self, settlement: Settlement) -> Stored<()> {
        self.ask(|reply| Step::Settle(settlement, reply)).await
    }

    pub fn later(&self, later: Later) {
        drop(self.0.send(Step::Later(later)));
    }

    /// Writes all that was left for later.
    pub async fn flush(&self) -> Stored<()> {
        self.ask(Step::Flush).await
    }

    async fn ask<T>(&self, step: impl FnOnce(Reply<T>) -> Step) -> Stored<T> {
        let (reply, answer) = oneshot::channel();
        // A step that is not queued drops its reply.
        drop(self.0.send(step(reply)));
        answer.await.unwrap_or_else(|_| Err(StoreError("the registry has stopped".into())))
    }
}

async fn work(store: Arc<dyn Store>, budget: u64, mut queue: mpsc::UnboundedReceiver<Step>) {
    let (mut behind, mut writing) = (Behind::default(), JoinSet::new());
    loop {
        let first = match behind.due {
            Some(due) => timeout_at(due, queue.recv()).await.ok().flatten(),
            None => queue.recv().await,
        };
        if first.is_none() && behind.due.is_none() {
            return drop(writing.join_next().await);
        }
        let is_idle = first.is_none();
        let Group { mut batch, replies } = Group::gather(first, &mut queue, &mut behind);
        let goes_along = batch.writes() || !replies.settling.is_empty();
        let mut held = Vec::new();
        if goes_along || is_idle || behind.is_due() {
            // One write at a time, so that they keep their order and no backlog builds.
            writing.join_next().await;
            let due = std::mem::take(&mut behind);
            match goes_along {
                true => held = due.join(&mut batch),
                // Calls that only look go on meanwhile.
                false => drop(writing.spawn(due.write(store.clone(), budget))),
            }
        }
        let recorded = match batch.admissions.is_empty() && !batch.writes() {
            true => Ok(Vec::new()),
            false => store.record(Batch { budget, ..batch }).await,
        };
        match recorded {
            Ok(verdicts) => replies.succeed(verdicts),
            Err(error) => {
                replies.fail(&error);
                // Or else a queue would build in an outage, each group with its own time-out.
                while let Ok(first) = queue.try_recv() {
                    Group::gather(Some(first), &mut queue, &mut Behind::default())
                        .replies
                        .fail(&error);
                }
                drop(ApiError::from(error));
            }
        }
        drop(held);
    }
}

#[derive(Default)]
struct Behind {
    batch: Batch,
    lines: String,
    held: Vec<Box<dyn Any + Send>>,
    bytes: usize,
    due: Option<Instant>,
}

impl Behind {
    fn add(&mut self, later: Later) {
        self.due.get_or_insert_with(|| Instant::now() + LINGER);
        match later {
            Later::Call(call, held) => {
                self.bytes += call.1.outcome.len();
                self.batch.admissions.push(call.0);
                self.batch.settlements.push(call.1);
                self.held.push(held);
            }
            Later::Line(line) => self.lines.extend([&line, "\n"]),
            Later::Item(item) => self.batch.items.push(item),
        }
    }

    fn is_due(&self) -> bool {
        let is_full = self.held.len() >= MOST_STEPS || self.bytes >= OUTCOME_BYTES;
        is_full || self.due.is_some_and(|due| due <= Instant::now())
    }

    async fn write(self, store: Arc<dyn Store>, budget: u64) {
        let mut batch = Batch { budget, ..Batch::default() };
        let _held = self.join(&mut batch);
        drop(store.record(batch).await.map_err(ApiError::from));
    }

    /// Its admissions go last, so that verdicts still line up with those who wait for them.
    fn join(mut self, batch: &mut Batch) -> Vec<Box<dyn Any + Send>> {
        batch.admissions.append(&mut self.batch.admissions);
        batch.settlements.append(&mut self.batch.settlements);
        batch.items.append(&mut self.batch.items);
        batch.items.extend((!self.lines.is_empty()).then_some(Item::Log(None, self.lines)));
        self.held
    }
}

#[derive(Default)]
struct Group {
    batch: Batch,
    replies: Replies,
}

#[derive(Default)]
struct Replies {
    admitting: Vec<Reply<Admitted>>,
    settling: Vec<Reply<()>>,
}

impl Group {
    fn gather(
        first: Option<Step>,
        queue: &mut mpsc::UnboundedReceiver<Step>,
        behind: &mut Behind,
    ) -> Self {
        let (mut group, mut bytes) = (Self::default(), 0);
        let waiting = std::iter::from_fn(|| queue.try_recv().ok());
        for step in first.into_iter().chain(waiting).take(MOST_STEPS) {
            match step {
                Step::Admit(admission, reply) => {
                    group.batch.admissions.push(admission);
                    group.replies.admitting.push(reply);
                }
                Step::Settle(settlement, reply) => {
                    bytes += settlement.outcome.len();
                    group.batch.settlements.push(settlement);
                    group.replies.settling.push(reply);
                }
                Step::Later(later) => behind.add(later),
                Step::Flush(reply) => group.replies.settling.push(reply),
            }
            if bytes + behind.bytes >= OUTCOME_BYTES {
                break;
            }
        }
        group
    }
}

impl Replies {
    fn succeed(self, verdicts: Vec<Admitted>) {
        self.admitting.into_iter().zip(verdicts).for_each(|(to, it)| drop(to.send(Ok(it))));
        self.settling.into_iter().for_each(|to| drop(to.send(Ok(()))));
    }

    fn fail(self, error: &StoreError) {
        self.admitting.into_iter().for_each(|to| drop(to.send(Err(error.clone()))));
        self.settling.into_iter().for_each(|to| drop(to.send(Err(error.clone()))));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_is_closed_by_count_or_size_and_loses_no_step() {
        let (sender, mut queue) = mpsc::unbounded_channel();
        for size in [OUTCOME_BYTES / 2; 3].into_iter().chain([1; 600]) {
            let key = CallKey { created: 0, name: String::new() };
            let settlement = Settlement { key, outcome: "x".repeat(size).into(), violator: None };
            drop(sender.send(Step::Settle(settlement, oneshot::channel().0)));
        }
        let mut next =
            || Group::gather(None, &mut queue, &mut Behind::default()).batch.settlements.len();
        assert_eq!([next(), next(), next(), next()], [2, 512, 89, 0]);
    }
}
