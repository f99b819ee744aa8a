//! BM25F over a fixed list of tools. Whatever does not depend on the query is computed once.

use std::collections::HashMap;

use super::{
    MAX_QUERY_BYTES,
    lexicon::worth,
    terms::{FIELDS, NAME, Terms, WEIGHTS},
    tokens::each_term,
    vocabulary::Vocabulary,
};
use crate::{ToolId, dialect};

const K1: f32 = 1.2;
const B: f32 = 0.75;
/// What a term adds for being all of a tool's name, so that `list_users` beats `list_user_keys`.
const WHOLE_NAME: f32 = 0.4;

/// A tool that a query found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The tool's place in the order given to [`Index::new`].
    pub position: usize,
    /// Above zero. Only the scores of one query can be compared.
    pub score: f32,
}

/// An immutable search index.
#[derive(Clone, Debug, Default)]
pub struct Index {
    tools: usize,
    vocabulary: Vocabulary,
    /// By term number: the tools that have the term, and how strongly.
    postings: Vec<Vec<(u32, f32)>>,
    /// By lower-cased local name, id and wire name: the tools so called, and the exact spelling.
    names: HashMap<String, Vec<(usize, String)>>,
}

impl Index {
    /// Indexes tools by their precomputed terms.
    pub fn new<'a>(tools: impl IntoIterator<Item = (&'a ToolId, &'a Terms)>) -> Self {
        let tools: Vec<_> = tools.into_iter().collect();
        let lengths: Vec<[f32; FIELDS]> = (tools.iter())
            .map(|(_, terms)| std::array::from_fn(|at| terms.field(at).map(|(_, n)| n).sum()))
            .collect();
        // Over the tools that have the field, or the few with keywords would all look wordy.
        let averages: [f32; FIELDS] = std::array::from_fn(|field| {
            let present = lengths.iter().map(|tool| tool[field]).filter(|length| *length > 0.0);
            present.clone().sum::<f32>() / present.count().max(1) as f32
        });
        let mut index = Self { tools: tools.len(), ..Self::default() };
        let mut numbers = HashMap::new();
        for (position, ((id, terms), lengths)) in tools.into_iter().zip(lengths).enumerate() {
            let mut found = Vec::new();
            for field in 0..FIELDS {
                let weight = WEIGHTS[field] / (1.0 - B + B * lengths[field] / averages[field]);
                let share = if field == NAME { 1.0 / lengths[NAME] } else { 0.0 };
                for (term, count) in terms.field(field) {
                    let next = numbers.len();
                    found.push((*numbers.entry(term).or_insert(next), count * weight, share));
                }
            }
            found.sort_by_key(|(number, ..)| *number);
            index.postings.resize(numbers.len(), Vec::new());
            for fields in found.chunk_by(|a, b| a.0 == b.0) {
                let (number, _, share) = fields[0];
                let count: f32 = fields.iter().map(|(_, count, _)| count).sum();
                let strength = count / (K1 + count) + WHOLE_NAME * share;
                index.postings[number].push((position as u32, strength));
            }
            for name in [id.name().to_owned(), id.to_string(), dialect::wire_name(id)] {
                index.names.entry(name.to_lowercase()).or_default().push((position, name));
            }
        }
        index.vocabulary = Vocabulary::new(numbers);
        index
    }

    /// The best `limit` tools among those `permitted`, best first. Ties go to the earlier tool.
    ///
    /// A query that is a tool's local name, id or wire name finds that tool first.
    pub fn search(&self, query: &str, limit: usize, permitted: impl Fn(usize) -> bool) -> Vec<Hit> {
        let query = query[..query.floor_char_boundary(MAX_QUERY_BYTES)].trim();
        let mut scores = self.scores(query);
        if let Some(named) = self.names.get(&query.to_lowercase()) {
            let lead = scores.iter().copied().fold(0.0, f32::max) + 1.0;
            for (position, spelling) in named {
                scores[*position] += if spelling == query { 2.0 * lead } else { lead };
            }
        }
        best(&scores, limit, permitted)
    }

    fn scores(&self, query: &str) -> Vec<f32> {
        let mut scores = vec![0.0; self.tools];
        // A tool earns only its best reading of each word: the word's number, and what it earned.
        let mut earned = vec![(u32::MAX, 0.0); self.tools];
        let mut readings = Vec::new();
        for (word, (term, weight)) in (0..).zip(self.words(query)) {
            let own = self.vocabulary.number(&term);
            // A rare relative of a common word says no more than the word does.
            let ceiling = own.map_or(f32::MAX, |number| self.rarity(number));
            readings.clear();
            readings.extend(own.map(|number| (number, ceiling)));
            self.vocabulary.related(&term, |number, share| {
                readings.push((number, share * self.rarity(number).min(ceiling)));
            });
            for &(number, rarity) in &readings {
                for &(tool, strength) in &self.postings[number] {
                    let (tool, score) = (tool as usize, weight * rarity * strength);
                    let before = if earned[tool].0 == word { earned[tool].1 } else { 0.0 };
                    scores[tool] += (score - before).max(0.0);
                    earned[tool] = (word, score.max(before));
                }
            }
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
        let having = self.postings[number].len() as f32;
        ((self.tools as f32 - having + 0.5) / (having + 0.5)).ln_1p()
    }
}

fn best(scores: &[f32], limit: usize, permitted: impl Fn(usize) -> bool) -> Vec<Hit> {
    let keep_best = |hits: &mut Vec<Hit>| {
        hits.sort_by(|a, b| b.score.total_cmp(&a.score));
        hits.truncate(limit);
    };
    let (mut hits, mut floor) = (Vec::new(), 0.0);
    for (position, &score) in scores.iter().enumerate() {
        if score > floor && permitted(position) {
            hits.push(Hit { position, score });
            if hits.len() / 2 > limit {
                keep_best(&mut hits);
                floor = hits.last().map_or(f32::MAX, |last| last.score);
            }
        }
    }
    keep_best(&mut hits);
    hits
}
