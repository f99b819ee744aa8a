//! All that the loop needs from the world.

use std::{sync::Arc, time::Duration};

use super::{
    request::Request,
    state::{Accepted, RunState},
};
use crate::{
    Approval, BoxError, CallError, Cancellation, Event, EventKind, Labels, Output, Policy,
    RunErrorKind, ToolSpec, Turn, async_trait, catalog::Delegation,
};

/// A planner's turn, with a verdict on each of its calls.
pub struct Planned {
    pub(crate) turn: Turn,
    pub(crate) verdicts: Vec<Result<Accepted, CallError>>,
    /// The id that each call was prepared under. The loop makes up any that are missing.
    pub(crate) ids: Vec<String>,
    /// The step was told that no call budget is left.
    pub(crate) was_last: bool,
    /// Why the turn's answer is not of the type that is wanted.
    pub(crate) fault: Option<CallError>,
}

/// One call on its way to its tool.
pub struct Dispatch {
    pub(crate) run_id: String,
    pub(crate) parent_run_id: Option<String>,
    pub(crate) agent: String,
    pub(crate) call_id: String,
    pub(crate) labels: Arc<Labels>,
    pub(crate) policy: Arc<Policy>,
    pub(crate) accepted: Arc<Accepted>,
    /// How long it may take.
    pub within: Duration,
}

impl Dispatch {
    /// Whether sending the call again, under its id, does no harm.
    pub fn may_repeat(&self) -> bool {
        self.accepted.may_repeat()
    }
}

/// The agent of a new run, and the exported tool that the run must answer.
pub struct Role {
    pub(crate) agent: String,
    pub(crate) answers: Option<ToolSpec>,
    pub(crate) delegation: Option<Arc<Delegation>>,
}

impl RunState {
    /// What its limits follow from.
    pub fn role(&self) -> Role {
        let (agent, answers) = (self.agent.clone(), self.answers.clone());
        Role { agent, answers, delegation: self.delegation.clone() }
    }
}

/// Takes the steps of one run. There is no `Send` bound here, and the loop uses no timer, channel
/// or task of its own, so that a workflow engine that replays history can run it too.
#[allow(async_fn_in_trait)]
pub trait Engine {
    /// Reads the catalog, asks the planner, and prepares its calls against that same catalog.
    async fn plan(&self, run: &RunState, within: Duration) -> Result<Planned, RunErrorKind>;

    /// Runs a prepared call.
    async fn call(&self, call: Dispatch) -> Result<Output, CallError>;

    /// Drives a child run as far as it goes: the saved one of `fresh`'s id, or else `fresh`.
    async fn child(&self, fresh: RunState, within: Duration) -> Driven;

    /// Makes the run durable as it is now.
    async fn save(&self, run: &mut RunState) -> Result<(), RunErrorKind>;

    /// Does deterministic work that may be costly.
    async fn compute<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> T {
        work()
    }

    /// The time since some fixed moment.
    fn now(&self) -> Duration;

    /// A UUIDv7.
    fn new_id(&self) -> String;

    /// Whether the run is to stop.
    fn is_cancelled(&self) -> bool;

    /// Asked between steps. If so, the run comes back still running, to be driven again.
    fn wants_a_break(&self) -> bool {
        false
    }

    /// Whether a rule that is newer than some recorded histories applies. It does, except while
    /// such a history is replayed.
    fn follows(&self, _rule: &str) -> bool {
        true
    }

    /// Reports an event, if anybody listens.
    fn emit(&self, run: &RunState, event: impl FnOnce() -> EventKind);
}

/// A run that has gone as far as it can, and the error that stopped it short of an end or a wait.
pub type Driven = (RunState, Result<(), RunErrorKind>);

/// Takes a run's events.
pub type Listener = Arc<dyn Fn(Event) + Send + Sync>;

/// A listener that tells `earlier` first.
pub fn also(earlier: Option<Listener>, later: Listener) -> Listener {
    let Some(earlier) = earlier else { return later };
    Arc::new(move |event: Event| {
        earlier(event.clone());
        later(event);
    })
}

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

    /// The calls that a run waits on.
    async fn approvals(&self, run_id: &str) -> Result<Vec<Approval>, RunErrorKind>;

    /// The ids of the runs that wait.
    async fn waiting(&self) -> Result<Vec<String>, RunErrorKind>;

    /// Where it has sessions kept, with [`keep`](crate::engine::keep).
    fn store(&self) -> Option<Arc<dyn crate::checkpoint::Store>>;

    /// Deletes all that is kept of a run and of its child runs.
    async fn forget(&self, run_id: &str) -> Result<(), BoxError>;
}
