//! Finding tools by their capability, tags, owner and text.

use std::collections::{BTreeMap, HashMap};

use toolwright::ToolSpec;
use toolwright_client::api::{Discover, Found, Paged, Status};
use toolwright_contract::search::MAX_QUERY_BYTES;

use super::Session;
use crate::{
    catalog::{Catalog, Entry, Place},
    error::{Result, aside},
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
            let matching = places.filter(|(_, place)| matches(catalog, **place, &query));
            return Ok(pager.page(matching.map(|(at, place)| (at, (*place, None))), show));
        }
        if query.text.is_some() && !catalog.has_index() {
            let catalog = catalog.clone();
            aside(move || {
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

fn tags<'a>(entry: &'a Entry, tool: &'a ToolSpec) -> impl Iterator<Item = &'a String> {
    entry.contract.outline.tags().iter().chain(&tool.contract().tags)
}

fn matches(catalog: &Catalog, place: Place, query: &Discover) -> bool {
    let (entry, tool) = catalog.at(place);
    let has_part = |at, wanted: &Option<String>| {
        let part = || tool.contract().capability.as_deref()?.split('.').nth(at);
        wanted.as_deref().is_none_or(|wanted| part() == Some(wanted))
    };
    let is_current = || entry.record.status == Status::Active && entry.replacement(tool).is_none();
    has_part(0, &query.domain)
        && has_part(1, &query.action)
        && has_part(2, &query.target)
        && query.owner.as_ref().is_none_or(|owner| *owner == entry.record.owner)
        && query.tags.iter().all(|wanted| tags(entry, tool).any(|tag| tag == wanted))
        && (query.deprecated || is_current())
        && (query.down || !entry.probed_standing(Some(tool.id().name())).is_down())
}

fn rank(catalog: &Catalog, query: &Discover) -> Vec<(Place, Option<f32>)> {
    let places = catalog.places();
    let is_match = |position: usize| matches(catalog, places[position], query);
    let mut scores: Vec<(usize, f32)> = match &query.text {
        Some(text) => {
            let hits = catalog.index().search(text, places.len(), is_match);
            hits.into_iter().map(|hit| (hit.position, hit.score)).collect()
        }
        None => (0..places.len()).filter(|at| is_match(*at)).map(|at| (at, 1.0)).collect(),
    };
    let mut best = HashMap::with_capacity(scores.len());
    for (position, score) in &mut scores {
        let (entry, tool) = catalog.at(places[*position]);
        let held = query.preferred_tags.iter().filter(|t| tags(entry, tool).any(|tag| tag == *t));
        *score *= 1.0 + PREFERENCE * held.count() as f32 / query.preferred_tags.len().max(1) as f32;
        let best = best.entry(places[*position].family).or_insert(*score);
        *best = best.max(*score);
    }
    scores.iter_mut().for_each(|(position, score)| *score = best[&places[*position].family]);
    scores.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    scores.into_iter().map(|(position, score)| (places[position], Some(score))).collect()
}

fn found(catalog: &Catalog, place: Place, score: Option<f32>) -> Found {
    let (entry, tool) = catalog.at(place);
    build!(Found {
        toolset: entry.record.name.clone(),
        version: entry.record.version.clone(),
        tool: catalog.tool_state(entry, tool),
        description: tool.contract().description.clone(),
        tags: tags(entry, tool).cloned().collect(),
        owner: entry.record.owner.clone(),
        status: entry.record.status,
        token: entry.record.token.clone(),
        score,
    })
}
