//! Which of a module's types were there at the last generation, and under what names.

use std::collections::{HashMap, HashSet, VecDeque};

use super::outline::{Member, Outline};
use crate::names;

/// Earlier names, by the position of the type that keeps each.
pub type Kept = HashMap<usize, String>;

/// Follows both outlines from the tools' own types, field by field.
pub fn kept(now: &Outline, earlier: &Outline, roots: &[&str]) -> Kept {
    let mut queue = VecDeque::from_iter(roots.iter().map(|root| (*root, *root)));
    let (mut seen, mut given): (HashSet<_>, HashSet<_>) =
        (roots.iter().copied().collect(), roots.iter().copied().collect());
    let mut kept = Kept::new();
    while let Some((new, old)) = queue.pop_front() {
        for (new, old) in pairs((now, now.members(new)), (earlier, earlier.members(old))) {
            let (Some((new, shape)), Some((old, _))) = (now.held_by(new), earlier.held_by(old))
            else {
                continue;
            };
            // A field that now holds another definition must not keep the name of the last one.
            let is_same = shape.definition.as_ref().is_none_or(|name| old.contains(name));
            if is_same && !seen.contains(new) && given.insert(old) {
                seen.insert(new);
                kept.insert(shape.position, old.into());
                queue.push_back((new, old));
            }
        }
    }
    kept
}

type Side<'a> = (&'a Outline, &'a [Member]);

fn pairs<'a>(now: Side<'a>, earlier: Side<'a>) -> Vec<(&'a Member, &'a Member)> {
    if now.1.iter().all(|member| member.key.is_none()) {
        return variants(now, earlier);
    }
    let old: HashMap<_, _> = earlier.1.iter().map(|member| (&member.key, member)).collect();
    now.1.iter().filter_map(|new| Some((new, *old.get(&new.key)?))).collect()
}

/// A variant may be named after a field, so a new field can change its name and its place.
fn variants<'a>(now: Side<'a>, earlier: Side<'a>) -> Vec<(&'a Member, &'a Member)> {
    let [mut new, mut old] = [now, earlier].map(|(outline, members)| {
        let fields = |member| {
            let fields = outline.held_by(member).map_or(&[][..], |(_, shape)| &shape.members);
            HashSet::from_iter(fields.iter().filter_map(|field| field.key.as_deref()))
        };
        Vec::<(_, HashSet<_>)>::from_iter(members.iter().map(|member| (member, fields(member))))
    });
    let mut pairs = Vec::new();
    for (by_name, is_exact) in [(true, true), (false, true), (true, false), (false, false)] {
        new.retain(|(variant, fields)| {
            let found = old.iter().position(|(was, had)| {
                let label = was.name.trim_end_matches(char::is_numeric);
                let is_true =
                    || label == "Object" || had.iter().any(|it| names::camel(it) == label);
                (!is_exact || had == fields)
                    && if by_name {
                        was.name == variant.name
                    } else {
                        had.is_subset(fields) && is_true()
                    }
            });
            pairs.extend(found.map(|at| (*variant, old.remove(at).0)));
            found.is_none()
        });
    }
    pairs
}
