//! Declare tools and agents once, have the compiler check them, and run them.

#[doc(hidden)]
#[path = "private/mod.rs"]
#[allow(missing_docs)]
pub mod __private;
mod agent;
mod call;
mod catalog;
mod chain;
pub mod checkpoint;
mod discovery;
mod dsl;
mod error;
mod event;
mod history;
mod message;
mod planner;
mod policy;
pub mod registry;
mod run;
mod runtime;
mod scripted;

pub use agent::{Agent, Limits, Use};
pub use async_trait::async_trait;
pub use call::{
    BoxFuture, CallError, Cancellation, Content, Context, ErrorCode, Executor, Labels, Output,
    Page, Ran, Reply, Service, ToolError,
};
pub use catalog::{Catalog, Ranker};
pub use chain::{Chain, ChainError};
pub use error::{BoxError, FailedRun, RegisterError, RunError, RunErrorKind};
pub use event::{Event, EventKind, Events, Progress};
pub use history::History;
pub use message::{Message, ToolCall, ToolResult, Turn, Usage};
pub use planner::{Planner, Step};
pub use policy::Policy;
pub use run::{Approval, Decision, MAX_NESTING, Outcome, Run, ServerData, Status};
pub use runtime::{Runtime, RuntimeBuilder};
pub use scripted::ScriptedPlanner;
pub use serde_json;
pub use toolwright_contract::{
    Confirmation, ContractError, Json, ToolId, ToolSpec, ToolsetSpec, Violation,
};

/// Contracts as plain data, to read or to build at run time.
pub mod contract {
    pub use toolwright_contract::{
        Control, Deprecation, Fingerprints, Malformed, Paging, Problem, Tool, Toolset, Verdict,
        Violations, diff::WiringError,
    };
}
