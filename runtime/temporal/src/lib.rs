//! Runs agents on Temporal: the agent loop is a workflow, planning steps and calls are activities,
//! and an agent's call to another is a child workflow.
//!
//! ```no_run
//! # async fn serve(builder: toolwright::RuntimeBuilder) -> Result<(), toolwright::BoxError> {
//! let temporal = toolwright_temporal::Settings::new("http://127.0.0.1:7233", "support").connect().await?;
//! let runtime = builder.engine(temporal.clone()).build()?;
//! temporal.work(&runtime, toolwright::Cancellation::new()).await?;
//! # Ok(()) }
//! ```

mod activities;
mod client;
mod connection;
mod error;
mod follow;
mod forget;
mod large;
mod leg;
mod payload;
mod settings;
mod worker;
mod workflow;

pub use connection::Temporal;
pub use error::Error;
pub use settings::Settings;
pub use worker::replay;
