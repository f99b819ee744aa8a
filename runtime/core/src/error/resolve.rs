use serde::{Deserialize, Serialize};

/// Why a step did not get the tools that it wants of a registry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ResolveError {
    /// A required toolset is not published, or is offline.
    #[error("the toolset `{toolset}` is not offered; publish it, or stop using it")]
    #[non_exhaustive]
    Missing { toolset: String },
    /// A required toolset cannot run just now.
    #[error("the toolset `{toolset}` is down: {reason}")]
    #[non_exhaustive]
    Down { toolset: String, reason: String },
    /// The latest version is not the asserted one, or no version meets the pin.
    #[error("`{toolset}` is wanted at {wanted}, and its latest version is {latest}; move to that")]
    #[non_exhaustive]
    VersionMismatch { toolset: String, wanted: String, latest: String },
    /// A toolset was listed, and was gone when its contract was asked for.
    #[error("the toolset `{toolset}` was removed while it was being resolved; run again")]
    #[non_exhaustive]
    Removed { toolset: String },
    /// A registration lacks a full, usable contract.
    #[error("the toolset `{toolset}` has no full contract: {problem}; its owner must fix that")]
    #[non_exhaustive]
    Incomplete { toolset: String, problem: String },
    /// A registration runs in a way that this build does not know.
    #[error("the toolset `{toolset}` is of a kind that this build cannot run; update Toolwright")]
    #[non_exhaustive]
    UnsupportedKind { toolset: String },
    /// The registry refused the access token.
    #[error("access was refused: {0}")]
    Refused(String),
    /// The registry could not be read.
    #[error("it could not be read: {0}")]
    Unreadable(String),
}

impl ResolveError {
    /// Makes [`Self::Missing`].
    pub fn missing(toolset: impl Into<String>) -> Self {
        Self::Missing { toolset: toolset.into() }
    }

    /// Makes [`Self::Down`].
    pub fn down(toolset: impl Into<String>, reason: impl Into<String>) -> Self {
        Self::Down { toolset: toolset.into(), reason: reason.into() }
    }

    /// Makes [`Self::VersionMismatch`].
    pub fn version_mismatch(
        toolset: impl Into<String>,
        wanted: impl Into<String>,
        latest: impl Into<String>,
    ) -> Self {
        Self::VersionMismatch {
            toolset: toolset.into(),
            wanted: wanted.into(),
            latest: latest.into(),
        }
    }

    /// Makes [`Self::Removed`].
    pub fn removed(toolset: impl Into<String>) -> Self {
        Self::Removed { toolset: toolset.into() }
    }

    /// Makes [`Self::Incomplete`].
    pub fn incomplete(toolset: impl Into<String>, problem: impl Into<String>) -> Self {
        Self::Incomplete { toolset: toolset.into(), problem: problem.into() }
    }

    /// Makes [`Self::UnsupportedKind`].
    pub fn unsupported_kind(toolset: impl Into<String>) -> Self {
        Self::UnsupportedKind { toolset: toolset.into() }
    }
}
