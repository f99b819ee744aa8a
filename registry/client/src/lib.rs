//! Talks to a Toolwright registry.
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
mod error;
pub mod protocol;

pub use client::Client;
pub use error::Error;
