//! One call to one tool. Every call takes the same path in two phases, whatever its entrance, and a
//! [`Layer`] can take part in both.

mod checks;
mod content;
mod executor;
mod fields;
mod layer;
#[doc(hidden)]
pub mod paging;
mod path;
mod question;
mod service;
mod supervise;
pub(crate) mod typed;

pub(crate) use checks::{check_output_here, refusal};
pub use executor::Probe;
pub use layer::{Call, Layer, Next};
pub(crate) use path::through;
pub(crate) use supervise::Detached;
#[doc(hidden)]
pub use {
    checks::complete,
    content::Content,
    executor::{BoxFuture, Executor},
    fields::Fields,
    layer::Layers,
    path::{Path, Prepared},
    question::denial,
    service::Service,
    supervise::off_thread,
};

pub(crate) use crate::exchange::context::{Values, new_id};
pub use crate::exchange::{context::Caller, error::Question};
#[doc(hidden)]
pub use crate::exchange::{
    context::{Cancellation, Context, Labels, created_at},
    error::{CallError, ErrorCode, Ran, ToolError},
    output::{Output, Page, Reply},
    sorted::Sorted,
};
