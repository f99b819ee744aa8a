//! What the runtime asks of a registry, embedded or remote.

use std::{sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};

use crate::{CallError, Context, Json, Output, Progress, ToolSpec, ToolsetSpec, Use, async_trait};

/// A source of tools that can change while the program runs.
#[async_trait]
pub trait Registry: Send + Sync + 'static {
    /// What is offered now for each of `wanted`, from one reading. It is asked once at every
    /// planning step: give the same `Arc`s while nothing has changed, and that costs nothing.
    async fn resolve(
        &self,
        wanted: &[Wanted],
        progress: &Progress,
    ) -> Result<Vec<Arc<[Registration]>>, ResolveError>;

    /// Runs a call that was accepted under the registration `token` and the contract `tool`.
    async fn call(
        &self,
        token: &str,
        tool: &ToolSpec,
        arguments: Json,
        cx: &Context,
    ) -> Result<Output, CallError>;
}

/// What a `registry!` declares.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// The name that agents know it by.
    pub name: &'static str,
    /// Where it is served.
    pub url: Option<&'static str>,
    /// How old a local copy of its catalog may be in an outage.
    pub cache: Option<Duration>,
}

impl Settings {
    /// Settings from their parts.
    pub const fn new(
        name: &'static str,
        url: Option<&'static str>,
        cache: Option<Duration>,
    ) -> Self {
        Self { name, url, cache }
    }
}

/// What an agent wants of a registry.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wanted {
    /// Every toolset that is offered.
    All,
    /// The latest version of this toolset.
    Latest(String),
    /// This toolset, whose latest version must be this one.
    Version(String, String),
    /// The highest version of this toolset that meets this requirement.
    Pin(String, String),
}

impl Wanted {
    /// The one toolset that is required, unless all are taken.
    pub fn toolset(&self) -> Option<&str> {
        match self {
            Self::All => None,
            Self::Latest(name) | Self::Version(name, _) | Self::Pin(name, _) => Some(name),
        }
    }
}

/// One version of one toolset.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Registration {
    /// The contract.
    pub toolset: ToolsetSpec,
    /// Names this registration in calls, and is never reused.
    pub token: String,
    /// The registry runs each call id once and answers a repeat from its records, so a call that a
    /// crash cut off is sent again. False by default.
    pub runs_once: bool,
    /// The local names of the tools that are not to be offered just now.
    pub down_tools: Vec<String>,
    /// Set if a child run answers its calls, and not [`Registry::call`].
    pub agent: Option<PublishedAgent>,
}

impl Registration {
    /// A registration from its parts.
    pub fn new(toolset: ToolsetSpec, token: impl Into<String>) -> Self {
        Self { toolset, token: token.into(), runs_once: false, down_tools: Vec::new(), agent: None }
    }
}

/// Who answers a toolset that is published as an agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct PublishedAgent {
    /// The agent of the consumer's runtime that runs it.
    pub executor: String,
    /// Names a configuration that never changes, and that the executor knows.
    pub configuration: String,
}

impl PublishedAgent {
    /// A reference from its parts.
    pub fn new(executor: impl Into<String>, configuration: impl Into<String>) -> Self {
        Self { executor: executor.into(), configuration: configuration.into() }
    }
}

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
    #[error("the toolset `{toolset}` has no full contract: {problem}; its owner must mend that")]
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

/// The registry sources that an application gives one run, besides its agent's own.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub(crate) included: Vec<Use>,
    pub(crate) kept: Vec<Use>,
}

impl Scope {
    /// A scope that adds nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Offers one toolset of a registry, or all of them: give a [`Use::registry`].
    #[must_use]
    pub fn include(mut self, source: Use) -> Self {
        self.included.push(source);
        self
    }

    /// Lets calls that are already accepted use a source that is no longer offered.
    #[must_use]
    pub fn keep_for_saved_calls(mut self, source: Use) -> Self {
        self.kept.push(source);
        self
    }
}
