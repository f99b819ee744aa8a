//! The provider protocols, which `docs/registry-providers.md` defines, and the HTTP client that all
//! of Toolwright's crates connect with. Programs use them through `toolwright-client`.

pub mod client;
pub mod credentials;
mod endpoint;
pub mod failure;
#[cfg(feature = "grpc")]
mod grpc;
pub mod protocol;
#[cfg(feature = "provider")]
pub mod provider;
mod reply;
mod target;

pub use endpoint::Http;
#[cfg(feature = "grpc")]
pub use grpc::Grpc;
pub use {
    reply::words,
    target::{Target, answered_within, time_for},
};
