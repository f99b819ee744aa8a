//! A difference between a tool's contract and what its server does now.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How a tool has drifted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DriftKind {
    /// The server no longer has it.
    Removed,
    /// No call or result can keep the contract.
    Breaking,
    /// It takes fewer arguments. Calls outside them are refused.
    Narrowed,
    /// An argument is gone. Calls that send it are refused.
    ArgumentRemoved,
    /// An argument has another default. Calls that leave it out are refused.
    Default,
    /// It is no longer said to be read-only, idempotent or harmless.
    Hint,
    /// Its words changed. Models go on seeing the approved ones.
    Description,
    /// A field that its results always had is gone.
    FieldRemoved,
    /// Such a field has another type.
    FieldRetyped,
    /// A REST service gave a result that its document does not allow.
    Undocumented,
    /// A kind that is newer than this build.
    #[serde(other)]
    Other,
}

/// One way in which a tool is no longer what was approved or learned.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Drift {
    /// The toolset's name.
    pub toolset: String,
    /// The tool's local name.
    pub tool: String,
    /// What happened.
    pub kind: DriftKind,
    /// A JSON pointer into the arguments or the result, where `*` is any item or map entry.
    pub path: String,
    /// One sentence. For a description it quotes the server, so do not show it to a model.
    pub message: String,
}

impl Drift {
    /// A finding about the tool `id`.
    #[doc(hidden)]
    pub fn new(id: &crate::ToolId, kind: DriftKind, path: String, message: String) -> Self {
        Self { toolset: id.toolset().into(), tool: id.name().into(), kind, path, message }
    }

    /// The message for a model, which must not read text that nobody has approved.
    #[doc(hidden)]
    pub fn for_a_model(&self) -> String {
        match self.kind {
            DriftKind::Description => {
                "its description changed, and the approved one is shown".into()
            }
            DriftKind::Default => {
                format!("the default at `{:.120}` changed; give that argument", self.path)
            }
            _ => format!("{:.160}", self.message),
        }
    }

    /// Whether every call is refused.
    pub fn disables(&self) -> bool {
        matches!(self.kind, DriftKind::Removed | DriftKind::Breaking)
    }
}

impl fmt::Display for Drift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dot = if self.tool.is_empty() { "" } else { "." };
        write!(f, "{}{dot}{}: {}", self.toolset, self.tool, self.message)
    }
}

/// `path` with one more key.
pub(crate) fn below(path: &str, key: &str) -> String {
    format!("{path}/{}", key.replace('~', "~0").replace('/', "~1"))
}
