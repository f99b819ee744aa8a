//! How a call fails.

use std::fmt;

use serde::{Deserialize, Serialize};
use toolwright_contract::Violations;

use crate::{ChainError, RunError, RunErrorKind, Violation};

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

/// A failed call. A model is shown all of it but `detail`.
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
}

impl CallError {
    /// A failure whose message a model may read.
    pub fn new(code: ErrorCode, ran: Ran, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), ran, violations: Vec::new(), detail: None }
    }

    /// Adds a cause that no model is shown.
    #[must_use]
    pub fn with_detail(self, detail: impl fmt::Display) -> Self {
        Self { detail: Some(detail.to_string()), ..self }
    }

    pub(crate) fn refused(code: ErrorCode, message: impl Into<String>) -> Self {
        Self::new(code, Ran::No, message)
    }

    pub(crate) fn invalid_arguments(violations: impl Into<Violations>) -> Self {
        let message = "the arguments are not valid; correct them and call again";
        Self {
            violations: violations.into().0,
            ..Self::refused(ErrorCode::InvalidArguments, message)
        }
    }

    pub(crate) fn broke_contract(how: &str) -> Self {
        let message = format!("the tool ran, but {how}; its provider must mend that");
        Self::new(ErrorCode::ContractViolation, Ran::Yes, message)
    }

    pub(crate) fn interrupted() -> Self {
        let message =
            "the call was interrupted and may have taken effect; check before repeating it";
        Self::new(ErrorCode::OutcomeUnknown, Ran::Unknown, message)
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
        let message = "the tool failed with an internal error";
        Self(CallError::new(ErrorCode::Internal, Ran::Yes, message).with_detail(cause))
    }

    /// The handler cannot tell whether its work took effect, as after a cut connection.
    pub fn outcome_unknown(cause: impl fmt::Display) -> Self {
        Self(CallError::interrupted().with_detail(cause))
    }
}

impl<E: std::error::Error + 'static> From<E> for ToolError {
    fn from(error: E) -> Self {
        let error: &(dyn std::error::Error + 'static) = &error;
        let causes = || std::iter::successors(Some(error), |error| error.source());
        let cause = causes().map(ToString::to_string).collect::<Vec<_>>().join(": ");
        if causes().any(leaves_doubt) {
            Self::outcome_unknown(cause)
        } else {
            Self::internal(cause)
        }
    }
}

/// A handler that calls a tool, a chain or an agent is as unsure as that left it.
fn leaves_doubt(error: &(dyn std::error::Error + 'static)) -> bool {
    let step = error.downcast_ref().map(|chain: &ChainError| &*chain.error);
    let run = error.downcast_ref().map(|run: &RunError| &run.kind);
    error.downcast_ref().or(step).is_some_and(CallError::is_unsettled)
        || matches!(run, Some(RunErrorKind::OutcomeUnknown { .. }))
}

impl From<ToolError> for CallError {
    fn from(error: ToolError) -> Self {
        error.0
    }
}
