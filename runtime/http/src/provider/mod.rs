//! The provider's side of the HTTP protocol.

mod answer;
mod host;
mod routes;

pub use host::Host;
pub use routes::{Routes, RoutesBody};
