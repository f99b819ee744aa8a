//! A history as one adapter reads it. Each turn's record stands alone, so a history may be cut
//! between any two exchanges and nothing else has to be stored.

use std::collections::HashMap;

use serde::de::{DeserializeOwned, IgnoredAny};
use toolwright::{Json, Message, ToolCall, ToolId};
use toolwright_contract::dialect::wire_name;

use crate::{ModelError, Request, definitions::Definitions};

/// The last `turns` exchanges. An exchange runs from one user message up to the next, so no call
/// is parted from its result and no search from its hits.
pub fn keep_recent_turns(messages: &[Message], turns: usize) -> &[Message] {
    let Some(older) = turns.checked_sub(1) else { return &[] };
    let starts = messages.iter().enumerate().filter(|(_, it)| matches!(it, Message::User { .. }));
    &messages[starts.rev().nth(older).map_or(0, |(start, _)| start)..]
}

pub(crate) enum Entry<'a, Record> {
    User(&'a str),
    /// A turn of this adapter's, to be replayed as the provider sent it.
    Own(Record),
    /// A turn of another provider or planner.
    Foreign {
        text: &'a str,
        calls: Vec<ForeignCall>,
    },
    Result {
        call_id: String,
        text: String,
        is_error: bool,
    },
}

pub(crate) struct ForeignCall {
    pub id: String,
    pub name: String,
    /// Always a well-formed object.
    pub arguments: Json,
}

/// Reads the request's history, with the records kept under `key`.
pub(crate) fn read<'a, Record: DeserializeOwned>(
    request: &Request<'a>,
    key: &str,
    definitions: &Definitions,
) -> Result<Vec<Entry<'a, Record>>, ModelError> {
    let mut entries = Vec::new();
    // Another provider's ids may be too long, illegal or repeated here, so they are replaced.
    let mut new_ids = HashMap::<&str, String>::new();
    for (index, message) in request.messages.iter().enumerate() {
        entries.push(match message {
            Message::User { text, .. } => Entry::User(text),
            Message::Assistant(turn) if turn.metadata.contains_key(key) => {
                new_ids.clear();
                let damaged = |cause: serde_json::Error| ModelError::DamagedHistory {
                    index,
                    cause: cause.to_string(),
                };
                Entry::Own(Record::deserialize(&turn.metadata[key]).map_err(damaged)?)
            }
            Message::Assistant(turn) => {
                let translate = |(number, call): (usize, &'a ToolCall)| {
                    let id = format!("call_{index}_{number}");
                    new_ids.insert(&call.id, id.clone());
                    let mut arguments = call.arguments.clone();
                    if let Some(tool) = request.catalog.get(&call.tool) {
                        arguments = definitions.of(tool).form.present(arguments);
                    }
                    ForeignCall {
                        id,
                        name: wire_name(&call.tool),
                        arguments: object_or_empty(arguments),
                    }
                };
                let calls = turn.calls.iter().enumerate().map(translate).collect();
                Entry::Foreign { text: &turn.text, calls }
            }
            Message::Tool(result) => Entry::Result {
                call_id: new_ids.get(result.id.as_str()).unwrap_or(&result.id).clone(),
                text: result.for_model(wire_name),
                is_error: result.outcome.is_err(),
            },
            _ => {
                let cause = "its kind is newer than this adapter".into();
                return Err(ModelError::DamagedHistory { index, cause });
            }
        });
    }
    Ok(entries)
}

/// Most servers refuse a history with malformed arguments. The call's result says what was wrong.
pub(crate) fn object_or_empty(arguments: Json) -> Json {
    match arguments.decode::<HashMap<String, IgnoredAny>>() {
        Ok(_) => arguments,
        Err(_) => Json::from_text("{}"),
    }
}

/// The tool that a wire name stands for. A name that nothing offers still gets an id, so that the
/// runtime can refuse the call and the model can correct it.
pub(crate) fn tool_named(request: &Request<'_>, name: &str) -> ToolId {
    let results = request.messages.iter().filter_map(Message::as_result);
    let offered = request.catalog.by_wire_name(name).map(|tool| tool.id());
    let known = offered.or_else(|| results.map(|it| &it.tool).find(|id| wire_name(id) == name));
    known.cloned().unwrap_or_else(|| {
        let halves = name.split_once('.').or_else(|| name.split_once('_'));
        let (toolset, name) = halves.unwrap_or(("unknown", name));
        ToolId::new(toolset, name)
    })
}
