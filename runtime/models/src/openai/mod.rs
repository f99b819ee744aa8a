//! OpenAI's Responses API, direct and on Bedrock, with client-executed tool search.

mod input;
mod reply;

use serde_json::{Value, json};
use toolwright::{Turn, async_trait};
use toolwright_contract::dialect::{Dialect, wire_name};

use self::{
    input::{Input, KEY, Record, can_be_replayed, namespace},
    reply::Response,
};
use crate::{
    Endpoint, Model, ModelError, Request, ToolChoice,
    definitions::Definitions,
    draft::Draft,
    http::{Body, Post},
};

/// The API refuses a smaller `max_output_tokens`.
const MIN_OUTPUT_TOKENS: u64 = 16;

/// A model behind the Responses API. Deferred tools need gpt-5.4 or later.
///
/// The provider learns nothing of a deferred tool until our ranking finds it, and stores nothing.
#[derive(Clone, Debug)]
pub struct OpenAi {
    endpoint: Endpoint,
    model: String,
    definitions: Definitions,
    parameters: Body,
}

impl OpenAi {
    /// The model of this id, at OpenAI or on Bedrock.
    pub fn new(endpoint: Endpoint, model: impl Into<String>) -> Self {
        let dialect = if endpoint.is_bedrock() { Dialect::OpenAi } else { Dialect::OpenAiStrict };
        let definitions = Definitions::new(dialect);
        Self { endpoint, model: model.into(), definitions, parameters: Body::default() }
    }

    /// Whether tools whose schema allows it use strict mode. They do by default, except on Bedrock.
    #[must_use]
    pub fn strict(self, strict: bool) -> Self {
        let dialect = if strict { Dialect::OpenAiStrict } else { Dialect::OpenAi };
        Self { definitions: Definitions::new(dialect), ..self }
    }

    /// Adds a field to every request, such as `reasoning`. The adapter's own fields win.
    #[must_use]
    pub fn parameter(mut self, name: &str, value: Value) -> Self {
        self.parameters.set(name, value);
        self
    }

    fn body(&self, request: &Request<'_>, tools: &[Value]) -> Body {
        let mut body = self.parameters.clone();
        body.set("model", &self.model);
        body.set("stream", self.endpoint.streams);
        body.set("store", false);
        body.set("include", ["reasoning.encrypted_content"]);
        if !request.instructions.is_empty() {
            body.set("instructions", request.instructions);
        }
        if !tools.is_empty() {
            body.set("tools", tools);
            match &request.tool_choice {
                ToolChoice::Auto => {}
                ToolChoice::None => body.set("tool_choice", "none"),
                ToolChoice::Required => body.set("tool_choice", "required"),
                ToolChoice::Tool(id) => {
                    body.set("tool_choice", json!({"type": "function", "name": wire_name(id)}))
                }
            }
        }
        body
    }
}

impl OpenAi {
    async fn converse(&self, request: Request<'_>) -> Result<Turn, ModelError> {
        let Input { mut items, tools, eager } = Input::new(&request, &self.definitions)?;
        let path: &[_] = if self.endpoint.is_bedrock() {
            &["openai", "v1", "responses"]
        } else {
            &["responses"]
        };
        let mut body = self.body(&request, &tools);
        let (mut draft, mut record) = (Draft::new(&request, &self.definitions), Record::default());
        let replayed = items.len();
        loop {
            body.set("max_output_tokens", draft.next_round(MIN_OUTPUT_TOKENS)?);
            body.set("input", &items);
            let reply: Response =
                draft.ask(&self.endpoint, Post { path, headers: &[], body: &body }).await?;
            match reply.incomplete.as_deref().or(reply.refusal()) {
                Some("max_output_tokens") => return Err(draft.budget_spent()),
                Some(reason) => return Err(draft.stopped(reason)),
                None => {}
            }
            if reply.discarded > 0 {
                let message =
                    format_args!("the provider discarded {} earlier items", reply.discarded);
                request.progress.notice("reasoning_dropped", message);
            }
            let mut answers = Vec::new();
            for item in &reply.items {
                let [call_id, name, arguments] = ["call_id", "name", "arguments"]
                    .map(|key| item[key].as_str().unwrap_or_default());
                if item["type"] == "function_call" {
                    draft.call(call_id, name, arguments)?;
                    record.eager.extend(eager.get(name).cloned());
                } else if item["type"] == "tool_search_call" && item["execution"] == "client" {
                    let found = draft.search(&item["arguments"]).await?;
                    let found = found.iter().filter(|tool| !eager.contains(&tool.name));
                    answers.push(json!({
                        "type": "tool_search_output",
                        "call_id": call_id,
                        "execution": "client",
                        "status": "completed",
                        "tools": found.map(|tool| namespace(tool)).collect::<Value>(),
                    }));
                }
            }
            let is_last = draft.has_calls() || answers.is_empty();
            items.extend(reply.items.into_iter().filter(can_be_replayed).chain(answers));
            if is_last {
                record.items = items.split_off(replayed);
                return Ok(draft.finish(KEY, &record));
            }
        }
    }
}

#[async_trait]
impl Model for OpenAi {
    async fn respond(&self, request: Request<'_>) -> Result<Turn, ModelError> {
        let provider = if self.endpoint.is_bedrock() { "aws.bedrock" } else { "openai" };
        crate::span::traced(provider, &self.model, self.converse(request)).await
    }

    fn can_search(&self) -> bool {
        true
    }
}
