//! Probe tools by their capability, tags, owner and text.

use std::collections::BTreeMap;

use toolwright_client::api::{Discover, Found, Paged};
use toolwright_contract::search::MAX_QUERY_BYTES;

use super::{Session, filter::Filter};
use crate::{
    catalog::{Catalog, Facet, Place},
    error::{Result, blocking},
    limits,
};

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
        translate(&mut query, &catalog.policy.vocabulary);
        let show = |(place, score)| found(catalog, place, score);
        if query.text.is_none() && query.preferred_tags.is_empty() {
            let places = catalog.places().iter().enumerate().skip(pager.start);
            let filter = Filter::new(catalog, &query);
            let matching = places.filter(|(at, _)| filter.admits(*at));
            return Ok(pager.page(matching.map(|(at, place)| (at, (*place, None))), show));
        }
        if query.text.is_some() && !catalog.has_index() {
            let catalog = catalog.clone();
            blocking(move || {
                catalog.index();
                Ok(())
            })
            .await?;
        }
        Ok(pager.page(rank(catalog, &query).into_iter().enumerate().skip(pager.start), show))
    }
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

fn rank(catalog: &Catalog, query: &Discover) -> Vec<(Place, Option<f32>)> {
    let (places, filter) = (catalog.places(), Filter::new(catalog, query));
    let mut scores = vec![0.0; places.len()];
    match &query.text {
        Some(text) => {
            let hits = catalog.index().search(text, places.len(), |at| filter.admits(at));
            hits.into_iter().for_each(|hit| scores[hit.position] = hit.score);
        }
        None => (0..places.len()).filter(|at| filter.admits(*at)).for_each(|at| scores[at] = 1.0),
    }
    let (plain, share) = (scores.clone(), PREFERENCE / query.preferred_tags.len() as f32);
    for &at in query.preferred_tags.iter().flat_map(|tag| catalog.having(Facet::Tag, tag)) {
        scores[at] += plain[at] * share;
    }
    let found = places.iter().copied().zip(scores).filter(|(_, score)| *score > 0.0);
    let mut found: Vec<_> = found.collect();
    for family in found.chunk_by_mut(|a, b| a.0.family == b.0.family) {
        let best = family.iter().map(|(_, score)| *score).fold(0.0, f32::max);
        family.iter_mut().for_each(|(_, score)| *score = best);
    }
    found.sort_by(|a, b| b.1.total_cmp(&a.1));
    found.into_iter().map(|(place, score)| (place, Some(score))).collect()
}

fn found(catalog: &Catalog, place: Place, score: Option<f32>) -> Found {
    let (entry, tool) = catalog.at(place);
    build!(Found {
        toolset: entry.record.name.clone(),
        version: entry.record.version.clone(),
        tool: catalog.tool_state(entry, tool),
        description: tool.contract().description.clone(),
        tags: entry.tags(tool).cloned().collect(),
        owner: entry.record.owner.clone(),
        status: entry.record.status,
        token: entry.record.token.clone(),
        score,
    })
}
