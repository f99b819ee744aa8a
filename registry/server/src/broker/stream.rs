//! A call whose caller hears its progress and questions, and can answer or cancel it.

use std::pin::pin;

use futures_util::{Stream, StreamExt, stream};
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};
use toolwright::{Cancellation, Context};
use toolwright_client::api::{Call, CallEvent, CallReply, Kind, Role};
use toolwright_mcp::relay::{Heard, Relay};

use crate::{Session, error::Result, shares::lock};

/// What a slow reader has no room for is dropped.
const UNREAD_EVENTS: usize = 256;

impl Session {
    /// Like [`call`](Self::call), with the call's progress and questions before its outcome. A
    /// failure that comes before any of them is this function's own error.
    pub async fn stream(&self, call: Call) -> Result<impl Stream<Item = CallEvent> + use<>> {
        let (session, (sender, mut events)) = (self.clone(), mpsc::channel(UNREAD_EVENTS));
        tokio::spawn(async move {
            // Reserved now, so that the outcome neither waits for a slow reader nor is dropped.
            if let Ok(last) = sender.reserve().await {
                last.send(session.attend(call, &sender).await);
            }
        });
        match events.recv().await {
            Some(CallEvent::Error(error)) => Err(error),
            first => Ok(stream::iter(first).chain(stream::poll_fn(move |cx| events.poll_recv(cx)))),
        }
    }

    /// Answers a streamed call's question, or cancels the call.
    pub async fn reply(&self, call_id: &str, reply: CallReply) -> Result<()> {
        self.catalog(Role::Agent).await?;
        let call = lock(&self.replica.streamed).get(&(self.identity(), call_id.into())).cloned();
        match call {
            Some(call) if call.send(reply).await.is_ok() => Ok(()),
            _ => refuse!(
                NotFound,
                "this replica streams no call of yours with this id; it has ended, or runs on another"
            ),
        }
    }

    pub(crate) fn is_to_mcp(&self, call: &Call) -> bool {
        let catalog = self.replica.cached();
        let latest = call.tool.split('.').next().and_then(|toolset| catalog.latest(toolset));
        latest.is_some_and(|it| it.record.runner.kind == Kind::Mcp)
    }

    async fn attend(&self, mut call: Call, events: &mpsc::Sender<CallEvent>) -> CallEvent {
        let ((relay, mut heard), signal) = (Relay::channel(), Cancellation::new());
        call.local =
            Some(Context::new().with_cancellation(signal.clone()).with_value(relay.clone()));
        let (key, (sender, mut replies)) = ((self.identity(), call.id.clone()), mpsc::channel(1));
        // A repeat leaves the replies to the request that runs the call.
        let is_first = lock(&self.replica.streamed)
            .entry(key.clone())
            .or_insert_with(|| sender.clone())
            .same_channel(&sender);
        let (is_mcp, mut outcome) = (self.is_to_mcp(&call), pin!(self.call(call)));
        let (mut asked, mut is_overdue) = (None::<oneshot::Sender<Value>>, false);
        let tell = |event| events.try_send(event).is_ok();
        let outcome = loop {
            tokio::select! {
                biased;
                outcome = &mut outcome => break outcome,
                Some(CallReply { answer, cancel, .. }) = replies.recv() => {
                    answer.and_then(|answer| asked.take().map(|asked| asked.send(answer)));
                    cancel.then(|| signal.cancel());
                }
                () = events.closed(), if asked.is_some() => asked = None,
                Some(heard) = heard.recv(), if asked.is_none() => match heard {
                    Heard::Progress(report) => _ = tell(CallEvent::Progress(report)),
                    Heard::Question(question, reply) => {
                        asked = (is_first && tell(CallEvent::Question(question))).then_some(reply);
                    }
                },
                () = relay.overdue(Some(self.replica.settings.call_timeout)), if !is_overdue => {
                    is_overdue = true;
                    tell(CallEvent::Overdue);
                }
            }
        };
        is_first.then(|| lock(&self.replica.streamed).remove(&key));
        while let Ok(Heard::Progress(report)) = heard.try_recv() {
            tell(CallEvent::Progress(report));
        }
        match outcome {
            Ok(answer) if is_mcp => CallEvent::McpAnswer(answer),
            Ok(answer) => CallEvent::Answer(answer),
            Err(error) => CallEvent::Error(error),
        }
    }
}
