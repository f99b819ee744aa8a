//! One edit of a shared definition is a change at every path that reaches it. Text tells it once.

use std::{collections::HashMap, fmt};

use serde_json::Value;

use super::change::{Change, plain};

/// Up to so many changes of one kind are each told in full.
const MOST_REPEATS: usize = 3;

/// All that a change says, but for the way to its field's parent.
fn kind(change: &Change) -> Option<impl Eq + std::hash::Hash> {
    let path = change.path.strip_prefix('/').filter(|_| !change.drops_guard)?;
    let words = change.message.split_once(&format!("`{path}`"))?;
    let field = Vec::from_iter(path.rsplit('/').filter(|name| *name != "*").take(2));
    // A message can fit several changes, which their witnesses tell apart.
    let shown = change.witness.as_ref().map(|it| inside(it, path).unwrap_or(it));
    Some((&change.toolset, change.key, change.impact, field, words, shown, &change.values))
}

/// What a witness has at a path, which is null if it lacks that field.
fn inside<'a>(witness: &'a Value, path: &str) -> Option<&'a Value> {
    path.split('/').try_fold(witness, |value, name| match (value, name) {
        (Value::Array(items), _) => items.get(name.parse().unwrap_or(0)),
        (Value::Object(fields), "*") => fields.values().next(),
        (Value::Object(_), _) => Some(&value[name]),
        _ => None,
    })
}

/// What stops a release comes first.
pub(super) fn write_changes(f: &mut fmt::Formatter<'_>, changes: &[Change]) -> fmt::Result {
    let (mut groups, mut places) = (Vec::<Vec<&Change>>::new(), HashMap::new());
    for change in changes {
        let at = kind(change).map_or(groups.len(), |it| *places.entry(it).or_insert(groups.len()));
        groups.resize(groups.len().max(at + 1), Vec::new());
        groups[at].push(change);
    }
    groups.sort_by_key(|alike| !(alike[0].is_breaking() || alike[0].drops_guard));
    for alike in groups {
        match alike.iter().min_by_key(|it| it.path.len()).filter(|_| alike.len() > MOST_REPEATS) {
            None => alike.iter().try_for_each(|change| writeln!(f, "{change}\n"))?,
            Some(nearest) => {
                let mut tools = Vec::from_iter(alike.iter().filter_map(|it| it.tool.as_deref()));
                tools.dedup();
                let (all, tools) = (alike.len(), plain(&tools.join(", ")));
                writeln!(f, "{nearest}\n   = {all} places change in this way, in {tools}\n")?;
            }
        }
    }
    Ok(())
}
