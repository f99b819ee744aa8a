//! A call while it runs: its progress and questions go to the client, and the client's cancellation
//! to it.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
    time::Instant,
};

use futures_util::{StreamExt, stream::FuturesUnordered};
use rmcp::{
    RoleServer,
    model::{
        CallToolRequestParams, ElicitRequest, ElicitRequestParams, InputRequest,
        InputRequiredResult,
    },
    service::RequestContext,
};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use toolwright::{__private::lock, BoxFuture, CallError, Cancellation, Context, Json};

use super::{
    approval::can_ask,
    tools::{Answer, Target, Tools},
};
use crate::relay::{Heard, LONGEST_CALL, Relay};

type Waiting = (Running, oneshot::Sender<Value>, Instant);

const QUESTION: &str = "question";
const MOST_PARKED: usize = 4096;

pub(super) struct Running {
    outcome: BoxFuture<'static, Result<Answer, CallError>>,
    heard: mpsc::Receiver<Heard>,
    signal: Cancellation,
}

pub(super) enum Attended {
    Ended(Result<Answer, CallError>),
    /// The client must ask, and send the call again with the answer.
    Asking(InputRequiredResult),
}

/// Calls that wait for their client's answer, by the state that it was given.
#[derive(Default)]
pub(super) struct Parked(Mutex<HashMap<String, Waiting>>);

impl Parked {
    /// The call that this request answers, on its way again.
    pub fn resume(&self, request: &CallToolRequestParams) -> Option<Result<Running, CallError>> {
        let state = request.request_state.as_ref().filter(|it| it.starts_with(QUESTION))?;
        let Some((running, reply, _)) = lock(&self.0).remove(state) else {
            return Some(Err(CallError::outcome_unknown(
                "the call that asked this is no longer here",
            )));
        };
        request
            .input_responses
            .as_ref()
            .and_then(|it| it.get(QUESTION))
            .map(|answer| reply.send(answer.clone()));
        Some(Ok(running))
    }

    fn park(
        &self,
        running: Running,
        reply: oneshot::Sender<Value>,
        question: ElicitRequestParams,
    ) -> InputRequiredResult {
        let (state, mut parked) = (format!("{QUESTION}.{}", uuid::Uuid::new_v4()), lock(&self.0));
        parked.retain(|_, (.., since)| since.elapsed() < LONGEST_CALL);
        if parked.len() < MOST_PARKED {
            parked.insert(state.clone(), (running, reply, Instant::now()));
        }
        let questions =
            [(QUESTION.into(), InputRequest::Elicitation(ElicitRequest::new(question)))];
        InputRequiredResult::new(Some(questions.into()), Some(state))
    }
}

impl Running {
    pub fn start(tools: Arc<dyn Tools>, target: Target, arguments: Json, cx: Context) -> Self {
        let ((relay, heard), signal, reports) =
            (Relay::channel(), Cancellation::new(), AtomicU64::new(0));
        let cx = cx.with_cancellation(signal.clone()).with_value(relay.clone()).with_progress(
            move |message, fraction| {
                // MCP wants a number that grows, even from a handler that gives none.
                let count = reports.fetch_add(1, Ordering::Relaxed) + 1;
                relay.progress(match fraction {
                    Some(done) => json!({"progress": done, "total": 1, "message": message}),
                    None => json!({"progress": count, "message": message}),
                });
            },
        );
        Self {
            outcome: Box::pin(async move { tools.run(&target, arguments, cx).await }),
            heard,
            signal,
        }
    }

    pub async fn attend(
        mut self,
        parked: &Parked,
        client: &RequestContext<RoleServer>,
    ) -> Attended {
        let mut asking = FuturesUnordered::new();
        let ended = loop {
            let heard = tokio::select! {
                biased;
                ended = &mut self.outcome => break ended,
                () = client.ct.cancelled(), if !self.signal.is_cancelled() => {
                    self.signal.cancel();
                    continue;
                }
                Some(()) = asking.next() => continue,
                Some(heard) = self.heard.recv() => heard,
            };
            match heard {
                Heard::Progress(report) => tell(client, report).await,
                Heard::Question(question, reply) => {
                    match serde_json::from_value(question).ok().filter(|_| can_ask(client)) {
                        Some(question)
                            if client.protocol_version().is_some_and(|it| !it.has_initialize()) =>
                        {
                            return Attended::Asking(parked.park(self, reply, question));
                        }
                        Some(question) => asking.push(ask(client, question, reply)),
                        None => {}
                    }
                }
            }
        };
        while let Ok(Heard::Progress(report)) = self.heard.try_recv() {
            tell(client, report).await;
        }
        Attended::Ended(ended)
    }
}

async fn ask(
    client: &RequestContext<RoleServer>,
    question: ElicitRequestParams,
    reply: oneshot::Sender<Value>,
) {
    let asking = client.peer.create_elicitation_with_timeout(question, Some(LONGEST_CALL));
    if let Some(Ok(answer)) = client.ct.run_until_cancelled(asking).await {
        drop(reply.send(json!(answer)));
    }
}

async fn tell(client: &RequestContext<RoleServer>, mut report: Value) {
    report["progressToken"] = json!(client.meta.get_progress_token());
    // It cannot be read if the client has asked for no progress.
    if let Ok(report) = serde_json::from_value(report) {
        drop(client.peer.notify_progress(report).await);
    }
}
