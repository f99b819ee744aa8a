//! BM25F over a fixed list of tools. Whatever does not depend on the query is computed once.

use std::{collections::HashMap, mem::take};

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

/// The tools that have a term, and how strongly.
type Postings = Vec<(u32, f32)>;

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
    /// By term number.
    postings: Vec<Postings>,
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
        let (mut scores, mut earned) = (vec![0.0; self.tools], vec![0.0; self.tools]);
        let mut readings = Vec::new();
        for (term, weight) in self.words(query) {
            let own = self.vocabulary.number(&term);
            // A rare relative of a common word says no more than the word does.
            let ceiling = own.map_or(f32::MAX, |number| self.rarity(number));
            readings.clear();
            readings.extend(own.map(|number| (&self.postings[number], weight * ceiling)));
            self.vocabulary.related(&term, |number, share| {
                let rarity = self.rarity(number).min(ceiling);
                readings.push((&self.postings[number], weight * share * rarity));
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
        let having = self.postings[number].len() as f32;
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

fn best(scores: &[f32], limit: usize, permitted: impl Fn(usize) -> bool) -> Vec<Hit> {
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
