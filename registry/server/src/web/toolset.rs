//! One version of one toolset.

use std::collections::BTreeSet;

use maud::{Markup, html};
use serde::Deserialize;
use toolwright::Drift;
use toolwright_client::api::Status;

use super::{
    browse::tool_item,
    layout::{
        self, Asked, Page, badge, counted, paged, sentence, table, tool_url, toolset_link, url,
        when,
    },
    sign_in::Visitor,
    usage, versions,
};
use crate::catalog::{Entry, shown};

#[derive(Deserialize)]
pub struct Which {
    pub name: String,
    pub version: Option<String>,
    #[serde(default)]
    pub page: usize,
}

pub async fn page(visitor: Visitor, Asked(which): Asked<Which>) -> Page {
    let catalog = &visitor.catalog;
    let entry = shown(catalog, &which.name, which.version.as_deref())?;
    let (summary, tools) = (catalog.summary(entry), entry.contract.tools());
    let (name, version) = (&*summary.name, &*summary.version);
    let (listed, pages) = paged(tools, which.page, |page| {
        url("/toolset", &[("name", name), ("version", version), ("page", page)])
    });
    let others = |found: Vec<(&Entry, _)>| {
        found
            .into_iter()
            .map(|(it, _)| it.record.name.clone())
            .filter(|it| it != name)
            .collect::<Vec<_>>()
    };
    let needs: BTreeSet<_> = tools
        .iter()
        .flat_map(|it| &it.contract().depends_on)
        .flat_map(|it| others(catalog.providers(it)))
        .collect();
    let needed: BTreeSet<_> = tools
        .iter()
        .flat_map(|it| &it.contract().capability)
        .flat_map(|it| others(catalog.dependants(it)))
        .collect();
    let body = html! {
        h1 { (name) " " span.quiet { (version) } }
        p.text { (summary.description) }
        (notice(&visitor, entry))
        dl {
            dt { "Owner" } dd { a href=(url("/toolsets", &[("owner", &summary.owner)])) { (summary.owner) } }
            @if !entry.is_offline() { dt { "Health" } dd { (badge(summary.health)) " " @if let Some(why) = &summary.health_reason { (sentence(why)) } } }
            dt { "Runs by" } dd { (summary.kind) }
            dt { "Published" } dd { (when(summary.published_at, visitor.now)) }
        }
        (drift(&entry.findings(), version))
        div.columns {
            section #tools {
                h2 { (counted(tools.len(), "tool")) }
                ul.results { @for tool in listed { (tool_item(entry, tool, if entry.is_offline() { Default::default() } else { catalog.tool_standing(entry, tool).health })) } }
                (pages)
            }
            div {
                section #versions { h2 { "Versions" } (versions::list(&visitor, entry, None).await?) }
                @if visitor.session.manages(&entry.record) && !entry.record.runner.kind.runs_in_consumer() {
                    section #instances {
                        h2 { "Instances" }
                        (table(&["Address", "Health"], html! { @for at in entry.instances() {
                            @let standing = entry.standing_at(at, None);
                            tr { td { (at.url) } td { (badge(standing.health)) " " (standing.reason.unwrap_or_default()) } }
                        } }))
                    }
                }
                section #dependencies {
                    h2 { "Dependencies" }
                    @if needs.is_empty() && needed.is_empty() { p.quiet { "It needs no other toolset, and none needs it." } }
                    @for (words, names) in [("It needs", &needs), ("It is needed by", &needed)] {
                        @if !names.is_empty() { p { (words) @for name in names { " " (toolset_link(name, "")) } } }
                    }
                }
                section #callers { h2 { "Callers" } (usage::callers(&visitor, entry).await?) }
            }
        }
    };
    Ok(layout::page(name, Some(&visitor.session), body))
}

/// Says if a version is offline, deprecated or not the latest.
pub fn notice(visitor: &Visitor, entry: &Entry) -> Markup {
    let (record, latest) = (
        &entry.record,
        visitor.catalog.latest(&entry.record.name).filter(|it| it.version != entry.version),
    );
    let instead = html! { @if let Some(it) = latest { " The latest is " (toolset_link(&it.record.name, &it.record.version)) "." } };
    html! {
        @match (record.status, record.offline_at.map(|date| when(date, visitor.now))) {
            (Status::Offline, Some(date)) => p.problem role="alert" { "This version went offline " (date) ", and cannot be called." (instead) },
            (Status::Deprecated, Some(date)) => p.warning { "This version is deprecated, and goes offline " (date) "." (instead) },
            _ => @if latest.is_some() { p.quiet { (instead) } },
        }
    }
}

pub fn drift(findings: &[Drift], version: &str) -> Markup {
    html! {
        @if !findings.is_empty() {
            section #drift {
                h2 { "Drift" }
                ul { @for it in findings.iter().take(100) { li.text { a href=(tool_url(&it.toolset, &it.tool, version)) { (it.tool) } " " (sentence(&it.message)) } } }
            }
        }
    }
}
