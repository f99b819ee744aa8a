//! One difference between two versions, as data, JSON and text.

use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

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
            write!(f, "\n   |\n   | {}\n   |\n   = {meaning}", plain(&clip(witness, 2_000)))?;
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

/// A value as JSON of at most `most` characters.
pub(super) fn clip(value: &Value, most: usize) -> String {
    let text = value.to_string();
    text.char_indices()
        .nth(most)
        .map_or_else(|| text.clone(), |(end, _)| format!("{}…", &text[..end]))
}
