//! The agent loop. `driver` and `batch` are deterministic code over the `Engine` trait, and `state`
//! is plain data. Nothing here knows a runtime.

mod batch;
pub(crate) mod child;
mod decisions;
mod driver;
mod engine;
pub(crate) mod large;
pub(crate) mod queries;
pub(crate) mod request;
pub(crate) mod state;

pub(crate) use batch::not_permitted;
pub use driver::drive;
pub use engine::{Dispatch, Driven, Engine, Host, Listener, Planned, Role, also};
pub use request::{Claim, Request};
pub use state::{MAX_NESTING, RunState};
