//! Results past `max_result`: which are cut, and the tool with which a model reads the rest.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::json;

use crate::{
    CallError, Json, Limits, Message, ToolResult, ToolSpec, Violation,
    call::typed,
    contract::{Control, Tool},
    excerpt,
    message::Cut,
};

/// On each side of a match.
const AROUND: usize = 150;

pub(crate) static READER: LazyLock<ToolSpec> = LazyLock::new(|| {
    let count = |about: &str| json!({"type": "integer", "minimum": 0, "description": about});
    let fields = json!({
        "result": count("The `result` number that the excerpt gave."),
        "search": {"type": "string", "description": "Text to find, in any case. Leave it out to read."},
        "offset": count("The byte to start at."),
    });
    let input = json!({"type": "object", "properties": fields, "required": ["result"], "additionalProperties": false});
    let (id, about) =
        (excerpt::reader(), "Read or search the whole of a result that was truncated.");
    let mut tool = Tool::new(id.name(), about, input, json!({"type": "object"}));
    tool.annotations.insert("readOnlyHint".into(), true.into());
    tool.control = Some(Control::Bookkeeping);
    ToolSpec::accepted(id.toolset(), tool)
});

pub(crate) fn cuts(messages: &[Message]) -> impl Iterator<Item = (Cut, &ToolResult)> {
    messages
        .iter()
        .rev()
        .filter_map(|message| message.as_result().and_then(|it| Some((it.cut?, it))))
}

/// Cuts the results from the message `first` on that are too large.
pub(crate) fn cut(messages: &mut [Message], first: usize, limits: &Limits) {
    let (bytes, mut last) = (limits.max_result.max(1000), None);
    for at in first..messages.len() {
        let is_large = |result: &ToolResult| {
            let is_plainly_small =
                result.outcome.as_ref().is_ok_and(|it| it.as_str().len() < bytes as usize / 2);
            !(is_plainly_small && result.parts.is_empty())
                && result.whole(ToString::to_string).0.len() > bytes as usize
        };
        if messages[at].as_result().is_some_and(|it| it.cut.is_none() && is_large(it)) {
            let known = || cuts(messages).map(|it| it.0.number).max().unwrap_or(0);
            let number = *last.insert(last.unwrap_or_else(known).saturating_add(1));
            if let Message::Tool(result) = &mut messages[at] {
                result.cut = Some(Cut { number, bytes });
            }
        }
    }
}

#[derive(Deserialize)]
struct Wanted {
    result: u32,
    #[serde(default)]
    search: String,
    #[serde(default)]
    offset: usize,
}

pub(crate) fn read(messages: &[Message], arguments: &Json) -> Result<Json, CallError> {
    let Wanted { result, search, offset } =
        typed::decode(arguments).map_err(CallError::invalid_arguments)?;
    let unknown = || {
        CallError::invalid_arguments(Violation::new(
            "/result",
            "is not the number of a truncated result",
        ))
    };
    let (cut, result) = cuts(messages).find(|it| it.0.number == result).ok_or_else(unknown)?;
    let text = result.whole(ToString::to_string).0;
    let (start, mut room) =
        (text.floor_char_boundary(offset), (cut.bytes as usize).saturating_sub(100));
    if search.is_empty() {
        let piece = excerpt::fitting(&text[start..], room);
        let next = Some(start + piece.len()).filter(|next| *next < text.len());
        return Ok(json!({"text": piece, "next_offset": next}).into());
    }
    // The result is JSON, in which quotes and line breaks are escaped.
    let (plain, escaped) =
        (search.to_ascii_lowercase(), json!(search).to_string().to_ascii_lowercase());
    let lower = text[start..].to_ascii_lowercase();
    let sought = if lower.contains(&plain) { &plain } else { &escaped[1..escaped.len() - 1] };
    let (mut matches, mut next) = (Vec::new(), None);
    for at in lower.match_indices(sought).map(|it| start + it.0) {
        let from = text.floor_char_boundary(at.saturating_sub(AROUND));
        let found = json!({"offset": from, "text": excerpt::fitting(&text[from..], 3 * AROUND)});
        let Some(left) = room.checked_sub(found.to_string().len() + 1) else {
            next = Some(at);
            break;
        };
        room = left;
        matches.push(found);
    }
    Ok(json!({"matches": matches, "total": lower.matches(sought).count(), "next_offset": next})
        .into())
}
