//! A reply of Chat Completions. A whole message is read as one large delta.

use serde_json::{Map, Value};
use toolwright::Usage;

use super::calls::Calls;
use crate::{
    ModelError,
    http::{Reply, reported},
};

/// The reasons that servers give for a reply that has said all.
const COMPLETE: [&str; 8] = [
    "stop",
    "tool_calls",
    "function_call",
    "eos",
    "eos_token",
    "end_turn",
    "stop_sequence",
    "tool_use",
];

#[derive(Default)]
pub(super) struct Completion {
    pub content: String,
    pub refusal: String,
    pub calls: Calls,
    /// Reasoning and signatures, under the provider's own keys.
    pub extra: Map<String, Value>,
    finish_reason: Option<String>,
    usage: Usage,
}

impl Completion {
    /// Why the reply ended, unless that is known to mean that it is complete.
    pub fn fault(&self) -> Option<&str> {
        self.finish_reason.as_deref().filter(|reason| !COMPLETE.contains(reason))
    }

    pub fn promises_calls(&self) -> bool {
        matches!(self.finish_reason.as_deref(), Some("tool_calls" | "function_call" | "tool_use"))
    }

    /// Gives the text that was added.
    fn add(&mut self, chunk: &str, key: &str) -> Result<&str, ModelError> {
        let chunk: Value = serde_json::from_str(chunk).map_err(ModelError::malformed)?;
        let (choice, before) = (&chunk["choices"][0], self.content.len());
        if let Some(failed) = [&chunk, choice]
            .into_iter()
            .find(|it| !it["error"].is_null() || it["object"] == "error")
        {
            return Err(reported(failed).into());
        }
        if chunk["usage"].is_object() {
            let count = |path| chunk["usage"].pointer(path).and_then(Value::as_u64).unwrap_or(0);
            let cached = count("/prompt_tokens_details/cached_tokens");
            self.usage = Usage::new(count("/prompt_tokens"), count("/completion_tokens"), cached);
        }
        let reason = choice["finish_reason"].as_str().filter(|reason| !reason.is_empty());
        if let Some(reason) = reason.filter(|_| self.fault().is_none()) {
            self.finish_reason = Some(reason.to_lowercase());
        }
        let message = &choice[key];
        let parts = message["content"].as_array().into_iter().flatten();
        self.content.extend(message["content"].as_str());
        self.content.extend(
            parts.clone().filter(|it| it["type"] == "text").filter_map(|it| it["text"].as_str()),
        );
        self.refusal.extend(parts.chain([message]).filter_map(|it| it["refusal"].as_str()));
        let older =
            message["function_call"].as_object().filter(|_| message["tool_calls"][0].is_null());
        let older = older.map(|function| serde_json::json!({"function": function}));
        for call in message["tool_calls"].as_array().into_iter().flatten().chain(&older) {
            if key == "delta" {
                self.calls.add_fragment(call)
            } else {
                self.calls.add_whole(call)
            }?;
        }
        for (name, more) in message.as_object().into_iter().flatten() {
            let is_needed = ["reasoning", "thinking", "thought", "extra_content"]
                .iter()
                .any(|it| name.contains(it));
            if is_needed && !more.is_null() {
                merge(self.extra.entry(name).or_insert(Value::Null), more, true);
            }
        }
        Ok(&self.content[before..])
    }
}

/// Adds a fragment of a field. Running text is joined, and a label such as `format` is only repeated.
fn merge(known: &mut Value, more: &Value, is_running_text: bool) {
    match (known, more) {
        (_, Value::Null) => {}
        (Value::String(known), Value::String(more)) if is_running_text => known.push_str(more),
        (Value::Object(known), Value::Object(more)) => {
            for (name, more) in more {
                let runs_on = ["text", "summary", "thinking"].contains(&&**name);
                merge(known.entry(name).or_insert(Value::Null), more, runs_on);
            }
        }
        (Value::Array(known), Value::Array(more)) => {
            for more in more {
                let goes_on = |last: &&mut Value| {
                    more["data"].is_null()
                        && more["index"].is_u64()
                        && ["index", "type"].iter().all(|key| last[key] == more[key])
                };
                match known.last_mut().filter(goes_on) {
                    Some(last) => merge(last, more, false),
                    None => known.push(more.clone()),
                }
            }
        }
        (known, more) if *more != "" || known.is_null() => *known = more.clone(),
        _ => {}
    }
}

impl Reply for Completion {
    fn whole(body: &str) -> Result<Self, ModelError> {
        let mut completion = Self::default();
        completion.add(body, "message")?;
        Some(completion)
            .filter(Self::is_complete)
            .ok_or_else(|| ModelError::malformed("it has no finished choice"))
    }

    fn absorb(&mut self, event: &str, show: &mut dyn FnMut(&str)) -> Result<bool, ModelError> {
        if event.trim() == "[DONE]" {
            return self.is_complete().then_some(true).ok_or(ModelError::CutShort);
        }
        show(self.add(event, "delta")?);
        Ok(false)
    }

    fn is_complete(&self) -> bool {
        self.finish_reason.is_some()
    }

    fn text(&self) -> String {
        self.content.clone()
    }

    fn usage(&self) -> Usage {
        self.usage
    }
}
