//! Tool contracts and every rule about them. The macros, the generator, the runtime and the
//! registry all call these functions, so they cannot disagree. Nothing here does I/O.

mod contract;
mod json;
pub mod listing;
pub mod names;
mod repeats;
pub mod schema;
pub mod selection;

#[cfg(feature = "validate")]
mod check;
#[cfg(feature = "validate")]
pub mod dialect;
#[cfg(feature = "diff")]
pub mod diff;
#[cfg(feature = "validate")]
pub mod fingerprint;
#[cfg(feature = "validate")]
mod headroom;
#[cfg(feature = "validate")]
pub mod search;
#[cfg(feature = "validate")]
mod spec;
#[cfg(feature = "validate")]
pub mod template;
#[cfg(feature = "validate")]
mod validate;

pub use contract::{Confirmation, Control, Deprecation, FORMAT_VERSION, Paging, Tool, Toolset};
pub use json::Json;
pub use listing::Problem;
pub use names::ToolId;
pub use repeats::has_repeated_key;
#[cfg(feature = "validate")]
pub use {
    check::{ContractError, ToolsetSpec, Verdict},
    spec::{CONTINUES, ToolSpec},
    validate::{Validator, Violation, Violations},
};
