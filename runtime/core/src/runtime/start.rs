//! Sets a run going: a new one, or a saved one with or without a decision.

use std::{any::Any, collections::BTreeSet, fmt, sync::Arc, time::Duration};

use tokio::sync::mpsc;

use super::{dispatch::Inherited, local::Local, shared::Runtime};
use crate::{
    BoxFuture, Cancellation, Context, Decision, Event, Events, FailedRun, Labels, Limits, Message,
    Outcome, Part, Policy, RunError, RunErrorKind, Status, ToolSpec,
    call::{Values, new_id},
    run::{Claim, Driven, Listener, Request, RunState, request::Settings, state::Phase},
};

pub(crate) enum Begin {
    New { agent: String, message: Message, answers: Option<ToolSpec> },
    Saved(Option<Box<Decision>>),
}

/// A run that has not started. Await it to run it.
///
/// A saved run keeps its history and labels, and keeps its other settings unless they are set again.
#[must_use = "a run does nothing until it is awaited"]
pub struct Run {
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

impl Run {
    pub(crate) fn new(runtime: &Runtime, begin: Begin) -> Self {
        Self {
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

    /// Names the run, so that it can be found again after a crash.
    pub fn id(self, id: impl Into<String>) -> Self {
        Self { id: id.into(), ..self }
    }

    /// Puts earlier messages before this one.
    pub fn history(self, messages: impl Into<Vec<Message>>) -> Self {
        Self { history: messages.into(), ..self }
    }

    /// Adds an image or a document to a new run's message.
    pub fn attach(mut self, part: Part) -> Self {
        if let Begin::New { message: Message::User { parts, .. }, .. } = &mut self.begin {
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
        self.listener = Some(match self.listener {
            None => Arc::new(listener),
            Some(earlier) => Arc::new(move |event: Event| {
                earlier(event.clone());
                listener(event);
            }),
        });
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

    pub(super) async fn drive(self) -> Driven {
        let Self { runtime, id, settings, cancellation, listener, within, .. } = self;
        let mut run = RunState { id: id.clone(), ..RunState::default() };
        let request = match self.begin {
            Begin::New { agent, message, answers } => {
                (run.agent, run.answers, run.labels) = (agent, answers, self.labels.into());
                run.messages = self.history;
                run.messages.push(message);
                settings.apply(&mut run);
                if let Some(open) = first_unanswered(&run.messages).map(String::from) {
                    return (run, Err(RunErrorKind::UnansweredCall(open)));
                }
                Request::New { run: run.into(), lacks_limits: settings.limits.is_none(), within }
            }
            Begin::Saved(decision) => {
                let (decision, cancels) =
                    (decision.map(|boxed| *boxed), cancellation.is_cancelled());
                Request::Saved {
                    id: id.clone(),
                    claim: Claim { decision, settings, cancels }.into(),
                }
            }
        };
        let driven = match &runtime.0.host {
            Some(host) => host.run(request, cancellation, listener).await,
            None => {
                let mut engine = Local::new(&runtime, cancellation);
                (engine.values, engine.listener) = (self.values, listener);
                engine.carry_out(request).await
            }
        };
        driven.unwrap_or_else(|refusal| (RunState { id, ..RunState::default() }, Err(refusal)))
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").field("id", &self.id).finish_non_exhaustive()
    }
}

impl IntoFuture for Run {
    type Output = Result<Outcome, RunError>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async {
            let (run, result) = self.drive().await;
            report(run, result)
        })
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

pub(super) fn report(
    mut run: RunState,
    result: Result<(), RunErrorKind>,
) -> Result<Outcome, RunError> {
    let status = result.and_then(|()| match std::mem::take(&mut run.phase) {
        Phase::Finished(status) => Ok(status),
        Phase::Failed(kind) => Err(kind),
        Phase::Running | Phase::Waiting => Ok(Status::Waiting(run.approvals())),
    });
    let (run_id, server_data) = (run.id.clone(), std::mem::take(&mut run.server_data));
    match status {
        Ok(status) => Ok(Outcome {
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
