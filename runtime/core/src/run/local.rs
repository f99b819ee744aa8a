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
    paging,
    state::{Accepted, Phase, RunState},
};
use crate::{
    BoxFuture, CallError, Cancellation, Catalog, Context, ErrorCode, Event, EventKind, Executor,
    Output, Progress, Ran, RunErrorKind, Runtime, Step,
    call::{Values, gates, new_id},
    catalog::Route,
    checkpoint,
};

/// How long a handler may take to wind down after it is told to stop.
const GRACE: Duration = Duration::from_millis(250);

pub(super) type Listener = Arc<dyn Fn(Event) + Send + Sync>;

/// Serves one run and the child runs below it.
pub(super) struct Local {
    pub runtime: Runtime,
    pub cancellation: Cancellation,
    pub values: Values,
    pub listener: Option<Listener>,
    /// Whether somebody could load these runs, so that every step must be saved.
    pub is_tracked: AtomicBool,
    pub origin: Instant,
}

impl Local {
    /// Boxed, because a child run comes back here.
    pub(super) fn drive(&self, run: RunState, within: Duration) -> BoxFuture<'_, Driven> {
        let span = info_span!("invoke_agent", gen_ai.agent.name = run.agent, run.id = run.id);
        Box::pin(driver::drive(self, run, within).instrument(span))
    }

    fn progress(&self, run: &RunState) -> Progress {
        let Some(listener) = self.listener.clone() else { return Progress::default() };
        let (run_id, agent) = (run.id.clone(), run.agent.clone());
        let parent = run.parent.as_ref().map(|parent| parent.run_id.clone());
        Progress::new(move |kind| {
            let (run_id, agent, parent_run_id) = (run_id.clone(), agent.clone(), parent.clone());
            listener(Event { run_id, agent, parent_run_id, kind });
        })
    }

    async fn ask_planner(&self, run: &RunState) -> Result<Planned, RunErrorKind> {
        let agent = self.runtime.agent(&run.agent)?;
        let was_last = run.is_out_of_calls();
        // Control tools are compiled, so a step that may call nothing else reads no registry.
        let snapshot =
            if was_last { agent.sources.compiled() } else { agent.sources.read().await? };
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
            instructions: run.instructions.as_deref().unwrap_or(&agent.definition.instructions),
            messages: &run.messages,
            labels: &run.labels,
            catalog: catalog.clone(),
            answer_only,
            progress: self.progress(run),
        };
        let turn = agent.planner.plan(step).await.map_err(|e| RunErrorKind::Planner(e.into()))?;
        Ok(Planned { verdicts: accept::all(run, &catalog, &open, &turn.calls), turn, was_last })
    }

    async fn saved_or_fresh(&self, fresh: &RunState) -> Result<RunState, RunErrorKind> {
        let Some(mut saved) = checkpoint::load(&*self.runtime.0.store, &fresh.id).await? else {
            let agent = &self.runtime.agent(&fresh.agent)?.definition;
            if !fresh.answers.as_ref().is_some_and(|tool| agent.answers(tool)) {
                return Err(RunErrorKind::ExportChanged(agent.name.clone()));
            }
            return Ok(RunState { limits: agent.limits, ..fresh.clone() });
        };
        saved.decisions.clone_from(&fresh.decisions);
        saved.continue_after_unknown = fresh.continue_after_unknown;
        if matches!(saved.phase, Phase::Waiting) {
            saved.phase = Phase::Running;
        }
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
    if let Route::Registry { registry, token } = &call.offer.route {
        let registry = runtime.0.registries.get(registry).ok_or_else(gone)?;
        return gates::release(tool, registry.call(token, tool, arguments, cx).await?);
    }
    let agent = runtime.agent(agent).map_err(|_| gone())?;
    agent.services.get(tool.id().toolset()).ok_or_else(gone)?.execute(tool, arguments, cx).await
}

impl Engine for Local {
    async fn plan(&self, run: &RunState, within: Duration) -> Result<Planned, RunErrorKind> {
        tokio::select! {
            biased;
            () = self.cancellation.cancelled() => Err(RunErrorKind::Cancelled),
            planned = self.ask_planner(run).instrument(info_span!("plan")) => planned,
            () = tokio::time::sleep(within) => Err(RunErrorKind::TimeBudget),
        }
    }

    async fn call(&self, call: Dispatch) -> Result<Output, CallError> {
        let Dispatch { run_id, agent, call_id, labels, accepted, within } = call;
        let tool = accepted.offer.spec.id().clone();
        let span =
            info_span!("execute_tool", gen_ai.tool.name = %tool, gen_ai.tool.call.id = call_id);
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
                Ok(Ok(output)) => return Ok(output),
                Ok(Err(error)) => error,
                Err(panic) => cut_short(ErrorCode::Internal, "the tool crashed").with_detail(panic),
            },
            () = tokio::time::sleep(within) => cut_short(ErrorCode::Timeout, "the call timed out"),
        };
        if !task.is_empty() {
            stop.cancel();
            if let Ok(Some(Ok(Ok(output)))) = tokio::time::timeout(GRACE, task.join_next()).await {
                return Ok(output);
            }
        }
        tracing::warn!(parent: &span, code = ?error.code, cause = error.detail, "call failed");
        Err(error)
    }

    async fn child(&self, fresh: RunState, within: Duration) -> Driven {
        match self.saved_or_fresh(&fresh).await {
            Ok(mut run) => {
                let own_limit = run.answers.as_ref().and_then(crate::ToolSpec::timeout);
                run.limits.time_budget =
                    run.limits.time_budget.min(own_limit.unwrap_or(Duration::MAX));
                self.drive(run, within).await
            }
            Err(error) => (fresh, Err(error)),
        }
    }

    async fn save(&self, run: &mut RunState) -> Result<(), RunErrorKind> {
        if matches!(run.phase, Phase::Waiting) {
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
        self.progress(run).report(event);
    }
}
