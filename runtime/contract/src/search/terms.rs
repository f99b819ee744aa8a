//! What a tool is found by: the counted terms of each of its fields.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::tokens::each_term;
use crate::{Tool, schema};

pub(super) const FIELDS: usize = 6;
/// The name's place among the fields.
pub(super) const NAME: usize = 0;
/// In the order in which [`Terms::of`] lists the fields.
pub(super) const WEIGHTS: [f32; FIELDS] = [3.0, 2.0, 1.0, 1.0, 0.75, 0.4];

/// A tool's term counts. They depend on that tool alone, so they can be computed ahead of time.
///
/// Each field is saved as one string of sorted terms, such as `"order*2 status"`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms([Box<str>; FIELDS]);

impl Terms {
    /// Counts the terms of `tool`, whose schema may be faulty. Hidden arguments are left out.
    pub fn of(toolset: &str, tool: &Tool) -> Self {
        let title = tool.title.as_deref().or_else(|| tool.annotations.get("title")?.as_str());
        let labels = tool.keywords.iter().chain(&tool.capability).map(String::as_str);
        let tags = tool.tags.iter().map(String::as_str);
        let (argument_names, argument_texts) = arguments(tool);
        Self([
            count([tool.name.as_str()]),
            count(labels.chain(title)),
            count(tags.chain([toolset])),
            count([tool.description.as_str()]),
            count(argument_names),
            count(argument_texts),
        ])
    }

    pub(super) fn field(&self, field: usize) -> impl Iterator<Item = (&str, f32)> {
        self.0[field].split_ascii_whitespace().map(|entry| match entry.split_once('*') {
            Some((term, count)) => (term, f32::from(count.parse().unwrap_or(u16::MAX).max(1))),
            None => (entry, 1.0),
        })
    }
}

fn count<'a>(texts: impl IntoIterator<Item = &'a str>) -> Box<str> {
    let mut counts = BTreeMap::<String, usize>::new();
    for text in texts {
        each_term(text, |term| *counts.entry(term.into()).or_default() += 1);
    }
    let entries = counts.into_iter().map(|(term, count)| match count {
        1 => term,
        _ => format!("{term}*{count}"),
    });
    entries.collect::<Vec<_>>().join(" ").into()
}

/// The names and allowed values of the arguments that a model sees, and their descriptions.
fn arguments(tool: &Tool) -> (Vec<&str>, Vec<&str>) {
    let root = &tool.input_schema;
    let is_hidden =
        |name: &str| tool.injected.contains_key(name) || tool.cursor_argument() == Some(name);
    let (mut names, mut texts) = (Vec::new(), Vec::new());
    let (mut waiting, mut seen) = (vec![root], HashSet::new());
    while let Some(at) = waiting.pop() {
        if !seen.insert(std::ptr::from_ref(at)) {
            continue;
        }
        texts.extend(at.get("description").and_then(Value::as_str));
        let values = at.get("enum").and_then(Value::as_array).into_iter().flatten();
        names.extend(values.chain(at.get("const")).filter_map(Value::as_str));
        for (name, field) in at.get("properties").and_then(Value::as_object).into_iter().flatten() {
            if !(std::ptr::eq(at, root) && is_hidden(name)) {
                names.push(name.as_str());
                waiting.push(field);
            }
        }
        // Definitions count only where they are used, which may be by a hidden argument alone.
        let others = schema::children(at).into_iter();
        let others =
            others.filter(|(key, _)| !matches!(*key, "properties" | "$defs" | "definitions"));
        waiting.extend(others.map(|(_, child)| child).chain(schema::target(root, at)));
    }
    (names, texts)
}
