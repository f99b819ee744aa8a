//! Refuses templates whose work fuel cannot bound. Fuel pays for a list's own items, but not for
//! what they hold when it is compared or printed, and a list can hold another many times over.

/// Far more than any question needs.
const MOST_OPERATORS: usize = 1000;
/// Each of these can double a list, for no fuel.
const MOST_SUMS: usize = 8;
/// Filters and functions that put values inside others.
const NESTING: [&str; 8] =
    ["batch", "chain", "dict", "groupby", "map", "namespace", "slice", "zip"];
/// After these a bracket opens a literal or a group, and not a subscript or a call.
const KEYWORDS: [&str; 7] = ["and", "else", "elif", "if", "in", "not", "or"];

pub(super) fn check(source: &str) -> Result<(), &'static str> {
    let (mut nests, mut repeats, mut operators, mut sums) = (false, false, 0, 0);
    for tag in tags(source)? {
        repeats |= tag.iter().any(|word| ["*", "for", "set", "with"].contains(word));
        sums += tag.iter().filter(|word| **word == "+").count();
        nests |= nests_values(&tag);
        operators += tag.iter().filter(|word| !is_value(word)).count();
    }
    if operators > MOST_OPERATORS {
        return Err("has over 1,000 operators and brackets; simplify it");
    }
    if sums > MOST_SUMS && repeats {
        return Err(
            "has over eight `+`, and also has `set`, `with`, `for` or `*`; join text with `~`",
        );
    }
    if nests && repeats {
        return Err("puts values into a list or a map, and also has `set`, `with`, `for` or `*`; \
                    do without one of the two");
    }
    Ok(())
}

fn is_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

fn is_value(word: &str) -> bool {
    word.starts_with(|first: char| first.is_alphanumeric() || "_\"'".contains(first))
        && !KEYWORDS.contains(&word)
}

fn nests_values(tag: &[&str]) -> bool {
    struct Bracket {
        is_group: bool,
        is_literal: bool,
        has_name: bool,
    }
    let (mut open, mut is_past_target) = (Vec::<Bracket>::new(), false);
    for (at, &word) in tag.iter().enumerate() {
        let before = at.checked_sub(1).map_or("", |before| tag[before]);
        let is_applied = is_value(before) || [")", "]", "}"].contains(&before);
        match word {
            "(" | "[" | "{" => {
                let is_group = !is_applied && word == "(";
                open.push(Bracket {
                    is_group,
                    is_literal: !is_applied && !is_group,
                    has_name: false,
                });
            }
            ")" | "]" | "}" => {
                let Some(closed) = open.pop() else { continue };
                if closed.is_literal && closed.has_name {
                    return true;
                }
            }
            "," => match open.last_mut() {
                Some(bracket) => bracket.is_literal |= bracket.is_group,
                None if is_past_target && tag[..at].iter().any(|w| ["set", "for"].contains(w)) => {
                    return true;
                }
                None => {}
            },
            "=" | "in" => is_past_target = true,
            "map" if tag.get(at + 2) == Some(&"attribute") => {}
            _ if NESTING.contains(&word)
                && (["|", "filter"].contains(&before) || tag.get(at + 1) == Some(&"(")) =>
            {
                return true;
            }
            _ if is_name(word) || word == "*" => open.iter_mut().for_each(|it| it.has_name = true),
            _ => {}
        }
    }
    false
}

/// The words of each `{{ }}` and `{% %}`. A string is one word, and so is each sign.
pub(super) fn tags(mut rest: &str) -> Result<Vec<Vec<&str>>, &'static str> {
    let mut tags = Vec::new();
    while let Some((_, after)) = rest.split_once('{') {
        let end = match after.as_bytes().first() {
            Some(b'{') => "}}",
            Some(b'%') => "%}",
            first => {
                let comment = after.get(1..).filter(|_| first == Some(&b'#'));
                rest = comment.and_then(|it| it.split_once("#}")).map_or(after, |(_, rest)| rest);
                continue;
            }
        };
        let (mut words, mut open) = (Vec::new(), 0_isize);
        rest = after[1..].trim_start();
        while !rest.is_empty() && (open > 0 || !rest.starts_with(end)) {
            let (word, after) = rest.split_at(word_length(rest));
            open += isize::from("([{".contains(word)) - isize::from(")]}".contains(word));
            words.push(word);
            rest = after.trim_start();
        }
        if end == "%}" && words.iter().find(|word| is_name(word)) == Some(&"raw") {
            return Err("has a `raw` block; write its text as a string, as in `{{ '{{' }}`");
        }
        tags.push(words);
    }
    Ok(tags)
}

fn word_length(text: &str) -> usize {
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut letters = text.char_indices();
    let end = match letters.next().map_or(' ', |(_, first)| first) {
        quote @ ('"' | '\'') => {
            let mut is_escaped = false;
            letters.find(|&(_, letter)| {
                let was_escaped = std::mem::replace(&mut is_escaped, letter == '\\');
                is_escaped &= !was_escaped;
                letter == quote && !was_escaped
            });
            letters.next()
        }
        '0'..='9' => letters.find(|(_, letter)| !letter.is_ascii_digit()),
        first if is_in_name(first) => letters.find(|(_, letter)| !is_in_name(*letter)),
        _ => letters.next(),
    };
    end.map_or(text.len(), |(at, _)| at)
}
