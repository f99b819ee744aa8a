//! Sorts a result and its parts into what is read as text and what is shown as a file.

use std::{borrow::Cow, collections::HashSet};

use serde_json::Value;
use toolwright_contract::{Json, text};

use crate::part::{Media, Part};

/// Stands where a file's base64 was.
const ATTACHED: &str = "(attached)";
/// How many files are also looked for inside longer strings, such as data URLs.
const SOUGHT: usize = 8;

/// A result with each of its files and each of its texts once.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Sorted<'a> {
    /// The result's JSON, with no base64 in it.
    pub text: Cow<'a, str>,
    /// The parts that are no files, and that say more than the result does.
    pub notes: Vec<&'a Part>,
    pub files: Vec<Part>,
    /// Whether the parts themselves say what the result does, as an MCP server's usually do.
    pub is_repeated: bool,
}

impl<'a> Sorted<'a> {
    /// Files are found inside the result too, where MCP content has them.
    pub fn of(result: &'a Json, parts: &'a [Part]) -> Self {
        let json = result.as_str();
        let mut sorted =
            Self { text: json.into(), notes: vec![], files: vec![], is_repeated: false };
        if parts.is_empty() && !json.contains("\"mimeType\"") && !json.contains("\"blob\"") {
            return sorted;
        }
        let tree: Value = result.decode().unwrap_or_default();
        let (mut blocks, said) = (Vec::new(), said_by(&tree));
        find_files(&tree, &mut blocks);
        for part in parts {
            let is_copy = said.contains(&gist(part)) || is_excerpt(part, &tree);
            sorted.is_repeated |= is_copy;
            match part.media() {
                Some(_) => blocks.push(part.block()),
                None => sorted.notes.extend((!is_copy).then_some(part)),
            }
        }
        let mut known = HashSet::new();
        blocks.retain(|block| Media::in_block(block).is_some_and(|it| known.insert(it.base64)));
        sorted.files = blocks.into_iter().cloned().filter_map(Part::from_block).collect();
        if !known.is_empty() {
            sorted.text = without(json, &known, &sorted.files);
        }
        sorted
    }
}

fn find_files<'a>(value: &'a Value, found: &mut Vec<&'a Value>) {
    match value {
        _ if Media::in_block(value).is_some() => found.push(value),
        Value::Array(items) => items.iter().for_each(|item| find_files(item, found)),
        Value::Object(fields) => fields.values().for_each(|field| find_files(field, found)),
        _ => {}
    }
}

/// SDKs wrap what is no object in one field, and send that, or each item of it, as a block.
fn said_by(result: &Value) -> HashSet<String> {
    let only = result.as_object().filter(|it| it.len() == 1).and_then(|it| it.values().next());
    let items = only.and_then(Value::as_array).into_iter().flatten();
    [result].into_iter().chain(only).chain(items).map(gist_of).collect()
}

fn gist(part: &Part) -> String {
    gist_of(part.block())
}

/// The same for the same content, however it is spelled.
fn gist_of(value: &Value) -> String {
    if let Some(media) = Media::in_block(value) {
        return media.base64.into();
    }
    let text = value.as_str().or(value["text"].as_str().filter(|_| value["type"] == "text"));
    let mut value = match text {
        Some(text) => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
        None => value.clone(),
    };
    value.sort_all_objects();
    value.to_string()
}

/// Whether the part is JSON with some of the result's fields and no other.
fn is_excerpt(part: &Part, result: &Value) -> bool {
    let fields = part.as_text().and_then(|text| serde_json::from_str(text).ok());
    fields.is_some_and(|fields: serde_json::Map<_, _>| {
        !fields.is_empty() && fields.iter().all(|(name, field)| result.get(name) == Some(field))
    })
}

fn without<'a>(json: &'a str, known: &HashSet<&str>, files: &[Part]) -> Cow<'a, str> {
    let large =
        files.iter().filter_map(|file| Some(file.media()?.base64)).filter(|it| it.len() > 64);
    let large = Vec::from_iter(large.take(SOUGHT));
    text::rewrite(json, |token, piece| {
        let text: String =
            serde_json::from_str(piece).ok().filter(|_| token == text::Token::Text)?;
        let shown = match !text.is_empty() && known.contains(&*text) {
            true => ATTACHED.into(),
            false if !large.iter().any(|base64| text.contains(*base64)) => return None,
            false => large.iter().fold(text, |text, base64| text.replace(base64, ATTACHED)),
        };
        Some(Value::from(shown).to_string())
    })
}
