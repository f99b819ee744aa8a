//! Words a validator's errors so that a model can correct them.

use jsonschema::{ValidationError, error::ValidationErrorKind as Kind};
use serde_json::Value;

use super::{
    formats,
    violation::{Violation, child_path},
};
use crate::{schema, selection::suggestion};

/// More than this would cost tokens and teach nothing.
const MAX_REPORTED: usize = 10;

/// The first of `errors`. If their search was cut short, what follows a union's error is unsound,
/// and so are the reasons inside it.
pub(super) fn first<'a>(
    root: &Value,
    errors: impl Iterator<Item = ValidationError<'a>>,
    is_whole: bool,
) -> Vec<Violation> {
    let mut found = Vec::new();
    for error in errors.take(MAX_REPORTED) {
        if !is_whole && matches!(error.kind(), Kind::AnyOf { .. } | Kind::OneOfNotValid { .. }) {
            let path = clip(error.instance_path().as_str());
            found.push(Violation::new(path, "fits none of its alternatives"));
            break;
        }
        explain(root, &error, &mut found);
    }
    found.truncate(MAX_REPORTED);
    found
}

fn explain(root: &Value, error: &ValidationError<'_>, found: &mut Vec<Violation>) {
    if found.len() >= MAX_REPORTED {
        return;
    }
    let path = error.instance_path().as_str();
    let mut add = |path: String, message: String| {
        found.push(Violation { help: help(root, &path), path: clip(&path), message });
    };
    match error.kind() {
        Kind::Required { property } => {
            add(child_path(path, property.as_str().unwrap_or_default()), "is required".into());
        }
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            let known =
                field(root, path).map(|at| schema::properties(root, at)).unwrap_or_default();
            for name in unexpected.iter().take(MAX_REPORTED) {
                let message = match known.contains_key(name.as_str()) {
                    true => "belongs to another alternative than the other fields do".into(),
                    false => {
                        format!("is not a known field{}", suggestion(known.keys().copied(), name))
                    }
                };
                add(child_path(path, name), message);
            }
        }
        Kind::Enum { options } => add(path.into(), clip(&format!("must be one of {options}"))),
        Kind::Format { format } => add(path.into(), formats::requirement(format)),
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            // An alternative of another type altogether, such as an option's null, says nothing.
            let is_other_type = |error: &ValidationError<'_>| {
                matches!(error.kind(), Kind::Type { .. }) && error.instance_path().as_str() == path
            };
            let is_other_tag =
                |error: &ValidationError<'_>| matches!(error.kind(), Kind::Constant { .. });
            let near: Vec<_> = context
                .iter()
                .filter(|errors| !errors.iter().any(|e| is_other_type(e) || is_other_tag(e)))
                .collect();
            if let [only] = near[..] {
                only.iter().take(MAX_REPORTED).for_each(|inner| explain(root, inner, found));
            } else {
                let reasons = context.iter().filter_map(|errors| errors.first()).map(|inner| {
                    let at = inner.instance_path().as_str().strip_prefix(path).unwrap_or_default();
                    Violation::new(at, inner.masked()).to_string()
                });
                let reasons = reasons.collect::<Vec<_>>().join(", or ");
                add(path.into(), clip(&format!("fits none of its alternatives: {reasons}")));
            }
        }
        _ => add(path.into(), clip(&error.masked().to_string())),
    }
}

/// The schema of the field at `path`.
fn field<'a>(root: &'a Value, path: &str) -> Option<&'a Value> {
    path.split('/').skip(1).try_fold(root, |at, step| {
        let name = step.replace("~1", "/").replace("~0", "~");
        let item = || schema::in_place(root, at).into_iter().find_map(|part| part.get("items"));
        schema::properties(root, at).get(name.as_str()).copied().or_else(item)
    })
}

fn help(root: &Value, path: &str) -> Option<String> {
    let parts = schema::in_place(root, field(root, path).filter(|_| !path.is_empty())?);
    let description = parts.iter().find_map(|part| part.get("description")?.as_str());
    let example = parts.iter().find_map(|part| part.get("examples")?.get(0));
    let said = [description.map(str::to_owned), example.map(|e| format!("Example: {e}"))];
    let said = said.into_iter().flatten().map(|text| clip(&text)).collect::<Vec<_>>().join(" ");
    Some(said).filter(|text| !text.is_empty())
}

pub(super) fn clip(text: &str) -> String {
    match text.char_indices().nth(400) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
