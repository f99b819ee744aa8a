//! One call to one tool. Every call takes the same path in two phases, whatever its entrance, and a
//! [`Layer`] can take part in both.

mod checks;
mod content;
mod context;
mod error;
mod executor;
mod fields;
mod layer;
mod output;
#[doc(hidden)]
pub mod paging;
mod path;
mod question;
mod service;
mod sorted;
mod supervise;
pub(crate) mod typed;

pub(crate) use checks::{check_output_here, refusal};
pub use context::Caller;
pub(crate) use context::{Values, new_id};
pub use error::Question;
pub use executor::Probe;
pub use layer::{Call, Layer, Next};
pub(crate) use path::through;
pub(crate) use supervise::Detached;
#[doc(hidden)]
pub use {
    checks::complete,
    content::Content,
    context::{Cancellation, Context, Labels, created_at},
    error::{CallError, ErrorCode, Ran, ToolError},
    executor::{BoxFuture, Executor},
    fields::Fields,
    layer::Layers,
    output::{Output, Page, Reply},
    path::{Path, Prepared},
    question::denial,
    service::Service,
    sorted::Sorted,
    supervise::off_thread,
};
