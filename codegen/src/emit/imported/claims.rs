//! Which of the types that stand where one stood can still be one.

use std::collections::{BTreeMap, HashSet};

use super::lineage::Lineage;
use crate::emit::{
    outline::{self, Origin},
    types::graph::{Definition, Layer, Member, Presence},
};

/// Each earlier name, with the types that stand in its place and can be one.
pub fn claims<'a>(
    graph: &[Definition],
    lineage: &Lineage<'a>,
    roots: &[(usize, Option<&'a str>)],
) -> Vec<(&'a str, Vec<usize>)> {
    let root_names: HashSet<_> = roots.iter().filter_map(|root| root.1).collect();
    let mut claims = BTreeMap::<_, Vec<_>>::new();
    for ((new, old), is_unchanged) in &lineage.pairs {
        if !graph[*new].is_root && !root_names.contains(old) {
            claims.entry(*old).or_default().push((!is_unchanged, *new));
        }
    }
    let agreeing = |(old, mut rivals): (&'a str, Vec<_>)| {
        // Where the copies cannot be one type, the name stays with one that did not change.
        rivals.sort();
        let mut copies = Vec::new();
        for (_, rival) in rivals {
            if copies.iter().all(|copy| agree(graph, lineage, [*copy, rival], old)) {
                copies.push(rival);
            }
        }
        (old, copies)
    };
    claims.into_iter().map(agreeing).collect()
}

/// Whether one type can serve both, with each field of `old` keeping its type. That is so if
/// they differ only in which fields they have and require, at any depth.
fn agree<'a>(graph: &[Definition], lineage: &Lineage<'a>, pair: [usize; 2], old: &'a str) -> bool {
    let (mut waiting, mut seen) = (vec![(pair, Some(old))], HashSet::new());
    while let Some(([this, that], old)) = waiting.pop() {
        if this == that || !seen.insert([this, that]) {
            continue;
        }
        waiting.push(([that, this], old));
        let (one, other) = (&graph[this], &graph[that]);
        let are_structs = one.kind.is_struct() && other.kind.is_struct();
        let is_same_kind = are_structs || one.kind == other.kind;
        let is_nameless_heir = |it: usize| {
            Origin::telling(&graph[it].origin).is_none()
                && old.is_some_and(|old| lineage.pairs.contains_key(&(it, old)))
        };
        let are_kin = Origin::allows([&one.origin, &other.origin])
            || is_nameless_heir(this) && is_nameless_heir(that);
        if one.is_root || !is_same_kind || !are_kin {
            return false;
        }
        let twins = other.by_place();
        for ((place, member), before) in one.placed().zip(lineage.before(this, old)) {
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
