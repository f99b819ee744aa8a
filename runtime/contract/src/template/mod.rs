//! Templates of questions and hints. Arguments are only ever values in them: they are never evaluated, and
//! they are encoded for the place where they land.

mod comparisons;
mod growth;
mod render;
mod shown;
mod values;

use minijinja::UndefinedBehavior::{Chainable, SemiStrict, Strict};
pub use render::TemplateError;
use render::{Kind, names, render};
use serde_json::Value;
pub use shown::{is_invisible, visible};

use crate::{
    Confirmation, Json, ToolSpec,
    schema::{self, Fields},
    selection::suggestion,
    text,
};

/// Arguments as a person is shown them: on one line, with nothing hidden.
pub fn shown(arguments: &Json) -> String {
    visible(&text::compact(arguments.as_str()))
}

/// The question to ask before `tool` runs with `arguments`. Where the template gives none, as when
/// it runs out of fuel, the question shows the tool and its arguments.
pub fn prompt(confirmation: &Confirmation, tool: &ToolSpec, arguments: &Json) -> String {
    let arguments = &arguments.masked(&tool.contract().secrets);
    // Every name was checked, so what is undefined now is an optional argument left out.
    let own = |source| render(Kind::Prompt, source, arguments, Chainable);
    let own = confirmation.prompt.as_deref().and_then(|source| own(source).ok()?);
    let plain = || format!("Run {} with {}?", visible(&tool.id().to_string()), shown(arguments));
    own.filter(|own| !own.trim().is_empty()).unwrap_or_else(plain)
}

/// Whether to ask about a call with these arguments. A condition that cannot be evaluated asks.
pub fn asks(confirmation: &Confirmation, arguments: &Json) -> bool {
    confirmation.when.as_deref().map(as_template).is_none_or(|when| {
        render(Kind::Condition, &comparisons::typed(&when), arguments, Strict)
            != Ok(Some("no".into()))
    })
}

fn as_template(condition: &str) -> String {
    format!("{{% if {condition} %}}yes{{% else %}}no{{% endif %}}")
}

/// What to tell a person while `tool` runs with `arguments`.
pub fn hint(tool: &ToolSpec, arguments: &Json) -> Option<String> {
    let tool = tool.contract();
    render(Kind::Hint, tool.hint.as_ref()?, &arguments.masked(&tool.secrets), Chainable).ok()?
}

/// The result of a denied call, valid for `tool`; none if there is no template for it.
pub fn denied(
    confirmation: &Confirmation,
    tool: &ToolSpec,
    arguments: &Json,
) -> Result<Option<Json>, TemplateError> {
    let Some(source) = &confirmation.denied else { return Ok(None) };
    let result =
        render(Kind::Denied, source, &arguments.masked(&tool.contract().secrets), Chainable)?;
    let result = result.ok_or_else(|| Kind::Denied.error("cannot keep every digit of a number"))?;
    let result = Json::from_text(result);
    tool.check_result(&result).map_err(|violations| {
        Kind::Denied.error(format!("does not give a valid result: {violations}; make it fit"))
    })?;
    Ok(Some(result))
}

/// Checks the fields that the templates name, and tries them with and without optional arguments.
pub fn check(confirmation: &Confirmation, tool: &ToolSpec) -> Result<(), TemplateError> {
    let input = &tool.contract().input_schema;
    confirmation.when.as_deref().map(render::check_expression).transpose()?;
    check_one(Kind::Prompt, confirmation.prompt.as_deref(), input)?;
    check_one(Kind::Denied, confirmation.denied.as_deref(), input)?;
    if let Some(when) = confirmation.when.as_deref().map(as_template) {
        check_one(Kind::Condition, Some(&when), input)?;
        comparisons::check(&when, input).map_err(|cause| Kind::Condition.error(cause))?;
    }
    for sample in [Fields::All, Fields::Required].map(|it| Json::from(schema::sample(input, it))) {
        if tool.check_arguments(&sample).is_ok() {
            if let Some(source) = &confirmation.prompt {
                render(Kind::Prompt, source, &sample, Chainable)?;
            }
            denied(confirmation, tool, &sample)?;
        }
    }
    Ok(())
}

pub(crate) fn check_hint(tool: &crate::Tool) -> Result<(), TemplateError> {
    check_one(Kind::Hint, tool.hint.as_deref(), &tool.input_schema)
}

fn check_one(kind: Kind, source: Option<&str>, input: &Value) -> Result<(), TemplateError> {
    let Some(source) = source else { return Ok(()) };
    growth::check(source).map_err(|cause| kind.error(cause))?;
    let mut paths = Vec::from_iter(names(kind, source)?);
    paths.sort();
    paths.iter().try_for_each(|path| check_field(input, path).map_err(|e| kind.error(e)))?;
    // Only a trial shows a loop variable's fields. A sample has one alternative of a union.
    let mut may_lack = kind == Kind::Condition;
    schema::walk(input, &mut |at| may_lack |= is_union_of_several(at));
    let full = schema::sample(input, Fields::All).into();
    render(kind, source, &full, if may_lack { Chainable } else { SemiStrict }).map(drop)
}

/// A warning if the prompt has a placeholder of another language, which would be shown as it is.
pub fn warning(confirmation: &Confirmation) -> Option<String> {
    let prompt = confirmation.prompt.as_deref()?;
    let name = prompt.match_indices('{').find_map(|(at, _)| {
        let (inside, _) = prompt[at + 1..].split_once('}')?;
        let name = inside.split(':').next()?.trim();
        let is_name = name.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && name.chars().all(|it| it.is_alphanumeric() || matches!(it, '_' | '.'));
        let is_in_a_tag = prompt[..=at].rfind("{{") > prompt[..at].rfind("}}")
            || prompt[..at].rfind("{%") > prompt[..at].rfind("%}");
        (is_name && !is_in_a_tag).then_some(name)
    })?;
    Some(format!("its prompt shows `{{{name}}}` as it is; write `{{{{ {name} }}}}` for the value"))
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

#[cfg(test)]
#[test]
fn a_condition_on_a_nested_null_asks() {
    let confirmation = serde_json::from_str(r#"{"when": "order.total > 100"}"#).unwrap();
    let asks = |total| {
        asks(
            &confirmation,
            &Json::from_text(format!(r#"{{"order": {{"total": {total}, "note": null}}}}"#)),
        )
    };
    assert_eq!(["5", "500", "null"].map(asks), [false, true, true]);
}
