//! Who decides: a model, or a script that needs no key.

use serde_json::json;
use toolwright::{BoxError, Message, Planner, Step, ToolCall, Turn, async_trait};
use toolwright_models::{
    Anthropic, ChatCompletions, Credentials, Endpoint, ModelError, ModelPlanner, Models, OpenAi,
};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Provider {
    /// Needs OPENAI_API_KEY
    Openai,
    /// Needs ANTHROPIC_API_KEY
    Anthropic,
    /// Needs AWS_REGION, and AWS keys or AWS_BEARER_TOKEN_BEDROCK
    Bedrock,
    /// Ollama, llama.cpp or vLLM at --url, with CHAT_API_KEY if it wants one
    Chat,
}

pub fn model(provider: Provider, id: String, url: &str) -> Result<ModelPlanner, ModelError> {
    let model: Models = match provider {
        Provider::Openai => OpenAi::new(Endpoint::openai_from_env()?, id).into(),
        Provider::Anthropic => Anthropic::new(Endpoint::anthropic_from_env()?, id).into(),
        Provider::Bedrock if id.contains("openai.") => {
            OpenAi::new(Endpoint::bedrock_from_env()?, id).into()
        }
        Provider::Bedrock => Anthropic::new(Endpoint::bedrock_from_env()?, id).into(),
        Provider::Chat => {
            let key = std::env::var("CHAT_API_KEY").map(Credentials::key).unwrap_or_default();
            ChatCompletions::new(Endpoint::new(url, key)?, id).portable_search().into()
        }
    };
    Ok(ModelPlanner::new(model, 4096).keep_recent_turns(20))
}

/// Searches with the user's message, gives its last word to the best hit, and repeats the result.
pub struct BestHit;

#[async_trait]
impl Planner for BestHit {
    async fn plan(&self, step: Step<'_>) -> Result<Turn, BoxError> {
        let answer = match step.messages.last() {
            Some(Message::User { text, .. }) => {
                let found = step.catalog.search(text, 5).await?;
                step.progress.searched(text, found.iter().map(|tool| tool.id().clone()));
                if let Some(best) = found.first() {
                    let field = best.model_schema()["required"][0].as_str().unwrap_or_default();
                    let word = text.split_whitespace().last().unwrap_or_default();
                    let arguments = json!({field: word.trim_matches(['.', '?'])});
                    return Ok(Turn::calls([ToolCall::new(best.id().clone(), arguments)]));
                }
                "No tool matches that.".into()
            }
            Some(Message::Tool(result)) => result.for_model(ToString::to_string),
            _ => return Err("the script has nothing to answer".into()),
        };
        step.progress.text(&answer);
        Ok(Turn::answer(answer))
    }
}
