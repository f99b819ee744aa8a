//! Sets a run going: a new one, or a saved one with or without a decision.

use std::{any::Any, collections::BTreeSet, sync::Arc, time::Duration};

use tokio::{sync::mpsc, time::Instant};

use super::{
    Decision, Outcome, Status,
    engine::{Driven, Engine},
    local::{Listener, Local},
    state::{Phase, RunState},
};
use crate::{
    BoxFuture, Cancellation, Context, Event, Events, Labels, Limits, Message, Policy, RunError,
    RunErrorKind, Runtime, ToolSpec,
    call::{Values, new_id},
    checkpoint::{self, CheckpointError},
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
    instructions: Option<String>,
    policy: Option<Arc<Policy>>,
    limits: Option<Limits>,
    continue_after_unknown: bool,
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
            instructions: None,
            policy: None,
            limits: None,
            continue_after_unknown: false,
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

    /// Adds a label.
    pub fn label(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.labels.insert(name.into(), value.into());
        self
    }

    /// Replaces the agent's instructions.
    pub fn instructions(self, instructions: impl Into<String>) -> Self {
        Self { instructions: Some(instructions.into()), ..self }
    }

    /// Narrows the agent's tools.
    pub fn policy(self, policy: Policy) -> Self {
        Self { policy: Some(policy.into()), ..self }
    }

    /// Replaces the agent's limits.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits: Some(limits), ..self }
    }

    /// Shows an unknown outcome to the planner, where it would otherwise end the run. The model
    /// may then repeat the call. This also reopens a saved run that ended that way.
    pub fn continue_after_unknown_outcome(self) -> Self {
        Self { continue_after_unknown: true, ..self }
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

    /// Takes the labels, values, cancellation and deadline of a call.
    pub(super) fn within(mut self, cx: &Context) -> Self {
        self.values.extend(&cx.values);
        let left = cx.deadline.map(|at| at.saturating_duration_since(std::time::Instant::now()));
        let (labels, cancellation) = (cx.labels().clone(), cx.cancellation.clone());
        Self { labels, cancellation, within: left.unwrap_or(Duration::MAX), ..self }
    }

    pub(super) async fn drive(mut self) -> Driven {
        let is_durable = self.runtime.0.is_durable;
        let engine = Local {
            runtime: self.runtime.clone(),
            cancellation: self.cancellation.clone(),
            values: std::mem::take(&mut self.values),
            listener: self.listener.take(),
            is_tracked: (is_durable || matches!(self.begin, Begin::Saved(_))).into(),
            origin: Instant::now(),
        };
        let mut run = RunState { id: self.id.clone(), ..RunState::default() };
        let mut result = match &self.begin {
            Begin::New { agent, message, answers } => {
                run.answers.clone_from(answers);
                run.agent.clone_from(agent);
                run.messages = std::mem::take(&mut self.history);
                run.messages.push(message.clone());
                run.labels = std::mem::take(&mut self.labels).into();
                self.create(&engine, &mut run).await
            }
            Begin::Saved(decision) => {
                self.take_over(decision.as_deref()).await.map(|saved| run = saved)
            }
        };
        if result.is_ok() && matches!(run.phase, Phase::Running) {
            (run, result) = engine.drive(run, self.within).await;
        }
        let has_ended = matches!(run.phase, Phase::Finished(_) | Phase::Failed(_));
        if has_ended && !is_durable && run.revision > 0 {
            result = result.and(self.runtime.forget(&run.id).await.map_err(Into::into));
        }
        (run, result)
    }

    fn apply_settings(&self, run: &mut RunState) {
        run.instructions = self.instructions.clone().or(run.instructions.take());
        run.policy = self.policy.as_ref().unwrap_or(&run.policy).clone();
        run.limits = self.limits.unwrap_or(run.limits);
        run.continue_after_unknown |= self.continue_after_unknown;
    }

    async fn create(&self, engine: &Local, run: &mut RunState) -> Result<(), RunErrorKind> {
        run.limits = self.runtime.agent(&run.agent)?.definition.limits;
        self.apply_settings(run);
        if let Some(id) = first_unanswered(&run.messages) {
            return Err(RunErrorKind::UnansweredCall(id.into()));
        }
        if self.runtime.0.store.load(&run.id).await.map_err(CheckpointError::from)?.is_some() {
            return Err(RunErrorKind::RunExists);
        }
        match engine.save(run).await {
            Err(RunErrorKind::Checkpoint(CheckpointError::Conflict)) => {
                Err(RunErrorKind::RunExists)
            }
            other => other,
        }
    }

    /// Loads a run and, if it is to go on, claims it by saving it. Of two claims one wins, and
    /// the other looks again at what the winner saved.
    async fn take_over(&self, decision: Option<&Decision>) -> Result<RunState, RunErrorKind> {
        let store = &*self.runtime.0.store;
        for _ in 0..16 {
            let saved = checkpoint::load(store, &self.id).await?;
            let mut run =
                saved.filter(|run| run.parent.is_none()).ok_or(RunErrorKind::UnknownRun)?;
            self.runtime.agent(&run.agent)?;
            if let Some(decision) = decision {
                record(&mut run, decision)?;
            }
            let goes_on = match &run.phase {
                Phase::Running => true,
                Phase::Waiting => decision.is_some() || self.cancellation.is_cancelled(),
                Phase::Failed(RunErrorKind::OutcomeUnknown { .. }) => self.continue_after_unknown,
                Phase::Finished(_) | Phase::Failed(_) => false,
            };
            if !goes_on {
                return Ok(run);
            }
            run.phase = Phase::Running;
            self.apply_settings(&mut run);
            match checkpoint::save(store, &mut run).await {
                Err(CheckpointError::Conflict) => {}
                saved => return Ok(saved.map(|()| run)?),
            }
        }
        Err(CheckpointError::Conflict.into())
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

fn record(run: &mut RunState, decision: &Decision) -> Result<(), RunErrorKind> {
    let call_id = &decision.approval.call_id;
    if run.decisions.contains_key(call_id) {
        return Err(RunErrorKind::AlreadyDecided);
    }
    if matches!(run.phase, Phase::Running) {
        return Err(RunErrorKind::Busy);
    }
    if !run.approvals().contains(&decision.approval) {
        return Err(RunErrorKind::NotWaiting);
    }
    run.decisions.insert(call_id.clone(), decision.approved);
    Ok(())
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
            Err(RunError { kind, run_id, messages: run.into_closed_history(), server_data })
        }
    }
}
