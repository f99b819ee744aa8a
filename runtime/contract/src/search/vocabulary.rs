//! The terms of a catalog, and which of them a query's word may stand for.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Bound,
};

use super::lexicon;

/// What a related term is worth beside the word itself.
const RELATED: f32 = 0.6;
/// Shorter words are inside too many others by chance.
const MIN_PART: usize = 4;
/// The most longer terms that one word stands for, at each end.
const MAX_LONGER: usize = 16;

type Sorted = BTreeMap<Box<str>, usize>;

/// Terms are known by their number, which counts up from zero.
#[derive(Clone, Debug, Default)]
pub(super) struct Vocabulary {
    numbers: HashMap<Box<str>, usize>,
    /// The terms of ASCII letters, sorted, and the same spelled backwards.
    forwards: Sorted,
    backwards: Sorted,
}

impl Vocabulary {
    /// The term's number, which is the next one if the term is new.
    pub fn add(&mut self, term: &str) -> usize {
        self.number(term).unwrap_or_else(|| {
            let number = self.numbers.len();
            self.numbers.insert(term.into(), number);
            if is_word(term) {
                self.forwards.insert(term.into(), number);
                self.backwards.insert(reversed(term), number);
            }
            number
        })
    }

    /// The vocabulary as it was when it had `size` terms.
    pub fn first(&self, size: usize) -> Known<'_> {
        Known(self, size)
    }

    fn number(&self, term: &str) -> Option<usize> {
        self.numbers.get(term).copied()
    }
}

#[derive(Clone, Copy)]
pub(super) struct Known<'a>(&'a Vocabulary, usize);

impl Known<'_> {
    pub fn number(&self, term: &str) -> Option<usize> {
        self.0.number(term).filter(|number| *number < self.1)
    }

    /// Calls `found` with each other term that `term` may mean, and the share that it earns.
    pub fn related(&self, term: &str, mut found: impl FnMut(usize, f32)) {
        let mut add = |number| found(number, RELATED);
        lexicon::synonyms(term).iter().filter_map(|other| self.number(other)).for_each(&mut add);
        if !is_word(term) {
            return;
        }
        // Compounds and endings that the stemmer misses: `crypto` and `cryptocurrency`.
        self.longer(&self.0.forwards, term).for_each(&mut add);
        self.longer(&self.0.backwards, &reversed(term)).for_each(&mut add);
        (MIN_PART..term.len()).filter_map(|end| self.number(&term[..end])).for_each(&mut add);
        if term.len() > MIN_PART && self.number(term).is_none() {
            self.misspelt(term).into_iter().for_each(add);
        }
    }

    /// Terms one slip away. A slip leaves one half of a word whole, so each list is asked for one.
    fn misspelt(&self, term: &str) -> Vec<usize> {
        let near = |list, term: &str| {
            let near = self.starting_with(list, &term[..(term.len() - 1) / 2]);
            Vec::from_iter(near.filter(|(other, _)| is_one_slip(term, other)).map(|(_, it)| it))
        };
        [near(&self.0.forwards, term), near(&self.0.backwards, &reversed(term))].concat()
    }

    fn starting_with<'a>(
        self,
        sorted: &'a Sorted,
        start: &'a str,
    ) -> impl Iterator<Item = (&'a str, usize)> {
        let (from, size) =
            (sorted.range::<str, _>((Bound::Included(start), Bound::Unbounded)), self.1);
        let found = from.take_while(move |(term, _)| term.starts_with(start));
        found.map(|(term, number)| (&**term, *number)).filter(move |(_, number)| *number < size)
    }

    fn longer<'a>(self, sorted: &'a Sorted, start: &'a str) -> impl Iterator<Item = usize> {
        let longer = self.starting_with(sorted, start).filter(|(term, _)| term.len() > start.len());
        longer.take(MAX_LONGER).map(|(_, number)| number)
    }
}

fn is_word(term: &str) -> bool {
    term.len() >= MIN_PART && term.bytes().all(|byte| byte.is_ascii_lowercase())
}

fn reversed(term: &str) -> Box<str> {
    term.chars().rev().collect()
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
