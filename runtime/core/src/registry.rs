//! What the runtime asks of a registry, embedded or remote.

use std::{sync::Arc, time::Duration};

use crate::{BoxError, CallError, Context, Json, Output, ToolSpec, ToolsetSpec, async_trait};

/// A source of tools that can change while the program runs.
#[async_trait]
pub trait Registry: Send + Sync + 'static {
    /// What is offered now. It is asked at every planning step: give the same `Arc` while nothing
    /// has changed, and the step reuses its catalog and search index.
    async fn resolve(&self, wanted: &Wanted) -> Result<Arc<[Registration]>, BoxError>;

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
}

impl Registration {
    /// A registration from its parts.
    pub fn new(toolset: ToolsetSpec, token: impl Into<String>) -> Self {
        Self { toolset, token: token.into(), runs_once: false }
    }
}
