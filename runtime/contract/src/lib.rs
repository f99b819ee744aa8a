//! Tool contracts and every rule about them. The macros, the generator, the runtime and the
//! registry all call these functions, so they cannot disagree. Nothing here does I/O.
//!
//! ```
//! # #[cfg(feature = "validate")] {
//! use serde_json::json;
//! use toolwright_contract::ToolsetSpec;
//!
//! let input = json!({"type": "object", "required": ["id"]});
//! let file = json!({"tools": [{"name": "status", "inputSchema": input}]});
//! let orders = ToolsetSpec::from_json("orders", &file.to_string()).unwrap();
//! assert!(orders.tools()[0].check_arguments(&json!({}).into()).is_err());
//! # }
//! ```
//!
//! What these pages show is stable. The hidden rest serves Toolwright's other crates, and may change.

mod contract;
mod drift;
#[cfg(all(test, feature = "validate", target_os = "linux"))]
mod growth;
mod json;
#[doc(hidden)]
pub mod listing;
#[doc(hidden)]
pub mod names;
#[doc(hidden)]
pub mod number;
#[cfg(feature = "openapi")]
#[doc(hidden)]
pub mod openapi;
#[doc(hidden)]
pub mod schema;
#[doc(hidden)]
pub mod selection;
#[doc(hidden)]
pub mod shape;
#[doc(hidden)]
pub mod text;

#[cfg(feature = "validate")]
mod check;
#[cfg(feature = "validate")]
#[doc(hidden)]
pub mod dialect;
#[cfg(feature = "diff")]
pub mod diff;
#[doc(hidden)]
pub mod fingerprint;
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

pub use contract::{
    Confirmation, Control, Deprecation, FORMAT_VERSION, Paging, Tool, Toolset, content_schema,
    sort_keywords,
};
pub use drift::{Drift, DriftKind};
pub use json::Json;
#[doc(hidden)]
pub use json::exact;
pub use listing::Problem;
pub use names::{Malformed, ToolId};
#[cfg(feature = "validate")]
pub use {
    check::{ContractError, ToolsetSpec, Verdict},
    fingerprint::Fingerprints,
    spec::{CONTINUES, Part, ToolSpec},
    validate::{Effort, Validator, Violation, Violations},
};
