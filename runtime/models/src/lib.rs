//! Models for Toolwright agents, and a planner that asks one.
//!
//! Tool search and each provider's names and schemas stay inside its adapter. A planner gives a
//! [`Request`] and gets back a turn with ordinary tool calls.
//!
//! ```no_run
//! use toolwright_models::{Endpoint, ModelPlanner, OpenAi};
//!
//! let model = OpenAi::new(Endpoint::openai_from_env()?, "gpt-5.4");
//! let planner = ModelPlanner::new(model, 4096);
//! # Ok::<(), toolwright_models::ModelError>(())
//! ```

mod anthropic;
mod chat;
mod definitions;
mod draft;
mod error;
mod history;
mod http;
mod model;
mod openai;
mod planner;
mod span;

pub use anthropic::{Anthropic, AnthropicSearch, ToolChanges};
pub use chat::ChatCompletions;
pub use error::{ModelError, ProviderError};
pub use history::keep_recent_turns;
#[cfg(feature = "bedrock")]
pub use http::AwsKeys;
pub use http::{Credentials, Endpoint};
pub use model::{Model, ModelClass, Models, Request, ToolChoice};
pub use openai::OpenAi;
pub use planner::ModelPlanner;
