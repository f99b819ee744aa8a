//! What a comparison found, as data, JSON and text.

use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::alike::write_changes;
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

/// How much one change matters, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Impact {
    /// Only words or spelling: a patch.
    Wording,
    /// Harmless, and more than words: a minor version.
    Addition,
    /// Neither proved harmless nor shown to break.
    Undecided,
    /// It breaks callers.
    Breaking,
}

/// Which half of a call a change is to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Side {
    /// Finding the tool and calling it.
    Input,
    /// What comes back.
    Output,
}

/// One difference between two versions.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// The toolset's name.
    pub toolset: String,
    /// The tool's local name; none for a change to the toolset itself.
    pub tool: Option<String>,
    /// The key of the contract file that changed, such as `inputSchema` or `paging`.
    pub key: &'static str,
    /// How much it matters.
    pub impact: Impact,
    /// A JSON pointer into the arguments or the result, where `*` is any item or undeclared field.
    pub path: String,
    /// One plain sentence.
    pub message: String,
    /// A whole value that one version accepts and the other refuses. It may be `null`.
    pub witness: Option<Value>,
    /// For a description or a default: what it was, and what it is.
    pub values: Option<Box<[Value; 2]>>,
    /// Whether it removes or weakens an approval, a required label or the masking of a secret.
    pub drops_guard: bool,
}

impl Change {
    pub(super) fn new(key: &'static str, impact: Impact, message: impl Into<String>) -> Self {
        let (toolset, path, message) = (String::new(), String::new(), message.into());
        let (witness, values) = (None, None);
        Self {
            toolset,
            tool: None,
            key,
            impact,
            path,
            message,
            witness,
            values,
            drops_guard: false,
        }
    }

    /// A change of words, if there is one.
    pub(super) fn reworded(key: &'static str, old: &str, new: &str) -> Option<Self> {
        let change = || Self::new(key, Impact::Wording, format!("`{key}` changed"));
        (old != new).then(|| Self { values: Some([old, new].map(Value::from).into()), ..change() })
    }

    /// Whether it is breaking or undecided.
    pub fn is_breaking(&self) -> bool {
        self.impact >= Impact::Undecided
    }

    /// Which half of a call it is to.
    pub fn side(&self) -> Side {
        match self.key {
            "outputSchema" | "serverDataSchema" | "paging" | "control" => Side::Output,
            _ => Side::Input,
        }
    }
}

impl Serialize for Change {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { toolset, tool, key, impact, path, message, witness, values, drops_guard } = self;
        let mut change = json!({
            "toolset": toolset,
            "tool": tool,
            "side": self.side(),
            "key": key,
            "breaking": self.is_breaking(),
            "impact": impact,
            "path": path,
            "message": message,
            "witness": witness,
            "hasWitness": witness.is_some(),
            "dropsGuard": drops_guard,
        });
        if let Some([old, new]) = values.as_deref() {
            (change["old"], change["new"]) = (old.clone(), new.clone());
        }
        change.serialize(serializer)
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = match self.impact {
            _ if self.drops_guard => "error[GUARD DROPPED]",
            Impact::Breaking => "error[breaking]",
            Impact::Undecided => "error[undecided]",
            Impact::Addition => "note[compatible]",
            Impact::Wording => "note[wording]",
        };
        let tool = self.tool.as_ref().map(|name| format!(".{name}")).unwrap_or_default();
        let at = if self.path.is_empty() { "" } else { " at " };
        let place = format!("{}{tool}: {}{at}{}", self.toolset, self.key, self.path);
        write!(f, "{label}: {}\n  --> {}", plain(&self.message), plain(&place))?;
        if let Some(values) = &self.values {
            let [old, new] = values.each_ref().map(|value| plain(&value.to_string()));
            write!(f, "\n   - {old}\n   + {new}")?;
        }
        if self.drops_guard {
            f.write_str("\n   = publishing this needs --drop-guards")?;
        }
        if let Some(witness) = &self.witness {
            let meaning = match self.side() {
                Side::Input => "the old version accepts these arguments; the new one does not",
                Side::Output => "the new version may return this; the old one promised not to",
            };
            write!(
                f,
                "\n   |\n   | {}\n   |\n   = {meaning}",
                plain(&super::clip(witness, 2_000))
            )?;
        } else if self.impact == Impact::Undecided {
            f.write_str("\n   = this could not be proved harmless, so it counts as breaking")?;
        }
        Ok(())
    }
}

/// Text from other people's files must not steer a terminal. JSON stays the same JSON.
pub(super) fn plain(text: &str) -> String {
    let escape = |c: char| match crate::names::is_unseen(c) {
        true => format!("\\u{:04x}", u32::from(c)),
        false => c.into(),
    };
    text.chars().map(escape).collect()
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
