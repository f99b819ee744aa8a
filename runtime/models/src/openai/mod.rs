//! OpenAI's Responses API, direct and on Bedrock, with client-executed tool search.

mod input;
mod record;
mod reply;

use serde_json::{Value, json};
use toolwright::{Json, Turn, async_trait};
use toolwright_contract::dialect::{Dialect, search_tool, wire_name};

use self::{
    input::{Input, namespace},
    record::Record,
    reply::Response,
};
use crate::{
    Endpoint, Model, ModelError, Request, ToolChoice,
    adapter::{self, Adapter},
    definitions::Definitions,
    draft::Draft,
    history,
    http::{Body, Post, Reply},
    portable,
    record::{arguments_in, object_or_empty},
};

/// The API refuses a smaller `max_output_tokens`.
const MIN_OUTPUT_TOKENS: u64 = 16;

/// A model behind the Responses API. Its tool search needs gpt-5.4 or later; give any other model
/// [`portable_search`](Self::portable_search).
///
/// The provider learns nothing of a deferred tool until our ranking finds it, and stores nothing.
#[derive(Clone, Debug)]
pub struct OpenAi {
    endpoint: Endpoint,
    model: String,
    is_portable: bool,
    definitions: Definitions,
    parameters: Body,
}

impl OpenAi {
    /// The model of this id, at OpenAI or on Bedrock.
    pub fn new(endpoint: Endpoint, model: impl Into<String>) -> Self {
        let dialect = if endpoint.is_bedrock() { Dialect::OpenAi } else { Dialect::OpenAiStrict };
        let definitions = Definitions::new(dialect);
        Self {
            endpoint,
            model: model.into(),
            is_portable: false,
            definitions,
            parameters: Body::default(),
        }
    }

    /// Searches by an ordinary tool, and adds its hits to the request's tools.
    #[must_use]
    pub fn portable_search(self) -> Self {
        Self { is_portable: true, ..self }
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
        let mut body = request.body(&self.parameters);
        body.set("model", &self.model);
        body.set("stream", self.endpoint.streams);
        body.set("store", false);
        // OpenAI sends it unasked, and refuses the request of a model that does not reason.
        if body.get("reasoning").is_some() && body.get("include").is_none() {
            body.set("include", ["reasoning.encrypted_content"]);
        }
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

    /// Takes a reply's calls, and gives its items with our answers to its searches after them.
    async fn act_on(
        &self,
        items: Vec<Value>,
        input: &Input,
        record: &mut Record,
        draft: &mut Draft<'_>,
    ) -> Result<Vec<Value>, ModelError> {
        let (mut kept, mut answers) = (Vec::new(), Vec::new());
        for mut item in items {
            let is_search = item["type"] == "tool_search_call" && item["execution"] == "client";
            if is_search || item["type"] == "function_call" {
                let text = |key| item[key].as_str().unwrap_or_default().to_owned();
                let (name, arguments) = (text("name"), arguments_in(&item["arguments"]));
                let Some(id) = draft.admit(&text("call_id"), &name, &arguments) else { continue };
                let object = object_or_empty(Json::from_text(arguments.as_str()));
                item["call_id"] = id.as_str().into();
                if is_search {
                    item["arguments"] = object.decode().unwrap_or_else(|_| json!({}));
                    let found = draft.search(&item["arguments"]).await?;
                    let found = found.iter().filter(|tool| !input.eager.contains(&tool.name));
                    answers.push(json!({
                        "type": "tool_search_output",
                        "call_id": id,
                        "execution": "client",
                        "status": "completed",
                        "tools": found.map(|tool| namespace(tool)).collect::<Value>(),
                    }));
                } else {
                    (item["name"], item["arguments"]) =
                        (name.as_str().into(), object.as_str().into());
                    if self.is_portable && name == search_tool::NAME {
                        let answer = portable::answer(draft, &arguments, &mut record.found).await?;
                        answers.push(input::result(&id, answer.into()));
                    } else {
                        draft.call(&id, &name, &arguments);
                        record.eager.extend(input.eager.get(&name).cloned());
                    }
                }
            }
            kept.push(item);
        }
        kept.extend(answers);
        record::tidy(&mut kept);
        Ok(kept)
    }
}

impl Adapter for OpenAi {
    fn names(&self) -> [&str; 2] {
        [if self.endpoint.is_bedrock() { "aws.bedrock" } else { "openai" }, &self.model]
    }

    fn format(&self, schema: &Value, has_tools: bool) -> Option<(&'static str, Value)> {
        let format =
            json!({"type": "json_schema", "name": "answer", "strict": true, "schema": schema});
        (!has_tools || !(self.is_portable || self.endpoint.is_bedrock()))
            .then(|| ("text", json!({"format": format})))
    }

    async fn converse(&self, request: Request<'_>) -> Result<Turn, ModelError> {
        let (entries, ids) = history::read(&request, &self.definitions)?;
        let mut input = Input::replay(&request, entries)?;
        let path: &[_] = if self.endpoint.is_bedrock() {
            &["openai", "v1", "responses"]
        } else {
            &["responses"]
        };
        let (mut draft, mut record) =
            (Draft::new(&request, &self.definitions, ids), Record::default());
        loop {
            input.used.extend_from_slice(&record.found);
            input.offer(&request, &self.definitions, self.is_portable)?;
            let (mut body, left) =
                (self.body(&request, &input.tools), draft.next_round(MIN_OUTPUT_TOKENS)?);
            body.set("max_output_tokens", left);
            body.set("input", &input.items);
            let reply: Response =
                draft.ask(&self.endpoint, Post { path, headers: &[], body: &body }).await?;
            match reply.incomplete.as_deref().or(reply.refusal()) {
                Some("max_output_tokens") => return Err(draft.budget_spent()),
                Some(reason) => return Err(draft.stopped(reason)),
                // llama.cpp calls a reply that ran out of tokens complete.
                None if reply.usage().output_tokens >= left => return Err(draft.budget_spent()),
                None => {}
            }
            if reply.discarded > 0 {
                let message =
                    format_args!("the provider discarded {} earlier items", reply.discarded);
                request.progress.notice("reasoning_dropped", message);
            }
            let items = self.act_on(reply.items, &input, &mut record, &mut draft).await?;
            if !items.iter().any(|item| item["call_id"].is_string() || record::text(item).is_some())
            {
                draft.pass_over_empty()?;
                continue;
            }
            let is_last = draft.has_calls() || !record::answer(&items).is_empty();
            record.items.extend_from_slice(&items);
            if is_last {
                return Ok(draft.finish(record));
            }
            items.into_iter().for_each(|item| input.push(item));
        }
    }
}

#[async_trait]
impl Model for OpenAi {
    async fn respond(&self, request: Request<'_>) -> Result<Turn, ModelError> {
        adapter::respond(self, request).await
    }

    fn can_search(&self) -> bool {
        true
    }
}
