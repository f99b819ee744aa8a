//! Which of a module's types were there at the last generation, and under what names.

use std::collections::{HashMap, HashSet, VecDeque};

use super::outline::{self, Member, Outline};

/// Earlier names, by the position of the type that keeps each.
pub type Kept = HashMap<usize, String>;

/// How far into two variants to look for what tells them apart.
const TELLING_LEVELS: usize = 3;

/// A type's name now, and the name of what stood in its place.
type Pair<'a> = (&'a str, &'a str);

/// Follows both outlines from the tools' own types, field by field.
pub fn kept(now: &Outline, earlier: &Outline, roots: &[&str]) -> Kept {
    let (mut heirs, mut given) = (HashMap::new(), HashSet::new());
    let roots = Vec::from_iter(roots.iter().map(|root| (*root, *root)));
    let settled = unchanged(now, earlier, &roots);
    follow((now, earlier), &roots, &settled, &mut heirs, &mut given);
    // A definition that is the same keeps its name, though no way leads to it as before.
    let mut left = HashMap::<_, Vec<_>>::new();
    for (old, was) in earlier.in_order().into_iter().filter(|it| !given.contains(it.0)) {
        was.definition.iter().for_each(|it| left.entry(it).or_default().push(old));
    }
    let mut strays = Vec::new();
    for (new, shape) in now.in_order().into_iter().filter(|it| !heirs.contains_key(it.0)) {
        let old = shape.definition.iter().filter_map(|it| left.get(it)).flatten();
        strays.extend(old.map(|old| (new, *old)));
    }
    let settled = unchanged(now, earlier, &strays);
    strays.retain(|pair| settled.contains(pair));
    follow((now, earlier), &strays, &settled, &mut heirs, &mut given);
    for (root, _) in roots {
        heirs.remove(root);
    }
    heirs.into_iter().filter_map(|(new, old)| Some((now.get(new)?.position, old.into()))).collect()
}

/// Gives each old name once. Where one type has become two, or two have become one, the name stays
/// with the `settled` pair.
fn follow<'a>(
    (now, earlier): (&'a Outline, &'a Outline),
    starts: &[Pair<'a>],
    settled: &HashSet<Pair<'a>>,
    heirs: &mut HashMap<&'a str, &'a str>,
    given: &mut HashSet<&'a str>,
) {
    let (placed, spoken_for): (HashSet<_>, HashSet<_>) = settled.iter().copied().unzip();
    let mut queue = VecDeque::from_iter(starts.iter().map(|pair| (*pair, true)));
    while let Some(((new, old), is_free)) = queue.pop_front() {
        if is_free && !heirs.contains_key(new) && given.insert(old) {
            heirs.insert(new, old);
            queue.extend(held(now, earlier, (new, old)).0.into_iter().map(|pair| {
                let is_contested = placed.contains(pair.0) || spoken_for.contains(pair.1);
                (pair, settled.contains(&pair) || !is_contested)
            }));
        }
    }
}

/// The pairs that have the members that they had, as has every type inside them.
fn unchanged<'a>(now: &'a Outline, earlier: &'a Outline, starts: &[Pair<'a>]) -> HashSet<Pair<'a>> {
    let mut waiting = starts.to_vec();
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

/// A variant is named after one of its fields, so a new field can change the name that it would get.
/// It is known by the fields that it had, and by its place.
fn variants<'a>(now: Side<'a>, earlier: Side<'a>) -> Vec<(&'a Member, &'a Member)> {
    let [mut new, mut old] = [now, earlier].map(|(outline, members)| {
        Vec::from_iter(members.iter().map(|member| (member, fields(outline, member))))
    });
    if new.len() == old.len() && new.iter().zip(&old).all(|(new, old)| old.1.is_subset(&new.1)) {
        return now.1.iter().zip(earlier.1).collect();
    }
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

/// The way to each field and tag in it, with each plain type. The name of a generated type says
/// nothing, as it may move.
fn fields(outline: &Outline, variant: &Member) -> HashSet<String> {
    let (mut found, mut level) = (HashSet::new(), vec![(String::new(), variant)]);
    for _ in 0..TELLING_LEVELS {
        let inside = level.iter().filter_map(|(way, it)| Some((way, outline.held_by(it)?.1)));
        let inside = inside.flat_map(|(way, shape)| {
            shape
                .members
                .iter()
                .filter_map(move |it| Some((format!("{way}/{}", it.key.as_ref()?), it)))
        });
        level = inside.collect();
        found.extend(level.iter().map(|(way, field)| {
            let plain =
                outline::words(&field.of).pop().filter(|_| outline.held_by(field).is_none());
            format!("{way} {}", plain.unwrap_or_default())
        }));
    }
    found
}
