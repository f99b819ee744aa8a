//! Renders one template, within a budget.

use std::collections::{BTreeMap, HashSet};

use minijinja::{Environment, UndefinedBehavior};
use serde_json::{Value, value::RawValue};

use super::{
    shown::visible,
    values::{from_json, to_json, without_nulls},
};
use crate::{Json, validate::with_stack};

/// Brackets each inserted value in a denied result. JSON text never holds it raw.
const MARK: char = '\0';
const MAX_BYTES: usize = 8 * 1024;
/// The parser recurses once for each sign in `{{ ---1 }}`, and a loop can nest values as deep as
/// its fuel goes. Stack that is not used costs no memory.
const STACK_BYTES: usize = 64 << 20;
/// Fuel pays for bytes as well as steps, so this bounds a stranger's template at about 6 MB.
const FUEL: u64 = 100_000;
const COMPARED_BYTES: u64 = 1 << 27;

/// A template that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the {which} template {cause}")]
pub struct TemplateError {
    which: &'static str,
    cause: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Prompt,
    Denied,
    Hint,
    Condition,
}

impl Kind {
    pub fn error(self, cause: impl Into<String>) -> TemplateError {
        let which = match self {
            Self::Prompt => "prompt",
            Self::Denied => "denied-result",
            Self::Hint => "hint",
            Self::Condition => "`when`",
        };
        TemplateError { which, cause: cause.into() }
    }

    fn failed(self, error: &minijinja::Error) -> TemplateError {
        self.error(format!("fails: {error}; fix it, using the JSON names of the arguments"))
    }
}

/// The arguments that a template names, as dotted paths.
pub(super) fn names(kind: Kind, source: &str) -> Result<HashSet<String>, TemplateError> {
    on_own_stack(kind, source, || {
        Ok(Environment::new().template_from_str(source)?.undeclared_variables(true))
    })
}

/// Refuses what is more than one expression.
pub(super) fn check_expression(source: &str) -> Result<(), TemplateError> {
    on_own_stack(Kind::Condition, source, || {
        Environment::new().compile_expression(source).map(drop)
    })
}

/// None if an argument that it names holds a number that it would round.
pub(super) fn render(
    kind: Kind,
    source: &str,
    arguments: &Json,
    on_unknown: UndefinedBehavior,
) -> Result<Option<String>, TemplateError> {
    let mut given: BTreeMap<String, &RawValue> =
        arguments.decode().map_err(|error| kind.error(format!("got no JSON object: {error}")))?;
    on_own_stack(kind, source, || {
        let mut environment = environment(kind, on_unknown);
        let named = environment.template_from_str(source)?.undeclared_variables(false);
        // To a handler, null is as good as left out, and may stand for any default.
        given.retain(|name, raw| {
            named.contains(name) && (kind != Kind::Condition || raw.get() != "null")
        });
        // One step can compare two whole lists, so large ones leave fewer steps.
        let lists = given.values().map(|raw| raw.get()).filter(|it| it.starts_with(['[', '{']));
        let weight = source.len() + lists.map(str::len).sum::<usize>();
        environment.set_fuel(Some(FUEL.min(COMPARED_BYTES / weight as u64)));
        let value = |raw: &RawValue| match kind {
            Kind::Condition => from_json(without_nulls(raw, 0)?.get()),
            _ => from_json(raw.get()),
        };
        let values = given.into_iter().map(|(name, raw)| Some((name, value(raw)?)));
        let Some(values) = values.collect::<Option<BTreeMap<_, _>>>() else { return Ok(None) };
        let rendered = environment.render_str(source, values)?;
        Ok(Some(if kind == Kind::Denied { place_values(&rendered) } else { rendered }))
    })
}

fn on_own_stack<T: Send>(
    kind: Kind,
    source: &str,
    work: impl FnOnce() -> Result<T, minijinja::Error> + Send,
) -> Result<T, TemplateError> {
    if source.trim().is_empty() || source.len() > MAX_BYTES || source.contains(MARK) {
        return Err(kind.error("must be 1 to 8,192 bytes of text, with no NUL"));
    }
    let worked = with_stack(STACK_BYTES, work).ok_or_else(|| kind.error("could not be run"))?;
    worked.map_err(|error| kind.failed(&error))
}

fn environment(kind: Kind, on_unknown: UndefinedBehavior) -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(on_unknown);
    // A trial's sample may have any of a union's types, so only a real call is judged so.
    if kind == Kind::Condition && on_unknown == UndefinedBehavior::Strict {
        super::comparisons::install(&mut environment);
    }
    for name in ["json", "tojson"] {
        environment.add_filter(name, |value: minijinja::Value| {
            to_json(&value).map(minijinja::Value::from_safe_string)
        });
    }
    // Only the `json` filter may vouch for text.
    for name in ["safe", "escape", "e"] {
        environment.remove_filter(name);
    }
    environment.set_formatter(move |out, _, value| {
        let json = to_json(value)?;
        let is_json =
            |text: &&str| value.is_safe() && serde_json::from_str::<&RawValue>(text).is_ok();
        let absent = (value.is_undefined() || value.is_none()).then_some("");
        let text = value.as_str().or(absent).unwrap_or(&json);
        if kind != Kind::Denied {
            return Ok(out.write_str(&visible(text))?);
        }
        let alone = value.as_str().filter(is_json).unwrap_or(&json);
        let quoted = Value::from(text).to_string();
        Ok(write!(out, "{MARK}{alone}{MARK}{}{MARK}", &quoted[1..quoted.len() - 1])?)
    });
    environment
}

/// The formatter writes each value twice: as JSON, and escaped for the inside of a string. This
/// keeps the one that suits where the template's own text has put it.
fn place_values(rendered: &str) -> String {
    let (mut result, mut in_string, mut escaped) = (String::new(), false, false);
    let mut parts = rendered.split(MARK);
    while let Some(own) = parts.next() {
        for letter in own.chars() {
            in_string ^= letter == '"' && !escaped;
            escaped = letter == '\\' && !escaped;
        }
        result.push_str(own);
        if let (Some(alone), Some(inside)) = (parts.next(), parts.next()) {
            // A backslash just before a value would undo the value's first escape.
            result.push_str(if std::mem::take(&mut escaped) { "\\" } else { "" });
            result.push_str(if in_string { inside } else { alone });
        }
    }
    result
}
