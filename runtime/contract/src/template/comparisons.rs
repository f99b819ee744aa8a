//! The plain comparisons in a condition. Jinja finds `"5" > 100` and `1 == "1"` as easy to answer as
//! any other, and such an answer must not excuse a call from its approval.

use serde_json::Value;

use super::growth::tags;
use crate::{schema, selection::suggestion};

/// One side of a comparison.
enum Operand {
    Argument(String),
    Literal(Value),
}

/// `a in [b, c]` counts as one for each item.
struct Comparison {
    sides: [Operand; 2],
    is_equality: bool,
}

/// Whether the condition compares two values of different types, given these arguments.
pub(super) fn mixes_types(template: &str, arguments: &crate::Json) -> bool {
    let all = comparisons(template);
    let tree: Value =
        if all.is_empty() { Value::Null } else { arguments.decode().unwrap_or_default() };
    let kind = |side: &Operand| match side {
        Operand::Argument(path) => kind_of(path.split('.').fold(&tree, |at, name| &at[name])),
        Operand::Literal(value) => kind_of(value),
    };
    // What is absent or null is left to the template, which may test for it first.
    all.iter().any(|it| matches!(it.sides.each_ref().map(kind), [Some(a), Some(b)] if a != b))
}

/// Refuses a literal that its argument can never have the type of, or never equal.
pub(super) fn check(template: &str, input: &Value) -> Result<(), String> {
    for Comparison { sides, is_equality } in comparisons(template) {
        let ([Operand::Argument(path), Operand::Literal(literal)]
        | [Operand::Literal(literal), Operand::Argument(path)]) = &sides
        else {
            continue;
        };
        let (Some(field), Some(kind)) = (only_schema(input, path), kind_of(literal)) else {
            continue;
        };
        let parts = schema::in_place(input, field);
        let as_kind = |name| if name == "integer" { "number" } else { name };
        let kinds = Vec::from_iter(parts.iter().flat_map(|it| schema::types(it)).map(as_kind));
        if let Some(own) = kinds.iter().find(|it| **it != "null").filter(|_| !kinds.contains(&kind))
        {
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

fn kind_of(value: &Value) -> Option<&'static str> {
    Some(match value {
        Value::Null => return None,
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    })
}

fn comparisons(template: &str) -> Vec<Comparison> {
    let words = tags(template).unwrap_or_default().into_iter().next().unwrap_or_default();
    let clauses = words.split(|word| ["if", "else", "and", "or", "(", ")"].contains(word));
    let mut all = Vec::new();
    for clause in clauses.map(|it| Vec::from_iter(it.iter().copied().filter(|it| *it != "not"))) {
        let is_sign = |word: &&str| ["=", "!", "<", ">", "in"].contains(word);
        let Some(start) = clause.iter().position(is_sign) else { continue };
        let (left, rest) = clause.split_at(start);
        let (sign, right) = rest.split_at(rest.iter().take_while(|it| is_sign(it)).count());
        let rights = match (sign, right) {
            (["in"], ["[", items @ .., "]"]) => items.split(|word| *word == ",").collect(),
            (["in"], _) => continue,
            _ => vec![right],
        };
        let is_equality = !matches!(sign[0], "<" | ">");
        let pair =
            |right| Some(Comparison { sides: [operand(left)?, operand(right)?], is_equality });
        all.extend(rights.into_iter().filter_map(pair));
    }
    all
}

fn operand(words: &[&str]) -> Option<Operand> {
    let text = words.concat();
    let is_in_path = |it: char| it.is_alphanumeric() || matches!(it, '_' | '.');
    Some(match (words, text.to_lowercase().parse()) {
        ([quoted], _) if quoted.starts_with(['"', '\'']) && !quoted.contains('\\') => {
            Operand::Literal(quoted.get(1..quoted.len() - 1)?.into())
        }
        (_, Ok(plain @ (Value::Bool(_) | Value::Number(_)))) => Operand::Literal(plain),
        _ if text.chars().all(is_in_path) => Operand::Argument(text),
        _ => return None,
    })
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
    fn a_comparison_across_types_asks() {
        let asks =
            |text, arguments: serde_json::Value| template::asks(&when(text), &arguments.into());
        assert!(!asks("amount > 100", json!({"amount": 5})));
        assert!(asks("amount > 100", json!({"amount": true})));
        assert!(asks("amount < 0", json!({"amount": "-5"})));
        assert!(asks("order.id in [7, 8]", json!({"order": {"id": "7"}})));
        assert!(asks("from == to", json!({"from": 1, "to": "1"})));
        assert!(!asks("size is defined and size > 1", json!({})));
    }
}
