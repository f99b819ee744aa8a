//! What a run gives back, and what a person gives a waiting one.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Json, Message, ToolId, Usage, call::Question};

/// A run that has ended well, or that waits.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The run.
    pub run_id: String,
    /// Where it stands.
    pub status: Status,
    /// The whole history, earlier messages included.
    pub messages: Vec<Message>,
    /// The server-only data of its calls and its child runs' calls.
    pub server_data: Vec<ServerData>,
    /// What it and its child runs cost.
    pub usage: Usage,
}

impl Outcome {
    /// The answer, or the JSON result of the tool that ended the run. None while the run waits.
    pub fn answer(&self) -> Option<&str> {
        self.status.answer()
    }

    /// The calls that the run waits on.
    pub fn approvals(&self) -> &[Approval] {
        match &self.status {
            Status::Waiting(approvals) => approvals,
            _ => &[],
        }
    }
}

/// Where a run stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// The planner answered.
    Answered(String),
    /// A control tool ended the run.
    #[non_exhaustive]
    EndedByTool {
        /// The tool.
        tool: ToolId,
        /// Its result.
        result: Json,
    },
    /// The run is saved, and goes on with [`Runtime::decide`](crate::Runtime::decide).
    Waiting(Vec<Approval>),
}

impl Status {
    pub(crate) fn answer(&self) -> Option<&str> {
        match self {
            Self::Answered(text) => Some(text),
            Self::EndedByTool { result, .. } => Some(result.as_str()),
            Self::Waiting(_) => None,
        }
    }
}

/// Validated data that a call gave the application and no model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ServerData {
    /// The call's id, as in events.
    pub call_id: String,
    /// The id of its [`ToolResult`](crate::ToolResult) in the history.
    pub result_id: String,
    /// The tool.
    pub tool: ToolId,
    /// The data, to decode as the tool's generated `…Data` type.
    pub data: Json,
}

/// A call that waits for a person. It displays as the prompt with the arguments.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Approval {
    /// The run that the application started, even if a child run made the call.
    pub run_id: String,
    /// The call.
    pub call_id: String,
    /// The tool.
    pub tool: ToolId,
    /// Exactly what the tool will get.
    pub arguments: Json,
    /// The fingerprint of the contract that it will run under.
    pub fingerprint: String,
    /// The question to ask. It holds the model's words, so show it as text.
    pub prompt: String,
}

impl Approval {
    /// Lets this call run.
    pub fn approve(&self) -> Decision {
        Decision { approval: self.clone(), approved: true }
    }

    /// Refuses this call.
    pub fn deny(&self) -> Decision {
        Decision { approval: self.clone(), approved: false }
    }
}

impl fmt::Display for Approval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Question::new(&self.prompt, self.arguments.clone()).fmt(f)
    }
}

/// A yes or a no to one [`Approval`], and to nothing that differs from it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    pub(crate) approval: Approval,
    pub(crate) approved: bool,
}
