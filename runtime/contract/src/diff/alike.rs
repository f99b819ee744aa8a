//! One edit of a shared definition is a change at every path that reaches it. Text tells it once.

use std::{collections::HashMap, fmt};

use super::report::{Change, plain};

/// Up to so many changes of one kind are each told in full.
const MOST_REPEATS: usize = 3;

/// All that a change says, but for the way to its field.
fn kind(change: &Change) -> Option<impl Eq + std::hash::Hash> {
    let path = change.path.strip_prefix('/').filter(|_| !change.drops_guard)?;
    let (before, after) = change.message.split_once(&format!("`{path}`"))?;
    let field = path.rsplit('/').find(|name| *name != "*");
    Some((&change.toolset, change.key, change.impact, field, before, after, &change.values))
}

pub(super) fn write_changes(f: &mut fmt::Formatter<'_>, changes: &[Change]) -> fmt::Result {
    let mut kinds = HashMap::<_, Vec<&Change>>::new();
    for (kind, change) in changes.iter().filter_map(|it| Some((kind(it)?, it))) {
        kinds.entry(kind).or_default().push(change);
    }
    for change in changes {
        match kind(change).map(|kind| &kinds[&kind]).filter(|all| all.len() > MOST_REPEATS) {
            None => writeln!(f, "{change}\n")?,
            Some(all) if std::ptr::eq(all[0], change) => {
                let mut tools = Vec::from_iter(all.iter().filter_map(|it| it.tool.as_deref()));
                tools.dedup();
                let (more, tools) = (all.len() - 1, plain(&tools.join(", ")));
                writeln!(
                    f,
                    "{change}\n   = the same change is at {more} more places; the tools are {tools}\n"
                )?;
            }
            Some(_) => {}
        }
    }
    Ok(())
}
