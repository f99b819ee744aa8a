//! A turn as the Responses API spells it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::record::{self, Item};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    /// The model's items and our answers to its searches, in order.
    pub items: Vec<Value>,
    /// The called tools that were sent eagerly, and so rightly have no namespace.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub eager: Vec<String>,
    /// What a portable search found.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub found: Vec<String>,
}

/// The text of an item that is a message.
pub(super) fn text(item: &Value) -> Option<String> {
    let parts =
        item["content"].as_array().into_iter().flatten().filter_map(|it| it["text"].as_str());
    let text = String::from_iter(parts.chain(item["content"].as_str()));
    (item["type"] == "message" && !text.trim().is_empty()).then_some(text)
}

/// The final message among some items.
pub(super) fn answer(items: &[Value]) -> String {
    let is_said = |item: &&Value| item["type"] == "message" || item["type"] == "reasoning";
    let last = &items[items.len() - items.iter().rev().take_while(is_said).count()..];
    let has_phases = last.iter().any(|item| item["phase"] == "final_answer");
    let is_final =
        |item: &&Value| item["phase"].as_str().map_or(!has_phases, |it| it != "commentary");
    let mut texts = Vec::from_iter(last.iter().filter(is_final).filter_map(text));
    texts.dedup();
    texts.join("\n\n")
}

fn is_ours(item: &Value) -> bool {
    item["type"] == "function_call_output" || item["type"] == "tool_search_output"
}

/// Reasoning goes back only with its content, since nothing is stored with the provider, and only
/// before the item that it led to.
pub(super) fn tidy(items: &mut Vec<Value>) {
    if items.iter().any(|it| it["type"] == "reasoning" && !it["encrypted_content"].is_string()) {
        items.retain(|item| item["type"] != "reasoning");
        // An item's id would make the provider look for the reasoning that it came with.
        items.iter_mut().for_each(forget_id);
    }
    let mut is_followed = false;
    items.reverse();
    items.retain(|item| {
        let is_reasoning = item["type"] == "reasoning";
        is_followed = if is_reasoning { is_followed } else { !is_ours(item) };
        is_followed || !is_reasoning
    });
    items.reverse();
}

pub(super) fn forget_id(item: &mut Value) {
    if item["type"] == "message" {
        let phase = item.get("phase").cloned();
        *item = json!({"type": "message", "role": "assistant", "content": text(item).unwrap_or_default()});
        phase.into_iter().for_each(|phase| item["phase"] = phase);
    } else if item["call_id"].is_string() {
        item.as_object_mut().map(|fields| fields.remove("id"));
    }
}

impl record::Record for Record {
    const KEY: &str = "openai/1";
    const POINTERS: [&str; 4] = ["/call_id", "/name", "/arguments", "/call_id"];

    fn items(&mut self) -> Vec<Item<'_>> {
        let paired = self.items.iter_mut().filter(|item| item["call_id"].is_string());
        paired
            .map(|item| if is_ours(item) { Item::Answer(item) } else { Item::Call(item) })
            .collect()
    }

    fn texts(&self) -> Vec<String> {
        self.items.iter().filter_map(text).collect()
    }

    fn answer(&self) -> String {
        answer(&self.items)
    }

    fn tidy(&mut self) {
        tidy(&mut self.items);
    }

    fn takes_id(id: &str) -> bool {
        (1..=64).contains(&id.len())
    }
}
