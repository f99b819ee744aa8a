//! The agent loop. `driver` and `batch` are deterministic code over the `Engine` trait, and `state`
//! is plain data; `local` is the engine that runs them on tokio, and `remote` is for any other.

mod accept;
mod batch;
mod driver;
#[allow(missing_docs)]
mod engine;
mod exported;
mod local;
mod outcome;
mod paging;
#[allow(missing_docs)]
pub mod remote;
#[allow(missing_docs)]
mod request;
mod start;
#[allow(missing_docs)]
mod state;

pub(crate) use exported::Exported;
pub use outcome::{Approval, Decision, Outcome, ServerData, Status};
pub(crate) use paging::Query;
pub(crate) use start::Begin;
pub use start::Run;
pub(crate) use state::RunState;

/// How many child runs deep agents may call agents.
pub const MAX_NESTING: u32 = 8;
