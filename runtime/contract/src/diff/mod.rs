//! Says whether a change to a contract breaks its callers, and whether one tool can feed another.
//!
//! Each schema is read into a graph (`expand`, `read`, `shape`), closed or opened as callers see
//! it. Two graphs are walked side by side (`walk`), and `jsonschema`'s algebra decides whatever
//! their structure does not. A gap is reported with a validated witness (`examples`, `finding`).
//! Invariant: only a proof makes a change compatible; running out of budget never does.

mod alike;
mod drift;
mod examples;
mod expand;
mod finding;
mod guards;
mod notes;
mod pattern;
mod read;
mod report;
mod schemas;
mod shape;
#[cfg(test)]
mod tests;
mod tool;
mod toolsets;
mod version;
mod walk;
mod wiring;

#[doc(hidden)]
pub use drift::{drift, stops};
#[doc(hidden)]
pub use guards::lost_guards;
pub use report::{Change, Impact, Report, Side, Verdict};
pub use toolsets::{compare, compare_listings};
pub use version::VersionError;
pub use wiring::{Misfit, Wiring, WiringError, wire};

/// Whether a keyword only describes, and refuses no value.
fn is_wording(keyword: &str) -> bool {
    matches!(
        keyword,
        "title" | "description" | "$comment" | "examples" | "default" | "format" | "deprecated"
    )
}

/// A value as JSON of at most `most` characters.
fn clip(value: &serde_json::Value, most: usize) -> String {
    let text = value.to_string();
    text.char_indices()
        .nth(most)
        .map_or_else(|| text.clone(), |(end, _)| format!("{}…", &text[..end]))
}
