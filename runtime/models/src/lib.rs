//! Models for Toolwright agents, and a planner that asks one.
//!
//! Tool search and each provider's names and schemas stay inside its adapter. A planner gives a
//! [`Request`] and gets back a turn with ordinary tool calls.
//!
//! ```no_run
//! use toolwright_models::{ModelPlanner, from_name};
//!
//! let planner = ModelPlanner::new(from_name("openai:gpt-5.4")?, 4096);
//! # Ok::<(), toolwright_models::ModelError>(())
//! ```

mod adapter;
mod answer;
mod anthropic;
mod chat;
mod compaction;
mod definitions;
mod draft;
mod error;
mod fallback;
mod history;
mod http;
mod media;
mod model;
mod named;
mod openai;
mod planner;
mod portable;
mod record;
mod recording;

pub use anthropic::{Anthropic, AnthropicSearch, ToolChanges};
pub use chat::ChatCompletions;
pub use error::{ModelError, ProviderError};
pub use fallback::{Fallback, Or};
pub use history::keep_recent_turns;
#[cfg(feature = "bedrock")]
pub use http::AwsKeys;
pub use http::{Credentials, Endpoint};
pub use model::{Model, ModelClass, Models, Request, Takes, ToolChoice};
pub use named::from_name;
pub use openai::OpenAi;
pub use planner::ModelPlanner;
pub use recording::{Recorder, Replay};
