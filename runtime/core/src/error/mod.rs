//! How setting up a runtime fails, and how a run does.

mod as_text;
mod checkpoint;
mod register;
mod resolve;

use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};

pub(crate) use checkpoint::CHECKPOINT_FORMAT;
pub use checkpoint::CheckpointError;
pub use register::RegisterError;
pub use resolve::ResolveError;

use crate::{CallError, Message, ServerData, ToolId};

/// A run that gave no answer, with what it did before that.
#[non_exhaustive]
pub struct RunError {
    /// Why.
    pub kind: RunErrorKind,
    /// What it had done.
    pub run: Box<FailedRun>,
}

/// What is left of a run that gave no answer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FailedRun {
    /// Its id.
    pub id: String,
    /// The history, with every call answered, so that a new run can go on from it.
    pub messages: Vec<Message>,
    /// The server-only data of the calls that succeeded.
    pub server_data: Vec<ServerData>,
}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kind.fmt(f)
    }
}

/// This is what `?` in `main` prints, so it has the advice and none of the conversation.
impl fmt::Debug for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = crate::telemetry::variant(&self.kind);
        write!(f, "{kind} in run {}: {}", self.run.id, self.kind)
    }
}

impl std::error::Error for RunError {}

// From 128 bytes on, clippy's `result_large_err` fires in users' code.
const _: () = assert!(size_of::<RunError>() <= 96);

/// Why a run gave no answer.
///
/// The first six end it for good and are saved with it. After any other, a saved run can resume.
/// An error inside one can be downcast unless it has come from another process.
#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum RunErrorKind {
    /// The application cancelled it.
    #[error("the run was cancelled")]
    Cancelled,
    /// Its time budget is spent.
    #[error("the run's time budget is spent; raise `time_budget`, or ask for less")]
    TimeBudget,
    /// Its tokens are spent.
    #[error("the run's tokens are spent; raise `max_tokens`, or ask for less")]
    TokenBudget,
    /// The planner went on calling tools after its budget was spent.
    #[error(
        "the planner went on calling tools after its budget was spent; raise `max_tool_calls` or `max_control_calls`"
    )]
    CallLimit,
    /// Too many steps in a row had only failed calls.
    #[error("`max_consecutive_failures` steps failed in a row, the last with: {last}")]
    #[non_exhaustive]
    TooManyFailures { last: Box<CallError> },
    /// A tool that is not idempotent was interrupted, or ran and broke its contract.
    #[error(
        "the outcome of {tool} (call {call_id}) is unknown, and it is not idempotent; check what happened, then go on with `continue_after_unknown_outcome`: {error}"
    )]
    #[non_exhaustive]
    OutcomeUnknown { tool: ToolId, call_id: String, error: Box<CallError> },
    /// The planner failed.
    #[error("the planner failed: {0}")]
    Planner(#[serde(with = "as_text")] Arc<dyn std::error::Error + Send + Sync>),
    /// A registry did not give the tools that are wanted of it.
    #[error("registry `{registry}`: {error}")]
    #[non_exhaustive]
    Registry { registry: String, error: Box<ResolveError> },
    /// The application's choice of sources failed, or cannot be used.
    #[error("the run's sources could not be chosen: {0}")]
    Scope(#[serde(with = "as_text")] Arc<dyn std::error::Error + Send + Sync>),
    /// Two sources offer one tool id.
    #[error("two of the agent's sources offer {0}; use only one of them")]
    DuplicateTool(ToolId),
    /// A checkpoint could not be saved or loaded.
    #[error(transparent)]
    Checkpoint(#[from] CheckpointError),
    /// The engine that runs were handed to failed, or could not be reached.
    #[error("the engine failed: {0}")]
    Engine(#[serde(with = "as_text")] Arc<dyn std::error::Error + Send + Sync>),
    /// The run is more than its engine can store.
    #[error(
        "the run takes {bytes} bytes compressed, and its engine stores {limit}; give the engine a store, shorten the history, or have tools return pages"
    )]
    #[non_exhaustive]
    TooLarge { bytes: usize, limit: usize },
    /// The runtime has no such agent.
    #[error("no agent `{0}` is registered; register it before building the runtime")]
    UnknownAgent(String),
    /// A saved call is to a tool that its agent no longer exports in that form.
    #[error("agent `{0}` no longer exports the tool as it was called; plan the call again")]
    ExportChanged(String),
    /// A published agent's executor is not set up for its configuration.
    #[error(
        "agent `{executor}` does not run the configuration `{configuration}`; give it to `RuntimeBuilder::executor`"
    )]
    #[non_exhaustive]
    UnknownConfiguration { executor: String, configuration: String },
    /// The history has a call without a result.
    #[error(
        "the history has no result for call {0}; if its run is waiting, decide or cancel it first"
    )]
    UnansweredCall(String),
    /// The store has no such run.
    #[error("no such run is saved; it has ended or been forgotten, or was saved to another store")]
    UnknownRun,
    /// A new run was given the id of a saved one.
    #[error("a run of this id is already saved; resume it, or choose another id")]
    RunExists,
    /// Another decision came first.
    #[error("this call has already been decided")]
    AlreadyDecided,
    /// The decision is for no call that the run waits on.
    #[error(
        "the run waits on no call with this id, arguments and fingerprint; ask `Runtime::approvals` for those it does"
    )]
    NotWaiting,
    /// The run is acting on another decision.
    #[error("the run is not waiting just now; decide when it is, or resume it if its process died")]
    Busy,
    /// An external tool's result does not fit, and its call still waits. Or a control tool ended
    /// the run with a result that is not of the agent's type.
    #[error("the answer is not valid: {0}")]
    InvalidAnswer(String),
    /// An answer was asked for, and the run waits for a person.
    #[error("the run waits for a decision; await the run itself to get its approvals")]
    Waiting,
    /// The engine has nowhere to keep a session.
    #[error(
        "a session on this engine needs a store that all workers share; give one to `Settings::store`"
    )]
    NoStore,
}
