//! What stands behind a server: one toolset, or a gateway.

use futures_util::stream::BoxStream;
use serde_json::Value;
use toolwright::{CallError, Context, Json, Output, ToolSpec, async_trait};

/// An item for each change to the listing.
pub type Changes = BoxStream<'static, ()>;

/// The tools that one caller is offered.
#[async_trait]
pub trait Tools: Send + Sync + 'static {
    /// All that are listed.
    async fn list(&self) -> Result<Vec<Offer>, CallError>;

    /// The contract of the listed tool `name`.
    async fn listed(&self, name: &str) -> Option<ToolSpec>;

    /// What a call to the listed tool `name` means; none if no such tool is listed.
    async fn resolve(&self, name: &str, arguments: Json) -> Result<Option<Resolved>, CallError>;

    /// The caller, labels and values that each call starts from.
    fn context(&self) -> Context;

    /// Takes a call along its path. One that needs approval is refused with its question.
    async fn run(&self, target: &Target, arguments: Json, cx: Context)
    -> Result<Answer, CallError>;

    /// What the client must call to reach the tool `name` of the toolset of `target`.
    fn name_beside(&self, target: &Target, name: &str) -> String;

    /// The changes from now on; none if the listing cannot change.
    async fn changes(&self) -> Option<Changes> {
        None
    }

    /// Answers a request for resources, prompts or completions; `null` if there are none.
    async fn relay(&self, _method: &str, _params: Value) -> Result<Value, CallError> {
        Ok(Value::Null)
    }
}

/// In a call's context: what its client says about repeating it.
#[derive(Clone, Debug, Default)]
pub struct Repeat {
    /// Calls with one key are one call.
    pub key: Option<String>,
    /// It is to run although an identical call may have.
    pub is_confirmed: bool,
    /// Given as soon as the client stops waiting for this request, before its next one is read.
    pub abandoned: tokio_util::sync::CancellationToken,
}

/// A tool under the name that clients know it by.
pub struct Offer {
    /// That name.
    pub name: String,
    /// Its contract.
    pub tool: ToolSpec,
}

/// What a call to a listed tool comes to.
pub enum Resolved {
    /// A call that is still to be made.
    Call(Target),
    /// The result of one of a gateway's own tools.
    Answered(ToolSpec, Json),
}

/// A call, tied to the contract that it was resolved under.
#[derive(Clone)]
pub struct Target {
    /// The contract.
    pub tool: ToolSpec,
    /// Names where it runs, as a registration token does.
    pub route: String,
    /// The tool's own arguments.
    pub arguments: Json,
    /// Its arguments confirm that it is to run although an identical call may have.
    pub repeats: bool,
}

/// What a tool gave.
#[derive(Clone, Debug)]
pub struct Answer {
    /// Its output.
    pub output: Output,
    /// What the caller should know, such as a deprecation.
    pub warnings: Vec<String>,
    /// It is an MCP server's, so its parts are that server's blocks and nothing is added to them.
    pub is_relayed: bool,
}

impl From<Output> for Answer {
    fn from(output: Output) -> Self {
        Self { output, warnings: Vec::new(), is_relayed: false }
    }
}
