//! Chat Completions, as Ollama, llama.cpp and vLLM serve it. The protocol has no tool search.

mod reply;

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolwright::{Json, Turn, async_trait};
use toolwright_contract::dialect::{Dialect, search_tool, wire_name};

use self::reply::{Call, Completion};
use crate::{
    Endpoint, Model, ModelError, Request, ToolChoice,
    definitions::{Definitions, NO_HITS},
    draft::Draft,
    history::{self, Entry, object_or_empty},
    http::{Body, Post},
};

const KEY: &str = "chat/1";

/// What a turn keeps in its metadata.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    /// The model's messages and our answers to its searches, in order.
    messages: Vec<Value>,
    /// The tools that the turn found or called.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    used: Vec<String>,
}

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

    /// The history's messages, and the names of the tools that it has found or called.
    fn replay(&self, request: &Request<'_>) -> Result<(Vec<Value>, Vec<String>), ModelError> {
        let (mut messages, mut used) = (Vec::new(), Vec::new());
        if !request.instructions.is_empty() {
            messages.push(json!({"role": "system", "content": request.instructions}));
        }
        for entry in history::read::<Record>(request, KEY, &self.definitions)? {
            match entry {
                Entry::User(text) => messages.push(json!({"role": "user", "content": text})),
                Entry::Own(record) => {
                    messages.extend(record.messages);
                    used.extend(record.used);
                }
                Entry::Foreign { text, calls } => {
                    let calls = calls.into_iter().map(|call| {
                        used.push(call.name.clone());
                        Call { id: call.id, name: call.name, arguments: call.arguments.to_string() }
                    });
                    messages.push(assistant(text, &calls.collect::<Vec<_>>()));
                }
                Entry::Result { call_id, text, .. } => messages.push(result(&call_id, &text)),
            }
        }
        Ok((messages, used))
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
        let used = used.iter().filter_map(|name| request.catalog.by_wire_name(name));
        let mut seen = HashSet::new();
        for tool in request.catalog.eager().chain(used).chain(request.forced()?) {
            if seen.insert(tool.id()) {
                tools.push(function(&self.definitions.of(tool).json));
            }
        }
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

impl ChatCompletions {
    async fn converse(&self, request: Request<'_>) -> Result<Turn, ModelError> {
        if request.has_deferred() && !self.searches {
            return Err(ModelError::ToolSearchUnsupported);
        }
        let (mut messages, mut used) = self.replay(&request)?;
        let (replayed, used_before) = (messages.len(), used.len());
        let mut body = self.parameters.clone();
        body.set("model", &self.model);
        body.set("stream", self.endpoint.streams);
        if self.endpoint.streams {
            body.set("stream_options", json!({"include_usage": true}));
        }
        let mut draft = Draft::new(&request, &self.definitions);
        loop {
            body.set("max_tokens", draft.next_round(1)?);
            body.set("messages", &messages);
            self.offer(&request, &used, &mut body)?;
            let post = Post { path: &["chat", "completions"], headers: &[], body: &body };
            let reply: Completion = draft.ask(&self.endpoint, post).await?;
            match reply.finish_reason.as_deref() {
                Some("length") => return Err(draft.budget_spent()),
                Some(reason @ "content_filter") => return Err(draft.stopped(reason)),
                _ if !reply.refusal.is_empty() => return Err(draft.stopped(&reply.refusal)),
                _ => {}
            }
            let calls = with_distinct_ids(reply.calls.into_values(), messages.len());
            messages.push(assistant(&reply.content, &calls));
            for Call { id, name, arguments } in &calls {
                if self.searches && name == search_tool::NAME {
                    let found =
                        draft.search(&serde_json::from_str(arguments).unwrap_or_default()).await?;
                    let names: Vec<_> = found.iter().map(|tool| tool.name.clone()).collect();
                    let answer = match names.is_empty() {
                        true => NO_HITS.into(),
                        false => format!("These tools can be called now: {}.", names.join(", ")),
                    };
                    messages.push(result(id, &answer));
                    used.extend(names);
                } else {
                    draft.call(id, name, arguments)?;
                    used.push(name.clone());
                }
            }
            if draft.has_calls() || calls.is_empty() {
                let record = Record {
                    messages: messages.split_off(replayed),
                    used: used.split_off(used_before),
                };
                return Ok(draft.finish(KEY, &record));
            }
        }
    }
}

#[async_trait]
impl Model for ChatCompletions {
    async fn respond(&self, request: Request<'_>) -> Result<Turn, ModelError> {
        let provider = "openai";
        crate::span::traced(provider, &self.model, self.converse(request)).await
    }

    fn can_search(&self) -> bool {
        self.searches
    }
}

/// Local servers may leave ids out, or give one twice.
fn with_distinct_ids(calls: impl Iterator<Item = Call>, message: usize) -> Vec<Call> {
    let mut seen = HashSet::new();
    let mend =
        |(number, call): (usize, Call)| match call.id.is_empty() || !seen.insert(call.id.clone()) {
            true => Call { id: format!("unnamed_{message}_{number}"), ..call },
            false => call,
        };
    calls.enumerate().map(mend).collect()
}

fn assistant(text: &str, calls: &[Call]) -> Value {
    let mut message = json!({"role": "assistant", "content": text});
    let call = |call: &Call| {
        let arguments = object_or_empty(Json::from_text(call.arguments.as_str()));
        json!({"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}})
    };
    if !calls.is_empty() {
        message["tool_calls"] = calls.iter().map(call).collect();
    }
    message
}

fn result(call_id: &str, text: &str) -> Value {
    json!({"role": "tool", "tool_call_id": call_id, "content": text})
}
