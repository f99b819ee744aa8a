//! What is here, and what needs attention.

use std::{cmp::Reverse, collections::BTreeSet};

use axum::{
    extract::RawQuery,
    response::{IntoResponse, Redirect, Response},
};
use maud::{Markup, html};
use toolwright_client::api::{Health, Status, Summary};

use super::{
    browse::search_form,
    layout::{self, Asked, badge, counted, paged, sentence, table, toolset_link, url, when},
    sign_in::Visitor,
};

const SHOWN: usize = 8;

/// Each live version that is not well or has drifted, the worst first, with why.
fn troubled(visitor: &Visitor) -> Vec<(Summary, String)> {
    let trouble = |entry| {
        let summary = visitor.catalog.summary(entry);
        let drift = || {
            Some(format!(
                "it has {} of drift",
                counted(Some(entry.findings().len()).filter(|it| *it > 0)?, "finding")
            ))
        };
        let why = summary.health_reason.clone().or_else(drift)?;
        Some((summary, why))
    };
    let mut all: Vec<_> = visitor.catalog.live().map(|it| &**it).filter_map(trouble).collect();
    all.sort_by_key(|(summary, _)| Reverse(summary.health));
    all
}

fn troubles(all: &[(Summary, String)]) -> Markup {
    html! {
        @if all.is_empty() { p.quiet { "Nothing is down, degraded or drifting." } }
        ul.results { @for (it, why) in all {
            li { (toolset_link(&it.name, &it.version)) " " (badge(it.health)) " " span.quiet { (it.owner) } p { (sentence(why)) } }
        } }
    }
}

fn sunsets(visitor: &Visitor, most: usize) -> Markup {
    let mut leaving: Vec<_> =
        visitor.catalog.live().filter_map(|it| Some((it.record.offline_at?, &it.record))).collect();
    leaving.sort_by_key(|(date, _)| *date);
    html! {
        @if leaving.is_empty() { p.quiet { "No version is deprecated." } }
        ul.plain { @for (date, it) in leaving.iter().take(most) { li { (toolset_link(&it.name, &it.version)) " " span.quiet { (when(*date, visitor.now)) } } } }
    }
}

pub async fn page(visitor: Visitor, RawQuery(query): RawQuery) -> Response {
    if let Some(query) = query.filter(|it| !it.is_empty()) {
        return Redirect::to(&format!("/tools?{query}")).into_response();
    }
    let (catalog, troubled) = (&visitor.catalog, troubled(&visitor));
    let latest: Vec<_> = catalog.live().filter(|it| catalog.is_latest(it)).collect();
    let owners: BTreeSet<_> = latest.iter().map(|it| &it.record.owner).collect();
    let down = troubled.iter().filter(|(it, _)| it.health == Health::Down).count();
    let counts = [
        ("/tools", counted(latest.iter().map(|it| it.contract.tools().len()).sum(), "tool")),
        ("/toolsets", counted(latest.len(), "toolset")),
        ("/toolsets", counted(owners.len(), "owner")),
        ("/status", format!("{down} down")),
    ];
    let mut changed: Vec<_> = catalog.entries.iter().map(|it| &it.record).collect();
    let time = |it: &crate::catalog::Record| {
        it.offline_at.filter(|_| it.status == Status::Offline).unwrap_or(it.published_at)
    };
    changed.sort_by_key(|it| Reverse(time(it)));
    let body = html! {
        h1 { "Find a tool" }
        (search_form("", &[]))
        div.counts { @for (link, count) in &counts { @let (number, noun) = count.split_once(' ').unwrap_or_default(); a href=(link) { strong { (number) } " " (noun) } } }
        @if latest.is_empty() { p { "No tool is offered yet. Add some with " code { "toolwright publish" } "." } }
        div.columns {
            section #attention {
                h2 { "Needs attention" }
                (troubles(&troubled[..troubled.len().min(SHOWN)]))
                @if troubled.len() > SHOWN { p { a href="/status" { "See all " (troubled.len()) } } }
            }
            div {
                section #sunsets { h2 { "Goes offline soon" } (sunsets(&visitor, SHOWN)) }
                section #changed {
                    h2 { "Changed lately" }
                    ul.plain { @for it in changed.iter().take(SHOWN) {
                        li {
                            (toolset_link(&it.name, &it.version))
                            span.quiet { @if it.status == Status::Offline { " went offline " } @else { " was published " } (when(time(it), visitor.now)) }
                        }
                    } }
                }
            }
        }
    };
    layout::page("Home", Some(&visitor.session), body)
}

#[derive(Default, serde::Deserialize)]
#[serde(default)]
pub struct Place {
    page: usize,
}

pub async fn status(visitor: Visitor, Asked(place): Asked<Place>) -> Response {
    let troubled = troubled(&visitor);
    let (shown, pages) = paged(&troubled, place.page, |page| url("/status", &[("page", page)]));
    let count = |health| troubled.iter().filter(|(it, _)| it.health == health).count();
    let body = html! {
        h1 { "Status" }
        (table(&["Live versions", "Down", "Degraded"], html! { tr { td { (visitor.catalog.live().count()) } td { (count(Health::Down)) } td { (count(Health::Degraded)) } } }))
        h2 { "Needs attention" } (troubles(shown)) (pages)
        h2 { "Goes offline" } (sunsets(&visitor, 200))
    };
    layout::page("Status", Some(&visitor.session), body)
}
