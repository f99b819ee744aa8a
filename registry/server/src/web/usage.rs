//! The call log, with charts of it.

use maud::{Markup, html};
use serde::Deserialize;
use toolwright_client::api::{CallQuery, Code, LoggedCall};

use super::{
    layout::{self, Asked, PAGE_SIZE, Page, counted, paged, table, url, when},
    sign_in::Visitor,
};
use crate::{catalog::Entry, error::Result, limits};

const BARS: usize = 30;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Filter {
    principal: String,
    tool: String,
    since: String,
    failed: String,
    cursor: String,
    page: usize,
}

pub async fn page(visitor: Visitor, Asked(filter): Asked<Filter>) -> Page {
    let Filter { principal, tool, since, failed, cursor, page } = &filter;
    let given = |text: &String| Some(text.trim().to_owned()).filter(|it| !it.is_empty());
    let query = build!(CallQuery {
        principal: given(principal),
        tool: given(tool),
        since: given(since),
        failed: !failed.is_empty(),
        cursor: given(cursor),
        limit: Some(limits::PAGE)
    });
    let found = visitor.session.calls(query).await?;
    let link = |cursor: &str, page: &str| {
        url(
            "/usage",
            &[
                ("principal", principal),
                ("tool", tool),
                ("since", since),
                ("failed", failed),
                ("cursor", cursor),
                ("page", page),
            ],
        )
    };
    let (shown, pages) = paged(&found.calls, *page, |page| link(cursor, page));
    let body = html! {
        h1 { "Usage" }
        form.filters {
            label { "Principal" input name="principal" value=(principal); }
            label { "Tool or toolset" input name="tool" value=(tool); }
            label { "Since" input name="since" value=(since) placeholder="1d"; }
            label { input type="checkbox" name="failed" value="yes" checked[!failed.is_empty()]; " Only failures" }
            button { "Filter" }
        }
        @if found.calls.is_empty() { p { "No call matches. You see your own calls, and those of your toolsets." } }
        @else {
            (charts(&found.calls, visitor.now))
            (table(&["When", "Principal", "Tool", "Version", "Outcome", "Took", "Approved by"], html! { @for call in shown {
                tr {
                    td { (when(call.time, visitor.now)) } td { (call.principal) } td { a href=(url("/usage", &[("tool", &call.tool)])) { (call.tool) } }
                    td { (call.version.as_deref().unwrap_or_default()) }
                    td.(if call.outcome == "ok" { "healthy" } else { "down" }) { (call.outcome.replace('_', " ")) }
                    td { (call.duration_ms) " ms" } td { (call.approved_by.as_deref().unwrap_or_default()) }
                }
            } }))
        }
        (pages)
        @if let Some(older) = &found.next_cursor { p { a href=(link(older, "")) { "Older calls" } } }
    };
    Ok(layout::page("Usage", Some(&visitor.session), body))
}

/// `calls` is newest first, and not empty.
fn charts(calls: &[LoggedCall], now: u64) -> Markup {
    let (last, first) = (calls[0].time, calls[calls.len() - 1].time);
    let mut bars = vec![Vec::new(); BARS];
    for call in calls {
        let place = (call.time.as_millis() - first.as_millis()) * BARS as u64
            / (last.as_millis() - first.as_millis() + 1);
        bars[place as usize].push(call);
    }
    bars.iter_mut().for_each(|bar| bar.sort_by_key(|call| call.duration_ms));
    let chart = |title: &str, class: &str, unit: &str, of: fn(&[&LoggedCall]) -> u64| {
        let heights: Vec<_> = bars.iter().map(|bar| of(bar)).collect();
        let most = heights.iter().copied().max().unwrap_or(0);
        html! {
            figure.(class) {
                figcaption { (title) span.quiet { " up to " (most) (unit) } }
                svg viewBox="0 0 300 60" role="img" aria-label={ (title) " over time" } {
                    @for (at, value) in heights.iter().enumerate() {
                        @let height = 1 + value * 59 / most.max(1);
                        rect x=(at * 10) y=(60 - height) width="8" height=(height) { title { (value) (unit) } }
                    }
                }
            }
        }
    };
    html! {
        div.charts {
            (chart("Calls", "type", "", |bar| bar.len() as u64))
            (chart("Failures", "down", "", |bar| bar.iter().filter(|it| it.outcome != "ok").count() as u64))
            (chart("Latency, 95th percentile", "degraded", " ms", |bar| bar.get(bar.len() * 95 / 100).map_or(0, |it| it.duration_ms)))
        }
        p.quiet { (counted(calls.len(), "call")) ", the first " (when(first, now)) " and the last " (when(last, now)) "." }
    }
}

pub async fn callers(visitor: &Visitor, entry: &Entry) -> Result<Markup> {
    let log =
        html! { p { a href=(url("/usage", &[("tool", &entry.record.name)])) { "See the calls" } } };
    let impact = match visitor.session.impact(&entry.record.name, &entry.record.version).await {
        Err(refusal) if refusal.code == Code::Forbidden => {
            return Ok(html! { p.quiet { "Only its owner and admins see who calls it." } (log) });
        }
        other => other?,
    };
    Ok(html! {
        @if impact.callers.is_empty() { p.quiet { "Nobody has called this version in the last 30 days." } }
        @else {
            (table(&["Caller", "Calls of this version", "Last call"], html! { @for caller in impact.callers.iter().take(PAGE_SIZE) {
                tr { td { (caller.principal) } td { (caller.calls) } td { (when(caller.last_call, visitor.now)) } }
            } }))
        }
        @if impact.contract_violations > 0 { p.warning { "Results that broke the contract: " (impact.contract_violations) } }
        (log)
    })
}
