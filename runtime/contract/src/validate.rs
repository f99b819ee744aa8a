//! Validation of JSON text, with failures worded so that a model can correct them.

use std::fmt;

use jsonschema::{ValidationError, error::ValidationErrorKind as Kind, json::JsonText};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{headroom::Headroom, schema, selection::suggestion};

/// More than this would cost tokens and teach nothing.
const MAX_REPORTED: usize = 10;

/// One way in which a value misses its schema.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Violation {
    /// A JSON pointer to the field; empty for the whole value.
    pub path: String,
    /// What is wrong. It never quotes the value.
    pub message: String,
    /// The field's description and example, from the schema.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
}

impl Violation {
    /// A violation at `path`.
    pub fn new(path: impl Into<String>, message: impl fmt::Display) -> Self {
        Self { path: path.into(), message: message.to_string(), help: None }
    }

    /// A violation at the top-level field `name`.
    pub fn at_field(name: &str, message: impl fmt::Display) -> Self {
        Self::new(child_path("", name), message)
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "{}: ", self.path)?;
        }
        f.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(f, " ({help})"))
    }
}

/// The first ten ways in which a value misses its schema.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "))]
pub struct Violations(pub Vec<Violation>);

impl From<Violation> for Violations {
    fn from(only: Violation) -> Self {
        Self(vec![only])
    }
}

/// A compiled schema. It never fetches a `$ref`, and treats `format` as a description.
#[doc(hidden)]
pub struct Validator(jsonschema::Validator<JsonText>, Headroom);

impl Validator {
    /// Compiles a schema, or says where it is faulty.
    pub fn new(schema: &Value) -> Result<Self, Violation> {
        if depth(schema) > schema::MAX_DEPTH {
            return Err(Violation::new("", "it is nested more than 64 levels deep; flatten it"));
        }
        if schema.to_string().len() > schema::MAX_BYTES {
            return Err(Violation::new("", "it is larger than 256 KiB; split the tool"));
        }
        let options = jsonschema::options_for().offline().should_validate_formats(false);
        options.build(schema).map(|built| Self(built, Headroom::of(schema))).map_err(|error| {
            let remedy = match error.kind() {
                Kind::Referencing(_) => "every `$ref` must point inside the schema",
                _ => "mend it to fit its JSON Schema draft",
            };
            let cause = clip(&error.to_string());
            Violation::new(error.instance_path().as_str(), format!("{cause}; {remedy}"))
        })
    }

    /// Validates JSON text. `schema` supplies the help and the suggested names.
    pub fn check(&self, schema: &Value, text: &str) -> Result<(), Violations> {
        self.1.run(text, || self.check_here(schema, text))
    }

    fn check_here(&self, schema: &Value, text: &str) -> Result<(), Violations> {
        let document = JsonText::parse(text.as_bytes())
            .map_err(|error| Violation::new("", format!("not well-formed JSON: {error}")))?;
        if self.0.is_valid(document.root()) {
            return Ok(());
        }
        let mut found = Vec::new();
        for error in self.0.iter_errors(document.root()).take(MAX_REPORTED) {
            explain(schema, &error, &mut found);
        }
        found.truncate(MAX_REPORTED);
        Err(Violations(found))
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn explain(root: &Value, error: &ValidationError<'_>, found: &mut Vec<Violation>) {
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

fn child_path(parent: &str, name: &str) -> String {
    format!("{parent}/{}", name.replace('~', "~0").replace('/', "~1"))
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

fn clip(text: &str) -> String {
    match text.char_indices().nth(400) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
