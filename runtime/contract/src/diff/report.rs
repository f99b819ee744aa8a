//! What a comparison found, as data, JSON and text.

use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::json;

use super::{
    alike::write_changes,
    change::{Change, Impact, plain},
};
use crate::Problem;

/// What a new version means for the callers of the old one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Nothing changed.
    Identical,
    /// Every change is proved harmless.
    Compatible,
    /// Nothing is proved to break, but something may. It counts as breaking.
    Undecided,
    /// Something breaks.
    Breaking,
}

impl Verdict {
    /// Whether it is breaking or undecided.
    pub fn is_breaking(self) -> bool {
        matches!(self, Self::Breaking | Self::Undecided)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Identical => "identical",
            Self::Compatible => "compatible",
            Self::Undecided => "undecided",
            Self::Breaking => "breaking",
        })
    }
}

/// Every difference between two versions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// By toolset and tool, the gravest of each tool first.
    pub changes: Vec<Change>,
    /// What limits the comparison, such as a tool that is unusable in both versions.
    pub warnings: Vec<Problem>,
}

impl Report {
    /// The verdict of the gravest change.
    pub fn verdict(&self) -> Verdict {
        match self.impact() {
            None => Verdict::Identical,
            Some(Impact::Wording | Impact::Addition) => Verdict::Compatible,
            Some(Impact::Undecided) => Verdict::Undecided,
            Some(Impact::Breaking) => Verdict::Breaking,
        }
    }

    /// Whether any change removes or weakens a guard.
    pub fn drops_guards(&self) -> bool {
        self.changes.iter().any(|change| change.drops_guard)
    }

    pub(super) fn impact(&self) -> Option<Impact> {
        self.changes.iter().map(|change| change.impact).max()
    }

    pub(super) fn add(&mut self, toolset: &str, tool: Option<&str>, mut changes: Vec<Change>) {
        changes.sort_by_key(|change| std::cmp::Reverse(change.impact));
        let place =
            |change| Change { toolset: toolset.into(), tool: tool.map(Into::into), ..change };
        self.changes.extend(changes.into_iter().map(place));
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let verdict = self.verdict().to_string();
        json!({"verdict": verdict, "dropsGuards": self.drops_guards(), "changes": self.changes, "warnings": self.warnings})
            .serialize(serializer)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.warnings
            .iter()
            .try_for_each(|warning| writeln!(f, "warning: {}\n", plain(&warning.to_string())))?;
        write_changes(f, &self.changes)?;
        let kinds = [
            (Impact::Breaking, "breaking"),
            (Impact::Undecided, "undecided"),
            (Impact::Addition, "compatible"),
            (Impact::Wording, "of wording"),
        ];
        let count = |(impact, name)| {
            let count = self.changes.iter().filter(|change| change.impact == impact).count();
            (count > 0).then(|| format!("{count} {name}"))
        };
        let guards = self.drops_guards().then(|| "A GUARD IS DROPPED".to_owned());
        match kinds.into_iter().filter_map(count).chain(guards).collect::<Vec<_>>().join(", ") {
            counts if counts.is_empty() => write!(f, "verdict: {}", self.verdict()),
            counts => write!(f, "verdict: {} (changes: {counts})", self.verdict()),
        }
    }
}
