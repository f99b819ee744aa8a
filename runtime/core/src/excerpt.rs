//! A smaller value that has the shape of a large one.

use std::collections::BTreeMap;

use serde_json::{Value, json, value::RawValue};

use crate::ToolId;

/// With less room than this, or deeper than that, a value is cut as text.
const LEAST_BYTES: usize = 120;
const DEEPEST: usize = 8;
/// For the words that say how much is left out.
const NOTE_BYTES: usize = 50;

pub(crate) fn reader() -> ToolId {
    ToolId::new("toolwright", "read_result")
}

/// JSON of at most `room` bytes that says what it is, and how to get the rest.
pub(crate) fn marked(
    json: &str,
    number: u32,
    room: usize,
    name_of: impl Fn(&ToolId) -> String,
) -> String {
    let more = json!({"tool": name_of(&reader()), "result": number});
    let head = format!(r#"{{"truncated":true,"bytes":{},"more":{more},"excerpt":"#, json.len());
    format!("{head}{}}}", shrunk(json.trim(), room.saturating_sub(head.len() + 1), 0))
}

/// The longest start of `text` that takes at most `room` bytes inside a JSON string.
pub(crate) fn fitting(text: &str, room: usize) -> &str {
    let mut used = 0;
    let is_past = |letter: char| {
        used += match letter {
            '"' | '\\' | '\n' => 2,
            '\0'..' ' => 6,
            _ => letter.len_utf8(),
        };
        used > room
    };
    &text[..text.find(is_past).unwrap_or(text.len())]
}

fn shrunk(json: &str, room: usize, depth: usize) -> String {
    if json.len() <= room {
        return json.into();
    }
    let (left, goes_in) = (room.saturating_sub(NOTE_BYTES), room > LEAST_BYTES && depth < DEEPEST);
    if goes_in && let Ok(items) = serde_json::from_str(json) {
        return first_items(items, left, depth + 1);
    }
    if goes_in && let Ok(fields) = serde_json::from_str(json) {
        return fair_shares(fields, left, depth + 1);
    }
    let text = serde_json::from_str(json).unwrap_or_else(|_| json.to_owned());
    let start = fitting(&text, left);
    Value::from(format!("{start}… ({} more bytes)", text.len() - start.len())).to_string()
}

fn first_items(items: Vec<&RawValue>, mut left: usize, depth: usize) -> String {
    let mut kept = Vec::new();
    for item in items.iter().map(|item| item.get()) {
        if item.len() >= left && left <= LEAST_BYTES {
            break;
        }
        kept.push(shrunk(item, left - 1, depth));
        left = if item.len() < left { left - item.len() - 1 } else { 0 };
    }
    let more = items.len() - kept.len();
    kept.extend((more > 0).then(|| format!(r#""… ({more} more items)""#)));
    format!("[{}]", kept.join(","))
}

/// Small fields stay whole, and large ones share what is left.
fn fair_shares(fields: BTreeMap<String, &RawValue>, mut left: usize, depth: usize) -> String {
    let mut fields =
        Vec::from_iter(fields.into_iter().map(|(key, it)| (json!(key).to_string(), it.get())));
    fields.sort_by_key(|(key, value)| key.len() + value.len());
    let mut kept = Vec::new();
    for (key, value) in &fields {
        let Some(room) = left.checked_sub(key.len() + 2).filter(|it| *it >= LEAST_BYTES) else {
            break;
        };
        let field = format!(
            "{key}:{}",
            shrunk(value, LEAST_BYTES.max(room / (fields.len() - kept.len())), depth)
        );
        left = left.saturating_sub(field.len() + 1);
        kept.push(field);
    }
    let more = fields.len() - kept.len();
    kept.extend((more > 0).then(|| format!(r#""…":"({more} more fields)""#)));
    format!("{{{}}}", kept.join(","))
}
