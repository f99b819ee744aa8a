//! A model from its name, with its address and key from the usual variables.

use std::sync::Arc;

use toolwright_contract::names::{ModelHost, split_model};

use crate::{
    Anthropic, AnthropicSearch, ChatCompletions, Credentials, Endpoint, Model, ModelError, OpenAi,
    http::variable,
};

/// The model of a name such as `anthropic:claude-opus-5-5`, ready to search deferred tools.
///
/// The prefixes are `openai`, `anthropic`, `bedrock`, `gemini`, `azure`, `openrouter`, `ollama` and
/// `chat`. Nothing is sent yet. An error says which variable to set.
pub fn from_name(name: &str) -> Result<Arc<dyn Model>, ModelError> {
    let (host, id) = split_model(name).map_err(ModelError::Invalid)?;
    let url = |name, usual: &str| variable(name).unwrap_or_else(|_| usual.into());
    let key = |name| variable(name).map(Credentials::key);
    let chat = |url: &str, key| -> Result<Arc<dyn Model>, ModelError> {
        Ok(Arc::new(ChatCompletions::new(Endpoint::exact(url, key)?, id).portable_search()))
    };
    match host {
        ModelHost::OpenAi => Ok(responses(Endpoint::openai_from_env()?, id)),
        ModelHost::Anthropic => Ok(Arc::new(messages(Endpoint::anthropic_from_env()?, id))),
        ModelHost::Bedrock => bedrock(id),
        ModelHost::Gemini => {
            let key =
                key("GEMINI_API_KEY").or_else(|unset| key("GOOGLE_API_KEY").or(Err(unset)))?;
            let host = url("GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com");
            chat(&below(&host, "/v1beta/openai"), key)
        }
        ModelHost::Azure => {
            let url = below(&variable("AZURE_OPENAI_ENDPOINT")?, "/openai/v1");
            Ok(responses(Endpoint::exact(&url, key("AZURE_OPENAI_API_KEY")?)?, id))
        }
        ModelHost::OpenRouter => chat(
            &url("OPENROUTER_BASE_URL", "https://openrouter.ai/api/v1"),
            key("OPENROUTER_API_KEY")?,
        ),
        ModelHost::Ollama => {
            let host = ollama(&url("OLLAMA_HOST", "127.0.0.1"));
            chat(&below(&host, "/v1"), key("OLLAMA_API_KEY").unwrap_or_default())
        }
        ModelHost::Chat => {
            chat(&variable("CHAT_BASE_URL")?, key("CHAT_API_KEY").unwrap_or_default())
        }
    }
}

fn below(url: &str, path: &str) -> String {
    format!("{}{path}", url.trim().trim_end_matches('/').trim_end_matches(path))
}

/// Ollama's own rule: without a scheme, the port is 11434 unless it is given.
fn ollama(host: &str) -> String {
    let has_port = host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    match host.contains("://") {
        true => host.into(),
        false => format!("http://{host}{}", if has_port { "" } else { ":11434" }),
    }
}

/// The two numbers after a family's name, as in `gpt-5.4-mini` or `claude-opus-4-5-20251101`.
fn version(id: &str, family: &str) -> Option<(u32, u32)> {
    let words = id.split_once(family)?.1.split(['-', '.']);
    let mut numbers =
        words.map(|word| word.parse().ok().filter(|it| *it < 100)).skip_while(Option::is_none);
    Some((numbers.next()??, numbers.next().flatten().unwrap_or(0)))
}

fn responses(endpoint: Endpoint, id: &str) -> Arc<dyn Model> {
    let model = OpenAi::new(endpoint, id);
    let searches = version(id, "gpt").is_some_and(|it| it >= (5, 4) && it.0 < 20)
        && !id.contains("nano")
        && !id.contains("oss");
    Arc::new(if searches { model } else { model.portable_search() })
}

/// Another maker's server has no hosted search.
fn messages(endpoint: Endpoint, id: &str) -> Anthropic {
    let is_claude = id.contains("claude") || id.starts_with("arn:");
    Anthropic::new(endpoint, id).search(if is_claude {
        AnthropicSearch::Regex
    } else {
        AnthropicSearch::Portable
    })
}

#[cfg(feature = "bedrock")]
fn bedrock(id: &str) -> Result<Arc<dyn Model>, ModelError> {
    let endpoint = Endpoint::bedrock_from_env()?;
    match version(id, "claude") {
        _ if id.contains("openai.") => Ok(responses(endpoint, id)),
        Some(old) if old < (4, 7) => {
            Ok(Arc::new(messages(endpoint, id).version("bedrock-2023-05-31")))
        }
        None if !id.starts_with("arn:") => Err(ModelError::Invalid(
            "on Bedrock only Anthropic's and OpenAI's models are known; reach another with `chat:`"
                .into(),
        )),
        _ => Ok(Arc::new(messages(endpoint, id))),
    }
}

#[cfg(not(feature = "bedrock"))]
fn bedrock(_: &str) -> Result<Arc<dyn Model>, ModelError> {
    Err(ModelError::Invalid("turn on the feature `bedrock` of toolwright-models".into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_versions_and_hosts_as_their_makers_write_them() {
        assert_eq!(version("gpt-5.4-mini", "gpt"), Some((5, 4)));
        assert_eq!(version("gpt-5-2025-08-07", "gpt"), Some((5, 0)));
        assert_eq!(version("us.anthropic.claude-opus-4-5-20251101-v1:0", "claude"), Some((4, 5)));
        assert_eq!(version("my-deployment", "gpt"), None);
        assert_eq!(ollama("box"), "http://box:11434");
        assert_eq!(ollama("[::1]:80"), "http://[::1]:80");
        assert_eq!(
            below("https://a.example/openai/v1/", "/openai/v1"),
            "https://a.example/openai/v1"
        );
    }
}
