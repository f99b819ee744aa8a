//! What passes between a running call and whoever made it: progress, and the server's questions.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use serde_json::{Value, json};
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, sleep_until},
};
use tokio_util::sync::CancellationToken;
use toolwright::{__private::lock, Context};

/// How long reports of progress can keep a call alive.
pub const LONGEST_CALL: Duration = Duration::from_secs(10 * 60);

/// How many messages of a call can wait for their reader.
pub const UNREAD: usize = 256;

/// A burst of progress must leave room for questions.
pub fn has_room_for_progress<T>(queue: &mpsc::Sender<T>) -> bool {
    queue.capacity() > UNREAD / 4
}

/// In a call's context: it ends after this long with no sign of life.
#[derive(Clone, Copy, Debug)]
pub struct Quiet(pub Duration);

/// The parameters of MCP's messages.
pub enum Heard {
    /// A report of progress.
    Progress(Value),
    /// An elicitation, and where its result goes.
    Question(Value, oneshot::Sender<Value>),
}

/// In a call's context: where its progress and questions go.
#[derive(Clone)]
pub struct Relay {
    sink: Arc<dyn Fn(Heard) + Send + Sync>,
    /// The last sign of life, and how many questions are open.
    pulse: Arc<Mutex<(Instant, usize)>>,
    overdue: CancellationToken,
}

impl Relay {
    fn to(sink: impl Fn(Heard) + Send + Sync + 'static) -> Self {
        let pulse = Arc::new(Mutex::new((Instant::now(), 0)));
        Self { sink: Arc::new(sink), pulse, overdue: CancellationToken::new() }
    }

    /// Progress that a slow reader has no room for is dropped.
    pub fn channel() -> (Self, mpsc::Receiver<Heard>) {
        let (sender, heard) = mpsc::channel(UNREAD);
        let sink = move |it| {
            if matches!(it, Heard::Question(..)) || has_room_for_progress(&sender) {
                drop(sender.try_send(it));
            }
        };
        (Self::to(sink), heard)
    }

    /// The context's own, or one that reports to its listener and answers no question.
    pub fn of(cx: &Context) -> Self {
        cx.value().cloned().unwrap_or_else(|| {
            let cx = cx.clone();
            Self::to(move |heard| {
                if let Heard::Progress(report) = heard {
                    let fraction = report["progress"].as_f64().zip(report["total"].as_f64());
                    cx.progress(
                        report["message"].as_str().unwrap_or_default(),
                        fraction.map(|(done, all)| done / all),
                    );
                }
            })
        })
    }

    /// Notes a sign of life, and that so many more questions are open.
    fn beat(&self, questions: isize) {
        let mut pulse = lock(&self.pulse);
        *pulse = (Instant::now(), pulse.1.saturating_add_signed(questions));
    }

    /// Passes on the parameters of a progress notification.
    pub fn progress(&self, report: Value) {
        self.beat(0);
        (self.sink)(Heard::Progress(report));
    }

    /// The result of an elicitation. It is cancelled if there is nobody to ask. Dropping the future
    /// withdraws the question.
    pub async fn ask(&self, question: Value) -> Value {
        struct Open<'a>(&'a Relay);
        impl Drop for Open<'_> {
            fn drop(&mut self) {
                self.0.beat(-1);
            }
        }
        let ((sender, answer), _open) = (oneshot::channel(), Open(self));
        self.beat(1);
        (self.sink)(Heard::Question(question, sender));
        answer.await.unwrap_or_else(|_| json!({"action": "cancel"}))
    }

    /// Notes that whoever runs the call has found it silent for too long.
    pub fn give_up(&self) {
        self.overdue.cancel();
    }

    /// Waits until the call is given up, or has had neither progress nor an open question for `quiet`.
    pub async fn overdue(&self, quiet: Option<Duration>) {
        match quiet {
            Some(quiet) => drop(self.overdue.run_until_cancelled(self.silent_for(quiet)).await),
            None => self.overdue.cancelled().await,
        }
    }

    async fn silent_for(&self, quiet: Duration) {
        loop {
            let (last, questions) = *lock(&self.pulse);
            let end = if questions > 0 { Instant::now() } else { last } + quiet;
            if end <= Instant::now() {
                return;
            }
            sleep_until(end).await;
        }
    }
}
