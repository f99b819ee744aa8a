//! A call whose caller hears its progress and questions, and can answer or cancel it.

use std::{pin::pin, sync::Arc, time::Duration};

use futures_util::{Stream, StreamExt, stream};
use tokio::{sync::mpsc, time::timeout};
use toolwright::{__private::lock, Context, ToolId};
use toolwright_client::api::{Call, CallEvent, CallReply, Kind, Role};
use toolwright_mcp::relay::{Heard, Relay, UNREAD, has_room_for_progress};

use super::identity;
use crate::{Session, error::Result, replica::Streamed};

/// After this long a stream starts with no event, so that its client hears signs of life.
const FIRST_EVENT: Duration = Duration::from_secs(1);

impl Session {
    /// Like [`call`](Self::call), with the call's progress and questions before its outcome. A
    /// failure that comes at once is this function's own error.
    pub async fn stream(&self, call: Call) -> Result<impl Stream<Item = CallEvent> + use<>> {
        let (session, (sender, mut events)) = (self.clone(), mpsc::channel(UNREAD));
        tokio::spawn(async move {
            // Reserved now, so that the outcome neither waits for a slow reader nor is dropped.
            if let Ok(last) = sender.reserve().await {
                last.send(session.attend(call, &sender).await);
            }
        });
        match timeout(FIRST_EVENT, events.recv()).await.unwrap_or_default() {
            Some(CallEvent::Error(error)) => Err(error),
            first => Ok(stream::iter(first).chain(stream::poll_fn(move |cx| events.poll_recv(cx)))),
        }
    }

    /// Answers a streamed call's question, or cancels the call.
    pub async fn reply(&self, call_id: &str, reply: CallReply) -> Result<()> {
        self.catalog(Role::Agent).await?;
        let Some(call) = lock(&self.replica.streamed).get(&self.stream_key(call_id)).cloned()
        else {
            refuse!(
                NotFound,
                "this replica streams no call of yours with this id; it has ended, or runs on another"
            )
        };
        match reply {
            CallReply::Answer { number, result } => {
                if !matches!(result["action"].as_str(), Some("accept" | "decline" | "cancel")) {
                    refuse!(
                        InvalidRequest,
                        "the result needs an `action` of `accept`, `decline` or `cancel`"
                    )
                }
                let Some(question) = lock(&call.asked).remove(&number) else {
                    refuse!(
                        NotFound,
                        "the call has no open question {number}; it was answered or cancelled"
                    )
                };
                // The server may have withdrawn it.
                drop(question.send(result));
            }
            _ => call.signal.cancel(),
        }
        Ok(())
    }

    fn stream_key(&self, call_id: &str) -> (String, String) {
        let plain = identity::key(self.principal(), call_id).map(|(plain, _)| plain);
        (self.identity(), plain.unwrap_or_default())
    }

    pub(crate) fn is_to_mcp(&self, call: &Call) -> bool {
        let catalog = self.replica.cached();
        let latest = call.tool.parse::<ToolId>().ok().and_then(|id| catalog.latest(id.toolset()));
        latest.is_some_and(|it| it.record.runner.kind == Kind::Mcp)
    }

    async fn attend(&self, mut call: Call, events: &mpsc::Sender<CallEvent>) -> CallEvent {
        let ((relay, mut heard), own) = (Relay::channel(), Arc::<Streamed>::default());
        call.local =
            Some(Context::new().with_cancellation(own.signal.clone()).with_value(relay.clone()));
        let key = self.stream_key(&call.id);
        // A repeat hears only the outcome, and leaves the replies to the request that runs the call.
        let is_first = Arc::ptr_eq(
            lock(&self.replica.streamed).entry(key.clone()).or_insert_with(|| own.clone()),
            &own,
        );
        let (is_mcp, mut outcome) = (self.is_to_mcp(&call), pin!(self.call(call)));
        let (mut questions, mut may_be_overdue, mut is_read) = (0, is_first, true);
        let tell = |event| events.try_send(event).is_ok();
        let report = |it| has_room_for_progress(events) && tell(CallEvent::Progress(it));
        let outcome = loop {
            tokio::select! {
                biased;
                outcome = &mut outcome => break outcome,
                () = events.closed(), if is_read => {
                    is_read = false;
                    lock(&own.asked).clear();
                }
                Some(heard) = heard.recv() => match heard {
                    Heard::Progress(progress) => _ = report(progress),
                    Heard::Question(params, reply) => {
                        questions += 1;
                        let mut asked = lock(&own.asked);
                        if is_first && asked.len() < UNREAD && tell(CallEvent::Question { number: questions, params }) {
                            asked.insert(questions, reply);
                        }
                    }
                },
                () = relay.overdue(Some(self.replica.settings.call_timeout)), if may_be_overdue => {
                    may_be_overdue = false;
                    tell(CallEvent::Overdue);
                }
            }
        };
        is_first.then(|| lock(&self.replica.streamed).remove(&key));
        while let Ok(Heard::Progress(progress)) = heard.try_recv() {
            report(progress);
        }
        match outcome {
            Ok(answer) if is_mcp => CallEvent::McpAnswer(answer),
            Ok(answer) => CallEvent::Answer(answer),
            Err(error) => CallEvent::Error(error),
        }
    }
}
