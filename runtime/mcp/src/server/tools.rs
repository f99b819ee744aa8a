//! What stands behind a server: one toolset, or the registry's gateway.

use futures_util::stream::BoxStream;
use serde_json::{Map, Value, json};
use toolwright::{CallError, Context, ErrorCode, Json, Output, Ran, ToolSpec, async_trait};

/// A call's arguments, as the client sent them.
pub type Arguments = Map<String, Value>;

/// An item for each change to the listing.
pub type Changes = BoxStream<'static, ()>;

/// The tools that one caller is offered.
#[async_trait]
pub trait Tools: Send + Sync + 'static {
    /// All that are listed.
    async fn list(&self) -> Result<Vec<Offer>, Fault>;

    /// What a call to the listed tool `name` means; none if no such tool is listed.
    async fn resolve(&self, name: &str, arguments: Arguments) -> Result<Option<Target>, Fault>;

    /// Runs a call through both gates. Without approval in `cx`, a tool that needs it is refused.
    async fn run(&self, target: &Target, arguments: Json, cx: Context) -> Result<Answer, Fault>;

    /// What the client must call to reach the tool `name` of the toolset of `target`.
    fn name_beside(&self, target: &Target, name: &str) -> String;

    /// The changes from now on; none if the listing cannot change.
    async fn changes(&self) -> Option<Changes> {
        None
    }
}

/// A tool under the name that clients know it by.
pub struct Offer {
    /// That name.
    pub name: String,
    /// Its contract.
    pub tool: ToolSpec,
}

/// A call, tied to the contract that it was resolved under.
pub struct Target {
    /// The contract.
    pub tool: ToolSpec,
    /// The registration token, where there is one.
    pub token: String,
    /// The tool's own arguments.
    pub arguments: Arguments,
}

/// What a tool gave.
pub struct Answer {
    /// Its output.
    pub output: Output,
    /// What the caller should know, such as a deprecation.
    pub warnings: Vec<String>,
}

/// A failure, with only what a model may read.
#[derive(Debug)]
pub struct Fault {
    /// The error code, as JSON spells it.
    pub code: Value,
    /// The cause and the remedy.
    pub message: String,
    /// Whether the tool ran.
    pub ran: Ran,
}

impl Fault {
    /// A failure before the tool has run.
    pub fn refusal(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code: json!(code), message: message.into(), ran: Ran::No }
    }

    pub(super) fn wants_approval(&self) -> bool {
        self.ran == Ran::No && self.code == json!(ErrorCode::ApprovalRequired)
    }
}

impl From<CallError> for Fault {
    /// The hidden cause goes to the log.
    fn from(mut error: CallError) -> Self {
        if let Some(cause) = error.detail.take() {
            tracing::warn!(cause, "a call over MCP failed");
        }
        Self { code: json!(error.code), message: error.to_string(), ran: error.ran }
    }
}
