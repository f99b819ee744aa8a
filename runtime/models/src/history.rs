//! A history as one adapter reads it. Each turn's record stands alone, so a history may be cut
//! between any two exchanges and nothing else has to be stored.

use toolwright::{Json, Message, ToolCall, ToolId, Turn};
use toolwright_contract::dialect::wire_name;

use crate::{
    ModelError, Request,
    definitions::Definitions,
    media::{self, Shown},
    record::{Ids, Record, object_or_empty, reconcile},
};

/// The last `turns` exchanges. An exchange runs from one user message up to the next, so no call
/// is parted from its result and no search from its hits.
pub fn keep_recent_turns(messages: &[Message], turns: usize) -> &[Message] {
    let Some(older) = turns.checked_sub(1) else { return &[] };
    let starts = messages.iter().enumerate().filter(|(_, it)| matches!(it, Message::User { .. }));
    &messages[starts.rev().nth(older).map_or(0, |(start, _)| start)..]
}

pub(crate) enum Entry<'a, R> {
    User(Shown),
    /// A turn of this adapter's, to be replayed as the provider sent it.
    Own(R),
    /// A turn of another provider or planner, or one that was edited.
    Foreign {
        text: &'a str,
        calls: Vec<ForeignCall>,
    },
    Result {
        call_id: String,
        shown: Shown,
        is_error: bool,
    },
}

pub(crate) struct ForeignCall {
    pub id: String,
    pub name: String,
    /// Always a well-formed object.
    pub arguments: Json,
}

/// Reads the request's history. Each call in it has an id of its own, and exactly one result.
pub(crate) fn read<'a, R: Record>(
    request: &Request<'a>,
    definitions: &Definitions,
) -> Result<(Vec<Entry<'a, R>>, Ids), ModelError> {
    let (mut entries, mut ids) = (Vec::new(), Ids::of::<R>());
    let mut open = Vec::<(&str, String)>::new();
    let messages = request.messages.iter().zip(media::shown(request, R::IMAGE_BYTES));
    for (index, (message, shown)) in messages.enumerate() {
        if message.as_result().is_none() {
            entries.extend(open.drain(..).map(unanswered));
        }
        let damaged = |cause| ModelError::DamagedHistory { index, cause };
        match message {
            Message::User { .. } => entries.push(Entry::User(shown)),
            Message::Assistant(turn) => {
                let record = turn.metadata.get(R::KEY).map(R::deserialize).transpose();
                let own =
                    record.map_err(|cause| damaged(cause.to_string()))?.and_then(|mut record| {
                        let sent = reconcile(&mut record, turn, &mut ids)?;
                        Some((Entry::Own(record), sent))
                    });
                let (entry, sent) =
                    own.unwrap_or_else(|| rebuild(turn, request, definitions, &mut ids));
                open.extend(turn.calls.iter().map(|call| &*call.id).zip(sent));
                entries.push(entry);
            }
            Message::Tool(result) => {
                // A result whose call was edited away goes with it.
                let Some(at) = open.iter().position(|(id, _)| *id == result.id) else { continue };
                entries.push(Entry::Result {
                    call_id: open.remove(at).1,
                    shown,
                    is_error: result.outcome.is_err(),
                });
            }
            _ => return Err(damaged("its kind is newer than this adapter".into())),
        }
    }
    entries.extend(open.into_iter().map(unanswered));
    Ok((entries, ids))
}

fn unanswered<'a, R>((_, call_id): (&str, String)) -> Entry<'a, R> {
    let shown = Shown { text: "The result is not in this history.".into(), files: Vec::new() };
    Entry::Result { call_id, shown, is_error: true }
}

/// Another provider's ids may mean something here, so they are all replaced.
fn rebuild<'a, R>(
    turn: &'a Turn,
    request: &Request<'_>,
    definitions: &Definitions,
    ids: &mut Ids,
) -> (Entry<'a, R>, Vec<String>) {
    let translate = |call: &ToolCall| {
        let mut arguments = call.arguments.clone();
        if let Some(tool) = request.catalog.get(&call.tool) {
            arguments = definitions.of(tool).form.present(arguments);
        }
        ForeignCall {
            id: ids.take(""),
            name: wire_name(&call.tool),
            arguments: object_or_empty(arguments),
        }
    };
    let calls = Vec::from_iter(turn.calls.iter().map(translate));
    let sent = calls.iter().map(|call| call.id.clone()).collect();
    (Entry::Foreign { text: &turn.text, calls }, sent)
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
