//! What the runtime asks of a registry, embedded or remote.

use std::{sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};

use crate::{
    BoxFuture, CallError, Context, Executor, Json, Output, Progress, ToolSpec, ToolsetSpec, Use,
    async_trait,
};
pub use crate::{agent::Wanted, error::ResolveError};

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

    /// Is asked before a person is: see [`Executor::rehearse`].
    async fn rehearse(
        &self,
        _token: &str,
        _tool: &ToolSpec,
        arguments: Json,
        _cx: &Context,
    ) -> Result<Json, CallError> {
        Ok(arguments)
    }
}

/// One registration of a registry, as the far end of a path.
pub(crate) struct AtRegistry {
    pub registry: Arc<dyn Registry>,
    pub token: String,
}

impl Executor for AtRegistry {
    fn execute<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Output, CallError>> {
        self.registry.call(&self.token, tool, arguments, cx)
    }

    fn rehearse<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Json, CallError>> {
        self.registry.rehearse(&self.token, tool, arguments, cx)
    }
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
