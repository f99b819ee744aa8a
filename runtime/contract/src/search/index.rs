//! BM25F over a list of tools that can grow. Whatever does not depend on the query is computed once.

use std::{collections::HashMap, mem::take};

use super::{
    lexicon::worth,
    meaning,
    needs::{add_needs, needs},
    terms::{FIELDS, NAME, Terms, WEIGHTS},
    tokens::each_term,
    vocabulary::{Known, Vocabulary},
};
use crate::{ToolId, dialect};

const K1: f32 = 1.2;
const B: f32 = 0.75;
/// What a term adds for being all of a tool's name, so that `list_users` beats `list_user_keys`.
const WHOLE_NAME: f32 = 0.4;

/// The tools that have a term, and how strongly.
type Postings = [(u32, f32)];

/// A tool that a query found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The tool's place in the order given to [`Index::new`].
    pub position: usize,
    /// Above zero. Only the scores of one query can be compared.
    pub score: f32,
}

/// A search index. Tools are only added, so any earlier state of it can still be searched.
#[derive(Clone, Debug, Default)]
pub struct Index {
    /// After each tool, how many terms were known.
    terms_after: Vec<usize>,
    /// Each field's length, over the tools that it was made with.
    averages: [f32; FIELDS],
    vocabulary: Vocabulary,
    /// By term number.
    postings: Vec<Vec<(u32, f32)>>,
    /// By lower-cased local name, id and wire name: the tools so called, and the exact spelling.
    names: HashMap<String, Vec<(usize, String)>>,
}

impl Index {
    /// Indexes tools by their precomputed terms.
    pub fn new<'a>(tools: impl IntoIterator<Item = (&'a ToolId, &'a Terms)>) -> Self {
        let tools: Vec<_> = tools.into_iter().collect();
        let lengths: Vec<_> = tools.iter().map(|(_, terms)| lengths(terms)).collect();
        // Over the tools that have the field, or the few with keywords would all look wordy.
        let averages = std::array::from_fn(|field| {
            let present = lengths.iter().map(|tool| tool[field]).filter(|length| *length > 0.0);
            (present.clone().sum::<f32>() / present.count().max(1) as f32).max(1.0)
        });
        let mut index = Self { averages, ..Self::default() };
        tools.into_iter().for_each(|(id, terms)| index.add(id, terms));
        index
    }

    /// Adds a tool at the next position.
    pub fn add(&mut self, id: &ToolId, terms: &Terms) {
        let (position, lengths, mut found) = (self.terms_after.len(), lengths(terms), Vec::new());
        for field in 0..FIELDS {
            let weight = WEIGHTS[field] / (1.0 - B + B * lengths[field] / self.averages[field]);
            let share = if field == NAME { 1.0 / lengths[NAME] } else { 0.0 };
            for (term, count) in terms.field(field) {
                found.push((self.vocabulary.add(term), count * weight, share));
            }
        }
        found.sort_by_key(|(number, ..)| *number);
        for fields in found.chunk_by(|a, b| a.0 == b.0) {
            let (number, _, share) = fields[0];
            let count: f32 = fields.iter().map(|(_, count, _)| count).sum();
            self.postings.resize(self.postings.len().max(number + 1), Vec::new());
            self.postings[number]
                .push((position as u32, count / (K1 + count) + WHOLE_NAME * share));
        }
        for name in [id.name().to_owned(), id.to_string(), dialect::wire_name(id)] {
            self.names.entry(name.to_lowercase()).or_default().push((position, name));
        }
        self.terms_after.push(self.postings.len());
    }

    /// The best `limit` tools among those `permitted`, best first. Ties go to the earlier tool.
    ///
    /// A query that is a tool's local name, id or wire name finds that tool first.
    pub fn search(&self, query: &str, limit: usize, permitted: impl Fn(usize) -> bool) -> Vec<Hit> {
        best(&self.scores(query, self.terms_after.len(), &[]), limit, permitted)
    }

    /// The score of each of the first `tools`, as if no later one had been added. `cosines` has
    /// each tool's closeness in meaning to each of the query's [`needs`], or is empty.
    pub fn scores(&self, query: &str, tools: usize, cosines: &[Vec<f32>]) -> Vec<f32> {
        let Some(terms) = tools.checked_sub(1).and_then(|last| self.terms_after.get(last)) else {
            return Vec::new();
        };
        let then =
            Then { postings: &self.postings, vocabulary: self.vocabulary.first(*terms), tools };
        let needs = needs(query);
        let mut each = needs.iter().enumerate().map(|(at, need)| {
            let mut scores = then.scores(need);
            cosines.get(at).into_iter().for_each(|cosines| meaning::add(&mut scores, cosines));
            scores
        });
        let mut scores = each.next().unwrap_or_default();
        add_needs(&mut scores, each);
        if let Some(named) = self.names.get(&needs[0].to_lowercase()) {
            let lead = scores.iter().copied().fold(0.0, f32::max) + 1.0;
            for (position, spelling) in named.iter().filter(|(position, _)| *position < tools) {
                scores[*position] += if spelling == needs[0] { 2.0 * lead } else { lead };
            }
        }
        scores
    }
}

fn lengths(terms: &Terms) -> [f32; FIELDS] {
    std::array::from_fn(|at| terms.field(at).map(|(_, count)| count).sum())
}

/// The index as it was when it had so many tools.
struct Then<'a> {
    postings: &'a [Vec<(u32, f32)>],
    vocabulary: Known<'a>,
    tools: usize,
}

impl Then<'_> {
    fn postings(&self, number: usize) -> &Postings {
        let all = &self.postings[number];
        &all[..all.partition_point(|(tool, _)| (*tool as usize) < self.tools)]
    }

    fn scores(&self, query: &str) -> Vec<f32> {
        let (mut scores, mut earned) = (vec![0.0; self.tools], vec![0.0; self.tools]);
        let mut readings = Vec::new();
        for (term, weight) in self.words(query) {
            let own = self.vocabulary.number(&term);
            // A rare relative of a common word says no more than the word does.
            let ceiling = own.map_or(f32::MAX, |number| self.rarity(number));
            readings.clear();
            readings.extend(own.map(|number| (self.postings(number), weight * ceiling)));
            self.vocabulary.related(&term, |number, share| {
                let rarity = self.rarity(number).min(ceiling);
                readings.push((self.postings(number), weight * share * rarity));
            });
            add_best_reading(&mut readings, &mut scores, &mut earned);
        }
        scores
    }

    /// The query's distinct terms with their weights. Repeats count, for less each time.
    fn words(&self, query: &str) -> impl Iterator<Item = (String, f32)> {
        let mut terms = Vec::new();
        each_term(query, |term| terms.push(term.to_owned()));
        // `file system` also means `filesystem`.
        let joined = terms.windows(2).filter(|pair| pair.iter().all(|term| term.is_ascii()));
        let joined = joined.map(<[String]>::concat);
        let joined = joined.filter(|term| self.vocabulary.number(term).is_some());
        let joined: Vec<_> = joined.filter(|term| !terms.contains(term)).collect();
        terms.extend(joined);
        terms.sort_unstable();
        let weigh = |same: &[String]| {
            let count = same.len() as f32;
            (same[0].clone(), worth(&same[0]) * count * (K1 + 1.0) / (K1 + count))
        };
        terms.chunk_by(String::eq).map(weigh).collect::<Vec<_>>().into_iter()
    }

    fn rarity(&self, number: usize) -> f32 {
        let having = self.postings(number).len() as f32;
        ((self.tools as f32 - having + 0.5) / (having + 0.5)).ln_1p()
    }
}

/// A tool earns only its best reading of a word. `earned` is all zeros before and after.
fn add_best_reading(readings: &mut [(&Postings, f32)], scores: &mut [f32], earned: &mut [f32]) {
    // The longest list is walked once, and the others twice.
    readings.sort_by_key(|(postings, _)| postings.len());
    let Some((&(longest, weight), others)) = readings.split_last() else { return };
    let larger = |a: f32, b: f32| if a > b { a } else { b };
    for (postings, weight) in others {
        for &(tool, strength) in *postings {
            earned[tool as usize] = larger(earned[tool as usize], weight * strength);
        }
    }
    for &(tool, strength) in longest {
        scores[tool as usize] += larger(take(&mut earned[tool as usize]), weight * strength);
    }
    for (postings, _) in others {
        for &(tool, _) in *postings {
            scores[tool as usize] += take(&mut earned[tool as usize]);
        }
    }
}

/// The best `limit` scores above zero among those `permitted`. Ties go to the earlier tool.
pub fn best(scores: &[f32], limit: usize, permitted: impl Fn(usize) -> bool) -> Vec<Hit> {
    const BLOCK: usize = 32;
    let keep_best = |hits: &mut Vec<Hit>| {
        hits.sort_by(|a, b| b.score.total_cmp(&a.score));
        hits.truncate(limit);
    };
    let (mut hits, mut floor) = (Vec::new(), 0.0);
    for (start, block) in (0..).step_by(BLOCK).zip(scores.chunks(BLOCK)) {
        // Counting has no branch, so the many blocks without a candidate pass at vector speed.
        if block.iter().map(|score| u32::from(*score > floor)).sum::<u32>() == 0 {
            continue;
        }
        let block = (start..).zip(block).map(|(position, &score)| Hit { position, score });
        hits.extend(block.filter(|hit| hit.score > floor && permitted(hit.position)));
        if hits.len() / 2 > limit {
            keep_best(&mut hits);
            floor = hits.last().map_or(f32::MAX, |last| last.score);
        }
    }
    keep_best(&mut hits);
    hits
}
