//! One version of one tool.

use maud::{Markup, html};
use serde::Deserialize;
use toolwright::ToolSpec;
use toolwright_client::api::{Health, Role};

use super::{
    attempt::{self, Attempt},
    graph,
    layout::{self, Asked, Page, badge, counted, sentence, tool_url, toolset_link, url},
    schema,
    sign_in::Visitor,
    snippets, toolset, usage, versions,
};
use crate::{
    catalog::{Entry, shown},
    error::blocking,
};

const SIBLINGS: usize = 30;

#[derive(Deserialize)]
pub struct Which {
    pub toolset: String,
    pub name: Option<String>,
    /// The latest if left out.
    pub version: Option<String>,
}

pub async fn page(visitor: Visitor, Asked(Which { toolset, name, version }): Asked<Which>) -> Page {
    match name {
        Some(_) => render(&visitor, &Which { toolset, name, version }, &Attempt::default()).await,
        None => {
            toolset::page(visitor, Asked(toolset::Which { name: toolset, version, page: 1 })).await
        }
    }
}

/// Why the visitor cannot call it just now.
async fn obstacle(visitor: &Visitor, entry: &Entry, tool: &ToolSpec) -> Option<String> {
    let (session, standing) = (&visitor.session, entry.probed_standing(Some(tool.id().name())));
    let lacking = tool
        .contract()
        .labels()
        .find(|it| !session.token.labels.contains_key(*it) && !session.may_set(it));
    match (standing.is_down(), lacking) {
        _ if entry.record.runner.kind.runs_in_consumer() => {
            Some("it runs in an agent's own process".into())
        }
        (true, _) => standing.reason,
        (_, Some(label)) => {
            Some(format!("it needs the label `{label}`, which your token neither has nor may set"))
        }
        _ if entry.rulings.of(tool.id().name()).limits.is_empty() => None,
        _ => session
            .check_quotas(&visitor.catalog, entry, tool.id())
            .await
            .err()
            .map(|it| it.message),
    }
}

pub async fn render(visitor: &Visitor, which: &Which, attempt: &Attempt) -> Page {
    let (catalog, name) = (&visitor.catalog, which.name.as_deref().unwrap_or_default());
    let entry = shown(catalog, &which.toolset, which.version.as_deref())?;
    let tool = &ToolSpec::accepted(&entry.record.name, entry.contract.whole_tool(name)?);
    let (record, state, contract) =
        (&entry.record, catalog.tool_state(entry, tool), tool.contract());
    let (sampled, obstacle) = (tool.clone(), obstacle(visitor, entry, tool).await);
    let example = blocking(move || Ok(snippets::arguments(&sampled))).await?;
    let hidden: Vec<_> = contract.injected.keys().map(String::as_str).collect();
    let traits = [
        (contract.is_idempotent(), "is idempotent"),
        (contract.confirmation.is_some(), "needs approval"),
        (contract.paging.is_some(), "comes in pages"),
    ];
    let traits: Vec<_> =
        traits.iter().filter(|(holds, _)| *holds).map(|(_, words)| *words).collect();
    let learned = entry
        .shapes
        .get(name)
        .map(|it| &it.shape)
        .filter(|it| it.is_data() && contract.promises_nothing());
    let siblings = entry.contract.tools().iter().map(|it| it.id().name()).filter(|it| *it != name);
    let body = html! {
        p.quiet { a href="/toolsets" { "Toolsets" } " / " (toolset_link(&record.name, &record.version)) }
        h1 { (tool.id()) " " span.quiet { (record.version) } }
        @if let Some(title) = &contract.title { p { strong { (title) } } }
        p.text { (contract.description) }
        (toolset::notice(visitor, entry))
        @if let Some(other) = &state.replacement { p.warning { "This tool is deprecated. Use instead: " (other) } }
        @if let Some(why) = obstacle.filter(|_| !entry.is_offline()) { p.problem #obstacle { "You cannot call this tool just now. " (sentence(&why)) } }
        dl {
            dt { "Owner" } dd { (record.owner) }
            @if !entry.is_offline() {
                dt { "Health" } dd { (badge(state.health)) " " @if let Some(reason) = &state.health_reason { (sentence(reason)) }
                    @else if state.health == Health::Unknown { "There is nothing to probe, or no verdict yet." } }
            }
            @if let Some(capability) = &contract.capability { dt { "Capability" } dd { (capability) } }
            @if entry.tags(tool).next().is_some() { dt { "Tags" } dd { @for tag in entry.tags(tool) { a href=(url("/tools", &[("tag", tag)])) { (tag) } " " } } }
            @if !traits.is_empty() { dt { "A call" } dd { (traits.join(", ")) } }
        }
        (toolset::drift(&Vec::from_iter(entry.drift(name).cloned()), &record.version))
        div.columns {
            div {
                section #arguments { h2 { "Arguments" } (schema::render(&contract.input_schema, &hidden)) }
                section #result {
                    h2 { "Result" }
                    @if let Some(shape) = learned {
                        p.quiet { "It promises no fields. These were learned from " (counted(shape.results() as usize, "result")) "." }
                        (schema::render(&shape.schema(), &[]))
                    } @else if contract.returns_content() { p.quiet { "Text, images or documents, with no promised fields." } }
                    @else { (schema::render(&contract.output_schema, &[])) }
                }
                @if let Some(data) = &contract.server_data_schema { section { h2 { "Server-only data" } (schema::render(data, &[])) } }
                section #try {
                    @if !entry.is_offline() { h2 { "Try it" } (attempt::form(visitor, entry, tool, &example, attempt)) }
                    (attempt::outcome(attempt))
                }
            }
            div {
                @if !entry.is_offline() { section #use { h2 { "Use it" } (snippets::render(&visitor.base_url, entry, tool, &example)) } }
                section #versions { h2 { "Versions" } (versions::list(visitor, entry, Some(name)).await?) }
                @if entry.contract.tools().len() > 1 {
                    section #siblings {
                        h2 { "In the same toolset" }
                        p.words { @for other in siblings.take(SIBLINGS) { a href=(tool_url(&record.name, other, &record.version)) { (other) } " " } }
                    }
                }
                section #dependencies { h2 { "Dependencies" } (graph::draw(catalog, entry, tool)) }
                section #callers { h2 { "Callers" } (usage::callers(visitor, entry).await?) }
                @if visitor.session.role() == Role::Admin { (switch(visitor, entry, tool)) }
            }
        }
    };
    Ok(layout::page(&tool.id().to_string(), Some(&visitor.session), body))
}

fn switch(visitor: &Visitor, entry: &Entry, tool: &ToolSpec) -> Markup {
    let is_off = entry.rulings.of(tool.id().name()).is_disabled;
    html! {
        section #switch {
            h2 { "For admins" }
            form.fields method="post" action="/admin" {
                (visitor.proof())
                button name=(if is_off { "on" } else { "off" }) value=(tool.id()) { @if is_off { "Switch on" } @else { "Switch off for everybody" } }
            }
        }
    }
}
