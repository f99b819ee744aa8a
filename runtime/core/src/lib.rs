//! Declare tools and agents once, have the compiler check them, and run them.
//!
//! ```
//! use toolwright::{ScriptedPlanner, ToolError, agent};
//!
//! struct Clock;
//!
//! #[toolwright::tools("clock", version = "1.0.0")]
//! impl Clock {
//!     /// Tell the time.
//!     async fn now(&self, /** As in `Europe/Oslo`. */ zone: String) -> Result<String, ToolError> {
//!         Ok(format!("noon in {zone}"))
//!     }
//! }
//!
//! agent! { pub Butler = "butler" { use Clock; } }
//!
//! #[tokio::main]
//! async fn main() -> Result<(), toolwright::Failure> {
//!     let butler = Butler::start(ScriptedPlanner::new().answer("Noon."), Clock)?;
//!     assert_eq!(butler.run("What time is it?").answer().await?, "Noon.");
//!     Ok(())
//! }
//! ```
//!
//! The crate `toolwright-models` has planners that ask a real model. [`toolset!`] declares tools
//! apart from their code, a [`Runtime`] runs several agents, and a [`Layer`] wraps their calls.

#[doc(hidden)]
#[path = "private/mod.rs"]
#[allow(missing_docs)]
pub mod __private;
mod agent;
pub mod call;
mod catalog;
#[doc(hidden)]
pub mod chain;
pub mod checkpoint;
mod discovery;
mod doubt;
mod dsl;
pub mod engine;
mod error;
mod event;
mod excerpt;
mod exchange;
mod history;
pub mod meaning;
mod message;
mod outcome;
mod part;
mod planner;
mod policy;
pub mod registry;
mod run;
mod runtime;
mod saving;
mod scripted;
mod served;
#[doc(hidden)]
pub mod stored;
mod sync;
#[doc(hidden)]
pub mod telemetry;
mod watch;

pub use agent::{Agent, Limits, Use};
pub use async_trait::async_trait;
#[doc(inline)]
pub use call::{
    BoxFuture, CallError, Cancellation, Content, Context, ErrorCode, Executor, Labels, Layer,
    Output, Page, Ran, Reply, Service, ToolError,
};
pub use catalog::{Catalog, Ranker};
#[doc(inline)]
pub use chain::{Chain, ChainError};
pub use error::{FailedRun, RegisterError, RunError, RunErrorKind};
pub use event::{Event, EventKind, Events, Progress};
pub use history::History;
pub use message::{Message, ToolCall, ToolResult, Turn, Usage};
pub use outcome::{Approval, Decision, Outcome, ServerData, Status};
pub use part::{Media, Part};
pub use planner::{Planner, Step};
pub use policy::Policy;
pub use run::MAX_NESTING;
pub use runtime::{AgentClient, Run, Runtime, RuntimeBuilder, Session};
pub use scripted::ScriptedPlanner;
pub use serde_json;
pub use served::{Exported, Failure, Tools};
pub use toolwright_contract::{
    Confirmation, ContractError, Drift, DriftKind, Json, ToolId, ToolSpec, ToolsetSpec, Violation,
};
/// Declares a toolset from the methods of a type.
///
/// A method is a tool if it has a doc comment, is `async`, takes `&self` and returns
/// `Result<_, ToolError>`, unless it is marked `#[helper]`.
/// [The front page](crate) has an example.
pub use toolwright_macros::tools;
pub use watch::ShapeWatch;

/// Any error.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Contracts as plain data, to read or to build at run time.
pub mod contract {
    pub use toolwright_contract::{
        Control, Deprecation, Fingerprints, Malformed, Paging, Problem, Tool, Toolset, Verdict,
        Violations, diff::WiringError,
    };
}
