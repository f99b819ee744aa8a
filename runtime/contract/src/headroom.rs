//! Gives validation the stack that it may need. A validator recurses once for each `$ref` or
//! combinator at each level of a value, so a small schema and a small value can overflow a thread.

use serde_json::Value;

use crate::{Violation, Violations};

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
pub(crate) struct Headroom(usize);

impl Headroom {
    pub(crate) fn of(schema: &Value) -> Self {
        match count(schema, &REFERENCES) {
            0 => Self(0),
            references => Self(1 + references + count(schema, &IN_PLACE)),
        }
    }

    /// Runs the validation of `text`, on a thread of its own if it could go deep.
    pub(crate) fn run(
        self,
        text: &str,
        validate: impl FnOnce() -> Result<(), Violations> + Send,
    ) -> Result<(), Violations> {
        let steps = if self.0 == 0 { 0 } else { self.0 * (1 + depth(text).min(DEEPEST_VALUE)) };
        if steps <= FEW_STEPS {
            return validate();
        }
        let verdict = std::thread::scope(|scope| {
            let size = (steps <= MOST_STEPS).then(|| steps * BYTES_A_STEP)?;
            let thread = std::thread::Builder::new().stack_size(size);
            thread.spawn_scoped(scope, validate).ok()?.join().ok()
        });
        let too_deep = "it is nested too deeply for a schema with so many references; flatten it";
        verdict.unwrap_or_else(|| Err(Violation::new("", too_deep).into()))
    }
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

fn depth(text: &str) -> usize {
    let (mut open, mut deepest, mut is_quoted, mut bytes) = (0_usize, 0, false, text.bytes());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'"' => is_quoted = !is_quoted,
            b'{' | b'[' if !is_quoted => open += 1,
            b'}' | b']' if !is_quoted => open = open.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(open);
    }
    deepest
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
