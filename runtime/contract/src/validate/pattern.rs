//! The keyword `pattern`, paid for from the budget.

use std::sync::OnceLock;

use jsonschema::{
    Keyword, PatternOptions, ValidationError, error::ValidationErrorKind as Kind, json::Node as _,
    paths::Location,
};
use serde_json::{Map, Value, json};

use super::{
    cost::Shape,
    meter::spend,
    node::{Metered, Node},
};

/// A match is tried under each limit in turn, so that it pays about what it needs.
const BACKTRACKS: [usize; 5] = [1 << 4, 1 << 8, 1 << 12, 1 << 16, 1 << 20];

/// Over `Value`, since each other form of JSON compiles the whole validator once more.
type Matcher = jsonschema::Validator;

struct Pattern {
    source: Value,
    shape: Shape,
    matchers: [OnceLock<Option<Matcher>>; BACKTRACKS.len()],
}

pub(super) fn compile<'a>(
    _: &'a Map<String, Value>,
    source: &'a Value,
    _: Location,
) -> Result<Box<dyn for<'i> Keyword<'i, Metered>>, ValidationError<'a>> {
    let shape = Shape::of(source.as_str().unwrap_or_default());
    let pattern = Pattern { source: source.clone(), shape, matchers: Default::default() };
    let first = matcher(source, BACKTRACKS[0])?;
    pattern.matchers[0].get_or_init(|| Some(first));
    Ok(Box::new(pattern))
}

fn matcher(source: &Value, backtracks: usize) -> Result<Matcher, ValidationError<'static>> {
    let engine = PatternOptions::fancy_regex().backtrack_limit(backtracks);
    jsonschema::options().with_pattern_options(engine).build(&json!({"pattern": source}))
}

impl<'i> Keyword<'i, Metered> for Pattern {
    fn validate(&self, node: Node<'i>) -> Result<(), ValidationError<'i>> {
        let mismatch = || ValidationError::custom(format!("value does not match {}", self.source));
        self.is_valid(node).then_some(()).ok_or_else(mismatch)
    }

    fn is_valid(&self, node: Node<'i>) -> bool {
        let Some(text) = node.0.as_string().map(Value::from) else { return true };
        for (backtracks, slot) in BACKTRACKS.into_iter().zip(&self.matchers) {
            if !spend(self.shape.cost(node.bytes().len(), backtracks)) {
                return true;
            }
            let Some(matcher) = slot.get_or_init(|| matcher(&self.source, backtracks).ok()) else {
                break;
            };
            match matcher.validate(&text) {
                Ok(()) => return true,
                Err(error) if matches!(error.kind(), Kind::Pattern { .. }) => return false,
                Err(_) => {}
            }
        }
        // Neither answer is safe, since a `not` may turn it round.
        spend(usize::MAX)
    }
}
