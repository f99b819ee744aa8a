//! The types to write. Each type of the last generation lives on for all the schemas that stand
//! where it stood, so a field that one copy of a definition gains neither splits nor joins a type.

use std::collections::{HashMap, HashSet};

use super::{claims::claims, lineage::Lineage};
use crate::emit::types::graph::{Core, Definition, Kind, Member, Presence};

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
    let mut claims = claims(graph, lineage, roots);
    loop {
        let (families, homes, made) = (Vec::new(), vec![Vec::new(); graph.len()], Vec::new());
        let mut heirs = Heirs { graph, lineage, families, homes, made };
        for (old, copies) in &claims {
            heirs.found(Some(old), copies.clone());
        }
        let placed = roots.iter().map(|(root, old)| (*root, heirs.place(vec![*root], *old, None)));
        let placed = Vec::from_iter(placed);
        // A copy that ends up elsewhere must not shape the type, or the next `gen` would change it.
        let (served, mut is_stable) = (heirs.served(&placed), true);
        for ((_, copies), family) in claims.iter_mut().zip(&heirs.families) {
            let count = copies.len();
            copies.retain(|copy| family.heir.is_none_or(|heir| served.contains(&(*copy, heir))));
            is_stable &= copies.len() == count;
        }
        if is_stable {
            return (heirs.made, placed.into_iter().map(|it| it.1).collect());
        }
    }
}

impl<'a> Heirs<'a, '_> {
    /// Each type of the graph, with each heir that serves it.
    fn served(&self, roots: &[(usize, usize)]) -> HashSet<(usize, usize)> {
        let (mut served, mut waiting) = (HashSet::new(), roots.to_vec());
        while let Some((copy, heir)) = waiting.pop() {
            if served.insert((copy, heir)) {
                let members = self.made[heir].definition.by_place();
                waiting.extend(self.graph[copy].placed().filter_map(|(place, member)| {
                    member.typed.held().zip(members.get(&place)?.typed.held())
                }));
            }
        }
        served
    }

    fn found(&mut self, name: Option<&'a str>, mut copies: Vec<usize>) -> usize {
        copies.sort_by_key(|copy| (!self.graph[*copy].is_whole_definition(), *copy));
        copies.dedup();
        copies.iter().for_each(|copy| self.homes[*copy].push(self.families.len()));
        self.families.push(Family { name, copies, heir: None });
        self.families.len() - 1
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
