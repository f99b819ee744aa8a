//! A plausible value for a schema, to try templates with.

use serde_json::{Map, Value, json};

use super::{required, target, types};

/// Which fields of each object a sample has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fields {
    /// Only those that must be there.
    Required,
    /// Every declared one.
    All,
}

/// A small value of the schema's shape. It may miss a pattern or a rule across fields, so
/// validate it before relying on it.
pub fn sample(schema: &Value, fields: Fields) -> Value {
    Sampler { root: schema, fields, budget: 5_000 }.value(schema, 0)
}

struct Sampler<'a> {
    root: &'a Value,
    fields: Fields,
    budget: usize,
}

impl Sampler<'_> {
    fn afford(&mut self, bytes: usize) -> bool {
        self.budget = self.budget.saturating_sub(bytes / 16);
        self.budget > 0
    }

    fn value(&mut self, schema: &Value, depth: usize) -> Value {
        if depth > 32 || self.budget == 0 {
            return Value::Null;
        }
        self.budget -= 1;
        let first = |keyword| schema.get(keyword).and_then(|list| list.get(0));
        if let Some(given) = schema.get("const").or(first("enum")).or(first("examples")) {
            return if self.afford(given.to_string().len()) { given.clone() } else { Value::Null };
        }
        let mut value = self.of_type(schema, depth);
        let all = schema.get("allOf").and_then(Value::as_array).into_iter().flatten();
        let parts = [target(self.root, schema), first("anyOf"), first("oneOf")];
        for part in parts.into_iter().flatten().chain(all) {
            match (&mut value, self.value(part, depth + 1)) {
                (Value::Object(ours), Value::Object(theirs)) => ours.extend(theirs),
                (Value::Null, theirs) => value = theirs,
                _ => {}
            }
        }
        value
    }

    fn of_type(&mut self, schema: &Value, depth: usize) -> Value {
        // Deep down only what must be there is added, so that recursive types end.
        let everything = self.fields == Fields::All && depth < 8;
        let count = |keyword| schema.get(keyword).and_then(Value::as_u64).map(|n| n.min(256));
        let implied = schema.get("properties").map(|_| "object");
        match types(schema).into_iter().find(|name| *name != "null").or(implied) {
            Some("object") => {
                let declared = schema.get("properties").and_then(Value::as_object);
                let wanted = |name: &str| everything || required(schema).any(|n| n == name);
                let fields = declared.into_iter().flatten().filter(|(name, _)| wanted(name));
                let fields = fields.map_while(|(name, of)| {
                    self.afford(name.len()).then(|| (name.clone(), self.value(of, depth + 1)))
                });
                fields.collect::<Map<_, _>>().into()
            }
            Some("array") => match schema.get("prefixItems").or(schema.get("items")) {
                Some(Value::Array(each)) => {
                    each.iter().map(|item| self.value(item, depth + 1)).collect()
                }
                item => (0..count("minItems").unwrap_or(0).max(everything.into()))
                    .map(|_| self.value(item.unwrap_or(&Value::Null), depth + 1))
                    .collect(),
            },
            Some("string") => "x".repeat(count("minLength").unwrap_or(1) as usize).into(),
            Some("integer" | "number") => {
                let bound = |keyword| schema.get(keyword).and_then(Value::as_f64);
                let low = bound("minimum").or(bound("exclusiveMinimum").map(|n| n + 1.0));
                let near_one =
                    low.unwrap_or(1.0).max(1.0).min(bound("maximum").unwrap_or(f64::MAX));
                json!(near_one.ceil() as i64)
            }
            Some("boolean") => true.into(),
            _ => Value::Null,
        }
    }
}
