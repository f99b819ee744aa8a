//! Tools that run in a row, each on the result of the one before, with no model in between.

use std::{collections::BTreeMap, fmt, sync::Arc};

use toolwright_contract::diff::{self, WiringError};

use crate::{
    CallError, Context, Executor, Json, Output, ToolId, ToolSpec,
    call::{self, Fields, typed},
};

/// A chain of tools whose wiring has been checked. `chain!` declares one at compile time.
#[derive(Clone)]
pub struct Chain {
    first: Link,
    rest: Vec<Link>,
}

#[derive(Clone)]
struct Link {
    tool: ToolSpec,
    executor: Arc<dyn Executor>,
    /// For each argument, the keys that lead to its value in the result before.
    feeds: BTreeMap<String, Vec<String>>,
}

/// The step at which a chain stopped. Those before it have run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("step {step} of the chain, {tool}, failed: {error}")]
#[non_exhaustive]
pub struct ChainError {
    /// Counted from 1.
    pub step: usize,
    /// That step's tool.
    pub tool: ToolId,
    /// How it failed.
    pub error: Box<CallError>,
}

impl Chain {
    /// A chain of one step, which takes the caller's arguments.
    pub fn new(tool: &ToolSpec, executor: impl Executor) -> Self {
        let first =
            Link { tool: tool.clone(), executor: Arc::new(executor), feeds: BTreeMap::new() };
        Self { first, rest: Vec::new() }
    }

    /// Adds a step. Each argument takes the field of its name from the last result, or the one at
    /// the dotted path that `overrides` gives for it. It refuses what `chain!` refuses.
    pub fn then(
        self,
        tool: &ToolSpec,
        executor: impl Executor,
        overrides: &[(&str, &str)],
    ) -> Result<Self, WiringError> {
        check_step(&self.last().tool)?;
        check_step(tool)?;
        let feeds = wire(&self.last().tool, tool, overrides)?;
        Ok(self.link(tool, executor, feeds))
    }

    /// Adds a step that the generator has checked. It is wired again, as the types may have changed
    /// since, and where they no longer fit, its arguments are refused.
    #[doc(hidden)]
    #[must_use]
    pub fn then_wired(
        self,
        tool: &ToolSpec,
        executor: impl Executor,
        overrides: &[(&str, &[&str])],
    ) -> Self {
        let paths = Vec::from_iter(overrides.iter().map(|(_, path)| path.join(".")));
        let overrides =
            Vec::from_iter(overrides.iter().zip(&paths).map(|((name, _), path)| (*name, &**path)));
        let feeds = wire(&self.last().tool, tool, &overrides).unwrap_or_default();
        self.link(tool, executor, feeds)
    }

    /// Runs the steps, validating each one's arguments and result, and gives the last result.
    pub async fn run(&self, arguments: Json, cx: &Context) -> Result<Output, ChainError> {
        let mut output = self.first.call(1, arguments, cx).await?;
        for (step, link) in (2..).zip(&self.rest) {
            let fed = |(name, path): (&String, &Vec<String>)| {
                let inside = |json: Json, key| Fields::of(&json).ok()?.0.remove(key);
                Some((name.clone(), path.iter().try_fold(output.value.clone(), inside)?))
            };
            let arguments = Fields(link.feeds.iter().filter_map(fed).collect()).to_json();
            output = link.call(step, arguments, cx).await?;
        }
        Ok(output)
    }

    /// [`run`](Self::run), for a generated chain's types.
    #[doc(hidden)]
    pub async fn run_typed<R: serde::de::DeserializeOwned, D: serde::de::DeserializeOwned>(
        &self,
        arguments: serde_json::Result<Json>,
        cx: &Context,
    ) -> Result<crate::Reply<R, D>, ChainError> {
        let arguments = typed::encoded(arguments).map_err(|e| self.first.failed(1, e))?;
        let output = self.run(arguments, cx).await?;
        typed::reply(output).map_err(|error| self.last().failed(self.rest.len() + 1, error))
    }

    fn last(&self) -> &Link {
        self.rest.last().unwrap_or(&self.first)
    }

    fn link(
        mut self,
        tool: &ToolSpec,
        executor: impl Executor,
        feeds: BTreeMap<String, Vec<String>>,
    ) -> Self {
        self.rest.push(Link { tool: tool.clone(), executor: Arc::new(executor), feeds });
        self
    }
}

/// Refuses a tool that only a run can call.
pub fn check_step(tool: &ToolSpec) -> Result<(), WiringError> {
    let contract = tool.contract();
    if contract.confirmation.is_some()
        || contract.is_external
        || contract.is_continuation()
        || contract.control.is_some()
    {
        let why = "needs a run to confirm it, continue a query or be controlled";
        return Err(WiringError::of(format!("{} {why}; call it from an agent instead", tool.id())));
    }
    Ok(())
}

/// What feeds each argument of `next`. Hidden arguments are the runtime's to fill.
pub fn wire(
    last: &ToolSpec,
    next: &ToolSpec,
    overrides: &[(&str, &str)],
) -> Result<BTreeMap<String, Vec<String>>, WiringError> {
    let overrides =
        overrides.iter().map(|(name, path)| (name.to_string(), path.to_string())).collect();
    let supplied: Vec<_> = next.hidden_arguments().collect();
    let (output, input) = (&last.contract().output_schema, &next.contract().input_schema);
    Ok(diff::wire(output, input, &overrides, &supplied)?.feeds)
}

impl Link {
    async fn call(&self, step: usize, arguments: Json, cx: &Context) -> Result<Output, ChainError> {
        call::through(&self.executor, &self.tool, arguments, cx.for_step(step - 1))
            .await
            .map_err(|e| self.failed(step, e))
    }

    fn failed(&self, step: usize, error: CallError) -> ChainError {
        ChainError { step, tool: self.tool.id().clone(), error: error.into() }
    }
}

impl fmt::Debug for Chain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list()
            .entries([&self.first].into_iter().chain(&self.rest).map(|l| l.tool.id()))
            .finish()
    }
}
