//! Keeps JSON whole on its way through `rmcp`, which reads every message into a tree.
//!
//! A number that a tree would round is wrapped in a marked string as it comes in, whether from the
//! wire or from a tool, and is unwrapped as it goes out.

use std::{borrow::Cow, io, sync::LazyLock};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::{
    bytes::{Bytes, BytesMut},
    codec::{Decoder, Encoder, FramedRead, FramedWrite},
    io::{SinkWriter, StreamReader},
};
use toolwright::Json;
use toolwright_contract::{
    number,
    text::{self, Token},
};

/// The longest message that is read.
pub const MESSAGE_BYTES: usize = toolwright_http::failure::REPLY_BYTES;
/// In a listed tool's `_meta`: it can only be called as a task.
pub const NEEDS_TASKS: &str = "toolwright/needsTasks";

/// Random, so that nobody's text can pass for a number.
static MARK: LazyLock<String> = LazyLock::new(|| format!("\"{}:", uuid::Uuid::new_v4().simple()));

/// Text that a tree can hold. Half a surrogate pair, which JavaScript leaves where it cuts a string,
/// becomes U+FFFD.
pub fn wrap(json: &str) -> Cow<'_, str> {
    let wrapped = wrap_values(json);
    with_tasks_noted(&wrapped).or_else(|| as_readable_answer(&wrapped)).map_or(wrapped, Cow::Owned)
}

/// `rmcp` passes over an answer that it cannot read, and its call would wait until its deadline.
fn as_readable_answer(json: &str) -> Option<String> {
    let has = |words: &[&str]| words.iter().any(|word| json.contains(word));
    has(&["\"jsonrpc\""]).then_some(())?;
    has(&["\"error\":null", "\"error\": null", "NaN", "Infinity"]).then_some(())?;
    let answer = match serde_json::from_str::<serde_json::Map<_, _>>(json) {
        Ok(mut answer) => answer.remove("error").filter(Value::is_null).map(|_| answer.into())?,
        // Python writes these for floats.
        Err(_) => {
            let finite: Value = json.replace("NaN", "0").replace("Infinity", "0").parse().ok()?;
            let error = json!({"code": -32603, "message": "its result has NaN or Infinity, which are not JSON"});
            finite
                .get("result")
                .map(|_| json!({"jsonrpc": "2.0", "id": finite["id"], "error": error}))?
        }
    };
    answer.get("jsonrpc").map(|_| answer.to_string() + &json[json.trim_end().len()..])
}

/// `rmcp` has no field for a tool's `execution`.
fn with_tasks_noted(json: &str) -> Option<String> {
    let listing = Some(json).filter(|json| json.contains("\"taskSupport\""))?;
    let mut listing: Value = serde_json::from_str(listing).ok()?;
    for tool in listing
        .get_mut("result")
        .filter(|it| it.get("content").is_none())?
        .get_mut("tools")?
        .as_array_mut()?
    {
        if tool["execution"]["taskSupport"] == "required" {
            tool["_meta"] = json!({NEEDS_TASKS: true});
        }
    }
    Some(listing.to_string() + &json[json.trim_end().len()..])
}

fn wrap_values(json: &str) -> Cow<'_, str> {
    text::rewrite(json, |token, piece| match token {
        Token::Number if piece != "-" && !number::fits_a_tree(piece) => {
            Some(format!("{}{piece}\"", *MARK))
        }
        Token::Key | Token::Text if piece.contains("\\u") => without_lone_surrogates(piece),
        _ => None,
    })
}

fn without_lone_surrogates(quoted: &str) -> Option<String> {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut fixed, mut at) = (None, 0);
    while let Some(escape) = quoted.get(at..).and_then(|rest| rest.find('\\')) {
        at += escape;
        at += match (unit(&quoted[at..]), quoted.get(at + 6..).and_then(unit)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => 12,
            (Some(0xd800..0xe000), _) => {
                fixed.get_or_insert_with(|| quoted.to_owned()).replace_range(at..at + 6, "\\ufffd");
                6
            }
            _ => 2,
        };
    }
    fixed
}

/// Undoes [`wrap`], in JSON or in text that has JSON in it.
pub fn unwrap(text: &str) -> Cow<'_, str> {
    let mut parts = text.split(&*MARK);
    let first = parts.next().unwrap_or_default();
    match first.len() == text.len() {
        true => text.into(),
        false => parts.fold(first.to_owned(), |all, part| all + &part.replacen('"', "", 1)).into(),
    }
}

/// JSON text as a tree with its numbers wrapped.
pub fn to_tree<T: DeserializeOwned>(json: &Json) -> serde_json::Result<T> {
    serde_json::from_str(&wrap(json.as_str()))
}

/// The way back.
pub fn to_json(tree: &Value) -> Json {
    Json::from_text(unwrap(&tree.to_string()))
}

/// The two ends of a connection that has a message on each line.
pub fn lines(
    from: impl AsyncRead + Send + Unpin + 'static,
    to: impl AsyncWrite + Send + Unpin + 'static,
) -> (impl AsyncRead + Send + Unpin, impl AsyncWrite + Send + Unpin) {
    let from = StreamReader::new(FramedRead::new(from, Lines::default()));
    (from, SinkWriter::new(FramedWrite::new(to, Lines::default())))
}

#[derive(Default)]
struct Lines {
    searched: usize,
}

impl Decoder for Lines {
    type Item = Bytes;
    type Error = io::Error;

    fn decode(&mut self, read: &mut BytesMut) -> io::Result<Option<Bytes>> {
        let end = read[self.searched..].iter().position(|byte| *byte == b'\n');
        let end = end.map(|at| self.searched + at + 1);
        // A line past the limit is handed on as it is, for `rmcp` to refuse.
        let Some(end) = end.or((read.len() > MESSAGE_BYTES).then_some(read.len())) else {
            self.searched = read.len();
            return Ok(None);
        };
        self.searched = 0;
        Ok(Some(wrap(&String::from_utf8_lossy(&read.split_to(end))).into_owned().into()))
    }

    fn decode_eof(&mut self, read: &mut BytesMut) -> io::Result<Option<Bytes>> {
        self.decode(read)
    }
}

/// `rmcp` writes whole lines.
impl Encoder<&[u8]> for Lines {
    type Error = io::Error;

    fn encode(&mut self, lines: &[u8], written: &mut BytesMut) -> io::Result<()> {
        written.extend_from_slice(unwrap(&String::from_utf8_lossy(lines)).as_bytes());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_their_digits_and_text_stays_text() {
        let text =
            r#"{"a":[123456789012345678901,-1e999,0.1000000000000000000001,1.5],"b":"1e999"}"#;
        assert_eq!(to_json(&to_tree(&Json::from_text(text)).unwrap()).as_str(), text);
    }

    #[test]
    fn only_half_a_surrogate_pair_is_replaced() {
        let text = Json::from_text(r#""\ud83d\ude00 \ud83d\ud83d\ude00 \ude00 \\ud83d é\ud83d""#);
        assert_eq!(to_tree::<String>(&text).unwrap(), "😀 \u{fffd}😀 \u{fffd} \\ud83d é\u{fffd}");
    }
}
