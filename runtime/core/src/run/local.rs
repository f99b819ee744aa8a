//! The engine that runs the loop in this process, on tokio.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use tokio::{task::JoinSet, time::Instant};
use tracing::{Instrument, info_span};

use super::{
    accept, driver,
    engine::{Dispatch, Driven, Engine, Planned},
    paging, remote,
    request::{Claim, Request},
    state::{Accepted, Phase, RunState},
};
use crate::{
    __private::telemetry,
    BoxFuture, CallError, Cancellation, Catalog, Context, ErrorCode, Event, EventKind, Executor,
    Output, Progress, Ran, RunErrorKind, Runtime, Step,
    call::{Values, gates, new_id},
    catalog::Route,
    checkpoint::{self, CheckpointError},
};

/// How long a handler may take to wind down after it is told to stop.
const GRACE: Duration = Duration::from_millis(250);

/// Takes a run's events.
pub type Listener = Arc<dyn Fn(Event) + Send + Sync>;

/// Serves one run and the child runs below it.
pub(super) struct Local {
    runtime: Runtime,
    cancellation: Cancellation,
    pub values: Values,
    pub listener: Option<Listener>,
    /// Whether somebody could load these runs, so that every step must be saved.
    is_tracked: AtomicBool,
    origin: Instant,
}

impl Local {
    pub(super) fn new(runtime: &Runtime, cancellation: Cancellation) -> Self {
        Self {
            runtime: runtime.clone(),
            cancellation,
            values: runtime.0.values.clone(),
            listener: None,
            is_tracked: runtime.0.is_durable.into(),
            origin: Instant::now(),
        }
    }

    /// Carries out a request here. A run that was saved only to wait is forgotten when it ends.
    pub(super) async fn carry_out(&self, request: Request) -> Result<Driven, RunErrorKind> {
        let (run, within) = match request {
            Request::New { run, lacks_limits, within } => {
                (self.create(*run, lacks_limits).await?, within)
            }
            Request::Saved { id, claim } => (self.take_over(&id, &claim).await?, Duration::MAX),
        };
        let (run, mut result) =
            if run.is_running() { self.drive(run, within).await } else { (run, Ok(())) };
        let has_ended = !run.is_running() && !run.is_waiting();
        if has_ended && !self.runtime.0.is_durable && run.revision > 0 {
            result = result.and(self.runtime.forget(&run.id).await.map_err(Into::into));
        }
        Ok((run, result))
    }

    async fn create(
        &self,
        mut run: RunState,
        lacks_limits: bool,
    ) -> Result<RunState, RunErrorKind> {
        if lacks_limits {
            run.limits = remote::limits(&self.runtime, &run.role())?;
        }
        if self.runtime.0.store.load(&run.id).await.map_err(CheckpointError::from)?.is_some() {
            return Err(RunErrorKind::RunExists);
        }
        match self.save(&mut run).await {
            Err(RunErrorKind::Checkpoint(CheckpointError::Conflict)) => {
                Err(RunErrorKind::RunExists)
            }
            other => other.map(|()| run),
        }
    }

    /// Loads a run and, if it is to go on, claims it by saving it. Of two claims one wins, and
    /// the other looks again at what the winner saved.
    async fn take_over(&self, id: &str, claim: &Claim) -> Result<RunState, RunErrorKind> {
        let store = &*self.runtime.0.store;
        self.is_tracked.store(true, Ordering::Relaxed);
        for _ in 0..16 {
            let mut run = checkpoint::load(store, id).await?.ok_or(RunErrorKind::UnknownRun)?;
            self.runtime.agent(&run.agent)?;
            if !claim.apply(&mut run)? {
                return Ok(run);
            }
            match checkpoint::save(store, &mut run).await {
                Err(CheckpointError::Conflict) => {}
                saved => return Ok(saved.map(|()| run)?),
            }
        }
        Err(CheckpointError::Conflict.into())
    }

    /// Boxed, because a child run comes back here.
    fn drive(&self, run: RunState, within: Duration) -> BoxFuture<'_, Driven> {
        let span = telemetry::agent(&run.agent, &run.id);
        Box::pin(async move {
            let (run, result) = driver::drive(self, run, within).instrument(span.clone()).await;
            if let (Err(error), _) | (_, Phase::Failed(error)) = (&result, &run.phase) {
                telemetry::failed(&span, error);
            }
            (run, result)
        })
    }

    fn progress(&self, run: &RunState) -> Progress {
        let Some(listener) = self.listener.clone() else { return Progress::default() };
        let run = run.outline();
        Progress::new(move |kind| listener(run.event(kind)))
    }

    async fn ask_planner(&self, run: &RunState) -> Result<Planned, RunErrorKind> {
        let agent = self.runtime.agent(&run.agent)?;
        let was_last = run.is_out_of_calls();
        // Control tools are compiled, so a step that may call nothing else reads no registry.
        let progress = self.progress(run);
        let snapshot = match was_last {
            true => agent.sources.compiled(),
            false => agent.sources.read(&self.runtime, &run.labels, &progress).await?,
        };
        let configured = self.mandated_instructions(run).await?;
        let instructions = run.instructions.as_ref().or(configured.as_ref());
        let open = paging::open(&run.messages);
        let is_partner =
            |id: &_| snapshot.get(id).is_some_and(|o| o.spec.contract().is_continuation());
        let mut open_partners: Vec<_> =
            open.iter().map(|q| q.tool.clone()).filter(is_partner).collect();
        open_partners.sort();
        open_partners.dedup();
        let (policy, ranker) = (run.policy.clone(), self.runtime.0.ranker.clone());
        let mut catalog =
            Catalog { snapshot, policy, ranker, open_partners, control_only: was_last };
        let answer_only = was_last && catalog.eager().chain(catalog.deferred()).next().is_none();
        // Some providers want the tools that the history mentions even when none may be called.
        catalog.control_only &= !answer_only;
        let step = Step {
            instructions: instructions.unwrap_or(&agent.definition.instructions),
            configuration: run.mandate.as_ref().map(|mandate| &*mandate.configuration),
            messages: &run.messages,
            labels: &run.labels,
            catalog: catalog.clone(),
            answer_only,
            progress,
        };
        let turn = agent.planner.plan(step).await.map_err(|e| RunErrorKind::Planner(e.into()))?;
        Ok(Planned { verdicts: accept::all(run, &catalog, &open, &turn.calls), turn, was_last })
    }

    /// A published agent's instructions, while its caller may still use it.
    async fn mandated_instructions(&self, run: &RunState) -> Result<Option<String>, RunErrorKind> {
        let (Some(mandate), Some(tool)) = (&run.mandate, &run.answers) else { return Ok(None) };
        let sources = &self.runtime.agent(&mandate.caller)?.sources;
        let permitted = sources.check_saved(&mandate.registry, tool, &run.labels).await;
        permitted.map_err(|refusal| RunErrorKind::Scope(Arc::new(refusal)))?;
        self.runtime.configured(&run.agent, &mandate.configuration).map(Some)
    }

    async fn saved_or_fresh(&self, fresh: &RunState) -> Result<RunState, RunErrorKind> {
        let Some(mut saved) = checkpoint::load(&*self.runtime.0.store, &fresh.id).await? else {
            let limits = remote::limits(&self.runtime, &fresh.role())?;
            return Ok(RunState { limits, ..fresh.clone() });
        };
        saved.catch_up(fresh);
        Ok(saved)
    }
}

async fn execute(
    runtime: &Runtime,
    agent: &str,
    call: &Accepted,
    cx: &Context,
) -> Result<Output, CallError> {
    let (tool, arguments) = (&call.offer.spec, call.arguments.clone());
    let gone = || CallError::not_admitted(tool);
    if let Some(answer) = &call.answer {
        return Ok(Output::new(answer.clone()));
    }
    let agent = runtime.agent(agent).map_err(|_| gone())?;
    if let Route::Registry { registry, token, .. } = &call.offer.route {
        agent.sources.check_saved(registry, tool, cx.labels()).await?;
        let registry = runtime.0.registries.get(registry).ok_or_else(gone)?;
        return gates::release(tool, registry.call(token, tool, arguments, cx).await?);
    }
    agent.services.get(tool.id().toolset()).ok_or_else(gone)?.execute(tool, arguments, cx).await
}

impl Engine for Local {
    async fn plan(&self, run: &RunState, within: Duration) -> Result<Planned, RunErrorKind> {
        tokio::select! {
            biased;
            () = self.cancellation.cancelled() => Err(RunErrorKind::Cancelled),
            planned = self.ask_planner(run).instrument(info_span!("plan", gen_ai.agent.name = run.agent)) => planned,
            () = tokio::time::sleep(within) => Err(RunErrorKind::TimeBudget),
        }
    }

    async fn call(&self, call: Dispatch) -> Result<Output, CallError> {
        let Dispatch { run_id, agent, call_id, labels, accepted, within } = call;
        let tool = accepted.offer.spec.id().clone();
        let span = telemetry::tool(&tool, &call_id, &accepted.arguments, None);
        let stop = self.cancellation.child();
        let cx = Context {
            call_id: call_id.into(),
            run_id: Some(run_id),
            labels,
            cancellation: stop.clone(),
            deadline: std::time::Instant::now().checked_add(within),
            approved: accepted.prompt.is_some().then_some(tool),
            values: self.values.clone(),
        };
        // A task of its own keeps a panic or a blocked thread away from the run. It is aborted
        // when the set is dropped.
        let (mut task, runtime) = (JoinSet::new(), self.runtime.clone());
        task.spawn(
            async move { execute(&runtime, &agent, &accepted, &cx).await }.instrument(span.clone()),
        );
        let succeeded = |output: Output| {
            telemetry::tool_ended(&span, Ok::<_, &ErrorCode>(&output.value));
            Ok(output)
        };
        let cut_short = |code, why: &str| {
            CallError::new(
                code,
                Ran::Unknown,
                format!("{why}; it may or may not have taken effect"),
            )
        };
        let error = tokio::select! {
            biased;
            () = stop.cancelled() => cut_short(ErrorCode::Cancelled, "the call was cancelled"),
            Some(joined) = task.join_next() => match joined {
                Ok(Ok(output)) => return succeeded(output),
                Ok(Err(error)) => error,
                Err(panic) => cut_short(ErrorCode::Internal, "the tool crashed").with_detail(panic),
            },
            () = tokio::time::sleep(within) => cut_short(ErrorCode::Timeout, "the call timed out"),
        };
        if !task.is_empty() {
            stop.cancel();
            if let Ok(Some(Ok(Ok(output)))) = tokio::time::timeout(GRACE, task.join_next()).await {
                return succeeded(output);
            }
        }
        telemetry::tool_ended(&span, Err(&error.code));
        tracing::warn!(parent: &span, code = ?error.code, cause = error.detail, "call failed");
        Err(error)
    }

    async fn child(&self, fresh: RunState, within: Duration) -> Driven {
        match self.saved_or_fresh(&fresh).await {
            Ok(run) => self.drive(run, within).await,
            Err(error) => (fresh, Err(error)),
        }
    }

    async fn save(&self, run: &mut RunState) -> Result<(), RunErrorKind> {
        if run.is_waiting() {
            self.is_tracked.store(true, Ordering::Relaxed);
        }
        if self.is_tracked.load(Ordering::Relaxed) {
            checkpoint::save(&*self.runtime.0.store, run).await?;
        }
        Ok(())
    }

    fn now(&self) -> Duration {
        self.origin.elapsed()
    }

    fn new_id(&self) -> String {
        new_id()
    }

    fn is_cancelled(&self) -> bool {
        self.cancellation.is_cancelled()
    }

    fn emit(&self, run: &RunState, event: impl FnOnce() -> EventKind) {
        if let Some(listener) = &self.listener {
            listener(run.event(event()));
        }
    }
}
