//! Stores calls in groups. What waits while one group is stored makes the next, so that many
//! calls share one exchange with the store and one sync to disk.

use std::sync::Arc;

use tokio::sync::{mpsc, oneshot};

use super::*;

/// Keeps a group of the largest results within what Redis takes as one command.
const MOST_IN_A_GROUP: usize = 64;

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
            let mut steps = Vec::new();
            while queue.recv_many(&mut steps, MOST_IN_A_GROUP).await > 0 {
                if let Err(error) = Group::from_iter(steps.drain(..)).record(&*store).await {
                    // Or else a queue would build in an outage, each group with its own time-out.
                    Group::from_iter(std::iter::from_fn(|| queue.try_recv().ok()))
                        .replies
                        .fail(&error);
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

impl FromIterator<Step> for Group {
    fn from_iter<Steps: IntoIterator<Item = Step>>(steps: Steps) -> Self {
        let mut group = Self::default();
        for step in steps {
            match step {
                Step::Admit(admission, reply) => {
                    group.admissions.push(admission);
                    group.replies.admitting.push(reply);
                }
                Step::Settle(settlement, reply) => {
                    group.settlements.push(settlement);
                    group.replies.settling.push(reply);
                }
            }
        }
        group
    }
}

impl Group {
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
