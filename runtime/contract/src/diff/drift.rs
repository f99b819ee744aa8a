//! Judges what an MCP server lists now against the contract that was approved.

use serde_json::Value;

use super::{Change, change::clip, compare_listings};
use crate::{Drift, DriftKind, Tool, ToolId, Toolset, listing::Listing, schema, shape::LEARNED};

/// How `live` strays from `approved`. What MCP has no field for, such as a capability or an
/// approval, was added to the contract and is no drift.
pub fn drift(id: &ToolId, approved: &Tool, live: Option<&Tool>) -> Vec<Drift> {
    let Some(live) = live else {
        return vec![Drift::new(
            id,
            DriftKind::Removed,
            String::new(),
            "the tool was removed".into(),
        )];
    };
    let mut served = approved.clone();
    (served.input_schema, served.description) =
        (live.input_schema.clone(), live.description.clone());
    served.annotations = live.annotations.clone();
    // Every result is also content.
    let is_learned = approved.output_schema[LEARNED] == true && live.returns_content();
    if !approved.promises_nothing() && !is_learned {
        served.output_schema = live.output_schema.clone();
    }
    if served == *approved {
        return Vec::new();
    }
    let [old, new] = [approved, &served].map(|tool| {
        let tool = Tool { examples: Vec::new(), ..tool.clone() };
        [Listing::from(Toolset::new(id.toolset(), vec![tool]))]
    });
    let finding = |change: Change| {
        let kind = kind_of(&change, approved, live)?;
        let message = match (kind, change.values.as_deref()) {
            (DriftKind::Description, Some([old, new])) => {
                let [old, new] = [old, new].map(|text| clip(text, 4000));
                format!("{} from {old} to {new}", change.message)
            }
            _ => change.message,
        };
        Some(Drift::new(id, kind, change.path, message))
    };
    compare_listings(&old, &new).changes.into_iter().filter_map(finding).collect()
}

fn kind_of(change: &Change, old: &Tool, new: &Tool) -> Option<DriftKind> {
    Some(match (change.key, change.is_breaking(), change.values.is_some()) {
        (_, false, true) => DriftKind::Description,
        (_, false, false) => return None,
        (_, true, true) => DriftKind::Default,
        ("annotations", ..) => DriftKind::Hint,
        ("inputSchema", ..) => narrowing(change, old, new),
        _ => DriftKind::Breaking,
    })
}

fn narrowing(change: &Change, old: &Tool, new: &Tool) -> DriftKind {
    let name = change.path.get(1..).unwrap_or_default().replace("~1", "/").replace("~0", "~");
    let [before, after] = [old, new].map(|tool| {
        let (root, name) = (&tool.input_schema, name.as_str());
        let field = schema::properties(root, root).get(name).map(|field| schema::types(field));
        (field, schema::required(root).any(|it| it == name))
    });
    let shares_no_type = |before: &[&str], after: &[&str]| {
        let is_alike = |a: &str, b: &str| {
            a == b || [a, b].iter().all(|it| matches!(*it, "integer" | "number"))
        };
        !before.is_empty()
            && !after.is_empty()
            && !before.iter().any(|a| after.iter().any(|b| is_alike(a, b)))
    };
    match (before, after) {
        ((None, _), (_, true)) | ((Some(_), true), (None, _)) => DriftKind::Breaking,
        ((Some(before), true), (Some(after), _)) if shares_no_type(&before, &after) => {
            DriftKind::Breaking
        }
        _ if change.message.ends_with(super::schemas::REMOVED) => DriftKind::ArgumentRemoved,
        _ => DriftKind::Narrowed,
    }
}

/// Whether a finding stops a call with these arguments. `fit` says that the live schema takes them.
pub fn stops(finding: &Drift, arguments: &Value, fit: bool) -> bool {
    let (parent, _) = finding.path.rsplit_once('/').unwrap_or_default();
    match finding.kind {
        DriftKind::Narrowed => !fit,
        DriftKind::ArgumentRemoved => count_at(arguments, &finding.path) > 0,
        DriftKind::Default => count_at(arguments, &finding.path) < count_at(arguments, parent),
        _ => finding.disables(),
    }
}

fn count_at(value: &Value, path: &str) -> usize {
    let Some((before, rest)) = path.split_once("/*") else {
        return value.pointer(path).iter().count();
    };
    match value.pointer(before) {
        Some(Value::Array(items)) => items.iter().map(|item| count_at(item, rest)).sum(),
        Some(Value::Object(fields)) => fields.values().map(|field| count_at(field, rest)).sum(),
        _ => 0,
    }
}
