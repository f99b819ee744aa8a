//! Where types that hold each other get a `Box`. One that stood at the last generation stays, and a
//! new circle is broken at a new member, so that no field's type changes for another's sake.

use std::collections::HashSet;

use super::{
    lineage::Kept,
    outline::{self, Outline, Shape},
};

/// The positions of a type and of one that it holds in a box.
pub type Boxed = HashSet<(usize, usize)>;

pub fn boxed(now: &Outline, earlier: &Outline, kept: &Kept) -> Boxed {
    let old_name =
        |name: &str, shape: &Shape| kept.get(&shape.position).map_or(name, |it| it).to_owned();
    let (mut boxed, mut old, mut new) = (Boxed::new(), Vec::new(), Vec::new());
    for (name, shape) in now.in_order() {
        let before = earlier.members(&old_name(name, shape));
        for (member, held) in shape.members.iter().filter_map(|it| Some((it, now.get(&it.of)?))) {
            let (edge, held) = ((shape.position, held.position), old_name(&member.of, held));
            let is_direct = |word: &&str| *word == held || *word == "Option";
            let mut same = before.iter().filter(|it| it.of.contains(&held));
            match same.find(|it| outline::words(&it.of).iter().all(is_direct)) {
                Some(was) if was.is_boxed() => drop(boxed.insert(edge)),
                Some(_) => old.push(edge),
                None => new.push(edge),
            }
        }
    }
    let mut holds = vec![Vec::new(); now.len()];
    for (holder, held) in old.into_iter().chain(new) {
        match reaches(&holds, held, holder) {
            true => drop(boxed.insert((holder, held))),
            false => holds[holder].push(held),
        }
    }
    boxed
}

fn reaches(holds: &[Vec<usize>], from: usize, to: usize) -> bool {
    let (mut waiting, mut seen) = (vec![from], vec![false; holds.len()]);
    while let Some(at) = waiting.pop() {
        if !std::mem::replace(&mut seen[at], true) {
            waiting.extend(&holds[at]);
        }
    }
    seen[to]
}
