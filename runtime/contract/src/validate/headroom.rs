//! Gives validation the stack that it may need. A validator recurses once for each `$ref` or
//! combinator at each level of a value, so a small schema and a small value can overflow a thread.

use serde_json::Value;

use super::violation::Violation;

const REFERENCES: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];
const IN_PLACE: [&str; 7] =
    ["allOf", "anyOf", "oneOf", "not", "if", "dependentSchemas", "dependencies"];
/// Generous, even for a build that is not optimised. Stack that is not used costs no memory.
const BYTES_A_STEP: usize = 8 * 1024;
/// So many steps fit on any thread.
const FEW_STEPS: usize = 256;
const MOST_STEPS: usize = 50_000;
/// Deeper text is refused by the parser.
const DEEPEST_VALUE: usize = 128;

/// The most steps that a schema can take at one level of a value. It is zero without references,
/// where the schema's own depth is the bound.
#[derive(Clone, Copy)]
pub(super) struct Headroom(usize);

impl Headroom {
    pub(super) fn of(schema: &Value) -> Self {
        match count(schema, &REFERENCES) {
            0 => Self(0),
            references => Self(1 + references + count(schema, &IN_PLACE)),
        }
    }

    /// The stack that validating `text` may need, unless any thread has enough.
    pub(super) fn needed(self, text: &str) -> Result<Option<usize>, Violation> {
        let levels = || 1 + crate::text::depth(text).min(DEEPEST_VALUE);
        match if self.0 == 0 { 0 } else { self.0 * levels() } {
            ..=FEW_STEPS => Ok(None),
            steps @ ..=MOST_STEPS => Ok(Some(steps * BYTES_A_STEP)),
            _ => Err(Violation::new(
                "",
                "it is nested too deeply for a schema with so many references; flatten it",
            )),
        }
    }
}

/// Runs `work` on a thread with this much stack. Gives none if that thread fails.
pub(crate) fn with_stack<T: Send>(bytes: usize, work: impl FnOnce() -> T + Send) -> Option<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(bytes);
        thread.spawn_scoped(scope, work).ok()?.join().ok()
    })
}

fn count(value: &Value, keywords: &[&str]) -> usize {
    match value {
        Value::Array(items) => items.iter().map(|item| count(item, keywords)).sum(),
        Value::Object(fields) => (fields.iter())
            .map(|(key, field)| usize::from(keywords.contains(&&**key)) + count(field, keywords))
            .sum(),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::Validator;

    #[test]
    fn long_chains_of_references_overflow_no_stack() {
        for (links, levels, expected) in
            [(0, 120, "/a/a"), (16, 14, "/a/a"), (16, 120, "/a/a"), (1000, 120, "too deeply")]
        {
            let mut schema = json!({"$ref": "#/$defs/0"});
            for link in 0..links {
                let next = json!({"$ref": format!("#/$defs/{}", link + 1)});
                schema["$defs"][link.to_string()] = json!({"allOf": [next], "minProperties": 0});
            }
            schema["$defs"][links.to_string()] =
                json!({"type": "object", "properties": {"a": {"$ref": "#"}}});
            let nested =
                |leaf| format!("{}{leaf}{}", r#"{"a":"#.repeat(levels), "}".repeat(levels));
            let validator = Validator::new(&schema).unwrap();
            let refusal = validator.check(&schema, &nested("1")).unwrap_err().to_string();
            assert!(refusal.contains(expected), "{refusal}");
            assert_eq!(validator.check(&schema, &nested("{}")).is_ok(), links < 1000);
        }
    }
}
