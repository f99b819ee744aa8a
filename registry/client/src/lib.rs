//! Talks to a Toolwright registry. A [`Connection`] gives agents its tools, a [`Provider`] serves
//! tools to it, and a [`Client`] has the whole API.
//!
//! ```no_run
//! # async fn example() -> Result<(), toolwright_client::Error> {
//! use toolwright_client::{Client, api::{Call, Want}};
//!
//! let client = Client::new("http://127.0.0.1:7700", "tw_...")?;
//! let orders = client.resolve("orders", &Want::pin("^1.2")).await?;
//! let arguments = serde_json::json!({"id": "A-17"});
//! let answer = client.call(&Call::new("orders.status", orders.summary.token, arguments)).await?;
//! println!("{}", answer.result);
//! # Ok(()) }
//! ```

pub mod api;
mod client;
mod connection;
mod endpoint;
mod error;
#[cfg(feature = "provider")]
mod provider;

pub use client::Client;
#[doc(hidden)]
pub use connection::Backend;
pub use connection::{Connect, Connection};
pub use endpoint::Endpoint;
pub use error::Error;
pub use toolwright::call::Caller;
pub use toolwright_http::protocol;
#[cfg(feature = "provider")]
#[doc(inline)]
pub use {
    provider::{Membership, Provider},
    toolwright_http::provider::{Routes, RoutesBody},
};
