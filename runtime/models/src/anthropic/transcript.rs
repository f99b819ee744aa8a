//! The messages of a request: blocks in order, each under the role that may hold it.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use serde_json::{Value, json, value::RawValue};
use sha2::{Digest, Sha256};
use toolwright::Json;

use super::record::{Block, Change, Record};
use crate::{
    history::Entry,
    http::raw,
    media::{File, Shown},
    record::{Record as _, object_or_empty},
};

#[derive(Clone, Serialize)]
pub(super) struct Message {
    role: &'static str,
    content: Vec<Box<RawValue>>,
}

#[derive(Default)]
pub(super) struct Transcript {
    messages: Vec<Message>,
    digest: Sha256,
    /// Some thinking block was written after another prefix than it has now.
    pub has_stale_thinking: bool,
    /// The prefix has changed since the last turn.
    pub has_new_prefix: bool,
    pub has_changes: bool,
}

impl Transcript {
    /// `context` is whatever the model reads before the messages.
    pub fn replay(context: [&str; 2], entries: &[Entry<Record>]) -> Self {
        let mut transcript = Self::default();
        context.iter().for_each(|text| transcript.digest.update(text));
        for entry in entries {
            match entry {
                Entry::User(shown) => {
                    content(shown).for_each(|it| transcript.add("user", &Block(it)))
                }
                Entry::Own(record) => {
                    transcript.has_new_prefix = record.prefix != transcript.prefix();
                    transcript.has_stale_thinking |=
                        transcript.has_new_prefix && record.blocks.iter().any(Block::is_thinking);
                    transcript.announce(&record.changes);
                    transcript.extend(&record.blocks);
                }
                Entry::Foreign { text, calls } => {
                    transcript.add("assistant", &Block(json!({"type": "text", "text": text})));
                    for call in calls {
                        let call = json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments});
                        transcript.add("assistant", &Block(call));
                    }
                }
                Entry::Result { call_id, shown, is_error } => {
                    let content = if shown.files.is_empty() {
                        shown.text.as_str().into()
                    } else {
                        content(shown).collect()
                    };
                    transcript.add("user", &result(call_id, content, *is_error));
                }
            }
        }
        transcript
    }

    pub fn prefix(&self) -> String {
        self.digest.clone().finalize().iter().take(8).map(|byte| format!("{byte:02x}")).collect()
    }

    pub fn announce(&mut self, changes: &[Change]) {
        self.has_changes |= !changes.is_empty();
        changes.iter().for_each(|change| self.add("system", &change.block()));
    }

    /// Adds a turn's blocks. Its only ones from our side answer searches.
    pub fn extend(&mut self, blocks: &[Block]) {
        for block in blocks {
            self.add(if block.kind() == "tool_result" { "user" } else { "assistant" }, block);
        }
    }

    /// With `cache`, the provider keeps everything up to the last block of ours.
    pub fn messages(&self, cache: bool) -> Vec<Message> {
        let mut messages = self.messages.clone();
        let last_of_ours = messages.iter_mut().rev().find(|message| message.role == "user");
        if let Some(block) = last_of_ours.and_then(|message| message.content.last_mut())
            && let (true, Ok(mut marked)) = (cache, serde_json::from_str::<Value>(block.get()))
        {
            marked["cache_control"] = cache_marker();
            *block = raw(&marked);
        }
        messages
    }

    fn add(&mut self, role: &'static str, block: &Block) {
        if block.is_blank() {
            return;
        }
        let field = |key: &str, value: &Value| match (key, value) {
            ("input", Value::String(text)) => {
                let text = object_or_empty(Json::from_text(text.as_str()));
                RawValue::from_string(text.to_string()).unwrap_or_default()
            }
            _ => raw(value),
        };
        let fields = block.0.as_object().into_iter().flatten();
        let block =
            raw(&fields.map(|(key, value)| (key, field(key, value))).collect::<BTreeMap<_, _>>());
        self.digest.update(block.get());
        match self.messages.last_mut().filter(|last| last.role == role) {
            Some(last) => last.content.push(block),
            None => self.messages.push(Message { role, content: vec![block] }),
        }
    }
}

fn content(Shown { text, files }: &Shown) -> impl Iterator<Item = Value> {
    let block = |file: &File| {
        let source =
            json!({"type": "base64", "media_type": file.media_type, "data": file.base64()});
        json!({"type": if file.is_image() { "image" } else { "document" }, "source": source})
    };
    [json!({"type": "text", "text": text})].into_iter().chain(files.iter().map(block))
}

pub(super) fn cache_marker() -> Value {
    json!({"type": "ephemeral"})
}

pub(super) fn result(call_id: &str, content: Value, is_error: bool) -> Block {
    Block(
        json!({"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": is_error}),
    )
}

/// Gives the hosted searches whose results the next response will open with, by id.
///
/// A search can go on only while nothing but tool results follows it. One that was overtaken, as
/// when its run was cancelled, is taken out of `entries`, since the API would refuse it.
pub(super) fn pending_searches(
    entries: &mut [Entry<Record>],
    search_tool: &str,
) -> HashMap<String, Block> {
    let mut begun = std::collections::HashSet::new();
    for entry in entries.iter_mut() {
        let Entry::Own(record) = entry else { continue };
        // A result goes too if its search was in a turn that has been cut away.
        record.blocks.retain(|block| {
            begun.extend((block.kind() == "server_tool_use").then(|| block.get("id").to_owned()));
            block.kind() != "tool_search_tool_result" || begun.contains(block.get("tool_use_id"))
        });
    }
    let (mut answered, mut pending, mut is_last) = (Vec::new(), HashMap::new(), true);
    for entry in entries.iter_mut().rev() {
        if let Entry::Own(record) = entry {
            let blocks = &mut record.blocks;
            answered.extend(blocks.iter().map(|block| block.get("tool_use_id").to_owned()));
            answered.retain(|id| !id.is_empty());
            blocks.retain(|block| {
                let is_open = block.kind() == "server_tool_use"
                    && answered.iter().all(|id| id != block.get("id"));
                let goes_on = is_open && is_last && block.get("name") == search_tool;
                pending.extend(goes_on.then(|| (block.get("id").to_owned(), block.clone())));
                !is_open || goes_on
            });
            record.tidy();
        }
        is_last &= matches!(entry, Entry::Result { .. });
    }
    pending
}
