//! Chat Completions, as Ollama, llama.cpp and vLLM serve it. The protocol has no tool search.

mod calls;
mod messages;
mod record;
mod reply;

use serde_json::{Value, json};
use toolwright::{Turn, async_trait};
use toolwright_contract::dialect::{Dialect, search_tool, wire_name};

use self::{record::Record, reply::Completion};
use crate::{
    Endpoint, Model, ModelError, Request, ToolChoice,
    adapter::{self, Adapter},
    definitions::Definitions,
    draft::Draft,
    history,
    http::{Body, Post, Reply},
    portable,
};

/// No text has as many bytes a token, so a server that counts so has dropped some.
const MOST_BYTES_A_TOKEN: u64 = 7;

/// A model behind a Chat Completions server.
///
/// It refuses deferred tools, unless it is given [`portable_search`](Self::portable_search).
#[derive(Clone, Debug)]
pub struct ChatCompletions {
    endpoint: Endpoint,
    model: String,
    searches: bool,
    definitions: Definitions,
    parameters: Body,
}

impl ChatCompletions {
    /// The model of this id.
    pub fn new(endpoint: Endpoint, model: impl Into<String>) -> Self {
        let (definitions, parameters) = (Definitions::new(Dialect::OpenAi), Body::default());
        Self { endpoint, model: model.into(), searches: false, definitions, parameters }
    }

    /// Offers an ordinary tool that searches the deferred ones, and adds its hits to the request's
    /// tools. Each search therefore costs the server its cached prompt.
    #[must_use]
    pub fn portable_search(self) -> Self {
        Self { searches: true, ..self }
    }

    /// Adds a field to every request, such as `temperature`. The adapter's own fields win.
    #[must_use]
    pub fn parameter(mut self, name: &str, value: Value) -> Self {
        self.parameters.set(name, value);
        self
    }

    /// Only today's catalog defines a tool, so one that has changed or gone needs no more care.
    fn offer(
        &self,
        request: &Request<'_>,
        used: &[String],
        body: &mut Body,
    ) -> Result<(), ModelError> {
        let function = |function: &Value| json!({"type": "function", "function": function});
        let search = search_tool::ordinary("parameters");
        let mut tools = Vec::from_iter(request.has_deferred().then(|| function(&search)));
        let offered = portable::offered(request, used)?.into_iter();
        tools.extend(offered.map(|tool| function(&self.definitions.of(tool).json)));
        // Ollama ignores `tool_choice`, so a model that must not call is shown no tools.
        if tools.is_empty() || request.tool_choice == ToolChoice::None {
            return Ok(());
        }
        body.set("tools", tools);
        match &request.tool_choice {
            ToolChoice::Auto | ToolChoice::None => {}
            ToolChoice::Required => body.set("tool_choice", "required"),
            ToolChoice::Tool(id) => {
                body.set("tool_choice", function(&json!({"name": wire_name(id)})))
            }
        }
        Ok(())
    }
}

impl Adapter for ChatCompletions {
    fn names(&self) -> [&str; 2] {
        ["openai", &self.model]
    }

    /// Local servers enforce a format by a grammar, which leaves no room for calls.
    fn format(&self, schema: &Value, has_tools: bool) -> Option<(&'static str, Value)> {
        let format = json!({"type": "json_schema", "json_schema": {"name": "answer", "strict": true, "schema": schema}});
        (!has_tools).then_some(("response_format", format))
    }

    async fn converse(&self, request: Request<'_>) -> Result<Turn, ModelError> {
        if request.has_deferred() && !self.searches {
            return Err(ModelError::ToolSearchUnsupported);
        }
        let (entries, ids) = history::read(&request, &self.definitions)?;
        let (mut messages, mut used) = messages::replay(&self.model, request.instructions, entries);
        if self.model.starts_with("gemini") {
            messages::sign_for_gemini(&mut messages);
        }
        let (replayed, used_before) = (messages.len(), used.len());
        let mut body = request.body(&self.parameters);
        body.set("model", &self.model);
        body.set("stream", self.endpoint.streams);
        if self.endpoint.streams {
            body.set("stream_options", json!({"include_usage": true}));
        }
        let newer_limit = self.parameters.get("max_completion_tokens");
        let most = newer_limit.and_then(|it| it.parse().ok()).unwrap_or(u64::MAX);
        let may_search = request.has_deferred()
            && matches!(request.tool_choice, ToolChoice::Auto | ToolChoice::Required);
        let mut draft = Draft::new(&request, &self.definitions, ids);
        loop {
            let limit = if newer_limit.is_some() { "max_completion_tokens" } else { "max_tokens" };
            body.set(limit, draft.next_round(1)?.min(most));
            // A small model that sees no fitting tool calls none, or one that Ollama then drops.
            match draft.was_empty && may_search {
                true => body.set("messages", messages::advised(&messages, portable::ADVICE)),
                false => body.set("messages", &messages),
            }
            self.offer(&request, &used, &mut body)?;
            let post = Post { path: &["chat", "completions"], headers: &[], body: &body };
            let reply: Completion = draft.ask(&self.endpoint, post).await?;
            let sent = messages::text_bytes(&messages) + body.get("tools").map_or(0, str::len);
            notice_lost_input(&request, sent as u64, reply.usage().input_tokens);
            match reply.fault() {
                Some("length") => return Err(draft.budget_spent()),
                Some(reason) => return Err(draft.stopped(reason)),
                None if !reply.refusal.is_empty() => return Err(draft.stopped(&reply.refusal)),
                None => {}
            }
            let (promises_calls, mut calls) = (reply.promises_calls(), reply.calls.finish());
            calls.retain_mut(|it| {
                draft.admit(&it.id, &it.name, &it.arguments).map(|id| it.id = id).is_some()
            });
            if calls.is_empty() && (promises_calls || reply.content.trim().is_empty()) {
                draft.pass_over_empty()?;
                continue;
            }
            messages.push(messages::assistant(&reply.content, &calls, reply.extra));
            for call in &calls {
                if self.searches && call.name == search_tool::NAME {
                    let answer = portable::answer(&draft, &call.arguments, &mut used).await?;
                    messages.push(messages::result(&call.id, &answer));
                } else {
                    draft.call(&call.id, &call.name, &call.arguments);
                    used.push(call.name.clone());
                }
            }
            if draft.has_calls() || calls.is_empty() {
                let (messages, used) = (messages.split_off(replayed), used.split_off(used_before));
                return Ok(draft.finish(Record {
                    messages,
                    used,
                    model: Some(self.model.clone()),
                }));
            }
        }
    }
}

/// Ollama drops what does not fit its context, and does not say so.
fn notice_lost_input(request: &Request<'_>, bytes: u64, tokens: u64) {
    if bytes > 8_000 && (1..bytes / MOST_BYTES_A_TOKEN).contains(&tokens) {
        let message = format_args!(
            "the server read {tokens} tokens of about {}, so it has probably dropped the rest; \
             raise its context length, which for Ollama is OLLAMA_CONTEXT_LENGTH",
            bytes / 4
        );
        request.progress.notice("input_truncated", message);
    }
}

#[async_trait]
impl Model for ChatCompletions {
    async fn respond(&self, request: Request<'_>) -> Result<Turn, ModelError> {
        adapter::respond(self, request).await
    }

    fn can_search(&self) -> bool {
        self.searches
    }
}
