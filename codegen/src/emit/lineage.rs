//! Which of a module's types were there at the last generation, and under what names.

use std::collections::{HashMap, HashSet, VecDeque};

use super::outline::{self, Member, Outline};

/// Earlier names, by the position of the type that keeps each.
pub type Kept = HashMap<usize, String>;

/// A type's name now, and the name of what stood in its place.
type Pair<'a> = (&'a str, &'a str);

/// Follows both outlines from the tools' own types, field by field.
pub fn kept(now: &Outline, earlier: &Outline, roots: &[&str]) -> Kept {
    // Where one type has become two, or two have become one, the name stays with the unchanged one.
    let unchanged = unchanged(now, earlier, roots);
    let (heirs, spoken_for): (HashSet<_>, HashSet<_>) = unchanged.iter().copied().unzip();
    let mut queue = VecDeque::from_iter(roots.iter().map(|root| (*root, *root)));
    let (mut seen, mut given): (HashSet<_>, HashSet<_>) = queue.iter().copied().unzip();
    let mut kept = Kept::new();
    while let Some(pair) = queue.pop_front() {
        for (new, old) in held(now, earlier, pair).0 {
            let is_free = unchanged.contains(&(new, old))
                || !(heirs.contains(new) || spoken_for.contains(old));
            if is_free && !seen.contains(new) && given.insert(old) {
                seen.insert(new);
                kept.extend(now.get(new).map(|shape| (shape.position, old.into())));
                queue.push_back((new, old));
            }
        }
    }
    kept
}

/// The pairs that have the members that they had, as has every type inside them.
fn unchanged<'a>(now: &'a Outline, earlier: &'a Outline, roots: &[&'a str]) -> HashSet<Pair<'a>> {
    let mut waiting = Vec::from_iter(roots.iter().map(|root| (*root, *root)));
    let mut holders: HashMap<_, _> = waiting.iter().map(|pair| (*pair, Vec::new())).collect();
    let mut changed = Vec::new();
    while let Some(pair) = waiting.pop() {
        let (inner, is_same) = held(now, earlier, pair);
        changed.extend((!is_same).then_some(pair));
        for inner in inner {
            waiting.extend((!holders.contains_key(&inner)).then_some(inner));
            holders.entry(inner).or_default().push(pair);
        }
    }
    while let Some(pair) = changed.pop() {
        changed.extend(holders.remove(&pair).into_iter().flatten());
    }
    holders.into_keys().collect()
}

/// The types that the two hold in the same members, and whether they have the same members.
fn held<'a>(now: &'a Outline, earlier: &'a Outline, (new, old): Pair) -> (Vec<Pair<'a>>, bool) {
    let (new, old) = (now.members(new), earlier.members(old));
    let both = pairs((now, new), (earlier, old));
    let is_same = both.len() == new.len().max(old.len());
    let inner = both.into_iter().filter_map(|(new, old)| {
        let ((new, shape), (old, was)) = (now.held_by(new)?, earlier.held_by(old)?);
        // A definition's name never passes to another type.
        (shape.definition == was.definition).then_some((new, old))
    });
    (inner.collect(), is_same)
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
