//! Sets a run going: a new one, or a saved one with or without a decision.

use std::{any::Any, collections::BTreeSet, fmt, mem::take, sync::Arc, time::Duration};

use serde::de::DeserializeOwned;
use tokio::sync::mpsc;

use super::{dispatch::Inherited, local::Local, shared::Runtime};
use crate::{
    BoxFuture, Cancellation, Context, Decision, Event, Events, FailedRun, Labels, Limits, Message,
    Outcome, Part, Policy, RunError, RunErrorKind, Status, ToolSpec, Violation,
    call::{Values, new_id, typed},
    checkpoint::lease::Lease,
    run::{
        Claim, Driven, Listener, Request, RunState, also, child, large,
        request::Settings,
        state::{Phase, SESSION},
    },
    saving,
};

pub(crate) enum Begin {
    New {
        agent: String,
        message: Message,
        answers: Option<ToolSpec>,
    },
    /// A session's next message.
    Send {
        agent: String,
        message: Message,
    },
    Saved(Option<Box<Decision>>),
}

/// From the text of an answer to its value.
pub(crate) type Read<T> = fn(&str) -> Result<T, Violation>;

pub(crate) fn as_text(answer: &str) -> Result<String, Violation> {
    Ok(answer.into())
}

pub(crate) fn as_json<T: DeserializeOwned>(answer: &str) -> Result<T, Violation> {
    typed::decode(&child::json_in(answer))
}

/// A run that has not started. Await it to run it.
///
/// A saved run keeps its history and labels, and keeps its other settings unless they are set again.
#[must_use = "a run does nothing until it is awaited"]
pub struct Run<T = String> {
    read: Read<T>,
    runtime: Runtime,
    begin: Begin,
    id: String,
    history: Vec<Message>,
    labels: Labels,
    settings: Settings,
    cancellation: Cancellation,
    values: Values,
    listener: Option<Listener>,
    within: Duration,
}

impl<T> Run<T> {
    pub(crate) fn new(runtime: &Runtime, begin: Begin, read: Read<T>) -> Self {
        Self {
            read,
            runtime: runtime.clone(),
            begin,
            id: new_id(),
            history: Vec::new(),
            labels: Labels::new(),
            settings: Settings::default(),
            cancellation: Cancellation::new(),
            values: runtime.0.values.clone(),
            listener: None,
            within: Duration::MAX,
        }
    }

    /// Names the run, so that it can be found again after a crash. A session's turn keeps its id.
    pub fn id(self, id: impl Into<String>) -> Self {
        let is_a_turn = matches!(self.begin, Begin::Send { .. }) && self.id.starts_with(SESSION);
        if is_a_turn { self } else { Self { id: id.into(), ..self } }
    }

    /// Puts earlier messages before this one.
    pub fn history(self, messages: impl Into<Vec<Message>>) -> Self {
        Self { history: messages.into(), ..self }
    }

    /// Adds an image or a document to a new run's message.
    pub fn attach(mut self, part: Part) -> Self {
        if let Begin::New { message, .. } | Begin::Send { message, .. } = &mut self.begin
            && let Message::User { parts, .. } = message
        {
            parts.push(part);
        }
        self
    }

    /// Adds a label.
    pub fn label(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.labels.insert(name.into(), value.into());
        self
    }

    /// Replaces the agent's instructions.
    pub fn instructions(mut self, instructions: impl Into<String>) -> Self {
        self.settings.instructions = Some(instructions.into());
        self
    }

    /// Narrows the agent's tools.
    pub fn policy(mut self, policy: Policy) -> Self {
        self.settings.policy = Some(policy.into());
        self
    }

    /// Replaces the agent's limits.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.settings.limits = Some(limits);
        self
    }

    /// Shows an unknown outcome to the planner, where it would otherwise end the run. The model
    /// may then repeat the call. This also reopens a saved run that ended that way.
    pub fn continue_after_unknown_outcome(mut self) -> Self {
        self.settings.continue_after_unknown = true;
        self
    }

    /// Lets this signal stop the run and its child runs.
    pub fn cancellation(self, cancellation: Cancellation) -> Self {
        Self { cancellation, ..self }
    }

    /// Gives handlers a value, which they find by type in their context. It is not saved.
    pub fn value(mut self, value: impl Any + Send + Sync) -> Self {
        self.values.add(value);
        self
    }

    /// Calls `listener` with each event of the run and its child runs. It must not block.
    pub fn on_event(mut self, listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        self.listener = Some(also(self.listener, Arc::new(listener)));
        self
    }

    /// The run, and a stream of its events.
    pub fn with_events(self) -> (Self, Events) {
        let (sender, receiver) = mpsc::unbounded_channel();
        // A reader that has left does not stop the run.
        (self.on_event(move |event| drop(sender.send(event))), Events(receiver))
    }

    /// Takes the labels, values, cancellation and deadline of a call, and what its run denies.
    pub(super) fn within(mut self, cx: &Context) -> Self {
        self.values.extend(&cx.values);
        self.settings.policy = cx.value().map(|Inherited(policy)| policy.denials().into());
        let (labels, cancellation) = (cx.labels().clone(), cx.cancellation.clone());
        Self { labels, cancellation, within: cx.time_left().unwrap_or(Duration::MAX), ..self }
    }

    /// Runs it, and gives its answer alone. It is an error if the run waits.
    pub async fn answer(self) -> Result<T, RunError> {
        let Outcome { value, run_id: id, messages, server_data, .. } = self.outcome().await?;
        value.ok_or_else(|| RunError {
            kind: RunErrorKind::Waiting,
            run: FailedRun { id, messages, server_data }.into(),
        })
    }

    async fn outcome(self) -> Result<Outcome<T>, RunError> {
        let read = self.read;
        let (run, result) = self.drive().await;
        report(run, result, read)
    }

    pub(super) async fn drive(self) -> Driven {
        let id = self.id.clone();
        let driven = self.one_at_a_time().await;
        driven.unwrap_or_else(|refusal| (RunState { id, ..RunState::default() }, Err(refusal)))
    }

    /// Whoever would take a session's steps waits for its lease. Stopping or following it need not.
    async fn one_at_a_time(self) -> Result<Driven, RunErrorKind> {
        let only_looks = matches!(self.begin, Begin::Saved(None))
            && (self.cancellation.is_cancelled() || self.runtime.0.host.is_some());
        if !self.id.starts_with(SESSION) || only_looks {
            return self.begin().await;
        }
        let lease = tokio::select! {
            biased;
            () = self.cancellation.cancelled() => return Err(RunErrorKind::Cancelled),
            lease = Lease::take(self.runtime.session_store()?, &self.id) => lease?,
        };
        let driven = self.begin().await;
        lease.end(false).await;
        driven
    }

    async fn begin(mut self) -> Result<Driven, RunErrorKind> {
        let (id, settings, within) = (self.id.clone(), self.settings.clone(), self.within);
        let (lacks_limits, cancels) = (settings.limits.is_none(), self.cancellation.is_cancelled());
        let mut run =
            RunState { id: id.clone(), messages: take(&mut self.history), ..RunState::default() };
        let saved = |claim: Claim| Request::Saved { id: id.clone(), claim: claim.into() };
        match std::mem::replace(&mut self.begin, Begin::Saved(None)) {
            Begin::Saved(decision) => {
                decision.iter().try_for_each(|it| self.runtime.check_answer(it))?;
                let decision = decision.map(|boxed| *boxed);
                return self
                    .carry_out(saved(Claim { decision, sent: None, settings, cancels }))
                    .await;
            }
            Begin::New { agent, message, answers } => {
                (run.agent, run.answers, run.labels) =
                    (agent, answers, take(&mut self.labels).into());
                run.messages.push(message);
                settings.apply(&mut run);
            }
            Begin::Send { agent, message } => {
                let claim = Claim {
                    decision: None,
                    sent: Some((message, take(&mut self.labels))),
                    settings,
                    cancels,
                };
                match self.carry_out(saved(claim.clone())).await {
                    Err(RunErrorKind::UnknownRun) => {}
                    driven => return driven,
                }
                // An engine drops a run some time after its end.
                let kept = saving::load(&*self.runtime.session_store()?, &id).await?;
                run = kept.unwrap_or(RunState { agent, ..run });
                claim.apply(&mut run)?;
            }
        }
        if let Some(open) =
            first_unanswered(&run.messages).filter(|_| run.batch.is_empty()).map(String::from)
        {
            return Ok((run, Err(RunErrorKind::UnansweredCall(open))));
        }
        let limits = self.settings.limits.or_else(|| self.runtime.limits(&run.role()).ok());
        large::cut(&mut run.messages, 0, &limits.unwrap_or_default());
        self.carry_out(Request::New { run: run.into(), lacks_limits, within }).await
    }

    async fn carry_out(&self, request: Request) -> Result<Driven, RunErrorKind> {
        let (cancellation, listener) = (self.cancellation.clone(), self.listener.clone());
        if let Some(host) = &self.runtime.0.host {
            return host.run(request, cancellation, listener).await;
        }
        // A signal of its own, since the caller's may serve other runs too.
        let signal = cancellation.child();
        let (place, mut engine) = (
            self.runtime.0.working.enter(&self.id, signal.clone()),
            Local::new(&self.runtime, signal),
        );
        engine.values = self.values.clone();
        listener.into_iter().for_each(|listener| engine.tell(listener));
        let driven = engine.carry_out(request).await?;
        place.tell(|| driven.0.clone().into_closed_history());
        Ok(driven)
    }
}

impl<T> fmt::Debug for Run<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").field("id", &self.id).finish_non_exhaustive()
    }
}

impl<T: Send + 'static> IntoFuture for Run<T> {
    type Output = Result<Outcome<T>, RunError>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.outcome())
    }
}

fn first_unanswered(messages: &[Message]) -> Option<&str> {
    let mut open = BTreeSet::new();
    for message in messages {
        match message {
            Message::Tool(result) => drop(open.remove(result.id.as_str())),
            _ if !open.is_empty() => break,
            Message::Assistant(turn) => open.extend(turn.calls.iter().map(|call| call.id.as_str())),
            Message::User { .. } => {}
        }
    }
    open.pop_first()
}

pub(super) fn report<T>(
    mut run: RunState,
    result: Result<(), RunErrorKind>,
    read: Read<T>,
) -> Result<Outcome<T>, RunError> {
    let status = result.and_then(|()| match std::mem::take(&mut run.phase) {
        Phase::Finished(status) => Ok(status),
        Phase::Failed(kind) => Err(kind),
        Phase::Running | Phase::Waiting => Ok(Status::Waiting(run.approvals())),
    });
    let with_value = |status: Status| match status.answer().map(read).transpose() {
        Ok(value) => Ok((status, value)),
        Err(why) => Err(RunErrorKind::InvalidAnswer(why.to_string())),
    };
    let (run_id, server_data) = (run.id.clone(), std::mem::take(&mut run.server_data));
    match status.and_then(with_value) {
        Ok((status, value)) => Ok(Outcome {
            value,
            run_id,
            status,
            messages: run.messages,
            server_data,
            usage: run.spent.usage,
        }),
        Err(kind) => {
            let run = FailedRun { id: run_id, messages: run.into_closed_history(), server_data };
            Err(RunError { kind, run: run.into() })
        }
    }
}
