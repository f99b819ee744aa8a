//! A toolset's versions, and what changed between two of them.

use std::sync::Arc;

use maud::{Markup, html};
use serde::Deserialize;
use toolwright_client::api::Status;
use toolwright_contract::diff::{self, Report};

use super::{
    layout::{self, Asked, Page, badge, sentence, tool_url, toolset_link, url, when},
    sign_in::Visitor,
};
use crate::{
    catalog::{Entry, shown},
    error::{Result, blocking},
};

const MOST_VERSIONS: usize = 100;

async fn compare(visitor: &Visitor, old: &Entry, new: &Entry) -> Result<Report> {
    let (old, new) = (old.contract.clone(), new.contract.clone());
    let _turn = visitor
        .session
        .replica
        .publishing
        .take(&format!("page {}", visitor.session.principal()))
        .await;
    blocking(move || Ok(diff::compare(&old.unlike(&new)?, &new.unlike(&old)?))).await
}

fn compare_url(old: &Entry, new: &Entry) -> String {
    url(
        "/compare",
        &[
            ("toolset", &new.record.name),
            ("from", &old.record.version),
            ("to", &new.record.version),
        ],
    )
}

/// With `tool`, each version leads to that tool's page.
pub async fn list(visitor: &Visitor, current: &Entry, tool: Option<&str>) -> Result<Markup> {
    let all = visitor.catalog.versions(&current.record.name);
    let before = all.iter().find(|it| it.version < current.version);
    let report = match before {
        Some(before) => Some((before, compare(visitor, before, current).await?)),
        None => None,
    };
    Ok(html! {
        ul.plain { @for (at, entry) in all.iter().enumerate().take(MOST_VERSIONS) {
            @let record = &entry.record;
            li {
                @match tool.filter(|it| entry.has(it)) {
                    _ if entry.version == current.version => strong { (record.version) },
                    Some(tool) => a href=(tool_url(&record.name, tool, &record.version)) { (record.version) },
                    None => { a href=(url("/toolset", &[("name", &record.name), ("version", &record.version)])) { (record.version) } @if tool.is_some() { span.quiet { " without this tool" } } },
                }
                " " (badge(record.status)) " "
                span.quiet { @match (record.status, record.offline_at) {
                    (Status::Active, _) | (_, None) => { "published " (when(record.published_at, visitor.now)) }
                    (_, Some(end)) => { "offline " (when(end, visitor.now)) }
                } }
                @if let Some(older) = all.get(at + 1) { " " a href=(compare_url(older, entry)) { "Changes" } }
            }
        } }
        @if let Some((before, report)) = &report {
            h3 { "From " (before.record.version) " to " (current.record.version) }
            (changes(report, 8))
            @if report.changes.len() > 8 { p { a href=(compare_url(before, current)) { "See all " (report.changes.len()) " changes" } } }
        }
    })
}

fn changes(report: &Report, most: usize) -> Markup {
    let mut changes: Vec<_> = report.changes.iter().collect();
    changes.sort_by_key(|it| (!it.drops_guard, std::cmp::Reverse(it.impact)));
    html! {
        @if changes.is_empty() { p.quiet { "Nothing changed." } }
        ul.plain.changes { @for change in changes.iter().take(most) {
            li {
                @if change.drops_guard { span.badge.down { "guard dropped" } " " }
                @if change.is_breaking() { span.badge.down { "breaking" } " " }
                @if let Some(tool) = &change.tool { strong { (tool) } " " }
                (sentence(&change.message))
                @if let Some([old, new]) = change.values.as_deref() { pre { @if !old.is_null() && old != "" { "- " (old) "\n" } "+ " (new) } }
                @if let Some(witness) = &change.witness { p.quiet { "For example " code { (layout::shortened(&witness.to_string(), 2000)) } } }
            }
        } }
    }
}

#[derive(Deserialize)]
pub struct Pair {
    toolset: String,
    from: Option<String>,
    to: Option<String>,
}

pub async fn page(visitor: Visitor, Asked(pair): Asked<Pair>) -> Page {
    let find =
        |version: &Option<String>| shown(&visitor.catalog, &pair.toolset, version.as_deref());
    let (old, new) = (find(&pair.from)?, find(&pair.to)?);
    let report = compare(&visitor, old, new).await?;
    let choice = |name: &str, chosen: &Arc<Entry>| {
        html! {
            label { (name) " " select name=(name.to_lowercase()) {
                @for it in visitor.catalog.versions(&pair.toolset) { option selected[it.version == chosen.version] { (it.record.version) } }
            } } " "
        }
    };
    let body = html! {
        h1 { "Changes in " (toolset_link(&pair.toolset, "")) }
        form { input type="hidden" name="toolset" value=(pair.toolset); (choice("From", old)) (choice("To", new)) button { "Compare" } }
        h2 { "Verdict: " (report.verdict()) }
        (changes(&report, 2000))
    };
    Ok(layout::page("Changes", Some(&visitor.session), body))
}
