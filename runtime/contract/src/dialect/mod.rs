//! What providers ask of names and schemas, each rewrite beside its inverse. Contracts stay
//! neutral, and arguments are always validated against the contract, never against these forms.

mod arguments;
mod names;
mod plain;
pub mod search_tool;
mod strict;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde_json::{Value, value::RawValue};

use self::arguments::{Fields, Rewrite};
use crate::{Json, schema};

pub use names::{alias, is_wire_name, wire_name};

/// A provider's rules for the schema of a tool's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// OpenAI without strict mode, and Chat Completions servers.
    OpenAi,
    /// OpenAI's strict mode for a schema that has a strict form, and otherwise [`Self::OpenAi`].
    OpenAiStrict,
    /// The same for a schema from a Rust type, where an optional field that takes null is an `Option`.
    OpenAiStrictDeclared,
    /// Anthropic, direct or on Bedrock.
    Anthropic,
}

/// An input schema as one provider takes it, and the way back for the model's arguments.
#[derive(Clone, Debug)]
pub struct Form {
    plain: Value,
    strict: Option<Value>,
    is_wrapped: bool,
    /// By stand-in.
    real_names: BTreeMap<String, String>,
}

impl Form {
    /// Rewrites `input_schema`. This never fails, so that one tool cannot fail a whole request.
    pub fn new(input_schema: &Value, dialect: Dialect) -> Self {
        let (plain, is_wrapped) = plain::repair(input_schema);
        let mut form = Self { plain, strict: None, is_wrapped, real_names: BTreeMap::new() };
        match dialect {
            Dialect::Anthropic => form.real_names = plain::alias_properties(&mut form.plain),
            _ => {
                plain::drop_lookarounds(&mut form.plain);
                let has_options = dialect == Dialect::OpenAiStrictDeclared;
                if dialect != Dialect::OpenAi {
                    form.strict = strict::form(&form.plain, has_options);
                }
            }
        }
        crate::sort_keywords(form.strict.as_mut().unwrap_or(&mut form.plain));
        form
    }

    /// The schema to send.
    pub fn schema(&self) -> &Value {
        self.strict.as_ref().unwrap_or(&self.plain)
    }

    /// Whether to claim strict mode for it.
    pub fn is_strict(&self) -> bool {
        self.strict.is_some()
    }

    /// A model's arguments as the contract spells them. Malformed text is left for validation.
    pub fn restore(&self, arguments: Json) -> Json {
        let is_null = arguments.as_str().trim() == "null";
        let mut arguments = if is_null { Json::default() } else { arguments }.or_empty_object();
        let may_hold_nulls = self.is_strict() && arguments.as_str().contains("null");
        if may_hold_nulls || !self.real_names.is_empty() {
            let before_strict = self.is_strict().then_some(&self.plain);
            arguments = rewritten(arguments, &Rewrite { before_strict, renames: &self.real_names });
        }
        if self.is_wrapped
            && let Ok(fields) = arguments.decode::<Fields>()
            && let (1, Some(inner)) = (fields.len(), fields.get(plain::WRAPPER))
        {
            return Json::from_text(inner.get());
        }
        arguments
    }

    /// The contract's arguments as the model would send them: for examples, and for calls that
    /// another provider made.
    pub fn present(&self, arguments: Json) -> Json {
        let mut arguments = arguments.or_empty_object();
        if !self.real_names.is_empty() {
            let aliases = self.real_names.iter().map(|(alias, real)| (real.clone(), alias.clone()));
            arguments =
                rewritten(arguments, &Rewrite { before_strict: None, renames: &aliases.collect() });
        }
        match self.is_wrapped {
            true => Json::from_text(format!(r#"{{"{}":{arguments}}}"#, plain::WRAPPER)),
            false => arguments,
        }
    }
}

fn rewritten(arguments: Json, rewrite: &Rewrite) -> Json {
    let text = arguments.decode::<&RawValue>().map(|value| rewrite.apply(value));
    text.map_or(arguments, Json::from_text)
}

/// A part of a schema that a provider refuses, and that the adapters can send only with a loss.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// Who refuses it.
    pub provider: &'static str,
    /// The argument's path, such as `address.street`; empty for the arguments as a whole.
    pub field: String,
    /// The cause and the remedy.
    pub message: String,
}

/// What OpenAI or Anthropic would refuse in `input_schema`. What [`Form`] repairs without a loss,
/// such as a union at the root, is not reported.
pub fn refusals(input_schema: &Value) -> Vec<Refusal> {
    const BOTH: &str = "OpenAI and Anthropic";
    let mut found = Vec::new();
    let mut refuse = |provider, field: &str, message| {
        found.push(Refusal { provider, field: field.into(), message });
    };
    if schema::types(input_schema).iter().any(|kind| *kind != "object") {
        refuse(
            BOTH,
            "",
            "the arguments are not an object; make them the fields of a struct".into(),
        );
    }
    let mut waiting = std::collections::VecDeque::from([(String::new(), input_schema)]);
    let mut seen = std::collections::HashSet::new();
    while let Some((path, at)) = waiting.pop_front() {
        if !seen.insert(std::ptr::from_ref(at)) {
            continue;
        }
        let target = schema::target(input_schema, at);
        if let Some(reference) =
            at.get("$ref").filter(|_| target.is_none()).or(at.get("$dynamicRef"))
        {
            let remedy = "so the model is not told this field's shape; refer to `#/$defs/Name`";
            refuse(BOTH, &path, format!("{reference} is not a pointer into the schema, {remedy}"));
        }
        for (name, field) in at.get("properties").and_then(Value::as_object).into_iter().flatten() {
            let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
            if let Some(alias) = names::alias(name) {
                let remedy = "rename it to 1 to 64 ASCII letters, digits, `_`, `.` and `-`";
                let cause = format!("the name `{name}` is refused, so the model sees `{alias}`");
                refuse("Anthropic", &path, format!("{cause}; {remedy}"));
            }
            waiting.push_back((path, field));
        }
        let others = schema::children(at).into_iter();
        let others =
            others.filter(|(key, _)| !matches!(*key, "properties" | "$defs" | "definitions"));
        waiting.extend(others.map(|(_, child)| child).chain(target).map(|it| (path.clone(), it)));
    }
    found
}
