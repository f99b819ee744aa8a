//! How a call fails.

use std::{fmt, time::Duration};

use serde::{Deserialize, Serialize};
use toolwright_contract::{Json, ToolSpec, Violation, Violations};

/// The kind of a failed call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorCode {
    /// The arguments do not fit the schema.
    InvalidArguments,
    /// No such tool is offered.
    UnknownTool,
    /// The run's policy forbids the tool.
    NotPermitted,
    /// The call lacks a label that the tool requires.
    MissingLabel,
    /// The call lacks the approval that the tool requires.
    ApprovalRequired,
    /// A person said no.
    Denied,
    /// The contract that the call was made under is gone.
    CallNotAdmitted,
    /// The run has no calls or nesting left.
    LimitReached,
    /// The tool failed, with a message meant for the model.
    ToolFailed,
    /// The tool failed for a reason that the model is not told.
    Internal,
    /// The call's time ran out.
    Timeout,
    /// The run ended first.
    Cancelled,
    /// The tool ran, and its result is not what its contract promises.
    ContractViolation,
    /// The call was interrupted, and may or may not have taken effect.
    OutcomeUnknown,
    /// The registration was replaced while the call waited for its provider.
    AdmissionConflict,
    /// The provider or the registry has no room for the call.
    Overloaded,
    /// The provider or the registry cannot be reached.
    Unavailable,
}

impl ErrorCode {
    /// Every code, so that a test can take each across a wire.
    #[doc(hidden)]
    pub const ALL: [Self; 17] = [
        Self::InvalidArguments,
        Self::UnknownTool,
        Self::NotPermitted,
        Self::MissingLabel,
        Self::ApprovalRequired,
        Self::Denied,
        Self::CallNotAdmitted,
        Self::LimitReached,
        Self::ToolFailed,
        Self::Internal,
        Self::Timeout,
        Self::Cancelled,
        Self::ContractViolation,
        Self::OutcomeUnknown,
        Self::AdmissionConflict,
        Self::Overloaded,
        Self::Unavailable,
    ];
}

/// Whether the tool ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ran {
    /// It did not, so calling again is safe.
    No,
    /// It ran to its end.
    Yes,
    /// Nobody can tell.
    Unknown,
}

/// What a person is asked before a call runs. It displays as the prompt with the arguments.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Question {
    /// The question. It holds the model's words, so show it as text.
    pub prompt: String,
    /// Exactly what the tool will get.
    pub arguments: Json,
    pub(crate) secrets: Vec<String>,
}

/// A failed call. A model is shown its code, its message, its violations and whether the tool ran.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub struct CallError {
    /// The kind of failure.
    pub code: ErrorCode,
    /// The cause and the remedy.
    pub message: String,
    /// Whether the tool ran.
    pub ran: Ran,
    /// The fields at fault.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub violations: Vec<Violation>,
    /// The hidden cause, for the application's logs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// With `approval_required`: what to ask, before the call is made again with
    /// [`Context::with_approval_of`](crate::Context::with_approval_of).
    #[serde(skip)]
    pub question: Option<Box<Question>>,
    /// Set if the same call may well run after this pause.
    #[serde(skip)]
    pub retry_after: Option<Duration>,
}

impl CallError {
    /// A failure whose message a model may read.
    pub fn new(code: ErrorCode, ran: Ran, message: impl Into<String>) -> Self {
        let (violations, detail, question, retry_after) = Default::default();
        Self { code, message: message.into(), ran, violations, detail, question, retry_after }
    }

    /// A failure before the tool has started.
    pub fn refused(code: ErrorCode, message: impl Into<String>) -> Self {
        Self::new(code, Ran::No, message)
    }

    /// Adds a cause that no model is shown.
    #[must_use]
    pub fn with_detail(self, detail: impl fmt::Display) -> Self {
        Self { detail: Some(detail.to_string()).filter(|it| *it != self.message), ..self }
    }

    /// Says that the same call may well run after this pause.
    #[must_use]
    pub fn with_retry_after(self, pause: Duration) -> Self {
        Self { retry_after: Some(pause), ..self }
    }

    /// The contract that a call to `tool` was made under is gone.
    pub fn not_admitted(tool: &ToolSpec) -> Self {
        let id = tool.id();
        let message = format!("{id} has changed or gone since this call was made; plan it again");
        Self::refused(ErrorCode::CallNotAdmitted, message)
    }

    /// The tool ran, and `how` says what is wrong with its output.
    pub fn broke_contract(how: &str) -> Self {
        let message = format!("the tool ran, but {how}; its provider must fix that");
        Self::new(ErrorCode::ContractViolation, Ran::Yes, message)
    }

    /// The call may or may not have taken effect. A model may read `cause`.
    pub fn outcome_unknown(cause: impl fmt::Display) -> Self {
        let message =
            format!("{cause}; the call may have taken effect, so check before repeating it");
        Self::new(ErrorCode::OutcomeUnknown, Ran::Unknown, message)
    }

    /// The tool failed for a reason that no model is told.
    #[doc(hidden)]
    pub fn internal(ran: Ran) -> Self {
        let message = match ran {
            Ran::No => "an internal error kept the tool from running",
            Ran::Yes => "the tool failed with an internal error",
            Ran::Unknown => "the tool crashed; it may or may not have taken effect",
        };
        Self::new(ErrorCode::Internal, ran, message)
    }

    /// The arguments miss their schema in these ways.
    #[doc(hidden)]
    pub fn invalid_arguments(violations: impl Into<Violations>) -> Self {
        let message = "the arguments are not valid; correct them and call again";
        let violations = violations.into().0;
        Self { violations, ..Self::refused(ErrorCode::InvalidArguments, message) }
    }

    /// Without the secrets among these arguments of `tool`.
    pub(crate) fn masked(mut self, tool: &ToolSpec, arguments: &Json) -> Self {
        let secrets = &tool.contract().secrets;
        if !secrets.is_empty() {
            let violations = self.violations.iter_mut().map(|it| &mut it.message);
            let texts = violations.chain(&mut self.detail).chain([&mut self.message]);
            texts.for_each(|text| arguments.scrub(secrets, text));
            self.question.iter_mut().for_each(|it| it.secrets.clone_from(secrets));
        }
        self
    }

    /// Without what only the application may see.
    #[doc(hidden)]
    #[must_use]
    pub fn for_model(self) -> Self {
        Self { detail: None, question: None, retry_after: None, ..self }
    }

    pub(crate) fn stalled() -> Self {
        Self::broke_contract("its cursor did not advance")
    }

    pub(crate) fn interrupted() -> Self {
        Self::outcome_unknown("the call was interrupted")
    }

    pub(crate) fn not_started() -> Self {
        Self::refused(ErrorCode::Cancelled, "the call was cancelled before it started")
    }

    /// Whether the call may have had an effect that the caller cannot see.
    pub(crate) fn is_unsettled(&self) -> bool {
        self.ran == Ran::Unknown || self.code == ErrorCode::ContractViolation
    }
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.violations.iter().try_for_each(|violation| write!(f, "\n  {violation}"))?;
        self.detail.iter().try_for_each(|detail| write!(f, "\n  cause: {detail}"))
    }
}

/// A handler's failure. `?` turns any error into an [internal](Self::internal) one, so nothing
/// reaches a model by accident.
#[derive(Debug)]
pub struct ToolError(CallError);

impl ToolError {
    /// A failure that the model reads and can act on, such as "no order has that id".
    pub fn shown(message: impl Into<String>) -> Self {
        Self(CallError::new(ErrorCode::ToolFailed, Ran::Yes, message))
    }

    /// A failure whose cause goes to events and logs only.
    pub fn internal(cause: impl fmt::Display) -> Self {
        Self(CallError::internal(Ran::Yes).with_detail(cause))
    }

    /// The handler cannot tell whether its work took effect, as after a cut connection.
    pub fn outcome_unknown(cause: impl fmt::Display) -> Self {
        Self(CallError::interrupted().with_detail(cause))
    }
}

impl From<ToolError> for CallError {
    fn from(error: ToolError) -> Self {
        error.0
    }
}
