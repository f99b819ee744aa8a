//! Stores calls in groups. What waits while one group is stored makes the next, so that many
//! calls share one exchange with the store and one sync to disk.

use std::sync::Arc;

use tokio::sync::{mpsc, oneshot};

use super::*;

/// A group is closed at either, so that storing it stays quick and within Redis's limits.
const MOST_STEPS: usize = 256;
const OUTCOME_BYTES: usize = 4 << 20;

type Reply<T> = oneshot::Sender<Stored<T>>;

enum Step {
    Admit(Admission, Reply<Admitted>),
    Settle(Settlement, Reply<()>),
}

pub struct Recorder(mpsc::UnboundedSender<Step>);

impl Recorder {
    pub fn start(store: Arc<dyn Store>) -> Self {
        let (sender, mut queue) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            while let Some(first) = queue.recv().await {
                let group = Group::gather(first, &mut queue);
                if let Err(error) = group.record(&*store).await {
                    // Or else a queue would build in an outage, each group with its own time-out.
                    while let Ok(first) = queue.try_recv() {
                        Group::gather(first, &mut queue).replies.fail(&error);
                    }
                }
            }
        });
        Self(sender)
    }

    pub async fn admit(&self, admission: Admission) -> Stored<Admitted> {
        self.ask(|reply| Step::Admit(admission, reply)).await
    }

    pub async fn settle(&self, settlement: Settlement) -> Stored<()> {
        self.ask(|reply| Step::Settle(settlement, reply)).await
    }

    async fn ask<T>(&self, step: impl FnOnce(Reply<T>) -> Step) -> Stored<T> {
        let (reply, answer) = oneshot::channel();
        // A step that is not queued drops its reply.
        drop(self.0.send(step(reply)));
        answer.await.unwrap_or_else(|_| Err(StoreError("the registry has stopped".into())))
    }
}

#[derive(Default)]
struct Group {
    admissions: Vec<Admission>,
    settlements: Vec<Settlement>,
    replies: Replies,
}

#[derive(Default)]
struct Replies {
    admitting: Vec<Reply<Admitted>>,
    settling: Vec<Reply<()>>,
}

impl Group {
    fn gather(first: Step, queue: &mut mpsc::UnboundedReceiver<Step>) -> Self {
        let (mut group, mut bytes) = (Self::default(), 0);
        let waiting = std::iter::from_fn(|| queue.try_recv().ok());
        for step in [first].into_iter().chain(waiting).take(MOST_STEPS) {
            match step {
                Step::Admit(admission, reply) => {
                    group.admissions.push(admission);
                    group.replies.admitting.push(reply);
                }
                Step::Settle(settlement, reply) => {
                    bytes += settlement.outcome.len();
                    group.settlements.push(settlement);
                    group.replies.settling.push(reply);
                }
            }
            if bytes >= OUTCOME_BYTES {
                break;
            }
        }
        group
    }

    async fn record(self, store: &dyn Store) -> Stored<()> {
        match store.record(self.admissions, self.settlements).await {
            Ok(verdicts) => self.replies.succeed(verdicts),
            Err(error) => {
                self.replies.fail(&error);
                return Err(error);
            }
        }
        Ok(())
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
        for size in [OUTCOME_BYTES / 2; 3].into_iter().chain([1; 300]) {
            let key = CallKey { created: 0, name: String::new() };
            let settlement = Settlement { key, outcome: "x".repeat(size).into(), violator: None };
            drop(sender.send(Step::Settle(settlement, oneshot::channel().0)));
        }
        let next = || Some(Group::gather(queue.try_recv().ok()?, &mut queue).settlements.len());
        assert_eq!(Vec::from_iter(std::iter::from_fn(next)), [2, 256, 45]);
    }
}
