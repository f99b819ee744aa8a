//! The engine that runs the loop in this process, on tokio.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use tokio::time::Instant;
use tracing::{Instrument, info_span};

use super::{dispatch::Calls, planning, shared::Runtime};
use crate::{
    BoxFuture, CallError, Cancellation, EventKind, Output, Progress, RunErrorKind,
    call::{Values, new_id, off_thread},
    checkpoint::CheckpointError,
    run::{
        self, Claim, Dispatch, Driven, Engine, Listener, Planned, Request, RunState, state::Phase,
    },
    saving, telemetry,
};

/// Serves one run and the child runs below it.
pub(crate) struct Local {
    runtime: Runtime,
    cancellation: Cancellation,
    pub values: Values,
    listener: Option<Listener>,
    /// Whether somebody could load these runs, so that every step must be saved.
    is_tracked: AtomicBool,
    origin: Instant,
}

impl Local {
    pub(crate) fn new(runtime: &Runtime, cancellation: Cancellation) -> Self {
        Self {
            runtime: runtime.clone(),
            cancellation,
            values: runtime.0.values.clone(),
            listener: runtime.0.listener.clone(),
            is_tracked: runtime.0.is_durable.into(),
            origin: Instant::now(),
        }
    }

    pub(crate) fn tell(&mut self, listener: Listener) {
        self.listener = Some(run::also(self.listener.take(), listener));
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
        if has_ended && !self.runtime.0.is_durable && run.revision > 0 && !run.is_session() {
            result = result
                .and(saving::forget(&*self.runtime.0.store, &run.id).await.map_err(Into::into));
        }
        Ok((run, result))
    }

    async fn create(
        &self,
        mut run: RunState,
        lacks_limits: bool,
    ) -> Result<RunState, RunErrorKind> {
        if lacks_limits {
            run.limits = self.runtime.limits(&run.role())?;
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
            let mut run = saving::load(store, id).await?.ok_or(RunErrorKind::UnknownRun)?;
            self.runtime.agent(&run.agent)?;
            if !claim.apply(&mut run)? {
                return Ok(run);
            }
            if claim.lacks_limits() {
                run.limits = self.runtime.limits(&run.role())?;
            }
            match saving::save(store, &mut run).await {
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
            let (run, result) = run::drive(self, run, within).instrument(span.clone()).await;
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

    fn calls(&self) -> Calls<'_> {
        Calls {
            runtime: &self.runtime,
            cancellation: &self.cancellation,
            values: &self.values,
            listener: self.listener.as_ref(),
        }
    }

    async fn saved_or_fresh(&self, fresh: &RunState) -> Result<RunState, RunErrorKind> {
        let Some(mut saved) = saving::load(&*self.runtime.0.store, &fresh.id).await? else {
            let limits = self.runtime.limits(&fresh.role())?;
            return Ok(RunState { limits, ..fresh.clone() });
        };
        saved.catch_up(fresh);
        Ok(saved)
    }
}

impl Engine for Local {
    async fn plan(&self, run: &RunState, within: Duration) -> Result<Planned, RunErrorKind> {
        tokio::select! {
            biased;
            () = self.cancellation.cancelled() => Err(RunErrorKind::Cancelled),
            planned = planning::step(self.calls(), run, self.progress(run)).instrument(info_span!("plan", gen_ai.agent.name = run.agent)) => planned,
            () = tokio::time::sleep(within) => Err(RunErrorKind::TimeBudget),
        }
    }

    async fn call(&self, call: Dispatch) -> Result<Output, CallError> {
        self.calls().run(call).await
    }

    async fn compute<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> T {
        off_thread(work).await
    }

    async fn child(&self, fresh: RunState, within: Duration) -> Driven {
        match self.saved_or_fresh(&fresh).await {
            Ok(run) => self.drive(run, within).await,
            Err(error) => (fresh, Err(error)),
        }
    }

    async fn save(&self, run: &mut RunState) -> Result<(), RunErrorKind> {
        if run.is_waiting() || run.is_session() {
            self.is_tracked.store(true, Ordering::Relaxed);
        }
        if self.is_tracked.load(Ordering::Relaxed) {
            saving::save(&*self.runtime.0.store, run).await?;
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
