//! The messages of a request.

use serde_json::{Map, Value, json};
use toolwright::Json;

use super::{calls::Call, record::Record};
use crate::{history::Entry, media::File, record::object_or_empty};

/// The messages, and the names of the tools that they have found or called.
pub(super) fn replay(
    model: &str,
    instructions: &str,
    entries: Vec<Entry<Record>>,
) -> (Vec<Value>, Vec<String>) {
    let (mut messages, mut used, mut held) = (Vec::new(), Vec::new(), Vec::new());
    if !instructions.is_empty() {
        messages.push(json!({"role": "system", "content": instructions}));
    }
    let mut entries = entries.into_iter().peekable();
    while let Some(entry) = entries.next() {
        match entry {
            Entry::User(shown) if shown.files.is_empty() => add_user(&mut messages, shown.text),
            Entry::User(shown) => add_user(&mut messages, with_files(&shown.text, &shown.files)),
            Entry::Own(record) => {
                used.extend_from_slice(&record.used);
                messages.extend(record.messages_for(model));
            }
            Entry::Foreign { text, calls } if text.trim().is_empty() && calls.is_empty() => {}
            Entry::Foreign { text, calls } => {
                used.extend(calls.iter().map(|call| call.name.clone()));
                let calls =
                    calls.into_iter().map(|it| Call::new(it.id, it.name, it.arguments.to_string()));
                messages.push(assistant(text, &Vec::from_iter(calls), Map::new()));
            }
            Entry::Result { call_id, shown, .. } => {
                messages.push(result(&call_id, &shown.text));
                if !shown.files.is_empty() {
                    held.extend(with_files(
                        &format!("The result of the call {call_id} has:"),
                        &shown.files,
                    ));
                }
            }
        }
        // A tool's message takes only text, and nothing may come between a turn's results.
        if !held.is_empty() && !matches!(entries.peek(), Some(Entry::Result { .. })) {
            add_user(&mut messages, std::mem::take(&mut held));
        }
    }
    (messages, used)
}

/// Mistral, and some chat templates, refuse a user's message straight after a tool's.
fn add_user(messages: &mut Vec<Value>, content: impl Into<Value>) {
    if messages.last().is_some_and(|last| last["role"] == "tool") {
        messages.push(assistant("I have the results.", &[], Map::new()));
    }
    messages.push(json!({"role": "user", "content": content.into()}));
}

/// A copy in which the user's message, if that is the last, ends with `advice`. A message of its own
/// would break the turns that some chat templates insist on.
pub(super) fn advised(messages: &[Value], advice: &str) -> Vec<Value> {
    let mut messages = messages.to_vec();
    match messages.last_mut().filter(|last| last["role"] == "user").map(|it| &mut it["content"]) {
        Some(Value::String(text)) => text.extend(["\n\n", advice]),
        Some(Value::Array(parts)) => parts.push(json!({"type": "text", "text": advice})),
        _ => {}
    }
    messages
}

fn with_files(text: &str, files: &[File]) -> Vec<Value> {
    let part = |file: &File| match file.is_image() {
        true => json!({"type": "image_url", "image_url": {"url": file.url()}}),
        false => {
            json!({"type": "file", "file": {"filename": file.name(), "file_data": file.url()}})
        }
    };
    [json!({"type": "text", "text": text})].into_iter().chain(files.iter().map(part)).collect()
}

pub(super) fn assistant(text: &str, calls: &[Call], extra: Map<String, Value>) -> Value {
    let mut message = Value::from(extra);
    (message["role"], message["content"]) = ("assistant".into(), text.into());
    let spell = |call: &Call| {
        let arguments = object_or_empty(Json::from_text(call.arguments.as_str()));
        let mut spelled = Value::from(call.extra.clone());
        (spelled["id"], spelled["type"]) = (call.id.as_str().into(), "function".into());
        spelled["function"] = json!({"name": call.name, "arguments": arguments});
        spelled
    };
    if !calls.is_empty() {
        message["tool_calls"] = calls.iter().map(spell).collect();
    }
    message
}

pub(super) fn result(call_id: &str, text: &str) -> Value {
    json!({"role": "tool", "tool_call_id": call_id, "content": text})
}

/// Gemini refuses a call without its signature, and documents this one for calls that it did not make.
pub(super) fn sign_for_gemini(messages: &mut [Value]) {
    let first_calls =
        messages.iter_mut().filter_map(|it| it.pointer_mut("/tool_calls/0")?.as_object_mut());
    for call in first_calls {
        let signature =
            || json!({"google": {"thought_signature": "skip_thought_signature_validator"}});
        call.entry("extra_content").or_insert_with(signature);
    }
}

/// The bytes of text that the model must read.
pub(super) fn text_bytes(messages: &[Value]) -> usize {
    messages
        .iter()
        .filter_map(|it| it["content"].as_str().or(it["content"][0]["text"].as_str()))
        .map(str::len)
        .sum()
}
