//! Confirmation templates. Arguments are only ever values in them: they are never evaluated, and
//! in a denied result they are encoded for the place where they land.

use minijinja::{Environment, ErrorKind, UndefinedBehavior, value::Serde};
use serde_json::Value;

use crate::{
    Confirmation, Json, ToolSpec,
    schema::{self, Fields},
    selection::suggestion,
};

/// Brackets each inserted value in a denied result. JSON text never holds it raw.
const MARK: char = '\0';
const MAX_BYTES: usize = 8 * 1024;

/// A template that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the {which} template {cause}")]
pub struct TemplateError {
    which: &'static str,
    cause: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Prompt,
    Denied,
}

impl Kind {
    fn error(self, cause: impl Into<String>) -> TemplateError {
        let which = if self == Self::Prompt { "prompt" } else { "denied-result" };
        TemplateError { which, cause: cause.into() }
    }

    fn failed(self, error: &minijinja::Error) -> TemplateError {
        self.error(format!("fails: {error}; mend it, using the JSON names of the arguments"))
    }
}

/// The question to ask before `tool` runs with `arguments`.
pub fn prompt(
    confirmation: &Confirmation,
    tool: &ToolSpec,
    arguments: &Json,
) -> Result<String, TemplateError> {
    match &confirmation.prompt {
        Some(source) => run(Kind::Prompt, source, arguments),
        None => Ok(format!("Run {} with {arguments}?", tool.id())),
    }
}

/// The result of a denied call, valid for `tool`; none if there is no template for it.
pub fn denied(
    confirmation: &Confirmation,
    tool: &ToolSpec,
    arguments: &Json,
) -> Result<Option<Json>, TemplateError> {
    let Some(source) = &confirmation.denied else { return Ok(None) };
    let result = Json::from_text(run(Kind::Denied, source, arguments)?);
    tool.check_result(&result).map_err(|violations| {
        Kind::Denied.error(format!("does not give a valid result: {violations}; make it fit"))
    })?;
    Ok(Some(result))
}

/// Checks the fields that the templates name, and tries them with and without optional arguments.
pub fn check(confirmation: &Confirmation, tool: &ToolSpec) -> Result<(), TemplateError> {
    let input = &tool.contract().input_schema;
    let full = schema::sample(input, Fields::All);
    let templates = [(Kind::Prompt, &confirmation.prompt), (Kind::Denied, &confirmation.denied)];
    for (kind, source) in templates {
        let Some(source) = source else { continue };
        if source.trim().is_empty() || source.len() > MAX_BYTES || source.contains(MARK) {
            return Err(kind.error("must be 1 to 8,192 bytes of text, with no NUL"));
        }
        let environment = environment(kind, UndefinedBehavior::Chainable);
        let template = environment.template_from_str(source).map_err(|e| kind.failed(&e))?;
        let mut paths: Vec<_> = template.undeclared_variables(true).into_iter().collect();
        paths.sort();
        paths.iter().try_for_each(|path| check_field(input, path).map_err(|e| kind.error(e)))?;
        // Only a trial shows a loop variable's fields. A sample has one alternative of a union.
        let mut has_union = false;
        schema::walk(input, &mut |at| has_union |= is_union_of_several(at));
        let on_unknown =
            if has_union { UndefinedBehavior::Chainable } else { UndefinedBehavior::SemiStrict };
        render(kind, source, &full, on_unknown)?;
    }
    for sample in [full, schema::sample(input, Fields::Required)].map(Json::from) {
        if tool.check_arguments(&sample).is_ok() {
            prompt(confirmation, tool, &sample)?;
            denied(confirmation, tool, &sample)?;
        }
    }
    Ok(())
}

fn is_union_of_several(at: &Value) -> bool {
    let options = ["anyOf", "oneOf"].into_iter().filter_map(|key| at.get(key)?.as_array());
    options.flatten().filter(|o| !matches!(schema::types(o)[..], ["null" | "string"])).count() > 1
}

fn check_field(root: &Value, path: &str) -> Result<(), String> {
    let mut at = root;
    for name in path.split('.') {
        let known = schema::properties(root, at);
        let is_map = |part: &&Value| part.get("additionalProperties").is_some_and(|a| a != false);
        match known.get(name) {
            Some(field) => at = field,
            None if schema::in_place(root, at).iter().any(is_map) => return Ok(()),
            None => {
                let hint = Some(suggestion(known.keys().copied(), name)).filter(|h| !h.is_empty());
                let hint = hint.unwrap_or_else(|| "; use an argument's JSON name".into());
                return Err(format!("names `{path}`, which is not an argument{hint}"));
            }
        }
    }
    Ok(())
}

fn run(kind: Kind, source: &str, arguments: &Json) -> Result<String, TemplateError> {
    let arguments = arguments.decode().map_err(|e| kind.error(format!("got no JSON: {e}")))?;
    // Every name was checked, so what is undefined now is an optional argument left out.
    render(kind, source, &arguments, UndefinedBehavior::Chainable)
}

fn render(
    kind: Kind,
    source: &str,
    arguments: &Value,
    on_unknown: UndefinedBehavior,
) -> Result<String, TemplateError> {
    let rendered = environment(kind, on_unknown).render_str(source, Serde(arguments));
    let rendered = rendered.map_err(|error| kind.failed(&error))?;
    Ok(if kind == Kind::Denied { place_values(&rendered) } else { rendered })
}

fn environment(kind: Kind, on_unknown: UndefinedBehavior) -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(on_unknown);
    // Fuel pays for bytes as well as steps, so this bounds a stranger's template at about 6 MB.
    environment.set_fuel(Some(100_000));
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
        let is_json = |text: &&str| value.is_safe() && serde_json::from_str::<Value>(text).is_ok();
        let absent = (value.is_undefined() || value.is_none()).then_some("");
        let text = value.as_str().or(absent).unwrap_or(&json);
        if kind == Kind::Prompt {
            return Ok(out.write_str(text)?);
        }
        let alone = value.as_str().filter(is_json).unwrap_or(&json);
        let quoted = Value::from(text).to_string();
        Ok(write!(out, "{MARK}{alone}{MARK}{}{MARK}", &quoted[1..quoted.len() - 1])?)
    });
    environment
}

fn to_json(value: &minijinja::Value) -> Result<String, minijinja::Error> {
    serde_json::to_string(value)
        .map_err(|error| minijinja::Error::new(ErrorKind::BadSerialization, error.to_string()))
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
