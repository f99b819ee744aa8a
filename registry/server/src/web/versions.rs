//! A toolset's versions, each with what it changed of one tool.

use maud::{Markup, html};
use toolwright_client::api::{Status, Timestamp};
use toolwright_contract::{Toolset, diff};

use super::{
    layout::{badge, tool_url},
    tool::Subject,
};
use crate::catalog::Entry;

/// Each comparison takes time, so a page makes this many, and one for the version that it shows.
const COMPARED: usize = 10;

pub fn list(Subject { catalog, entry: current, tool, now }: &Subject) -> Markup {
    let (name, all) = (tool.id().name(), catalog.versions(tool.id().toolset()));
    let only_this = |entry: &Entry| {
        let tools = entry.contract.whole_tool(name).ok();
        Toolset::new(tool.id().toolset(), tools.into_iter().collect())
    };
    html! {
        ul.versions {
            @for (position, entry) in all.iter().enumerate() {
                @let summary = catalog.summary(entry);
                @let is_current = summary.version == current.record.version;
                li {
                    @if is_current { strong { (summary.version) } }
                    @else if entry.contract.outline.tool(name).is_some() { a href=(tool_url(&summary.name, name, &summary.version)) { (summary.version) } }
                    @else { (summary.version) span.quiet { " without this tool" } }
                    " " (badge(summary.status)) " "
                    span.quiet {
                        @match (summary.status, summary.offline_at) {
                            (Status::Deprecated, Some(end)) => { "offline in " (countdown(end, *now)) ", on " (day(end)) }
                            (Status::Offline, Some(end)) => { "since " (day(end)) }
                            _ => { "published " (day(summary.published_at)) }
                        }
                    }
                    @if let Some(older) = all.get(position + 1).filter(|_| is_current || position < COMPARED) {
                        (changes(&diff::compare(&only_this(older), &only_this(entry))))
                    }
                }
            }
        }
    }
}

fn changes(report: &diff::Report) -> Markup {
    html! {
        ul {
            @for change in report.changes.iter().take(50) {
                li {
                    @if change.is_breaking() { span.badge.down { "breaking" } " " }
                    (change.message)
                    @if let Some(witness) = &change.witness { "; witness: " code { (witness) } }
                }
            }
        }
    }
}

fn countdown(end: Timestamp, now: u64) -> String {
    match end.as_millis().saturating_sub(now).div_ceil(60_000) {
        ..=1 => "a minute".into(),
        minutes @ ..=120 => format!("{minutes} minutes"),
        minutes @ ..=2880 => format!("{} hours", minutes.div_ceil(60)),
        minutes => format!("{} days", minutes.div_ceil(1440)),
    }
}

pub fn day(time: Timestamp) -> Markup {
    let whole = time.to_string();
    html! { time datetime=(whole) title=(whole) { (whole.split('T').next().unwrap_or_default()) } }
}
