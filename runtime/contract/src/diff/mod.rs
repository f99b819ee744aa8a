//! Says whether a change to a contract breaks its callers, and whether one tool can feed another.
//!
//! Each schema is read into a graph (`expand`, `read`, `shape`), closed or opened as callers see
//! it. Two graphs are walked side by side (`walk`), and `jsonschema`'s algebra decides whatever
//! their structure does not. A gap is reported with a validated witness (`examples`, `finding`).
//! Invariant: only a proof makes a change compatible; running out of budget never does.

mod alike;
mod change;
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

pub use change::{Change, Impact, Side};
#[doc(hidden)]
pub use drift::{drift, stops};
#[doc(hidden)]
pub use guards::lost_guards;
pub use report::{Report, Verdict};
pub use toolsets::{compare, compare_listings};
pub use version::VersionError;
pub use wiring::{Misfit, Wiring, WiringError, wire};
