//! Reads JSON as text, where a tree would lose a repeated key or a number's digits.

use std::{borrow::Cow, ops::Range};

/// A piece of JSON text. Punctuation, `true`, `false` and `null` lie between the pieces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    /// `{` or `[`.
    Open,
    /// `}` or `]`.
    Close,
    /// An object's key, with its quotes.
    Key,
    /// Any other string, with its quotes.
    Text,
    /// A number.
    Number,
}

/// The pieces of `text` in order. Text that is not well formed gives nonsense, and no panic.
pub fn tokens(text: &str) -> impl Iterator<Item = (Token, Range<usize>)> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        loop {
            let start = at;
            at += 1;
            let token = match bytes.get(start)? {
                b'{' | b'[' => Token::Open,
                b'}' | b']' => Token::Close,
                b'"' => {
                    at = string_end(bytes, at);
                    let next = bytes[at..].iter().find(|byte| !byte.is_ascii_whitespace());
                    if next == Some(&b':') { Token::Key } else { Token::Text }
                }
                b'-' | b'0'..=b'9' => {
                    while let Some(b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-') = bytes.get(at) {
                        at += 1;
                    }
                    Token::Number
                }
                _ => continue,
            };
            return Some((token, start..at));
        }
    })
}

fn string_end(bytes: &[u8], mut at: usize) -> usize {
    while let Some(byte) = bytes.get(at) {
        match byte {
            b'"' => return at + 1,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
    bytes.len()
}

/// `text` with each piece that `change` gives a replacement for replaced.
pub fn rewrite<'a>(
    text: &'a str,
    mut change: impl FnMut(Token, &str) -> Option<String>,
) -> Cow<'a, str> {
    let (mut changed, mut copied) = (String::new(), 0);
    for (token, span) in tokens(text) {
        if let Some(replacement) = change(token, &text[span.clone()]) {
            changed.extend([&text[copied..span.start], &replacement]);
            copied = span.end;
        }
    }
    if copied == 0 { text.into() } else { (changed + &text[copied..]).into() }
}

/// `text` without the white space between its pieces.
pub fn compact(text: &str) -> String {
    let (mut compact, mut copied) = (String::new(), 0);
    for span in tokens(text).map(|(_, span)| span).chain(std::iter::once(text.len()..text.len())) {
        compact.extend(text[copied..span.start].split_ascii_whitespace());
        copied = span.end;
        compact.push_str(&text[span]);
    }
    compact
}

/// How deep objects and arrays are nested.
pub fn depth(text: &str) -> usize {
    let levels = tokens(text).scan(0_usize, |open, (token, _)| {
        match token {
            Token::Open => *open += 1,
            Token::Close => *open = open.saturating_sub(1),
            _ => {}
        }
        Some(*open)
    });
    levels.max().unwrap_or(0)
}

/// What is wrong with the text's keys, if two readers could take it for different values.
pub fn key_fault(text: &str) -> Option<&'static str> {
    if has_repeated_key(text) {
        return Some("an object has a key twice; give it once");
    }
    let reserved = "a key starts with `$serde_json::private::`, which is reserved; rename it";
    has_reserved_key(text).then_some(reserved)
}

/// Whether an object has a key twice. A validator reads the last, and a provider or a caller may
/// read the first, which nobody has checked.
fn has_repeated_key(text: &str) -> bool {
    if has_only_unlike_keys(text) {
        return false;
    }
    // The keys of the open objects, with `None` before each object's own.
    let mut keys: Vec<Option<Cow<'_, str>>> = Vec::with_capacity(16);
    for (token, span) in tokens(text) {
        match token {
            Token::Open => keys.push(None),
            Token::Key => keys.push(Some(unescaped(&text[span]))),
            Token::Close => {
                let start = keys.iter().rposition(Option::is_none).unwrap_or(0);
                let own = &mut keys[start..];
                own.sort_unstable_by(|a, b| {
                    let length = |key: &Option<Cow<'_, str>>| key.as_ref().map(|key| key.len());
                    length(a).cmp(&length(b)).then_with(|| a.cmp(b))
                });
                if own.windows(2).any(|pair| pair[0] == pair[1]) {
                    return true;
                }
                keys.truncate(start);
            }
            Token::Text | Token::Number => {}
        }
    }
    false
}

/// Whether an object has one of the keys by which serde_json would read it as another value.
fn has_reserved_key(text: &str) -> bool {
    let mut keys = tokens(text).filter(|(token, _)| *token == Token::Key);
    (text.contains("$serde_json") || text.contains("\\u"))
        && keys.any(|(_, span)| is_reserved(&unescaped(&text[span])))
}

pub(crate) fn is_reserved(key: &str) -> bool {
    key.starts_with("$serde_json::private::")
}

/// A quick proof for most small values: no two keys anywhere have one length and the same ends.
fn has_only_unlike_keys(text: &str) -> bool {
    let mut seen = [0_u64; 4];
    let mut is_new = |before: &[u8]| {
        let Some(key) = before.trim_ascii_end().strip_suffix(b"\"") else { return true };
        let key = key.rsplit(|byte| *byte == b'"').next().unwrap_or_default();
        let [first, last] = [key.first(), key.last()].map(|it| usize::from(*it.unwrap_or(&0)));
        let mark = (key.len() * 41 + first * 7 + last) % 256;
        let known = seen[mark / 64];
        seen[mark / 64] |= 1 << (mark % 64);
        known != seen[mark / 64]
    };
    let bytes = text.as_bytes();
    memchr::memchr2_iter(b':', b'\\', bytes).all(|at| bytes[at] == b':' && is_new(&bytes[..at]))
}

fn unescaped(quoted: &str) -> Cow<'_, str> {
    match quoted.bytes().any(|byte| byte == b'\\') {
        true => serde_json::from_str(quoted).map_or(quoted.into(), Cow::Owned),
        false => quoted.trim_matches('"').into(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::json;

    use super::*;

    #[test]
    fn a_key_is_the_same_however_it_is_escaped() {
        assert!(has_repeated_key(r#"[{"a": 1e999, "\u0061" : 2}]"#));
    }

    #[test]
    fn only_a_key_is_reserved() {
        assert!(has_reserved_key(r#"[{"\u0024serde_json::private::RawValue": "1"}]"#));
        assert!(!has_reserved_key(r#"{"$ref": "$serde_json::private::RawValue"}"#));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), ..Default::default() })]

        #[test]
        fn only_keys_of_one_object_repeat(a in r#"["\\{}:é]{0,2}"#, b in r#"["\\{}:é]{0,2}"#) {
            let inner = json!([{&a: b}, {&a: {&a: a}}, {&b: a}]);
            for b in [&a, &b] {
                let text = format!("{{{}: {inner}, {}: {inner}}}", json!(a), json!(b));
                prop_assert_eq!(has_repeated_key(&text), a == *b);
            }
        }

        #[test]
        fn only_what_is_outside_strings_is_structure(a in r#"["\\{\[ 1:é]{0,6}"#) {
            let value = json!({&a: [a, -1.5, {"b": null}]});
            let pretty = format!("{value:#}");
            prop_assert_eq!(compact(&pretty), value.to_string());
            prop_assert_eq!(depth(&pretty), 3);
            let zeroed = rewrite(&pretty, |token, _| (token == Token::Number).then(|| "0".into()));
            prop_assert_eq!(compact(&zeroed), json!({&a: [a, 0, {"b": null}]}).to_string());
        }

        #[test]
        fn broken_text_causes_no_panic(text in r#"["\\{}\[\]:é1e-]{0,12}"#) {
            has_repeated_key(&text);
            prop_assert_eq!(compact(&text), text.clone());
            prop_assert_eq!(rewrite(&text, |_, piece| Some(piece.into())), text.clone());
        }
    }
}
