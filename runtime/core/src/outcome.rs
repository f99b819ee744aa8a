//! What a run gives back, and what a person gives a waiting one.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Json, Message, ToolId, Usage, exchange::error::Question};

/// A run that has ended well, or that waits.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome<T = String> {
    /// The run.
    pub run_id: String,
    /// Where it stands.
    pub status: Status,
    /// The answer as the agent's type. None while the run waits.
    pub value: Option<T>,
    /// The whole history, earlier messages included.
    pub messages: Vec<Message>,
    /// The server-only data of its calls and its child runs' calls.
    pub server_data: Vec<ServerData>,
    /// What it and its child runs cost.
    pub usage: Usage,
}

impl<T> Outcome<T> {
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
    /// Exactly what the tool will get, with secrets masked.
    pub arguments: Json,
    /// The fingerprint of the contract that it will run under.
    pub fingerprint: String,
    /// The question to ask. It holds the model's words, so show it as text.
    pub prompt: String,
    /// Set if the tool is external: the schema of the result that [`answer`](Self::answer) takes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result_schema: Option<serde_json::Value>,
}

impl Approval {
    /// Lets this call run.
    pub fn approve(&self) -> Decision {
        Decision { approval: self.clone(), approved: true, remark: Remark::default() }
    }

    /// Refuses this call.
    pub fn deny(&self) -> Decision {
        Decision { approved: false, ..self.approve() }
    }

    /// Gives an external tool's result.
    pub fn answer(&self, result: impl Into<Json>) -> Decision {
        Decision {
            remark: Remark { result: Some(result.into()), ..Remark::default() },
            ..self.approve()
        }
    }

    /// Whether both ask the same, however a trip through JSON has spelled the arguments.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        let tree = |it: &Self| it.arguments.decode::<serde_json::Value>().ok();
        let spelled_alike = Self { arguments: self.arguments.clone(), ..other.clone() };
        *self == spelled_alike
            && (self.arguments == other.arguments
                || tree(self).is_some_and(|it| Some(it) == tree(other)))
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
    #[serde(flatten)]
    pub(crate) remark: Remark,
}

/// What a decision says besides yes or no.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Remark {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<Json>,
}

impl Decision {
    /// Says why. The model reads this with the call's result.
    #[must_use]
    pub fn because(mut self, reason: impl Into<String>) -> Self {
        self.remark.reason = Some(reason.into());
        self
    }

    /// Says who decided. Events keep this, and no model reads it.
    #[must_use]
    pub fn by(mut self, name: impl Into<String>) -> Self {
        self.remark.by = Some(name.into());
        self
    }
}
