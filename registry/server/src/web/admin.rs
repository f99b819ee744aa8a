//! The policy, the tokens and the audit log, and the switch of each tool.

use std::collections::BTreeMap;

use axum::{
    Form,
    response::{IntoResponse, Redirect},
};
use maud::html;
use serde::Deserialize;
use toolwright::ToolId;
use toolwright_client::api::ApiError;

use super::{
    layout::{self, Asked, PAGE_SIZE, Page, paged, table, tool_url, url, when},
    sign_in::Visitor,
};
use crate::error::invalid;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Place {
    page: usize,
    /// The number of the newest entry to show of the audit log.
    until: Option<u64>,
}

pub async fn page(visitor: Visitor, Asked(place): Asked<Place>) -> Page {
    let (session, now) = (&visitor.session, visitor.now);
    let (policy, tokens) = (session.policy().await?, session.tokens().await?);
    let (tokens, pages) =
        paged(&tokens, place.page, |page| url("/admin", &[("page", page)]) + "#tokens");
    // The log is read by number, so its end is found by halving.
    let (mut last, mut beyond) = (0, place.until.unwrap_or(1 << 32));
    while last < beyond {
        let middle = last + (beyond - last) / 2;
        let is_past =
            session.replica.store.audit(middle, 1).await.map_err(ApiError::from)?.is_empty();
        (last, beyond) = if is_past { (last, middle) } else { (middle + 1, beyond) };
    }
    let older = last.saturating_sub(PAGE_SIZE as u64);
    let audit = session.audit(older).await?;
    let body = html! {
        h1 { "Admin" }
        section #policy {
            h2 { "Policy" }
            pre tabindex="0" { (format!("{:#}", serde_json::json!(policy))) }
            p.quiet { "Change it with " code { "toolwright policy FILE" } ". A tool's own page switches it off and on." }
        }
        section #tokens {
            h2 { "Tokens" }
            (table(&["Id", "Principal", "Role", "Groups", "Made", "Ends"], html! { @for it in tokens {
                tr {
                    td { code { (it.id) } } td { (it.principal) } td { (it.role) } td { (it.groups.join(", ")) } td { (when(it.created_at, now)) }
                    td { @if it.revoked_at.is_some() { "revoked " } @if let Some(end) = it.revoked_at.or(it.expires_at) { (when(end, now)) } @else { "never" } }
                }
            } }))
            (pages)
        }
        section #audit {
            h2 { "Audit log" }
            (table(&["When", "Who", "Did", "To", "Detail"], html! { @for it in audit.iter().take(PAGE_SIZE).rev().filter(|it| it.number <= last) {
                tr {
                    td { (when(it.at, now)) } td { (it.principal.as_deref().unwrap_or("the registry")) } td { (it.action.replace('_', " ")) }
                    td { (it.subject) } td { (it.detail.as_deref().unwrap_or_default()) }
                }
            } }))
            @if older > 0 { p { a href={ "/admin?until=" (older) "#audit" } { "Older entries" } } }
        }
    };
    Ok(layout::page("Admin", Some(&visitor.session), body))
}

pub async fn switch(mut visitor: Visitor, Form(fields): Form<BTreeMap<String, String>>) -> Page {
    visitor.check(&fields).await?;
    let (is_off, tool) = (
        fields.contains_key("off"),
        fields.get("off").or(fields.get("on")).cloned().unwrap_or_default(),
    );
    let id: ToolId = tool.parse().map_err(invalid)?;
    let switched = visitor.session.edit_policy(true, move |mut policy| {
        policy.disabled.retain(|it| *it != tool);
        policy.disabled.extend(is_off.then(|| tool.clone()));
        policy
    });
    switched.await?;
    if !is_off && visitor.session.replica.cached().rules.ruling(&id).is_disabled {
        return Err(invalid(
            "a pattern in the policy's `disabled` names this tool too; change the policy",
        )
        .into());
    }
    Ok(Redirect::to(&tool_url(id.toolset(), id.name(), "")).into_response())
}
