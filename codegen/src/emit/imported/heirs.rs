//! The types to write. Each type of the last generation lives on for all the schemas that stand
//! where it stood, so a field that one copy of a definition gains neither splits nor joins a type.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::lineage::Lineage;
use crate::emit::{
    outline::{self, Origin},
    types::graph::{Core, Definition, Kind, Layer, Member, Presence},
};

/// Its members refer to other heirs, by position.
pub struct Heir<'a> {
    pub definition: Definition,
    /// Its name at the last generation.
    pub kept: Option<&'a str>,
    /// The first type that holds it.
    pub holder: Option<usize>,
}

/// Types of the graph that become one.
struct Family<'a> {
    name: Option<&'a str>,
    copies: Vec<usize>,
    heir: Option<usize>,
}

/// A member of a family's type, the types that its copies hold, and the name of the one that it held.
struct Joined<'a> {
    member: Member,
    declared: usize,
    held: Vec<usize>,
    old: Option<&'a str>,
}

struct Heirs<'a, 'b> {
    graph: &'b [Definition],
    lineage: &'b Lineage<'a>,
    families: Vec<Family<'a>>,
    /// The families that each type of the graph is in.
    homes: Vec<Vec<usize>>,
    made: Vec<Heir<'a>>,
}

/// The types, and the position of each root among them. A root comes with its earlier name.
pub fn settle<'a>(
    graph: &[Definition],
    lineage: &Lineage<'a>,
    roots: &[(usize, Option<&'a str>)],
) -> (Vec<Heir<'a>>, Vec<usize>) {
    let (families, homes, made) = (Vec::new(), vec![Vec::new(); graph.len()], Vec::new());
    let mut heirs = Heirs { graph, lineage, families, homes, made };
    let root_names: HashSet<_> = roots.iter().filter_map(|root| root.1).collect();
    let mut claims = BTreeMap::<_, Vec<_>>::new();
    for ((new, old), is_unchanged) in &lineage.pairs {
        if !graph[*new].is_root && !root_names.contains(old) {
            claims.entry(*old).or_default().push((!is_unchanged, *new));
        }
    }
    for (old, mut rivals) in claims {
        // Where the copies cannot be one type, the name stays with one that did not change.
        rivals.sort();
        let mut copies = Vec::new();
        for (_, rival) in rivals {
            if copies.iter().all(|copy| heirs.agree([*copy, rival], old)) {
                copies.push(rival);
            }
        }
        heirs.found(Some(old), copies);
    }
    let roots = roots.iter().map(|(root, old)| heirs.place(vec![*root], *old, None)).collect();
    (heirs.made, roots)
}

impl<'a> Heirs<'a, '_> {
    fn found(&mut self, name: Option<&'a str>, mut copies: Vec<usize>) -> usize {
        copies.sort_by_key(|copy| (!self.graph[*copy].is_whole_definition(), *copy));
        copies.dedup();
        copies.iter().for_each(|copy| self.homes[*copy].push(self.families.len()));
        self.families.push(Family { name, copies, heir: None });
        self.families.len() - 1
    }

    /// Whether one type can serve both, with each field of `old` keeping its type. That is so if
    /// they differ only in which fields they have and require, at any depth.
    fn agree(&self, pair: [usize; 2], old: &'a str) -> bool {
        let (mut waiting, mut seen) = (vec![(pair, Some(old))], HashSet::new());
        while let Some(([this, that], old)) = waiting.pop() {
            if this == that || !seen.insert([this, that]) {
                continue;
            }
            waiting.push(([that, this], old));
            let (one, other) = (&self.graph[this], &self.graph[that]);
            let are_structs = one.kind.is_struct() && other.kind.is_struct();
            let is_same_kind = are_structs || one.kind == other.kind;
            if one.is_root || !is_same_kind || !Origin::allows([&one.origin, &other.origin]) {
                return false;
            }
            let twins = other.by_place();
            for ((place, member), before) in one.placed().zip(self.lineage.before(this, old)) {
                let twin = twins.get(&place).copied();
                if !twin.map_or(are_structs, |twin| is_like(member, twin))
                    || before.is_some_and(|it| is_loosened(member, twin, it.member))
                {
                    return false;
                }
                let held = member.typed.held().zip(twin.and_then(|twin| twin.typed.held()));
                waiting.extend(held.map(|it| (it.into(), before.and_then(|it| Some(it.held?.1)))));
            }
        }
        true
    }

    /// The position of a type that serves all of `copies`, where `old` stood.
    fn place(&mut self, copies: Vec<usize>, old: Option<&'a str>, holder: Option<usize>) -> usize {
        let homes = self.homes[copies[0]].iter().map(|at| (*at, &self.families[*at]));
        let homes = homes.filter(|(at, _)| copies.iter().all(|it| self.homes[*it].contains(at)));
        let home = homes.min_by_key(|(_, it)| (old.is_none() || it.name != old, it.copies.len()));
        let home = home.map(|it| it.0).unwrap_or_else(|| self.found(None, copies));
        let (family, position) = (&mut self.families[home], self.made.len());
        if let Some(known) = family.heir {
            return known;
        }
        family.heir = Some(position);
        let (kept, copies) = (family.name, family.copies.clone());
        let mut definition = Definition { members: Vec::new(), ..self.graph[copies[0]].clone() };
        if copies.iter().any(|copy| self.graph[*copy].kind == Kind::Struct) {
            definition.kind = Kind::Struct;
        }
        self.made.push(Heir { definition, kept, holder });
        for Joined { mut member, declared, held, old } in self.join(&copies, kept.or(old)) {
            if declared < copies.len() {
                member.presence = Presence::Partial;
            }
            if !held.is_empty() {
                member.typed.core = Core::Defined(self.place(held, old, Some(position)));
            }
            self.made[position].definition.members.push(member);
        }
        position
    }

    fn join(&self, copies: &[usize], old: Option<&'a str>) -> Vec<Joined<'a>> {
        let (mut all, mut places) = (Vec::new(), HashMap::new());
        for copy in copies {
            let members = self.graph[*copy].placed().zip(self.lineage.before(*copy, old));
            for ((place, member), before) in members {
                let at = *places.entry(place).or_insert_with(|| {
                    let (member, old) = (member.clone(), before.and_then(|it| Some(it.held?.1)));
                    all.push(Joined { member, declared: 0, held: Vec::new(), old });
                    all.len() - 1
                });
                let joined = &mut all[at];
                joined.declared += 1;
                joined.member.null_is_default &= member.omits_null();
                joined.held.extend(member.typed.held());
                joined.member.presence = joined.member.presence.min(member.presence);
                joined.member.expects.retain(|key| member.expects.contains(key));
            }
        }
        all
    }
}

/// Whether the two differ at most in the defined types that they hold, and in being required.
fn is_like(one: &Member, other: &Member) -> bool {
    let both_hold = one.typed.held().is_some() && other.typed.held().is_some();
    (both_hold || one.typed.core == other.typed.core)
        && (&one.typed.layers, one.null_is_default, &one.tags)
            == (&other.typed.layers, other.null_is_default, &other.tags)
}

/// Whether the field would get an `Option` that it did not have, because its twin can be left out.
fn is_loosened(member: &Member, twin: Option<&Member>, was: &outline::Member) -> bool {
    let is_required = |it: &Member| it.presence == Presence::Required;
    let needs = member.optional().layers.iter().rev().take_while(|it| **it == Layer::Null).count();
    let had = outline::words(&was.of).iter().take_while(|word| **word == "Option").count();
    is_required(member) && !twin.is_some_and(is_required) && had < needs
}
