//! MCP in both directions, over stdio and streamable HTTP.
//!
//! A [`Client`] imports a server's tools and runs them under their contracts. A [`Server`] offers a
//! toolset to MCP clients.

mod client;
mod error;
mod server;

pub use client::{Client, Endpoint};
pub use error::Error;
pub use server::Server;

/// What the registry builds its gateway on. Programs should not.
#[doc(hidden)]
pub mod __private {
    pub use crate::server::{
        Front,
        tools::{Answer, Arguments, Changes, Fault, Offer, Target, Tools},
    };
}

/// The key in a failed result's `_meta` that holds its code and whether the tool ran.
const FAULT: &str = "toolwright/error";

fn implementation(name: &str, version: Option<&str>) -> rmcp::model::Implementation {
    rmcp::model::Implementation::new(name, version.unwrap_or(env!("CARGO_PKG_VERSION")))
}
