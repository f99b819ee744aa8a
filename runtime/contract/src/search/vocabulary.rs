//! The terms of a catalog, and which of them a query's word may stand for.

use std::collections::HashMap;

use super::lexicon;

/// What a related term is worth beside the word itself.
const RELATED: f32 = 0.6;
/// Shorter words are inside too many others by chance.
const MIN_PART: usize = 4;
/// The most longer terms that one word stands for, at each end.
const MAX_LONGER: usize = 16;

/// Terms are known by their number, which counts up from zero.
#[derive(Clone, Debug, Default)]
pub(super) struct Vocabulary {
    numbers: HashMap<Box<str>, usize>,
    /// The terms of ASCII letters, sorted, and the same spelled backwards.
    forwards: Vec<(Box<str>, usize)>,
    backwards: Vec<(Box<str>, usize)>,
}

impl Vocabulary {
    pub fn new(numbers: HashMap<&str, usize>) -> Self {
        let sorted = |spell: fn(&str) -> Box<str>| {
            let words = numbers.iter().filter(|(term, _)| is_word(term));
            let mut words: Vec<_> = words.map(|(term, number)| (spell(term), *number)).collect();
            words.sort_unstable();
            words
        };
        Self {
            forwards: sorted(|term| term.into()),
            backwards: sorted(reversed),
            numbers: numbers.into_iter().map(|(term, number)| (term.into(), number)).collect(),
        }
    }

    pub fn number(&self, term: &str) -> Option<usize> {
        self.numbers.get(term).copied()
    }

    /// Calls `found` with each other term that `term` may mean, and the share that it earns.
    pub fn related(&self, term: &str, mut found: impl FnMut(usize, f32)) {
        let mut add = |number| found(number, RELATED);
        lexicon::synonyms(term).iter().filter_map(|other| self.number(other)).for_each(&mut add);
        if !is_word(term) {
            return;
        }
        // Compounds and endings that the stemmer misses: `crypto` and `cryptocurrency`.
        longer(&self.forwards, term).for_each(&mut add);
        longer(&self.backwards, &reversed(term)).for_each(&mut add);
        (MIN_PART..term.len()).filter_map(|end| self.number(&term[..end])).for_each(&mut add);
        if term.len() > MIN_PART && self.number(term).is_none() {
            self.misspelt(term).for_each(add);
        }
    }

    /// Terms one slip away. A slip leaves one half of a word whole, so each list is asked for one.
    fn misspelt<'a>(&'a self, term: &'a str) -> impl Iterator<Item = usize> {
        [(&self.forwards, term.into()), (&self.backwards, reversed(term))].into_iter().flat_map(
            |(list, term): (_, Box<str>)| {
                let near = starting_with(list, &term[..(term.len() - 1) / 2]).iter();
                near.filter(move |(other, _)| is_one_slip(&term, other)).map(|(_, number)| *number)
            },
        )
    }
}

fn is_word(term: &str) -> bool {
    term.len() >= MIN_PART && term.bytes().all(|byte| byte.is_ascii_lowercase())
}

fn reversed(term: &str) -> Box<str> {
    term.chars().rev().collect()
}

fn starting_with<'a>(sorted: &'a [(Box<str>, usize)], start: &str) -> &'a [(Box<str>, usize)] {
    let from = &sorted[sorted.partition_point(|(term, _)| **term < *start)..];
    &from[..from.partition_point(|(term, _)| term.starts_with(start))]
}

fn longer(sorted: &[(Box<str>, usize)], start: &str) -> impl Iterator<Item = usize> {
    let longer = starting_with(sorted, start).iter().filter(|(term, _)| term.len() > start.len());
    longer.take(MAX_LONGER).map(|(_, number)| *number)
}

/// Whether one letter was added, dropped or replaced, or two neighbours swapped.
fn is_one_slip(a: &str, b: &str) -> bool {
    let same = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    match (&a.as_bytes()[same..], &b.as_bytes()[same..]) {
        ([a1, a2, a @ ..], [b1, b2, b @ ..]) if (a1, a2) == (b2, b1) && a == b => true,
        ([_, a @ ..], [_, b @ ..]) if a == b => true,
        (a, b) => a.get(1..) == Some(b) || b.get(1..) == Some(a),
    }
}
