//! One version of one tool.

use std::sync::Arc;

use axum::{extract::Query, response::Response};
use heck::ToUpperCamelCase;
use maud::{Markup, html};
use serde::Deserialize;
use toolwright::ToolSpec;
use toolwright_client::api::{Code, Health, Role};

use super::{
    call::{self, Attempt},
    graph,
    layout::{self, Failure, badge},
    schema,
    sign_in::Visitor,
    versions,
};
use crate::{
    catalog::{Catalog, Entry},
    error::{Result, internal},
    session::read::shown,
};

#[derive(Deserialize)]
pub struct Which {
    toolset: String,
    name: String,
    /// The latest if left out.
    version: Option<String>,
}

/// A tool, and the catalog that it was found in.
#[derive(Clone)]
pub struct Subject {
    pub catalog: Arc<Catalog>,
    pub entry: Arc<Entry>,
    pub tool: ToolSpec,
    pub now: u64,
}

impl Subject {
    pub async fn find(visitor: &Visitor, which: &Which) -> Result<Self> {
        let (catalog, now) = visitor.session.replica.current().await?;
        visitor.session.check(&catalog, Role::Agent)?;
        let entry = shown(&catalog, &which.toolset, which.version.as_deref())?.clone();
        let tool = ToolSpec::new(&entry.record.name, entry.contract.whole_tool(&which.name)?)
            .map_err(internal)?;
        Ok(Self { catalog, entry, tool, now })
    }
}

pub async fn page(visitor: Visitor, Query(which): Query<Which>) -> Result<Response, Failure> {
    render(&visitor, Subject::find(&visitor, &which).await?, Attempt::default()).await
}

pub async fn render(
    visitor: &Visitor,
    subject: Subject,
    attempt: Attempt,
) -> Result<Response, Failure> {
    let Subject { catalog, entry, tool, .. } = &subject;
    let (summary, state, contract) =
        (catalog.summary(entry), catalog.tool_state(entry, tool), tool.contract());
    let compared = subject.clone();
    let versions =
        tokio::task::spawn_blocking(move || versions::list(&compared)).await.map_err(internal)?;
    let hidden: Vec<_> = contract.injected.keys().map(String::as_str).collect();
    let traits = [
        (contract.is_idempotent(), "is idempotent"),
        (contract.confirmation.is_some(), "needs approval"),
        (contract.paging.is_some(), "comes in pages"),
    ];
    let traits: Vec<_> =
        traits.iter().filter(|(holds, _)| *holds).map(|(_, words)| *words).collect();
    let body = html! {
        h1 { (tool.id()) " " span.quiet { (summary.version) } }
        @if let Some(title) = &contract.title { p { strong { (title) } } }
        p.text { (contract.description) }
        @for warning in &summary.warnings { p.warning { (warning) } }
        @if let Some(other) = &state.replacement { p.warning { "This tool is deprecated. Use instead: " (other) } }
        dl {
            dt { "Owner" } dd { (summary.owner) }
            dt { "Health" } dd { (badge(state.health)) @if let Some(reason) = &state.health_reason { " " (reason) }
                @else if state.health == Health::Unknown { " There is nothing to probe, or no verdict yet." } }
            @if let Some(capability) = &contract.capability { dt { "Capability" } dd { (capability) } }
            @if !traits.is_empty() { dt { "A call" } dd { (traits.join(", ")) } }
        }
        div.columns {
            div {
                section #arguments { h2 { "Arguments" } (schema::render(&contract.input_schema, &hidden)) }
                section #result { h2 { "Result" } (schema::render(&contract.output_schema, &[])) }
                @if let Some(data) = &contract.server_data_schema {
                    section { h2 { "Server-only data" } (schema::render(data, &[])) }
                }
                @if !entry.is_offline() { section #try { h2 { "Try it" } (call::form(visitor, &subject, attempt)) } }
            }
            div {
                section #use { h2 { "Use it" } pre { (declaration(&summary.name, &summary.version)) } }
                section #versions { h2 { "Versions" } (versions) }
                section #dependencies { h2 { "Dependencies" } (graph::draw(&subject)) }
                section #callers { h2 { "Callers" } (callers(visitor, entry).await?) }
            }
        }
    };
    Ok(layout::page(&tool.id().to_string(), Some(visitor), body))
}

fn declaration(toolset: &str, version: &str) -> String {
    let ident: String =
        toolset.to_upper_camel_case().chars().filter(char::is_ascii_alphanumeric).collect();
    let is_usable = ident.starts_with(|first: char| first.is_ascii_alphabetic())
        && !["Self", "Company"].contains(&&*ident);
    let lead = if is_usable { "" } else { "Tools" };
    let version = version.split('+').next().unwrap_or(version);
    format!(
        "toolset! {{ pub {lead}{ident} = from_registry(Company, {toolset:?}) {{ pin: \"^{version}\" }} }}"
    )
}

async fn callers(visitor: &Visitor, entry: &Entry) -> Result<Markup> {
    let impact = match visitor.session.impact(&entry.record.name, &entry.record.version).await {
        Err(refusal) if refusal.code == Code::Forbidden => {
            return Ok(html! { p.quiet { "Only its owner and admins see who calls it." } });
        }
        other => other?,
    };
    Ok(html! {
        @if impact.callers.is_empty() { p.quiet { "Nobody has called this version in the last 30 days." } }
        @else {
            table {
                caption.quiet { "Of this version's tools, in the last 30 days" }
                tr { th { "Caller" } th { "Calls ever" } th { "Last call" } }
                @for caller in impact.callers.iter().take(100) {
                    tr { td { (caller.principal) } td { (caller.calls) } td { (versions::day(caller.last_call)) } }
                }
            }
        }
        @if impact.contract_violations > 0 { p.warning { "Results that broke the contract: " (impact.contract_violations) } }
    })
}
