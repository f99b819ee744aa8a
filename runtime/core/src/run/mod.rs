//! The agent loop. `driver` and `batch` are deterministic code over the `Engine` trait, and `state`
//! is plain data; `local` is the engine that runs them on tokio.

mod accept;
mod batch;
mod driver;
mod engine;
mod exported;
mod local;
mod outcome;
mod paging;
mod start;
mod state;

pub(crate) use exported::Exported;
pub use outcome::{Approval, Decision, Outcome, ServerData, Status};
pub(crate) use paging::Query;
pub(crate) use start::Begin;
pub use start::Run;
pub(crate) use state::RunState;

/// How many child runs deep agents may call agents.
pub const MAX_NESTING: u32 = 8;
