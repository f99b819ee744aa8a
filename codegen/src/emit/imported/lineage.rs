//! Which type of the last generation stood where each type stands now.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::{
    emit::{
        outline::{self, Member, Origin, Outline, Shape},
        types::graph::Definition,
    },
    names,
};

/// How far into two variants to look for what tells them apart.
const TELLING_LEVELS: usize = 3;

/// A type's position now, and the name of what stood in its place.
pub type Pair<'a> = (usize, &'a str);

/// What a member was at the last generation.
#[derive(Clone, Copy)]
pub struct Before<'a> {
    pub member: &'a Member,
    /// The defined types that it holds now and held then.
    pub held: Option<Pair<'a>>,
    /// Whether its type is the same, whatever has become of those.
    is_same: bool,
}

pub struct Lineage<'a> {
    /// Its types are named by their positions.
    now: Outline,
    earlier: &'a Outline,
    /// Each pair, and whether it has the members that it had, as has every type inside it.
    pub pairs: HashMap<Pair<'a>, bool>,
}

impl<'a> Lineage<'a> {
    /// Follows both generations from the tools' own types, field by field.
    pub fn of(graph: &[Definition], earlier: &'a Outline, roots: &[Pair<'a>]) -> Self {
        let mut lineage = Self { now: outline_of(graph), earlier, pairs: HashMap::new() };
        lineage.pairs = lineage.follow(roots);
        let mut strays = lineage.strays(graph);
        let found = lineage.follow(&strays);
        strays.retain(|pair| found[pair]);
        let found = lineage.follow(&strays);
        lineage.pairs.extend(found);
        lineage
    }

    /// A definition that is the same keeps its name, though no way leads to it as before.
    fn strays(&self, graph: &[Definition]) -> Vec<Pair<'a>> {
        let (placed, given): (HashSet<_>, HashSet<_>) = self.pairs.keys().copied().unzip();
        let mut left = HashMap::<_, BTreeSet<_>>::new();
        for (old, was) in self.earlier.in_order().into_iter().filter(|it| !given.contains(it.0)) {
            if let Some(origin) = was.origin.as_ref().filter(|it| it.is_whole) {
                left.entry(&origin.name).or_default().insert(old);
            }
        }
        let whole = graph.iter().enumerate().filter(|it| it.1.is_whole_definition());
        let named = whole.filter_map(|(new, it)| Some((new, left.get(&it.origin.as_ref()?.name)?)));
        let unplaced = named.filter(|(new, _)| !placed.contains(new));
        unplaced.flat_map(|(new, olds)| olds.iter().map(move |old| (new, *old))).collect()
    }

    fn follow(&self, starts: &[Pair<'a>]) -> HashMap<Pair<'a>, bool> {
        let mut waiting = starts.to_vec();
        let mut holders: HashMap<_, _> = waiting.iter().map(|pair| (*pair, Vec::new())).collect();
        let mut changed = Vec::new();
        while let Some(pair) = waiting.pop() {
            let before = self.before(pair.0, Some(pair.1));
            let had = self.earlier.members(pair.1).iter().filter(|it| !it.is_partial());
            let has = Vec::from_iter(
                before.iter().filter(|it| !it.is_some_and(|it| it.member.is_partial())),
            );
            let is_same =
                has.len() == had.count() && has.iter().all(|it| it.is_some_and(|it| it.is_same));
            changed.extend((!is_same).then_some(pair));
            for inner in before.into_iter().filter_map(|it| it?.held) {
                waiting.extend((!holders.contains_key(&inner)).then_some(inner));
                holders.entry(inner).or_default().push(pair);
            }
        }
        let mut pairs: HashMap<_, _> = holders.keys().map(|pair| (*pair, true)).collect();
        while let Some(pair) = changed.pop() {
            pairs.insert(pair, false);
            changed.extend(holders.remove(&pair).into_iter().flatten());
        }
        pairs
    }

    /// What each member of `new` was in `old`.
    pub fn before(&self, new: usize, old: Option<&str>) -> Vec<Option<Before<'a>>> {
        let (now, earlier) = (&self.now, self.earlier);
        let Some(shape) = now.get(&new.to_string()) else { return Vec::new() };
        let mut was = old.and_then(|old| earlier.get(old));
        // A tool's type that was only another name for a definition has now added to it.
        if let Some(alias) = was.filter(|it| it.is_alias() && !shape.is_alias()) {
            was = earlier.held_by(&alias.members[0]).map(|it| it.1);
        }
        let old = was.map_or(&[][..], |it| &it.members);
        let both = pairs((now, &shape.members), (earlier, old));
        let both: HashMap<_, _> = both.into_iter().map(|(new, old)| (&new.name, old)).collect();
        let before = |new: &Member| {
            let member = *both.get(&new.name)?;
            let held = now.held_by(new).zip(earlier.held_by(member));
            // A map's values are not the object that the map has become.
            let is_map = |it: &Member| outline::words(&it.of).contains(&"BTreeMap");
            let held = held.filter(|((_, is), (_, was))| {
                is_map(new) == is_map(member)
                    && (Origin::allows([&is.origin, &was.origin]) || self.has_moved(is, was))
            });
            let held = held.map(|((_, is), (old, _))| (is.position, old));
            let [is, was] = [new, member].map(|it| {
                let mut words = outline::words(&it.of);
                words.pop_if(|_| held.is_some());
                words
            });
            Some(Before { member, held, is_same: is == was })
        };
        shape.members.iter().map(before).collect()
    }

    /// Whether `was`, which had no name of its own, has moved into or out of a definition.
    fn has_moved(&self, is: &Shape, was: &Shape) -> bool {
        Origin::telling(&was.origin).is_none() && {
            let had = content(self.earlier, was);
            !had.is_empty() && had.is_subset(&content(&self.now, is))
        }
    }
}

/// Variants have the names that a first generation would give them.
fn outline_of(graph: &[Definition]) -> Outline {
    let mut outline = Outline::default();
    for (position, Definition { kind, members, origin, .. }) in graph.iter().enumerate() {
        let (shape, mut taken) = (outline.add(&position.to_string()), HashSet::new());
        shape.origin = origin.clone();
        shape.members.extend(members.iter().map(|it| Member {
            name: names::claim(&it.name, &mut taken),
            key: outline::key(&it.name).filter(|_| kind.has_keys()),
            about: String::new(),
            tags: it.tags.iter().map(ToString::to_string).collect(),
            of: it.written().spell(|position| position.to_string()),
        }));
    }
    outline
}

type Side<'a> = (&'a Outline, &'a [Member]);

fn pairs<'a, 'b>(now: Side<'a>, earlier: Side<'b>) -> Vec<(&'a Member, &'b Member)> {
    if now.1.iter().all(|member| member.key.is_none()) {
        return variants(now, earlier);
    }
    let old: HashMap<_, _> = earlier.1.iter().map(|member| (&member.key, member)).collect();
    now.1.iter().filter_map(|new| Some((new, *old.get(&new.key)?))).collect()
}

/// A variant is named after one of its fields, so a new field can change the name that it would get.
/// It is known by its definition, or else by the fields that it had and by its place.
fn variants<'a, 'b>(now: Side<'a>, earlier: Side<'b>) -> Vec<(&'a Member, &'b Member)> {
    fn told<'a>((outline, members): Side<'a>) -> Vec<(&'a Member, HashSet<String>)> {
        let of = |member| outline.held_by(member).map(|it| fields(outline, it.1));
        members.iter().map(|member| (member, of(member).unwrap_or_default())).collect()
    }
    let (mut new, mut old) = (told(now), told(earlier));
    let olds = by_definition(earlier);
    let same =
        by_definition(now).into_iter().filter_map(|(name, it)| Some((it?, (*olds.get(name)?)?)));
    let mut pairs = Vec::from_iter(same);
    new.retain(|it| pairs.iter().all(|pair| pair.0.name != it.0.name));
    old.retain(|it| pairs.iter().all(|pair| pair.1.name != it.0.name));
    if new.len() == old.len() && new.iter().zip(&old).all(|(new, old)| old.1.is_subset(&new.1)) {
        pairs.extend(new.iter().zip(&old).map(|(new, old)| (new.0, old.0)));
        return pairs;
    }
    type Test = fn(&HashSet<String>, &HashSet<String>) -> bool;
    let [equal, grown, any]: [Test; 3] = [HashSet::eq, HashSet::is_subset, |_, _| true];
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

/// The variant that holds each definition, or none if several do.
fn by_definition<'a>((outline, variants): Side<'a>) -> HashMap<&'a str, Option<&'a Member>> {
    let mut found = HashMap::new();
    for variant in variants {
        if let Some(name) = outline.held_by(variant).and_then(|it| Origin::telling(&it.1.origin)) {
            found.entry(name).and_modify(|it| *it = None).or_insert(Some(variant));
        }
    }
    found
}

/// The fields of a type, or of each of its variants.
fn content(outline: &Outline, shape: &Shape) -> HashSet<String> {
    let variants = shape.members.iter().filter(|it| it.key.is_none());
    let of = |it: &Member| match outline.held_by(it) {
        Some((_, held)) => fields(outline, held),
        None => [outline::words(&it.of).join(" ")].into(),
    };
    variants.flat_map(of).chain(fields(outline, shape)).collect()
}

/// The way to each field and word in it, with each plain type and tag. The name of a generated type
/// says nothing, as it may move.
fn fields(outline: &Outline, shape: &Shape) -> HashSet<String> {
    let (mut found, mut level) = (HashSet::new(), vec![(String::new(), shape)]);
    for _ in 0..TELLING_LEVELS {
        for (way, shape) in std::mem::take(&mut level) {
            // What only some copies have tells nothing about this one.
            for field in shape.members.iter().filter(|it| !it.is_partial()) {
                let Some(key) = &field.key else { continue };
                let (way, held) = (format!("{way}/{key}"), outline.held_by(field));
                let plain = outline::words(&field.of).pop().filter(|_| held.is_none());
                found.insert(format!("{way} {}", plain.unwrap_or_default()));
                found.extend(field.tags.iter().map(|tag| format!("{way} = {tag}")));
                level.extend(held.map(|it| (way, it.1)));
            }
        }
    }
    found
}
