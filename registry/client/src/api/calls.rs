//! Calls, and checks of their arguments.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright::{Context, Json, Labels, Output, Page, Part, ToolSpec};
use toolwright_contract::exact;

use super::error::ApiError;

/// One call. Sending it again gives the first one's result and runs nothing.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct Call {
    /// A UUIDv7 that the caller makes.
    pub id: String,
    /// The tool's id, `toolset.tool`.
    pub tool: String,
    /// The registration token that resolving the toolset gave.
    pub token: String,
    /// The arguments.
    #[serde(with = "exact")]
    #[schemars(with = "Value")]
    pub arguments: Json,
    /// Facts that the application sets, such as the tenant.
    #[serde(default)]
    pub labels: Labels,
    /// Whether a person has approved this call.
    #[serde(default)]
    pub approved: bool,
    /// What that person saw, if a refusal's `question` had other arguments than these.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "exact::optional")]
    #[schemars(with = "Option<Value>")]
    pub approved_arguments: Option<Json>,
    /// Shortens the time that the call may take.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
    /// The trace that a registry found in the request's headers.
    #[doc(hidden)]
    #[serde(skip)]
    pub traceparent: Option<String>,
    /// In one process: where its progress goes, and what cancels it.
    #[doc(hidden)]
    #[serde(skip)]
    pub local: Option<Context>,
}

impl Call {
    /// A call with a fresh id.
    pub fn new(
        tool: impl Into<String>,
        token: impl Into<String>,
        arguments: impl Into<Json>,
    ) -> Self {
        Self {
            id: uuid::Uuid::now_v7().to_string(),
            tool: tool.into(),
            token: token.into(),
            arguments: arguments.into().or_empty_object(),
            labels: Labels::new(),
            approved: false,
            approved_arguments: None,
            timeout_ms: None,
            traceparent: None,
            local: None,
        }
    }

    /// A call with the id, labels, approval and deadline of a context.
    pub fn in_context(tool: &ToolSpec, token: &str, arguments: Json, cx: &Context) -> Self {
        let approved = cx.is_approved(tool.id());
        let millis = |left: Duration| left.as_nanos().div_ceil(1_000_000).try_into();
        Self {
            id: cx.call_id().into(),
            labels: cx.labels().clone(),
            approved,
            approved_arguments: cx
                .approved_arguments()
                .filter(|it| approved && **it != arguments)
                .cloned(),
            timeout_ms: cx.time_left().map(|left| millis(left).unwrap_or(u64::MAX).max(1)),
            ..Self::new(tool.id().to_string(), token, arguments)
        }
    }
}

/// What a tool gave back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Answer {
    /// The result.
    #[serde(with = "exact")]
    #[schemars(with = "Value")]
    pub result: Json,
    /// For a paged tool: `returned`, `truncated`, and perhaps `total`, `nextCursor` and `hint`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Value>")]
    pub page: Option<Page>,
    /// Data for the application, never for a model.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "exact::optional")]
    #[schemars(with = "Option<Value>")]
    pub server_data: Option<Json>,
    /// Images, documents and text beside the result, as MCP content blocks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<Value>")]
    pub parts: Vec<Part>,
    /// What the caller should know, such as a deprecation.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl From<Output> for Answer {
    fn from(output: Output) -> Self {
        let Output { value: result, page, server_data, parts, .. } = output;
        Self { result, page, server_data, parts, warnings: Vec::new() }
    }
}

impl From<Answer> for Output {
    fn from(answer: Answer) -> Self {
        let mut output = Self::new(answer.result);
        (output.page, output.server_data) = (answer.page, answer.server_data);
        output.parts = answer.parts;
        output
    }
}

/// What a streamed call sends. The last is its answer or its error.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum CallEvent {
    /// The parameters of an MCP progress notification.
    Progress(Value),
    /// An MCP server asks the user, and waits for a reply.
    Question {
        /// What the reply names it by.
        number: u64,
        /// The parameters of the elicitation.
        params: Value,
    },
    /// The call has been silent for the registry's call time-out. It goes on.
    Overdue,
    /// The call's result.
    Answer(Answer),
    /// The result of an MCP server, whose `parts` are all the blocks that it sent.
    McpAnswer(Answer),
    /// The call's failure.
    Error(ApiError),
}

/// What a caller says to its streamed call.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub enum CallReply {
    /// Answers a question.
    Answer {
        /// The question's number.
        number: u64,
        /// The result of the elicitation.
        result: Value,
    },
    /// Cancels the call.
    Cancel {},
}

/// Arguments to check, with no call.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Validate {
    /// The tool's id, `toolset.tool`.
    pub tool: String,
    /// The toolset's version; the latest if left out.
    #[serde(default)]
    pub version: Option<String>,
    /// The arguments.
    #[serde(with = "exact")]
    #[schemars(with = "Value")]
    pub arguments: Json,
    /// The labels that the call would carry.
    #[serde(default)]
    pub labels: Labels,
}

impl Validate {
    /// A check against the latest version.
    pub fn new(tool: impl Into<String>, arguments: impl Into<Json>) -> Self {
        let arguments = arguments.into().or_empty_object();
        Self { tool: tool.into(), version: None, arguments, labels: Labels::new() }
    }
}

/// Whether arguments would be admitted.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Validation {
    /// Whether they would.
    pub valid: bool,
    /// What a call would be refused with.
    pub error: Option<ApiError>,
    /// The arguments that it would run with, once labels and layers have had their say.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "exact::optional")]
    #[schemars(with = "Option<Value>")]
    pub arguments: Option<Json>,
}

/// A request for an MCP server's resources or prompts.
#[doc(hidden)]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Relayed {
    /// MCP's name for it, such as `resources/read`.
    pub method: String,
    /// Its parameters.
    pub params: Value,
    /// As a call would carry them.
    #[serde(default)]
    pub labels: Labels,
}
