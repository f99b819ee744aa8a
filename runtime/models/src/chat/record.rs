//! A turn as Chat Completions spells it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::record::{self, Item};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    /// The model's messages and our answers to its searches, in order.
    pub messages: Vec<Value>,
    /// The tools that the turn found or called.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub used: Vec<String>,
    /// Whose reasoning and signatures the messages have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
}

impl Record {
    /// Another model's server may refuse fields that it does not know.
    pub fn messages_for(mut self, model: &str) -> Vec<Value> {
        const USUAL: [&str; 7] =
            ["role", "content", "tool_calls", "tool_call_id", "id", "type", "function"];
        let strip = |it: &mut Value| {
            it.as_object_mut().map(|it| it.retain(|key, _| USUAL.contains(&&**key)))
        };
        for message in
            self.messages.iter_mut().filter(|_| self.model.as_ref().is_some_and(|it| it != model))
        {
            strip(message);
            for call in
                message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten()
            {
                strip(call);
            }
        }
        self.messages
    }
}

fn text(message: &Value) -> Option<String> {
    let text = message["content"].as_str().filter(|_| message["role"] == "assistant")?;
    (!text.trim().is_empty()).then(|| text.into())
}

impl record::Record for Record {
    const KEY: &str = "chat/1";
    const POINTERS: [&str; 4] = ["/id", "/function/name", "/function/arguments", "/tool_call_id"];

    fn items(&mut self) -> Vec<Item<'_>> {
        let mut items = Vec::new();
        for message in &mut self.messages {
            if message["role"] == "tool" {
                items.push(Item::Answer(message));
            } else if let Some(Value::Array(calls)) = message.get_mut("tool_calls") {
                items.extend(calls.iter_mut().map(Item::Call));
            }
        }
        items
    }

    fn texts(&self) -> Vec<String> {
        self.messages.iter().filter_map(text).collect()
    }

    fn answer(&self) -> String {
        self.messages.last().and_then(text).unwrap_or_default()
    }

    fn tidy(&mut self) {
        self.messages
            .retain(|it| it["role"] == "tool" || it["tool_calls"].is_array() || text(it).is_some());
    }

    /// Some models read their own ids, such as `functions.lookup:0`, so any character stays.
    fn takes_id(id: &str) -> bool {
        (1..=64).contains(&id.len())
    }
}
