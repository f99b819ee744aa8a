//! What protects a tool's calls: approval, required labels and masked secrets.

use super::{Change, Impact};
use crate::Tool;

/// Each guard of `old` that `new` lacks or has in a weaker form.
pub fn lost_guards(old: &Tool, new: &Tool) -> Vec<Change> {
    let mut lost = Vec::new();
    let mut add = |key, impact, message: String| {
        lost.push(Change { drops_guard: true, ..Change::new(key, impact, message) });
    };
    let condition = |tool: &Tool| tool.confirmation.as_ref().map(|it| it.when.clone());
    match (condition(old), condition(new)) {
        (Some(_), None) => {
            add("confirmation", Impact::Addition, "calls no longer need approval".into());
        }
        (Some(before), Some(Some(when))) if before.as_ref() != Some(&when) => {
            add(
                "confirmation",
                Impact::Addition,
                format!("calls need approval only when `{when}`"),
            );
        }
        _ => {}
    }
    let labels: std::collections::BTreeSet<_> = old.labels().collect();
    for label in labels.into_iter().filter(|label| !new.labels().any(|kept| kept == *label)) {
        let message = format!("calls no longer need the label `{label}`");
        add("requiredLabels", Impact::Addition, message);
    }
    let stays = |name: &&String| new.input_schema["properties"].get(*name).is_some();
    // A value that the application vouched for is now the model's to choose.
    for name in old.injected.keys().filter(stays).filter(|it| !new.injected.contains_key(*it)) {
        add(
            "injected",
            Impact::Breaking,
            format!("argument `{name}` no longer comes from a label"),
        );
    }
    for name in old.secrets.iter().filter(stays).filter(|it| !new.secrets.contains(it)) {
        add("secretArguments", Impact::Addition, format!("argument `{name}` is no longer masked"));
    }
    lost
}
