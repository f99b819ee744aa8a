//! Which of a module's types were there at the last generation, and under what names.

use std::collections::{HashMap, HashSet, VecDeque};

use super::outline::{self, Member, Outline};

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
            let (Some((new, shape)), Some((old, was))) = (now.held_by(new), earlier.held_by(old))
            else {
                continue;
            };
            // A definition's name never passes to another type.
            if shape.definition == was.definition && !seen.contains(new) && given.insert(old) {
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

/// A variant is named after one of its fields and placed by their number, so a new field can change
/// both. It is known by the fields that it had.
fn variants<'a>(now: Side<'a>, earlier: Side<'a>) -> Vec<(&'a Member, &'a Member)> {
    let [mut new, mut old] = [now, earlier].map(|(outline, members)| {
        Vec::from_iter(members.iter().map(|member| (member, fields(outline, member))))
    });
    type Test = fn(&HashSet<String>, &HashSet<String>) -> bool;
    let [equal, grown, any]: [Test; 3] = [HashSet::eq, HashSet::is_subset, |_, _| true];
    let mut pairs = Vec::new();
    for (by_name, fits) in
        [(true, equal), (false, equal), (true, grown), (false, grown), (true, any)]
    {
        new.retain(|(variant, fields)| {
            let found = old.iter().position(|(was, had)| {
                (if by_name { was.name == variant.name } else { !had.is_empty() })
                    && fits(had, fields)
            });
            pairs.extend(found.map(|at| (*variant, old.remove(at).0)));
            found.is_none()
        });
    }
    pairs
}

/// Each with its tag or its plain type. The name of a generated type says nothing, as it may move.
fn fields(outline: &Outline, variant: &Member) -> HashSet<String> {
    let describe = |field: &Member| {
        let of = match outline.held_by(field).map(|(_, shape)| &shape.members[..]) {
            Some([Member { key: Some(tag), of, .. }]) if outline::words(of).is_empty() => tag,
            Some(_) => "",
            None => outline::words(&field.of).pop().unwrap_or_default(),
        };
        Some(format!("{} {of}", field.key.as_ref()?))
    };
    outline.held_by(variant).iter().flat_map(|it| &it.1.members).filter_map(describe).collect()
}
