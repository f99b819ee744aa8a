//! Tool contracts and every rule about them. The macros, the generator, the runtime and the
//! registry all call these functions, so they cannot disagree. Nothing here does I/O.
//!
//! What these pages show is stable. The hidden rest serves Toolwright's other crates, and may change.

mod contract;
mod json;
#[doc(hidden)]
pub mod listing;
#[doc(hidden)]
pub mod names;
mod repeats;
#[doc(hidden)]
pub mod schema;
#[doc(hidden)]
pub mod selection;

#[cfg(feature = "validate")]
mod check;
#[cfg(feature = "validate")]
#[doc(hidden)]
pub mod dialect;
#[cfg(feature = "diff")]
pub mod diff;
#[cfg(feature = "validate")]
#[doc(hidden)]
pub mod fingerprint;
#[cfg(feature = "validate")]
mod headroom;
#[cfg(feature = "validate")]
#[doc(hidden)]
pub mod search;
#[cfg(feature = "validate")]
mod spec;
#[cfg(feature = "validate")]
#[doc(hidden)]
pub mod template;
#[cfg(feature = "validate")]
mod validate;

pub use contract::{Confirmation, Control, Deprecation, FORMAT_VERSION, Paging, Tool, Toolset};
pub use json::Json;
pub use listing::Problem;
pub use names::{Malformed, ToolId};
pub use repeats::has_repeated_key;
#[cfg(feature = "validate")]
pub use {
    check::{ContractError, ToolsetSpec, Verdict},
    fingerprint::Fingerprints,
    spec::{CONTINUES, ToolSpec},
    validate::{Validator, Violation, Violations},
};
