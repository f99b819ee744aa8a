//! One call to one tool, with or without an agent around it.

mod content;
mod context;
mod error;
pub(crate) mod gates;
mod output;
mod service;

pub use content::Content;
pub use context::{Cancellation, Context, Labels};
pub(crate) use context::{Values, new_id};
pub use error::{CallError, ErrorCode, Ran, ToolError};
pub use output::{Output, Page, Reply};
pub use service::{BoxFuture, Executor, Service, run_unreleased};
