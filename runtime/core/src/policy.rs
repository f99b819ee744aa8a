//! Which tools one run may use.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::ToolId;

/// Narrows an agent's tools for one run. The default permits all.
///
/// Once anything is allowed by name or tag, nothing else is. A denial beats an allowance, and
/// holds in child runs too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Policy {
    pub(crate) allowed: Option<Match>,
    pub(crate) denied: Match,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Match {
    pub tags: BTreeSet<String>,
    pub tools: BTreeSet<ToolId>,
}

impl Match {
    fn covers(&self, tool: &ToolId, tags: &[String]) -> bool {
        self.tools.contains(tool) || tags.iter().any(|tag| self.tags.contains(tag))
    }
}

impl Policy {
    /// A policy that permits every tool.
    pub fn new() -> Self {
        Self::default()
    }

    /// Allows the tools that have one of these tags, or whose toolset does.
    #[must_use]
    pub fn allow_tags(mut self, tags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.allowed.get_or_insert_default().tags.extend(tags.into_iter().map(Into::into));
        self
    }

    /// Allows these tools.
    #[must_use]
    pub fn allow_tools(mut self, tools: impl IntoIterator<Item = impl Into<ToolId>>) -> Self {
        self.allowed.get_or_insert_default().tools.extend(tools.into_iter().map(Into::into));
        self
    }

    /// Denies the tools that have one of these tags, or whose toolset does.
    #[must_use]
    pub fn deny_tags(mut self, tags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.denied.tags.extend(tags.into_iter().map(Into::into));
        self
    }

    /// Denies these tools.
    #[must_use]
    pub fn deny_tools(mut self, tools: impl IntoIterator<Item = impl Into<ToolId>>) -> Self {
        self.denied.tools.extend(tools.into_iter().map(Into::into));
        self
    }

    /// What holds below a run. An allowance names that run's own tools, so it does not.
    pub(crate) fn denials(&self) -> Self {
        Self { allowed: None, denied: self.denied.clone() }
    }

    pub(crate) fn denies(&self, tool: &ToolId, tags: &[String]) -> bool {
        self.denied.covers(tool, tags)
    }

    pub(crate) fn permits(&self, tool: &ToolId, tags: &[String]) -> bool {
        self.allowed.as_ref().is_none_or(|allowed| allowed.covers(tool, tags))
            && !self.denies(tool, tags)
    }
}
