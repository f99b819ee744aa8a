//! An agent's definition. `cargo xtask gen` writes these from `agent!`.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use serde::{Deserialize, Serialize};

use crate::{Confirmation, ToolSpec, ToolsetSpec};

/// What an agent is told and which tools it has. Building one does no I/O.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Agent {
    /// Its name, unique in a runtime.
    pub name: String,
    /// What it is for.
    pub description: String,
    /// What its planner is told, unless a run says otherwise.
    pub instructions: String,
    /// The bounds of its runs.
    pub limits: Limits,
    /// Whether it has the tool `toolwright.discover`, which lists its tools by capability and tag.
    pub discovery: bool,
    pub(crate) uses: Vec<Use>,
    pub(crate) exports: Vec<ToolsetSpec>,
    /// Its result is the agent's answer.
    pub(crate) answer: Option<ToolSpec>,
}

impl Agent {
    /// An agent with no tools.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Gives it tools.
    #[must_use]
    pub fn uses(mut self, tools: Use) -> Self {
        self.uses.push(tools);
        self
    }

    /// Has it answer the calls that other agents make to this toolset.
    #[must_use]
    pub fn exports(mut self, toolset: ToolsetSpec) -> Self {
        self.exports.push(toolset);
        self
    }

    /// Has it answer with JSON that fits this schema. Another answer goes back for correction.
    #[must_use]
    pub fn answer(self, schema: serde_json::Value) -> Self {
        let tool = crate::contract::Tool::new("answer", "", serde_json::json!({}), schema);
        Self { answer: Some(ToolSpec::accepted("toolwright", tool)), ..self }
    }

    /// What a run's answer must fit: the exported tool that it is called for, or else its own type.
    pub(crate) fn answer_to<'a>(&'a self, called: Option<&'a ToolSpec>) -> Option<&'a ToolSpec> {
        let Some(called) = called else { return self.answer.as_ref() };
        let own = self.exports.iter().find(|toolset| toolset.has(called));
        own.and_then(|toolset| toolset.tool(called.id().name())).or(Some(called))
    }

    /// The result of a tool that ends a run is the run's answer, so it must be of a type that is wanted.
    pub(crate) fn check_ending(&self, tool: &ToolSpec) -> Result<(), String> {
        use toolwright_contract::{Control, schema};
        if tool.contract().control != Some(Control::EndsRun) || self.answer.is_none() {
            return Ok(());
        }
        let sample = schema::sample(&tool.contract().output_schema, schema::Fields::All).into();
        let fits = |of: &ToolSpec| of.check_result(&sample).is_ok();
        let mut wanted = self.answer.iter().chain(self.exports.iter().flat_map(|it| it.tools()));
        if fits(tool) && !wanted.any(fits) {
            return Err(format!(
                "{} ends the run, and its result is not of the type that `answer` names; return that type, or remove `#[ends_run]`",
                tool.id()
            ));
        }
        Ok(())
    }

    pub(crate) fn answers(&self, tool: &ToolSpec) -> bool {
        self.exports.iter().any(|toolset| toolset.has(tool))
    }
}

/// The bounds of one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Limits {
    /// Calls, 64 by default. When they are spent, the planner gets one step to answer in.
    pub max_tool_calls: u32,
    /// Calls to control tools, which are counted apart. 128 by default.
    pub max_control_calls: u32,
    /// Steps in a row in which every call failed, 3 by default. The last of them ends the run.
    pub max_consecutive_failures: u32,
    /// Time spent planning and calling, 10 minutes by default. Waiting for a decision is free.
    pub time_budget: Duration,
    /// Time for one call whose contract sets none, 60 seconds by default.
    pub tool_timeout: Duration,
    /// The bytes of one result that a model is shown, 32,000 by default and at least 1,000. It gets
    /// an excerpt of a larger one, and a tool to read the rest.
    pub max_result: u32,
    /// Tokens read and written, by its child runs too. There is no limit by default.
    pub max_tokens: Option<u32>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_tool_calls: 64,
            max_control_calls: 128,
            max_consecutive_failures: 3,
            time_budget: Duration::from_secs(600),
            tool_timeout: Duration::from_secs(60),
            max_result: 32_000,
            max_tokens: None,
        }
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

/// One source of an agent's tools, and how this agent takes them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Use {
    pub(crate) source: Source,
    pub(crate) only: Option<BTreeSet<String>>,
    pub(crate) deferred: BTreeSet<String>,
    pub(crate) all_deferred: bool,
    pub(crate) confirmed: BTreeMap<String, Confirmation>,
    pub(crate) all_confirmed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Toolset(String),
    Registry(String, Wanted),
}

impl Use {
    /// A toolset that is served in this process: by a service, or by an agent that exports it.
    pub fn toolset(name: impl Into<String>) -> Self {
        Self::of(Source::Toolset(name.into()))
    }

    /// What the registry of this name offers at each step.
    pub fn registry(name: impl Into<String>, wanted: Wanted) -> Self {
        Self::of(Source::Registry(name.into(), wanted))
    }

    fn of(source: Source) -> Self {
        Self {
            source,
            only: None,
            deferred: BTreeSet::new(),
            all_deferred: false,
            confirmed: BTreeMap::new(),
            all_confirmed: false,
        }
    }

    /// Takes just these tools, and their paging partners.
    #[must_use]
    pub fn only(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.only.get_or_insert_default().extend(names.into_iter().map(Into::into));
        self
    }

    /// Leaves these tools for the model to find through search.
    #[must_use]
    pub fn defer(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.deferred.extend(names.into_iter().map(Into::into));
        self
    }

    /// Leaves every tool for the model to find through search.
    #[must_use]
    pub fn defer_all(self) -> Self {
        Self { all_deferred: true, ..self }
    }

    /// Requires approval for this tool. A template left out is the tool's own, if it has one.
    #[must_use]
    pub fn confirm(mut self, name: impl Into<String>, confirmation: Confirmation) -> Self {
        self.confirmed.insert(name.into(), confirmation);
        self
    }

    /// Requires approval for every tool.
    #[must_use]
    pub fn confirm_all(self) -> Self {
        Self { all_confirmed: true, ..self }
    }
}
