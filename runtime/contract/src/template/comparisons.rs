//! The comparisons in a condition. Jinja finds `"5" > 100` and `1 == "1"` as easy to answer as any
//! other, and such an answer must not excuse a call from its approval.

use std::{collections::HashMap, ops::Range};

use minijinja::{
    Environment, Error, ErrorKind,
    value::{Rest, ValueKind},
};
use serde_json::Value;

use super::growth::tags;
use crate::{schema, selection::suggestion};

/// As in `a < b <= c`: where its operands are among the words. Its signs lie between them.
type Chain = Vec<Range<usize>>;

/// Each sign, with the names of Jinja's tests that mean the same.
const SIGNS: [&[&str]; 7] = [
    &["==", "eq", "equalto"],
    &["!=", "ne"],
    &["<", "lt", "lessthan"],
    &["<=", "le"],
    &[">", "gt", "greaterthan"],
    &[">=", "ge"],
    &["in"],
];

fn chains(template: &str) -> (Vec<&str>, Vec<Chain>) {
    let words = tags(template).unwrap_or_default().into_iter().next().unwrap_or_default();
    let word = |at: usize| words.get(at).copied().unwrap_or_default();
    // For each open bracket: the operands so far, and where the one at hand starts.
    let (mut open, mut all, mut at) = (vec![(Chain::new(), 0)], Vec::new(), 0);
    while let Some((chain, start)) = open.last_mut().filter(|_| at <= words.len()) {
        let before = |steps| word(at.wrapping_sub(steps));
        let is_name = matches!((before(2), before(1)), (_, "is" | ".") | ("is", "not"));
        let sign = match (word(at), word(at + 1)) {
            _ if is_name => 0,
            ("=" | "!" | "<" | ">", "=") | ("not", "in") => 2,
            ("<" | ">" | "in", _) => 1,
            _ => 0,
        };
        let closes = [")", "]", "}", ""].contains(&word(at));
        let parts = ["if", "else", "and", "or", "not", ",", ":", "="].contains(&word(at));
        if sign > 0 || closes || (parts && !is_name) {
            chain.push(std::mem::replace(start, at + sign.max(1))..at);
            if sign == 0 {
                all.extend(Some(std::mem::take(chain)).filter(|it| it.len() > 1));
            }
        }
        if closes {
            open.pop();
        } else if ["(", "[", "{"].contains(&word(at)) {
            open.push((Chain::new(), at + 1));
        }
        at += sign.max(1);
    }
    (words, all)
}

/// The template with each comparison as a call of the function that [`install`] adds.
pub(super) fn typed(template: &str) -> String {
    let ((words, chains), mut before) = (chains(template), HashMap::<usize, String>::new());
    for chain in &chains {
        before.entry(chain[0].start).or_default().push_str("__compare(");
        for pair in chain.windows(2) {
            before.entry(pair[0].end).or_default().push_str(", '");
            before.entry(pair[1].start).or_default().insert_str(0, "', ");
        }
        before.entry(chain[chain.len() - 1].end).or_default().push_str(") ");
    }
    let (mut typed, mut copied) = (String::new(), 0);
    let offset = |word: &str| word.as_ptr().addr() - template.as_ptr().addr();
    let end = words.last().map(|word| offset(word) + word.len());
    for (at, offset) in words.iter().map(|word| offset(word)).chain(end).enumerate() {
        typed.extend([&template[copied..offset], before.get(&at).map_or("", String::as_str)]);
        copied = offset;
    }
    typed + &template[copied..]
}

/// Makes a comparison of two types an error.
pub(super) fn install(environment: &mut Environment<'static>) {
    environment.add_function("__compare", |chain: Rest<minijinja::Value>| {
        chain.windows(3).step_by(2).try_fold(true, |holds, it| {
            Ok::<_, Error>(
                compare(&it[0], it[1].as_str().unwrap_or_default().trim(), &it[2])? && holds,
            )
        })
    });
    for names in SIGNS {
        for name in names {
            let test = move |a: &minijinja::Value, b: &minijinja::Value| compare(a, names[0], b);
            environment.add_test(*name, test);
        }
    }
}

fn compare(a: &minijinja::Value, sign: &str, b: &minijinja::Value) -> Result<bool, Error> {
    let is_alike = a.kind() == b.kind() && !a.is_undefined();
    let tests_for_none = (a.is_none() || b.is_none()) && !a.is_undefined() && !b.is_undefined();
    Ok(match sign {
        _ if sign.starts_with("not") => !compare(a, "in", b)?,
        "in" if is_alike && a.kind() == ValueKind::String => {
            b.as_str().zip(a.as_str()).is_some_and(|(whole, part)| whole.contains(part))
        }
        "in" if b.kind() != ValueKind::String && !b.is_undefined() => b
            .try_iter()?
            .try_fold(false, |found, item| compare(a, "==", &item).map(|it| it || found))?,
        "==" | "!=" if is_alike || tests_for_none => (a == b) == (sign == "=="),
        "<" if is_alike => a < b,
        "<=" if is_alike => a <= b,
        ">" if is_alike => a > b,
        ">=" if is_alike => a >= b,
        _ => return Err(Error::new(ErrorKind::InvalidOperation, "the values differ in type")),
    })
}

/// Refuses a literal that the argument beside it can never have the type of, or never equal.
pub(super) fn check(template: &str, input: &Value) -> Result<(), String> {
    let (words, chains) = chains(template);
    for pair in chains.iter().flat_map(|chain| chain.windows(2)) {
        let (left, right) = (&words[pair[0].clone()], &words[pair[1].clone()]);
        let sign = &words[pair[0].end..pair[1].start];
        let (is_in, is_equality) = (sign.contains(&"in"), !matches!(sign[0], "<" | ">"));
        let rights = match right {
            ["[" | "(", items @ .., "]" | ")"] if is_in => items.split(|it| *it == ",").collect(),
            _ if is_in => Vec::new(),
            _ => vec![right],
        };
        for (argument, other) in rights.into_iter().flat_map(|it| [(left, it), (it, left)]) {
            if let Some(literal) = literal(other) {
                check_literal(input, &argument.concat(), &literal, is_equality)?;
            }
        }
    }
    Ok(())
}

fn check_literal(
    input: &Value,
    path: &str,
    literal: &Value,
    is_equality: bool,
) -> Result<(), String> {
    let Some(field) = only_schema(input, path) else { return Ok(()) };
    let kind = match literal {
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        _ => "string",
    };
    let parts = schema::in_place(input, field);
    let as_kind = |name| if name == "integer" { "number" } else { name };
    let kinds = Vec::from_iter(parts.iter().flat_map(|it| schema::types(it)).map(as_kind));
    if let Some(own) = kinds.iter().find(|it| **it != "null").filter(|_| !kinds.contains(&kind)) {
        return Err(format!(
            "compares `{path}`, of the type {own}, with {literal}; use a value of that type"
        ));
    }
    let words = |part: &'_ Value| {
        let listed = part["enum"].as_array().into_iter().flatten().chain(part.get("const"));
        Vec::from_iter(listed.filter_map(Value::as_str).map(String::from))
    };
    let texts = parts.iter().filter(|it| schema::types(it).contains(&"string"));
    let is_closed = texts.map(|it| words(it)).all(|it| !it.is_empty());
    let words = Vec::from_iter(parts.iter().flat_map(|it| words(it)));
    if let Some(text) = literal.as_str().filter(|_| is_equality && is_closed)
        && !words.is_empty()
        && !words.iter().any(|word| word == text)
    {
        let hint = suggestion(words.iter().map(String::as_str), text);
        return Err(format!(
            "compares `{path}` with {literal}, which is not one of its values{hint}"
        ));
    }
    Ok(())
}

/// None where alternatives declare the field, each in its own way.
fn only_schema<'a>(root: &'a Value, path: &str) -> Option<&'a Value> {
    path.split('.').try_fold(root, |at, name| {
        let mut declared =
            schema::in_place(root, at).into_iter().filter_map(|it| it["properties"].get(name));
        declared.next().filter(|_| declared.next().is_none())
    })
}

fn literal(words: &[&str]) -> Option<Value> {
    match words {
        [quoted] if quoted.starts_with(['"', '\'']) && !quoted.contains('\\') => {
            quoted.get(1..quoted.len() - 1).map(Value::from)
        }
        _ => words
            .concat()
            .to_lowercase()
            .parse()
            .ok()
            .filter(|it: &Value| it.is_boolean() || it.is_number()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::{Confirmation, Tool, ToolSpec, template};

    fn when(condition: &str) -> Confirmation {
        serde_json::from_value(json!({"when": condition})).unwrap()
    }

    #[test]
    fn a_literal_that_can_never_match_is_refused() {
        let fields = json!({
            "amount": {"type": "integer"}, "force": {"type": ["boolean", "null"]}, "any": {},
            "env": {"anyOf": [{"$ref": "#/$defs/Env"}, {"type": "null"}]}, "note": {"type": "string"},
        });
        let envs = json!({"Env": {"type": "string", "enum": ["production", "staging"]}});
        let input = json!({"type": "object", "properties": fields, "$defs": envs});
        let tool = ToolSpec::accepted("a", Tool::new("b", "", input, json!({})));
        let verdict = |text| template::check(&when(text), &tool).map_err(|it| it.to_string());
        for (condition, cause) in [
            ("amount > '100'", "`amount`, of the type number"),
            ("not ('100' <= amount)", "`amount`, of the type number"),
            ("amount > 1 and force == 'true'", "`force`, of the type boolean"),
            ("note != -1.5", "`note`, of the type string"),
            ("env == 'prodution'", "did you mean `production`?"),
            ("env in ('prodution', 'live')", "did you mean `production`?"),
            ("1 < amount > '1000'", "`amount`, of the type number"),
            ("env not in ['staging', \"prod\"]", "not one of its values"),
        ] {
            assert!(verdict(condition).unwrap_err().contains(cause), "{condition}");
        }
        for condition in [
            "amount >= 100.5 or force == True",
            "env in ['production'] and note == 'a or b'",
            "note|length > 3 or any == 1 or 'x' in note or env > 'p'",
            "force is not none and force != none",
        ] {
            assert_eq!(verdict(condition), Ok(()), "{condition}");
        }
    }

    #[test]
    fn a_comparison_across_types_asks_and_any_other_means_what_it_says() {
        let arguments = json!({"n": 5, "text": "5", "items": [{"n": 5}], "map": {"in": 1}});
        let asks = |text| template::asks(&when(text), &arguments.clone().into());
        for mixed in [
            "n > '1000'",
            "(n)>'1000'",
            "n * 2 > '1000'",
            "items[0].n > '1000'",
            "text < 0",
            "n|int > '1000'",
            "n is gt('1000')",
            "n in ('5', '1')",
            "n == text",
            "n in text",
            "items|selectattr('n', 'eq', '5')|list|length > 0",
            "absent == 1",
            "n > none",
        ] {
            assert!(asks(mixed), "{mixed}");
        }
        for holds in [
            "n == 5.0",
            "1 < n <= 5",
            "n>=5 and not n!=5",
            "text in ['4', '5']",
            "'5' in text",
            "n not in [1, 2]",
            "(n > 1) == (2 > 1)",
            "'in' in map and map.in == 1",
            "n is not in [1]",
            "(n if n > 1 else 0) == 5",
            "n != none",
            "absent is not defined or absent > 1",
            "text == '5' or text == 'a < b'",
            "n|default(1 > 2) > -1.5",
        ] {
            let denied = format!("not ({holds})");
            assert!(
                asks(holds) && !template::asks(&when(&denied), &arguments.clone().into()),
                "{holds}"
            );
        }
    }
}
