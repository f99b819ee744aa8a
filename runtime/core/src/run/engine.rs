//! All that the loop needs from the world.
//!
//! There is no `Send` bound here, and the loop uses no timer, channel or task of its own, so that
//! a workflow engine that replays history can run it too.

use std::{sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};

use super::state::{Accepted, RunState};
use crate::{CallError, EventKind, Labels, Output, RunErrorKind, Turn};

/// A planner's turn, with a verdict on each of its calls.
#[derive(Serialize, Deserialize)]
pub struct Planned {
    pub(crate) turn: Turn,
    pub(crate) verdicts: Vec<Result<Accepted, CallError>>,
    /// The step was told that no call budget is left.
    pub(crate) was_last: bool,
}

/// One call on its way to its tool.
#[derive(Serialize, Deserialize)]
pub struct Dispatch {
    pub run_id: String,
    pub agent: String,
    pub call_id: String,
    pub labels: Arc<Labels>,
    pub(crate) accepted: Arc<Accepted>,
    pub within: Duration,
}

impl Dispatch {
    /// Whether sending the call again, under its id, does no harm.
    pub fn may_repeat(&self) -> bool {
        self.accepted.offer.may_repeat()
    }
}

#[allow(async_fn_in_trait)]
pub trait Engine {
    /// Reads the catalog, asks the planner, and judges its calls against that same catalog.
    async fn plan(&self, run: &RunState, within: Duration) -> Result<Planned, RunErrorKind>;

    /// Runs a tool, and validates what it gives.
    async fn call(&self, call: Dispatch) -> Result<Output, CallError>;

    /// Drives a child run as far as it goes: the saved one of `fresh`'s id, or else `fresh`.
    async fn child(&self, fresh: RunState, within: Duration) -> Driven;

    async fn save(&self, run: &mut RunState) -> Result<(), RunErrorKind>;

    /// The time since some fixed moment.
    fn now(&self) -> Duration;

    fn new_id(&self) -> String;

    fn is_cancelled(&self) -> bool;

    /// Asked between steps. If so, the run comes back still running, to be driven again.
    fn wants_a_break(&self) -> bool {
        false
    }

    fn emit(&self, run: &RunState, event: impl FnOnce() -> EventKind);
}

/// A run that has gone as far as it can, and the error that stopped it short of an end or a wait.
pub type Driven = (RunState, Result<(), RunErrorKind>);
