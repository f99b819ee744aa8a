//! Patterns as JavaScript reads them without its `u` flag, which is how most tools' are written.

use std::borrow::Cow;

use serde_json::Value;

use crate::schema;

/// The schema with each pattern spelled so that our engine reads the same.
pub(crate) fn respelled(root: &Value) -> Cow<'_, Value> {
    let mut differs = false;
    schema::walk(root, &mut |at| {
        let keyed = at.get("patternProperties").and_then(Value::as_object).into_iter().flatten();
        let mut patterns =
            keyed.map(|(key, _)| &**key).chain(at.get("pattern").and_then(Value::as_str));
        differs |= patterns.any(|pattern| respell(pattern) != pattern);
    });
    if !differs {
        return Cow::Borrowed(root);
    }
    let mut copy = root.clone();
    schema::walk_mut(&mut copy, &mut |keywords| {
        if let Some(Value::String(pattern)) = keywords.get_mut("pattern") {
            *pattern = respell(pattern);
        }
        if let Some(Value::Object(keyed)) = keywords.get_mut("patternProperties") {
            *keyed =
                std::mem::take(keyed).into_iter().map(|(key, it)| (respell(&key), it)).collect();
        }
    });
    Cow::Owned(copy)
}

fn respell(mut rest: &str) -> String {
    let (mut spelled, mut in_class, mut follows_set) = (String::new(), false, false);
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        let (length, piece): (usize, Cow<str>) = match (first, in_class) {
            ('\\', _) => escape(rest, in_class),
            ('[', false) if after.starts_with("^]") => (3, r"[\s\S]".into()),
            ('[', false) if after.starts_with(']') => (2, r"[^\s\S]".into()),
            ('[', true) => (1, r"\[".into()),
            ('&' | '~', true) if after.starts_with(first) => {
                (1, format!(r"\x{:x}", first as u32).into())
            }
            ('-', true) if after.starts_with('-') || follows_set || starts_with_set(after) => {
                (1, r"\-".into())
            }
            ('{', false) => {
                count_length(rest).map_or((1, r"\{".into()), |length| copied(rest, length))
            }
            _ => copied(rest, first.len_utf8()),
        };
        in_class = if in_class { first != ']' } else { first == '[' && length == 1 };
        follows_set = in_class && starts_with_set(rest);
        spelled += &piece;
        rest = &rest[length..];
    }
    spelled
}

fn copied(text: &str, length: usize) -> (usize, Cow<'_, str>) {
    (length, text[..length].into())
}

fn starts_with_set(text: &str) -> bool {
    text.strip_prefix('\\').is_some_and(|rest| rest.starts_with(['d', 'D', 'w', 'W', 's', 'S']))
}

/// The length up to a closing bracket that is near.
fn closed_by(text: &str, bracket: char) -> Option<usize> {
    text.char_indices().take(48).find(|(_, it)| *it == bracket).map(|(at, _)| at + 1)
}

/// As in `{2,5}`.
fn count_length(text: &str) -> Option<usize> {
    let length = closed_by(text, '}')?;
    let inside = &text[1..length - 1];
    let is_count = inside.bytes().all(|it| it.is_ascii_digit() || it == b',');
    (is_count && inside.contains(|it: char| it.is_ascii_digit())).then_some(length)
}

fn escape(text: &str, in_class: bool) -> (usize, Cow<'_, str>) {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix(r"\u")?, 16).ok();
    if let Some((high @ 0xd800..0xdc00, low)) = unit(0).zip(unit(6))
        && let Some(Ok(letter)) = char::decode_utf16([high, low]).next()
    {
        return (12, letter.to_string().into());
    }
    let Some(letter) = text[1..].chars().next() else { return copied(text, 1) };
    let length = 1 + letter.len_utf8();
    match letter {
        'p' | 'P' | 'u' | 'x' if text[length..].starts_with('{') => {
            copied(text, closed_by(text, '}').unwrap_or(length))
        }
        'b' if in_class => (length, r"\x08".into()),
        '0' if !text[length..].starts_with(|it: char| it.is_ascii_digit()) => {
            (length, r"\x00".into())
        }
        // Here they would be word boundaries, or an error.
        '<' | '>' | '\u{80}'.. => (length, letter.to_string().into()),
        _ => copied(text, length),
    }
}
