//! Searching and browsing. A link holds the whole question, and is answered from the catalog as it is now.

use std::collections::BTreeMap;

use axum::response::Response;
use maud::{Markup, html};
use serde::Deserialize;
use toolwright::ToolSpec;
use toolwright_client::api::{Discover, Health, Status};

use super::{
    layout::{
        self, Asked, badge, counted, paged, sentence, shortened, tool_url, toolset_link, url,
    },
    sign_in::Visitor,
};
use crate::{
    catalog::{Entry, Facet},
    session::discover::{admitted, find},
};

const FACETS: [&str; 5] = ["health", "toolset", "domain", "tag", "owner"];
/// Of each facet, the commonest values are shown, and the next ones on request.
const VALUES: (usize, usize) = (8, 200);

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Question {
    q: String,
    health: String,
    toolset: String,
    domain: String,
    tag: String,
    owner: String,
    page: usize,
}

impl Question {
    fn chosen(&self) -> [(&str, &str); 5] {
        let values = [&self.health, &self.toolset, &self.domain, &self.tag, &self.owner];
        std::array::from_fn(|at| (FACETS[at], values[at].as_str()))
    }

    fn with(&self, path: &str, key: &str, value: &str) -> String {
        let kept =
            [("q", &*self.q)].into_iter().chain(self.chosen()).filter(|(other, _)| *other != key);
        url(path, &Vec::from_iter(kept.chain([(key, value)])))
    }

    /// Keeps the items that have every chosen value, and counts the values of those.
    fn narrow<T>(
        &self,
        path: &str,
        items: &mut Vec<T>,
        values: impl for<'a> Fn(&'a T, &str) -> Vec<&'a str>,
    ) -> Markup {
        let chosen = self.chosen();
        items.retain(|item| {
            chosen
                .iter()
                .all(|(facet, value)| value.is_empty() || values(item, facet).contains(value))
        });
        let counts = |facet| {
            let mut counts = BTreeMap::<_, usize>::new();
            items
                .iter()
                .flat_map(|item| values(item, facet))
                .for_each(|value| *counts.entry(value).or_default() += 1);
            let mut counts = Vec::from_iter(counts);
            counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
            counts
        };
        let list = |facet, counts: &[(&str, usize)]| {
            html! {
                ul.plain { @for (value, count) in counts { li { a href=(self.with(path, facet, value)) { (shortened(value, 40)) } " " span.quiet { (count) } } } }
            }
        };
        html! {
            aside aria-label="Filters" { @for (facet, value) in chosen {
                @let counts = counts(facet);
                @if !value.is_empty() { div { h3 { (facet) } strong { (value) } " " a href=(self.with(path, facet, "")) { "Clear" } } }
                @else if !counts.is_empty() {
                    @let (first, more) = counts[..counts.len().min(VALUES.1)].split_at(counts.len().min(VALUES.0));
                    div { h3 { (facet) } (list(facet, first)) @if !more.is_empty() { details { summary { "More" } (list(facet, more)) } } }
                }
            } }
        }
    }
}

fn word(health: Health) -> &'static str {
    ["healthy", "unknown", "degraded", "down"][health as usize]
}

pub fn search_form(text: &str, kept: &[(&str, &str)]) -> Markup {
    html! {
        form.search role="search" action="/tools" {
            input type="search" name="q" value=(text) placeholder="What should the tool do?" aria-label="Search";
            @for (name, value) in kept { @if !value.is_empty() { input type="hidden" name=(name) value=(value); } }
            button { "Search" }
        }
    }
}

pub fn tool_item(entry: &Entry, tool: &ToolSpec, health: Health) -> Markup {
    html! {
        li {
            a href=(tool_url(&entry.record.name, tool.id().name(), &entry.record.version)) { (tool.id()) }
            " " span.quiet { (entry.record.version) } " "
            @if health != Health::Unknown { (badge(health)) " " }
            @if entry.record.status == Status::Deprecated || entry.replacement(tool).is_some() { (badge(Status::Deprecated)) }
            p { (shortened(&tool.contract().description, 200)) }
            p.quiet { (entry.record.owner) @for word in tool.contract().capability.iter().chain(entry.tags(tool)).take(8) { " · " (word) } }
        }
    }
}

pub async fn tools(visitor: Visitor, Asked(asked): Asked<Question>) -> Response {
    let (catalog, mut query) = (
        &*visitor.catalog,
        build!(Discover { text: Some(asked.q.clone()), deprecated: true, down: true }),
    );
    let (scores, warnings) = find(catalog, &mut query).await;
    let mut ids: Vec<_> = scores.tools(catalog, &query, 0).map(|(_, (id, _))| id).collect();
    // A toolset's tags are not among its tools' words.
    let known: std::collections::HashSet<_> =
        if asked.q.is_empty() { Default::default() } else { ids.iter().cloned().collect() };
    let tagged = catalog.having(Facet::Tag, asked.q.trim(), usize::MAX, |it| catalog.is_latest(it));
    ids.extend(
        tagged.into_iter().map(|(_, tool)| tool.id().clone()).filter(|id| !known.contains(id)),
    );
    let one = |id| {
        let (entry, tool) =
            admitted(catalog, &query, id).min_by_key(|(entry, _)| !catalog.is_latest(entry))?;
        Some((entry, tool, catalog.tool_standing(entry, tool).health))
    };
    let mut found: Vec<_> = ids.iter().filter_map(one).collect();
    let filters = asked.narrow("/tools", &mut found, |(entry, tool, health), facet| match facet {
        "health" => vec![word(*health)],
        "toolset" => vec![&entry.record.name],
        "domain" => {
            Vec::from_iter(tool.contract().capability.as_ref().and_then(|it| it.split('.').next()))
        }
        "tag" => entry.tags(tool).map(String::as_str).collect(),
        _ => vec![&entry.record.owner],
    });
    let (shown, pages) = paged(&found, asked.page, |page| asked.with("/tools", "page", page));
    let body = html! {
        h1 { (counted(found.len(), "tool")) }
        (search_form(&asked.q, &asked.chosen()))
        @for warning in &warnings { p.warning { (sentence(warning)) } }
        div.browse {
            div {
                @if found.is_empty() { p { "No tool matches. Try other words, or clear a filter." } }
                ul.results { @for (entry, tool, health) in shown { (tool_item(entry, tool, *health)) } }
                (pages)
            }
            (filters)
        }
    };
    layout::page("Tools", Some(&visitor.session), body)
}

pub async fn toolsets(visitor: Visitor, Asked(asked): Asked<Question>) -> Response {
    let catalog = &visitor.catalog;
    let mut found: Vec<_> = catalog
        .live()
        .filter(|it| catalog.is_latest(it))
        .map(|it| (it, catalog.summary(it)))
        .collect();
    let filters = asked.narrow("/toolsets", &mut found, |(entry, summary), facet| match facet {
        "health" => vec![word(summary.health)],
        "tag" => entry.contract.outline.tags().iter().map(String::as_str).collect(),
        "owner" => vec![&summary.owner],
        _ => Vec::new(),
    });
    let (shown, pages) = paged(&found, asked.page, |page| asked.with("/toolsets", "page", page));
    let body = html! {
        h1 { (counted(found.len(), "toolset")) }
        div.browse {
            div {
                ul.results { @for (_, it) in shown {
                    li {
                        (toolset_link(&it.name, &it.version)) " " @if it.health != Health::Unknown { (badge(it.health)) }
                        p { (shortened(&it.description, 200)) }
                        p.quiet { (it.owner) " · " (counted(it.tool_count, "tool")) " · " (it.kind) }
                    }
                } }
                (pages)
            }
            (filters)
        }
    };
    layout::page("Toolsets", Some(&visitor.session), body)
}
