//! What an engine in another crate is made of: it hosts runs somewhere, drives the one loop there,
//! and has this process's planners and tools take the steps.

use std::{
    fmt::Display,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::local::Local;
pub use super::{
    driver::drive,
    engine::{Dispatch, Driven, Engine, Planned},
    local::Listener,
    request::{Claim, Request},
    state::RunState,
};
use crate::{
    Approval, BoxError, CallError, Cancellation, ErrorCode, Event, Limits, Output, RunErrorKind,
    Runtime, ToolSpec, async_trait, catalog::Mandate,
};

/// Takes a runtime's runs off its hands.
#[async_trait]
pub trait Host: Send + Sync + 'static {
    /// Carries out a request, and comes back when the run waits or has ended. An error is a
    /// refusal that leaves no run to give back.
    async fn run(
        &self,
        request: Request,
        cancellation: Cancellation,
        listener: Option<Listener>,
    ) -> Result<Driven, RunErrorKind>;

    async fn approvals(&self, run_id: &str) -> Result<Vec<Approval>, RunErrorKind>;

    async fn forget(&self, run_id: &str) -> Result<(), BoxError>;
}

/// The agent of a new run, and the exported tool that the run must answer.
#[derive(Serialize, Deserialize)]
pub struct Role {
    agent: String,
    answers: Option<ToolSpec>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    mandate: Option<Arc<Mandate>>,
}

impl RunState {
    pub fn role(&self) -> Role {
        Role {
            agent: self.agent.clone(),
            answers: self.answers.clone(),
            mandate: self.mandate.clone(),
        }
    }
}

/// The limits of a new run, if this runtime has its agent as it is called for.
pub fn limits(runtime: &Runtime, role: &Role) -> Result<Limits, RunErrorKind> {
    let agent = &runtime.agent(&role.agent)?.definition;
    if let Some(mandate) = &role.mandate {
        runtime.configured(&role.agent, &mandate.configuration)?;
    } else if role.answers.as_ref().is_some_and(|tool| !agent.answers(tool)) {
        return Err(RunErrorKind::ExportChanged(agent.name.clone()));
    }
    let own = role.answers.as_ref().and_then(ToolSpec::timeout).unwrap_or(Duration::MAX);
    Ok(Limits { time_budget: agent.limits.time_budget.min(own), ..agent.limits })
}

/// One planning step, with the events that its planner reported.
pub async fn plan(
    runtime: &Runtime,
    run: &RunState,
    within: Duration,
    stop: Cancellation,
) -> (Result<Planned, RunErrorKind>, Vec<Event>) {
    let reported = Arc::new(Mutex::new(Vec::new()));
    let (keep, mut engine) = (reported.clone(), Local::new(runtime, stop));
    engine.listener = Some(Arc::new(move |event: Event| {
        let mut events = keep.lock().unwrap_or_else(PoisonError::into_inner);
        if !events.last_mut().is_some_and(|last: &mut Event| last.absorb(&event)) {
            events.push(event);
        }
    }));
    let planned = engine.plan(run, within).await;
    (planned, std::mem::take(&mut reported.lock().unwrap_or_else(PoisonError::into_inner)))
}

pub async fn call(
    runtime: &Runtime,
    call: Dispatch,
    stop: Cancellation,
) -> Result<Output, CallError> {
    Local::new(runtime, stop).call(call).await
}

/// A call that was cut off, and may have run.
pub fn interrupted(code: ErrorCode, cause: impl Display) -> CallError {
    CallError { code, ..CallError::interrupted() }.with_detail(cause)
}

pub fn not_started() -> CallError {
    CallError::not_started()
}

pub fn too_large(bytes: usize, limit: usize) -> RunErrorKind {
    RunErrorKind::TooLarge { bytes, limit }
}
