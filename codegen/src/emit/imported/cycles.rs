//! Where types that hold each other get a `Box`. One that stood at the last generation stays, and a
//! new circle is broken at a new member, so that no field's type changes for another's sake.

use std::collections::HashSet;

use super::heirs::Heir;
use crate::emit::outline::{self, Outline};

/// The positions of a type and of one that it holds in a box.
pub type Boxed = HashSet<(usize, usize)>;

pub fn boxed(heirs: &[Heir], names: &[String], earlier: &Outline) -> Boxed {
    let (mut boxed, mut old, mut new) = (Boxed::new(), Vec::new(), Vec::new());
    for (holder, heir) in heirs.iter().enumerate() {
        let before = earlier.members(&names[holder]);
        for held in heir.definition.members.iter().filter_map(|it| it.typed.held_inline()) {
            let is_direct = |word: &&str| *word == names[held] || *word == "Option";
            let mut same = before.iter().filter(|it| it.of.contains(&names[held]));
            match same.find(|it| outline::words(&it.of).iter().all(is_direct)) {
                Some(was) if was.is_boxed() => drop(boxed.insert((holder, held))),
                Some(_) => old.push((holder, held)),
                None => new.push((holder, held)),
            }
        }
    }
    let mut holds = vec![Vec::new(); heirs.len()];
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
