//! Finds tools by their capability, tags, owner and text.

use std::collections::{BTreeMap, BinaryHeap, HashSet};

use toolwright::{ToolId, ToolSpec};
use toolwright_client::api::{Discover, Found, Paged, Status};
use toolwright_contract::search::MAX_QUERY_BYTES;

use super::Session;
use crate::{
    catalog::{Catalog, Entry, Facet},
    error::Result,
    limits,
};

/// Tools with one score come in order of their ids, so many at a time.
const MOST_TIED: usize = 1024;
/// What having every preferred tag adds to a score, as a share of it.
const PREFERENCE: f32 = 0.5;

impl Session {
    /// One page of tools, the best first. A tool's versions stay together, the newest first.
    pub async fn discover(&self, mut query: Discover) -> Result<Paged<Found>> {
        let pager = self.pager(query.cursor.as_deref(), query.limit).await?;
        let catalog = &pager.catalog;
        if query.tags.len() + query.preferred_tags.len() > limits::QUERY_TAGS {
            refuse!(TooLarge, "the query has over {} tags; use fewer", limits::QUERY_TAGS)
        }
        let (found, warnings) = find(catalog, &mut query).await;
        let show = |(id, score): (ToolId, _)| {
            let versions = admitted(catalog, &query, &id);
            Vec::from_iter(versions.map(|(entry, tool)| describe(catalog, entry, tool, score)))
        };
        let mut page = pager.page(found.tools(catalog, &query, pager.start), show);
        page.warnings = warnings;
        Ok(page)
    }
}

/// The score of each slot of the shelf, or none if the query ranks nothing.
pub struct Scores(Option<Vec<f32>>);

pub async fn find(catalog: &Catalog, query: &mut Discover) -> (Scores, Vec<String>) {
    translate(query, &catalog.rules.policy.vocabulary);
    let needs = match (&catalog.meaning, &query.text) {
        (Some(meaning), Some(text)) => Some((meaning, meaning.ask(text).await)),
        _ => None,
    };
    let (shelf, count) = (catalog.shelved.read(), catalog.shelved.count);
    let cosines =
        needs.map(|(meaning, needs)| meaning.compare(&needs?, &shelf.vectors[..count])).transpose();
    let warnings = cosines.as_ref().err().map(ToString::to_string).into_iter().collect();
    let mut scores = match &query.text {
        Some(text) => shelf.index.scores(text, count, &cosines.ok().flatten().unwrap_or_default()),
        None if query.preferred_tags.is_empty() => return (Scores(None), warnings),
        None => vec![1.0; count],
    };
    let slots = |facet, word| {
        shelf.having(facet, word).iter().map(|at| *at as usize).take_while(|at| *at < count)
    };
    let share = PREFERENCE / query.preferred_tags.len() as f32;
    let gains: Vec<_> = query
        .preferred_tags
        .iter()
        .flat_map(|tag| slots(Facet::Tag, tag))
        .map(|at| (at, scores[at] * share))
        .collect();
    gains.into_iter().for_each(|(at, gain)| scores[at] += gain);
    // Most of what a filter leaves out is then never looked at.
    for (facet, word) in required(query) {
        let mut kept = vec![0.0; count];
        slots(facet, word).for_each(|at| kept[at] = scores[at]);
        scores = kept;
    }
    (Scores(Some(scores)), warnings)
}

/// A tool with its position, from which a later page can go on, and its score.
type Hits<'a> = Box<dyn Iterator<Item = (usize, (ToolId, Option<f32>))> + 'a>;

/// A position has the toolset's in its upper half, so that a page costs the same wherever it starts.
fn by_name<'a>(catalog: &'a Catalog, query: &'a Discover, start: usize) -> Hits<'a> {
    const HALF: u32 = usize::BITS / 2;
    let mut entry = start >> HALF;
    let rest = catalog.entries.get(entry..).unwrap_or_default();
    let toolsets = rest.chunk_by(|a, b| a.record.name == b.record.name);
    let all = toolsets.flat_map(move |versions| {
        let tools = versions.iter().filter(|it| admits_version(catalog, query, it));
        let tools = tools.flat_map(|entry| {
            entry.contract.tools().iter().filter(|tool| admits(query, entry, tool))
        });
        let mut ids: Vec<_> = tools.map(ToolSpec::id).collect();
        ids.sort_by_key(|id| id.name());
        ids.dedup();
        let positions = entry << HALF..;
        entry += versions.len();
        positions.zip(ids).filter(move |(position, _)| *position >= start)
    });
    Box::new(all.map(|(position, id)| (position, (id.clone(), None))))
}

impl Scores {
    /// Each tool that the query admits, once, the best first, from the position `start` on.
    pub fn tools<'a>(self, catalog: &'a Catalog, query: &'a Discover, start: usize) -> Hits<'a> {
        let Some(scores) = self.0 else { return by_name(catalog, query, start) };
        // Scores above zero are in the order of their bits.
        let scored = scores.iter().zip(0u32..).filter(|(score, _)| **score > 0.0);
        let mut heap: BinaryHeap<_> =
            scored.map(|(score, slot)| (score.to_bits(), !slot)).collect();
        let mut given = HashSet::new();
        let tied = std::iter::from_fn(move || {
            let (shelf, (best, _)) = (catalog.shelved.read(), *heap.peek()?);
            let slots = std::iter::from_fn(|| {
                heap.peek().is_some_and(|it| it.0 == best).then(|| heap.pop())?
            });
            let mut slots: Vec<_> = slots.take(MOST_TIED).map(|(_, slot)| !slot as usize).collect();
            slots.sort_by_key(|slot| shelf.id(*slot));
            Some(slots.into_iter().map(move |slot| (slot, f32::from_bits(best))))
        });
        let hits = tied.flatten().filter_map(move |(slot, score)| {
            let (entry, tool) = catalog.at(&catalog.shelved.read(), slot)?;
            let is_wanted = admits_version(catalog, query, entry) && admits(query, entry, tool);
            (is_wanted && given.insert(tool.id())).then(|| (tool.id().clone(), Some(score)))
        });
        Box::new(hits.enumerate().skip(start))
    }
}

fn required(query: &Discover) -> impl Iterator<Item = (Facet, &String)> {
    let parts = [&query.domain, &query.action, &query.target].into_iter().zip(0..);
    let parts = parts.filter_map(|(word, at)| Some((Facet::Part(at), word.as_ref()?)));
    parts.chain(query.tags.iter().map(|tag| (Facet::Tag, tag)))
}

fn admits_version(catalog: &Catalog, query: &Discover, entry: &Entry) -> bool {
    let is_offered = match entry.record.status {
        Status::Active => true,
        Status::Deprecated => query.deprecated,
        Status::Offline => false,
    };
    is_offered
        && query.owner.as_ref().is_none_or(|it| *it == entry.record.owner)
        && (!query.latest || catalog.is_latest(entry))
}

fn admits(query: &Discover, entry: &Entry, tool: &ToolSpec) -> bool {
    let has = |(facet, word): (Facet, &String)| match facet {
        Facet::Part(at) => {
            tool.contract().capability.as_ref().and_then(|it| it.split('.').nth(at)) == Some(word)
        }
        _ => entry.tags(tool).any(|tag| tag == word),
    };
    required(query).all(has)
        && (query.deprecated || entry.replacement(tool).is_none())
        && (query.down || !entry.probed_standing(Some(tool.id().name())).is_down())
}

/// A tool's versions that the query admits, the newest first.
pub fn admitted<'a>(
    catalog: &'a Catalog,
    query: &'a Discover,
    id: &ToolId,
) -> impl Iterator<Item = (&'a Entry, &'a ToolSpec)> {
    let versions =
        catalog.versions(id.toolset()).iter().filter(|it| admits_version(catalog, query, it));
    versions
        .filter_map(|it| Some((&**it, it.contract.outline.tool(id.name())?)))
        .filter(|(entry, tool)| admits(query, entry, tool))
}

/// Puts names in place of the vocabulary's words in filters, and beside them in text.
fn translate(query: &mut Discover, vocabulary: &BTreeMap<String, String>) {
    for part in [&mut query.domain, &mut query.action, &mut query.target].into_iter().flatten() {
        let word = part.trim().to_lowercase();
        *part = vocabulary.get(&word).cloned().unwrap_or(word);
    }
    query.text = query.text.take().filter(|text| !text.trim().is_empty()).map(|text| {
        let text = &text[..text.floor_char_boundary(MAX_QUERY_BYTES)];
        let lower = text.to_lowercase();
        let known = vocabulary.iter().filter(|(word, _)| has_word(&lower, word));
        known.map(|(_, name)| name.as_str()).chain([text]).collect::<Vec<_>>().join(" ")
    });
}

/// An ASCII word must stand alone. Other scripts need not set their words apart.
fn has_word(text: &str, word: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_alphanumeric();
    text.contains(word)
        && text.match_indices(word).any(|(at, _)| {
            let runs_in = word.starts_with(is_letter) && text[..at].ends_with(is_letter);
            let runs_on =
                word.ends_with(is_letter) && text[at + word.len()..].starts_with(is_letter);
            !runs_in && !runs_on
        })
}

fn describe(catalog: &Catalog, entry: &Entry, tool: &ToolSpec, score: Option<f32>) -> Found {
    build!(Found {
        toolset: entry.record.name.clone(),
        version: entry.record.version.clone(),
        tool: catalog.tool_state(entry, tool),
        description: tool.contract().description.clone(),
        tags: entry.tags(tool).cloned().collect(),
        owner: entry.record.owner.clone(),
        status: entry.record.status,
        token: entry.token(),
        score,
    })
}
