//! MCP in both directions, over stdio and streamable HTTP.
//!
//! A `Client` imports a server's tools and runs them under their contracts. A `Server` offers a
//! toolset to MCP clients. Each is behind the feature of its name, and both are on by default.
//!
//! ```no_run
//! # #[cfg(feature = "client")]
//! # async fn example() -> Result<(), toolwright::BoxError> {
//! use toolwright_mcp::{Client, Endpoint};
//!
//! let server = Client::new(Endpoint::command("uvx", ["mcp-server-time"]));
//! let contract = server.import("time").await?.accepted;
//! let service = server.connect(&contract).await?;
//! # Ok(()) }
//! ```
#![cfg(any(feature = "client", feature = "server"))]

#[cfg(feature = "client")]
mod client;
mod error;
mod exact;
#[cfg(feature = "auth")]
mod login;
#[doc(hidden)]
pub mod relay;
#[cfg(feature = "server")]
mod server;

#[cfg(feature = "client")]
#[doc(hidden)]
pub use client::Pool;
#[cfg(feature = "client")]
pub use client::{Client, Endpoint};
pub use error::Error;
#[cfg(feature = "auth")]
pub use login::{Logins, SignIn};
#[cfg(feature = "server")]
pub use server::Server;

/// What a gateway is built on. Programs should not use it.
#[cfg(feature = "server")]
#[doc(hidden)]
pub mod front {
    pub use crate::server::{
        Front,
        tools::{Answer, Changes, Offer, Repeat, Resolved, Target, Tools},
    };
}

/// The key in a failed result's `_meta` that holds its code and whether the tool ran.
const ERROR_KEY: &str = "toolwright/error";

fn implementation(name: &str, version: Option<&str>) -> rmcp::model::Implementation {
    rmcp::model::Implementation::new(name, version.unwrap_or(env!("CARGO_PKG_VERSION")))
}
