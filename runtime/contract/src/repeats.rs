//! Finds a key that an object has twice. A validator reads the last, and a provider or a caller
//! may read the first, which nobody has checked.

use std::{borrow::Cow, collections::HashSet};

use crate::Json;

/// `json` must be well formed. It is scanned as text, since its numbers and depth have no limit.
#[doc(hidden)]
pub fn has_repeated_key(json: &Json) -> bool {
    let (mut rest, mut open, mut seen) = (json.as_str(), Vec::new(), HashSet::new());
    while let Some(at) = rest.find(['{', '}', '"']) {
        let token = &rest[at..];
        let length = if token.starts_with('"') { string_length(token) } else { 1 };
        rest = &token[length..];
        match token.as_bytes()[0] {
            // What is left to read tells one object from another.
            b'{' => open.push(rest.len()),
            b'}' => drop(open.pop()),
            _ if rest.trim_start().starts_with(':') => {
                let quoted = &token[..length];
                let key = serde_json::from_str(quoted).map(Cow::Borrowed);
                let key = key.or_else(|_| serde_json::from_str(quoted).map(Cow::Owned));
                if !seen.insert((open.last().copied(), key.unwrap_or(Cow::Borrowed(quoted)))) {
                    return true;
                }
            }
            _ => {}
        }
    }
    false
}

/// Of the string that `text` starts with, both quotes included.
fn string_length(text: &str) -> usize {
    let mut is_escaped = false;
    let is_end = |byte| {
        let is_end = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_end
    };
    text.bytes().skip(1).position(is_end).map_or(text.len(), |at| at + 2)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::json;

    use super::*;

    #[test]
    fn a_key_is_the_same_however_it_is_escaped() {
        assert!(has_repeated_key(&Json::from_text(r#"[{"a": 1e999, "\u0061" : 2}]"#)));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), ..Default::default() })]

        #[test]
        fn only_keys_of_one_object_repeat(a in r#"["\\{}:é]{0,2}"#, b in r#"["\\{}:é]{0,2}"#) {
            let inner = json!([{&a: b}, {&a: {&a: a}}, {&b: a}]);
            for b in [&a, &b] {
                let text = format!("{{{}: {inner}, {}: {inner}}}", json!(a), json!(b));
                prop_assert_eq!(has_repeated_key(&Json::from_text(text)), a == *b);
            }
        }
    }
}
