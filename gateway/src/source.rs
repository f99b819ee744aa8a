//! Where a gateway's tools come from.

use std::sync::Arc;

use futures_util::stream::BoxStream;
use serde_json::Value;
use toolwright::{CallError, Context, Json, ToolId, ToolSpec, async_trait};
use toolwright_mcp::front::Answer;

/// Chooses among a toolset's tools.
pub type Wanted<'a> = &'a (dyn Fn(&ToolId) -> bool + Sync);

/// A tool as its source has it now.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Latest {
    /// Its contract.
    pub tool: ToolSpec,
    /// Handed back with each call, so that the source runs it under that contract or not at all.
    pub route: String,
    /// Whether it can be called just now.
    pub is_offered: bool,
    /// Its toolset's version.
    pub version: Option<String>,
    /// What its server tells a model, as it was approved.
    pub instructions: Arc<str>,
}

impl Latest {
    /// A tool from its parts.
    pub fn new(tool: ToolSpec, route: impl Into<String>, is_offered: bool) -> Self {
        Self { tool, route: route.into(), is_offered, version: None, instructions: Arc::default() }
    }
}

/// What a search found.
#[derive(Clone, Debug, Default)]
pub struct Hits {
    /// The best first.
    pub tools: Vec<ToolId>,
    /// What a model should know, such as that a server is missing.
    pub notices: Vec<String>,
}

/// Tools for a gateway to offer to one caller.
#[async_trait]
pub trait Source: Send + Sync + 'static {
    /// The wanted tools of a toolset. One that it does not have is `unknown_tool`.
    async fn latest(&self, toolset: &str, wanted: Wanted<'_>) -> Result<Vec<Latest>, CallError>;

    /// The tools that best fit a query, best first. It may give more than `limit`.
    async fn search(&self, query: &str, limit: usize) -> Result<Hits, CallError>;

    /// Takes a call along its whole path. One that needs approval is refused with its question.
    async fn call(
        &self,
        tool: &ToolSpec,
        route: &str,
        arguments: Json,
        cx: &Context,
    ) -> Result<Answer, CallError>;

    /// The toolsets that change from now on. A change that names none may have touched any.
    async fn changes(&self) -> Result<BoxStream<'static, Vec<String>>, CallError>;

    /// Hears of a call to a tool that it does not have.
    async fn missed(&self, _tool: &ToolId) {}

    /// The toolsets that MCP servers run, and that may so have resources and prompts.
    async fn servers(&self) -> Result<Vec<String>, CallError> {
        Ok(Vec::new())
    }

    /// Passes a request such as `resources/read` to one of those. One that has none gives `null`.
    async fn relay(
        &self,
        _server: &str,
        _method: &str,
        _params: Value,
        _cx: &Context,
    ) -> Result<Value, CallError> {
        Ok(Value::Null)
    }
}
