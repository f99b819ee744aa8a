//! What a host such as Temporal is made of. It implements [`Host`] to take runs, and [`Engine`] to
//! [`drive`] the one agent loop there, and has a runtime's planners and tools take the steps.
//!
//! **This module is unstable**: any release may change it.

use std::{
    fmt::Display,
    sync::{Arc, Mutex},
    time::Duration,
};

pub use crate::run::{
    Claim, Dispatch, Driven, Engine, Host, Listener, Planned, Request, Role, RunState, drive,
};
use crate::{
    CallError, Cancellation, ErrorCode, Event, Limits, Output, RunErrorKind, Runtime,
    checkpoint::{CheckpointError, Store},
    runtime::local::Local,
    saving,
    sync::lock,
};

/// The limits of a new run, if this runtime has its agent as it is called for.
pub fn limits(runtime: &Runtime, role: &Role) -> Result<Limits, RunErrorKind> {
    runtime.limits(role)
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
    engine.tell(Arc::new(move |event: Event| {
        let mut events = lock(&keep);
        if !events.last_mut().is_some_and(|last: &mut Event| last.absorb(&event)) {
            events.push(event);
        }
    }));
    let planned = engine.plan(run, within).await;
    (planned, std::mem::take(&mut lock(&reported)))
}

/// Runs one prepared call.
pub async fn call(
    runtime: &Runtime,
    call: Dispatch,
    stop: Cancellation,
    progress: Listener,
) -> Result<Output, CallError> {
    let mut engine = Local::new(runtime, stop);
    engine.tell(progress);
    engine.call(call).await
}

/// Who hears every event. [`plan`] and [`call`] tell it their own.
pub fn listener(runtime: &Runtime) -> Option<Listener> {
    runtime.0.listener.clone()
}

/// Saves a copy of a session's run, which outlasts the engine's own.
pub async fn keep(store: &dyn Store, mut run: RunState) -> Result<(), RunErrorKind> {
    let kept = store.load(&run.id).await.map_err(CheckpointError::from)?;
    run.revision = kept.map_or(0, |it| it.revision);
    Ok(saving::save(store, &mut run).await?)
}

/// A call that was cut off, and may have run.
pub fn interrupted(code: ErrorCode, cause: impl Display) -> CallError {
    CallError { code, ..CallError::interrupted() }.with_detail(cause)
}

/// A call that was cancelled before it was sent.
pub fn not_started() -> CallError {
    CallError::not_started()
}

/// A run that is more than its engine can store.
pub fn too_large(bytes: usize, limit: usize) -> RunErrorKind {
    RunErrorKind::TooLarge { bytes, limit }
}
