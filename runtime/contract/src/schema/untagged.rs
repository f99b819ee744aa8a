//! Finds the variants of an untagged enum that serde would never choose.

use serde_json::Value;

use super::{required, target, types, walk};

/// A message for each variant whose values an earlier one takes, and drops some fields of.
/// `root` is a type's schema as schemars gives it.
pub fn shadowed(root: &Value) -> Vec<String> {
    let mut found = Vec::new();
    walk(root, &mut |at| {
        let variants = at.get("anyOf").and_then(Value::as_array).into_iter().flatten();
        let variants = Vec::from_iter(variants.map(|it| target(root, it).unwrap_or(it)));
        for (position, later) in variants.iter().enumerate() {
            found.extend(variants[..position].iter().find_map(|earlier| {
                let lost = lost(root, earlier, later)?;
                let [earlier, later] = [earlier, later].map(|it| Vec::from_iter(names(it)).join(", "));
                Some(format!(
                    "the untagged variant {{ {later} }} is shadowed by {{ {earlier} }}, which would \
                     take its values and drop `{lost}`; put it first, or add `#[serde(deny_unknown_fields)]`"
                ))
            }));
        }
    });
    found
}

fn names(variant: &Value) -> impl Iterator<Item = &str> {
    variant["properties"].as_object().into_iter().flatten().map(|(name, _)| name.as_str())
}

fn lost<'a>(root: &Value, earlier: &Value, later: &'a Value) -> Option<&'a str> {
    let ignores_others =
        types(earlier) == ["object"] && earlier.get("additionalProperties").is_none();
    let fits = |name: &str| {
        later["properties"]
            .get(name)
            .is_some_and(|it| overlap(root, &earlier["properties"][name], it))
    };
    let is_in_the_way = |name: &str| required(later).any(|it| it == name) && !fits(name);
    let takes = ignores_others && required(earlier).all(fits) && !names(earlier).any(is_in_the_way);
    names(later).find(|name| takes && earlier["properties"].get(name).is_none())
}

/// Whether some value may fit both.
fn overlap(root: &Value, first: &Value, second: &Value) -> bool {
    let [first, second] = [first, second].map(|it| target(root, it).unwrap_or(it));
    let listed = |at: &Value| {
        at["enum"].as_array().cloned().or_else(|| Some(vec![at.get("const")?.clone()]))
    };
    if let Some((ours, theirs)) = listed(first).zip(listed(second)) {
        return ours.iter().any(|value| theirs.contains(value));
    }
    let kinds =
        |at| Vec::from_iter(types(at).into_iter().map(|it| it.replace("integer", "number")));
    let (ours, theirs) = (kinds(first), kinds(second));
    let has_own_shape =
        ours == ["object"] && !required(first).all(|it| second["properties"].get(it).is_some());
    !has_own_shape
        && (ours.is_empty() || theirs.is_empty() || ours.iter().any(|it| theirs.contains(it)))
}
