//! The provider protocols, which `docs/registry-providers.md` defines, and the HTTP client that all
//! of Toolwright's crates connect with. Programs use them through `toolwright-client`.
//!
//! A provider on a web framework of your own finds the names of the headers in [`protocol`]:
//!
//! ```
//! fn is_approved(headers: &http::HeaderMap) -> bool {
//!     headers.get(toolwright_http::protocol::APPROVED).is_some_and(|value| value == "true")
//! }
//! ```

#[doc(hidden)]
pub mod client;
#[doc(hidden)]
pub mod credentials;
mod endpoint;
#[doc(hidden)]
pub mod failure;
#[cfg(feature = "grpc")]
mod grpc;
#[cfg(feature = "lean")]
mod lean;
pub mod protocol;
#[cfg(feature = "provider")]
#[doc(hidden)]
pub mod provider;
mod reply;
mod target;

#[doc(hidden)]
pub use endpoint::Http;
#[cfg(feature = "grpc")]
#[doc(hidden)]
pub use grpc::Grpc;
#[cfg(feature = "lean")]
#[doc(hidden)]
pub use lean::Lean;
#[doc(hidden)]
pub use {
    reply::words,
    target::{Target, answered_within, time_for},
};
