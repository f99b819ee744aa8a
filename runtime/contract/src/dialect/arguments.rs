//! Rewrites arguments as text, so that numbers keep every digit.

use std::collections::BTreeMap;

use serde_json::{Value, value::RawValue};

use super::strict::allows_null;
use crate::schema;

pub(super) type Fields<'a> = BTreeMap<String, &'a RawValue>;

/// One pass over a call's arguments.
pub(super) struct Rewrite<'a> {
    /// The schema before it was made strict, if nulls that stand for absent fields are to go.
    pub before_strict: Option<&'a Value>,
    pub renames: &'a BTreeMap<String, String>,
}

impl Rewrite<'_> {
    pub fn apply(&self, arguments: &RawValue) -> String {
        self.value(arguments, &Vec::from_iter(self.before_strict), 0)
    }

    /// `schemas` are those that may describe `value`.
    fn value(&self, value: &RawValue, schemas: &[&Value], depth: usize) -> String {
        let text = value.get();
        if depth > schema::MAX_DEPTH || !text.starts_with(['{', '[']) {
            return text.into();
        }
        let root = self.before_strict.unwrap_or(&Value::Null);
        let mut parts: Vec<_> = schemas.iter().flat_map(|it| schema::in_place(root, it)).collect();
        parts.sort_unstable_by_key(|part| std::ptr::from_ref(*part));
        parts.dedup_by_key(|part| std::ptr::from_ref(*part));
        if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(text) {
            let schemas: Vec<_> = parts.iter().filter_map(|part| part.get("items")).collect();
            let items = items.iter().map(|item| self.value(item, &schemas, depth + 1));
            return format!("[{}]", items.collect::<Vec<_>>().join(","));
        }
        let Ok(fields) = serde_json::from_str::<Fields>(text) else { return text.into() };
        if parts.iter().any(|part| is_variant_of(part, &fields)) {
            parts.retain(|part| is_variant_of(part, &fields));
        }
        let kept = fields.iter().filter_map(|(name, field)| {
            let schemas: Vec<_> =
                parts.iter().filter_map(|it| it.get("properties")?.get(name)).collect();
            let is_optional = || parts.iter().all(|it| schema::required(it).all(|it| it != name));
            let means_absent = field.get() == "null"
                && !schemas.is_empty()
                && (is_optional() || !schemas.iter().any(|it| allows_null(root, it)));
            let name = Value::from(self.renames.get(name).unwrap_or(name).as_str());
            (!means_absent).then(|| format!("{name}:{}", self.value(field, &schemas, depth + 1)))
        });
        format!("{{{}}}", kept.collect::<Vec<_>>().join(","))
    }
}

/// A strict model sends exactly the fields of the variant that it means, with that variant's tag.
fn is_variant_of(variant: &Value, fields: &Fields) -> bool {
    variant.get("properties").and_then(Value::as_object).is_some_and(|declared| {
        declared.len() == fields.len()
            && declared.iter().all(|(name, field)| {
                fields.get(name).is_some_and(|sent| {
                    let is_sent = |tag: &Value| {
                        serde_json::from_str(sent.get()).is_ok_and(|it: Value| it == *tag)
                    };
                    field.get("const").is_none_or(is_sent)
                })
            })
    })
}
