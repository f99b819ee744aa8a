//! Validation of JSON text within a budget of steps, errors and stack.

mod cost;
mod explain;
mod formats;
mod headroom;
pub(crate) mod javascript;
mod meter;
mod node;
mod pattern;
mod plain;
#[cfg(test)]
mod tests;
mod violation;

use std::sync::Arc;

use headroom::Headroom;
pub(crate) use headroom::with_stack;
use jsonschema::{PatternOptions, error::ValidationErrorKind as Kind, json::JsonText};
use meter::Budget;
use node::{Metered, Node};
use plain::Plain;
use serde_json::Value;
pub use violation::{Violation, Violations};

use crate::{schema, text};

/// What any value may cost, and what each of its bytes adds to that.
const STEPS: i64 = 1 << 25;
const STEPS_A_BYTE: i64 = 64;
/// What [`Effort::Brief`] allows: well under a millisecond.
const BRIEF_STEPS: i64 = 1 << 18;
const BRIEF_BYTES: usize = 64 * 1024;
/// How many errors are gathered to explain a failure, and how much of the schema they may copy.
const ERRORS: usize = 2048;
const COPIED_BYTES: usize = 1 << 20;
/// Of all patterns in one schema, with their repetitions written out.
const PATTERN_STATES: usize = 100_000;

/// How much work a validation may take before it gives its thread back.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// So little that an async worker can do it. There may be no verdict.
    Brief,
    /// The whole budget. Past that, the value is refused.
    Full,
}

/// A compiled schema. It never fetches a `$ref`.
#[doc(hidden)]
pub struct Validator {
    compiled: jsonschema::Validator<Metered>,
    plain: Plain,
    headroom: Headroom,
    key_patterns: Option<Arc<[cost::Shape]>>,
    most_errors: i64,
    visit: usize,
}

impl Validator {
    /// Compiles a new schema, or says where it is faulty. `format` is a description.
    pub fn new(schema: &Value) -> Result<Self, Violation> {
        let refusal = if depth(schema) > schema::MAX_DEPTH {
            "it is nested more than 64 levels deep; flatten it"
        } else if schema.to_string().len() > schema::MAX_BYTES {
            "it is larger than 256 KiB; split the tool"
        } else if cost::states(&javascript::respelled(schema)) > PATTERN_STATES {
            "its patterns repeat too much; use `maxLength` in place of large counts"
        } else {
            return Self::of_accepted(schema, false);
        };
        Err(Violation::new("", refusal))
    }

    /// Compiles a schema that was accepted before, perhaps under other limits.
    pub(crate) fn of_accepted(schema: &Value, checks_formats: bool) -> Result<Self, Violation> {
        let schema = &*javascript::respelled(schema);
        let options = jsonschema::options_for()
            .offline()
            .should_validate_formats(false)
            .with_keyword("pattern", pattern::compile)
            .with_pattern_options(
                PatternOptions::fancy_regex().backtrack_limit(cost::KEY_BACKTRACKS),
            );
        let options = if checks_formats { formats::checked(options) } else { options };
        let compiled = options.build(schema).map_err(|error| {
            let remedy = match error.kind() {
                Kind::Referencing(_) => "every `$ref` must point inside the schema",
                _ => "change it to fit its JSON Schema draft",
            };
            let cause = explain::clip(&error.to_string());
            Violation::new(error.instance_path().as_str(), format!("{cause}; {remedy}"))
        })?;
        let key_patterns = Some(cost::key_patterns(schema)).filter(|all| !all.is_empty());
        Ok(Self {
            compiled,
            plain: Plain::of(schema, checks_formats),
            headroom: Headroom::of(schema),
            visit: cost::breadth(schema) / 8,
            key_patterns: key_patterns.map(Into::into),
            most_errors: (COPIED_BYTES / largest_copy(schema)).clamp(16, ERRORS) as i64,
        })
    }

    /// Whether compiling it is brief work.
    pub(crate) fn compiles_briefly(schema: &Value) -> bool {
        schema.to_string().len() <= 16 * 1024 && cost::states(&javascript::respelled(schema)) <= 256
    }

    /// Validates JSON text. `shown` supplies the help and the suggested names.
    pub fn check(&self, shown: &Value, text: &str) -> Result<(), Violations> {
        self.within(Effort::Full, shown, text).unwrap_or_else(|| Err(too_costly()))
    }

    /// The verdict, if it takes no more than this effort.
    pub(crate) fn within(
        &self,
        effort: Effort,
        shown: &Value,
        text: &str,
    ) -> Option<Result<(), Violations>> {
        if effort == Effort::Brief && text.len() > BRIEF_BYTES {
            return None;
        }
        if self.plain.fits(text) {
            return Some(Ok(()));
        }
        match self.headroom.needed(text) {
            Err(too_deep) => Some(Err(too_deep.into())),
            Ok(None) => self.judge(effort, shown, text),
            Ok(Some(_)) if effort == Effort::Brief => None,
            Ok(Some(bytes)) => with_stack(bytes, || self.judge(effort, shown, text))?,
        }
    }

    fn judge(&self, effort: Effort, shown: &Value, text: &str) -> Option<Result<(), Violations>> {
        let refusal = |message: &str| Some(Err(Violation::new("", message).into()));
        let document = match JsonText::parse(text.as_bytes()) {
            Ok(document) => document,
            Err(error) => return refusal(&format!("not well-formed JSON: {error}")),
        };
        if let Some(fault) = text::key_fault(text) {
            return refusal(fault);
        }
        let steps = match effort {
            Effort::Brief => BRIEF_STEPS,
            Effort::Full => STEPS + STEPS_A_BYTE * text.len() as i64,
        };
        let (root, key_patterns) = (Node(document.root()), self.key_patterns.clone());
        let mut budget = Budget {
            steps,
            errors: i64::from(i32::MAX),
            visit: self.visit,
            key_patterns,
            rounds_away: false,
        };
        // A number that lies between two floats is valid only if both are.
        loop {
            let (is_valid, reading) = meter::run(&budget, || self.compiled.is_valid(root));
            match is_valid.filter(|_| !reading.is_out_of_steps)? {
                true if reading.has_rounded && !budget.rounds_away => budget.rounds_away = true,
                true => return Some(Ok(())),
                false => break,
            }
        }
        budget.errors = self.most_errors;
        let (errors, reading) = meter::run(&budget, || self.compiled.iter_errors(root));
        let found = match errors.filter(|_| !reading.is_out_of_steps) {
            Some(errors) => explain::first(shown, errors, !reading.is_out_of_errors),
            None if effort == Effort::Brief => return None,
            None => Vec::new(),
        };
        match found.is_empty() {
            true => refusal("it does not fit its schema, and is too involved to say where"),
            false => Some(Err(Violations(found))),
        }
    }
}

pub(crate) fn too_costly() -> Violations {
    let message = "it takes too much work to check against its schema; make it shorter or simpler";
    Violation::new("", message).into()
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// The bytes of the largest part of a schema that an error takes a copy of.
fn largest_copy(root: &Value) -> usize {
    let mut largest = 1;
    schema::walk(root, &mut |at| {
        let copied = ["enum", "const", "not", "pattern"].into_iter().filter_map(|key| at.get(key));
        largest = copied.map(|part| part.to_string().len()).fold(largest, usize::max);
    });
    largest
}
