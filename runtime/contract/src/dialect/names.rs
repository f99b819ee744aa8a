//! Names that every provider accepts.

use sha2::{Digest, Sha256};

use crate::ToolId;

const MAX_BYTES: usize = 64;
const HASH_DIGITS: usize = 12;

/// Names of the providers' own tools. Ours for search starts with `tool_search` too.
const RESERVED: [&str; 7] = [
    "code_execution",
    "code_interpreter",
    "file_search",
    "image_gen",
    "multi_tool_use",
    "web_fetch",
    "web_search",
];

/// The name under which a model sees a tool, whatever else is in the catalog.
///
/// `records.search` is `records_search`. A name that is long, illegal, reserved or could be read
/// as another tool's ends in a hash of the id.
pub fn wire_name(id: &ToolId) -> String {
    let joined = format!("{}_{}", id.toolset(), id.name());
    let looks_hashed = joined.rsplit_once('_').is_some_and(|(_, end)| {
        end.len() == HASH_DIGITS && end.bytes().all(|byte| byte.is_ascii_hexdigit())
    });
    let is_plain = is_wire_name(&joined)
        && !id.toolset().contains('_')
        && !looks_hashed
        && !joined.starts_with("tool_search")
        && !RESERVED.contains(&joined.as_str());
    if is_plain { joined } else { hashed(&joined, &id.to_string()) }
}

/// Whether every provider takes this as the name of a tool or the id of a call.
pub fn is_wire_name(name: &str) -> bool {
    (1..=MAX_BYTES).contains(&name.len()) && name.chars().all(is_legal)
}

/// The stand-in for a property name that Anthropic refuses, or none if it takes the name.
pub fn alias(key: &str) -> Option<String> {
    let is_taken =
        (1..=MAX_BYTES).contains(&key.len()) && key.chars().all(|c| is_legal(c) || c == '.');
    (!is_taken).then(|| hashed(key, key))
}

pub(super) fn is_legal(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}

fn hashed(readable: &str, identity: &str) -> String {
    let cleaned = readable.chars().map(|c| if is_legal(c) { c } else { '_' });
    let cleaned: String = cleaned.take(MAX_BYTES - HASH_DIGITS - 1).collect();
    let hash = Sha256::digest(identity);
    let digits: String = hash.iter().take(HASH_DIGITS / 2).map(|b| format!("{b:02x}")).collect();
    format!("{}_{digits}", cleaned.trim_end_matches('_'))
}
