//! How the registry says no.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolwright::{CallError, ErrorCode, Ran, Violation};

/// The kind of a refusal or a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Code {
    /// The request cannot be read, or a value in it is not valid.
    InvalidRequest,
    /// The request is past a size limit.
    TooLarge,
    /// The access token is missing, unknown or revoked.
    Unauthenticated,
    /// The token's role or principal may not do this.
    Forbidden,
    /// There is no such thing.
    NotFound,
    /// The contract breaks a rule.
    InvalidContract,
    /// The version exists with other content.
    VersionExists,
    /// The change breaks callers, and its version does not say so.
    BreakingChange,
    /// The name, capability or endpoint is someone else's.
    Taken,
    /// A dependency is missing or circular.
    BadDependency,
    /// The registry may not connect to that address.
    AddressNotAllowed,
    /// The version is offline for good.
    Offline,
    /// The latest version is not the one asserted.
    VersionMismatch,
    /// No instance of the toolset or tool is usable.
    Down,
    /// The listing that the cursor belongs to is gone.
    StaleCursor,
    /// The registration was replaced meanwhile.
    AdmissionConflict,
    /// The registration that the call names is replaced or offline.
    CallNotAdmitted,
    /// The call id was used for another call.
    CallIdReused,
    /// The call id is older than the records.
    CallIdExpired,
    /// The registration has no such tool.
    UnknownTool,
    /// The arguments do not fit the schema.
    InvalidArguments,
    /// The call lacks a label that the tool requires.
    MissingLabel,
    /// The call lacks the approval that the tool requires.
    ApprovalRequired,
    /// The provider or the registry has no room for the call.
    Overloaded,
    /// The provider cannot be reached, or turns the registry away.
    ProviderUnavailable,
    /// The tool failed, with a message for its caller.
    ToolFailed,
    /// The tool's result is not what its contract promises.
    ContractViolation,
    /// The call may or may not have taken effect.
    OutcomeUnknown,
    /// The registry cannot reach its store, or is shutting down.
    Unavailable,
    /// A fault inside the tool or the registry.
    Internal,
    /// A code that is newer than this client.
    #[serde(other)]
    #[schemars(skip)]
    Other,
}

/// A refusal or a failure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[non_exhaustive]
pub struct ApiError {
    /// Its kind.
    pub code: Code,
    /// The cause and the remedy.
    pub message: String,
    /// Whether a tool ran: `no`, `yes` or `unknown`.
    #[schemars(with = "String")]
    pub ran: Ran,
    /// The fields at fault, each with a `path` and a `message`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<Value>")]
    pub violations: Vec<Violation>,
    /// For a refused contract: its `problems`, or the `changes` with their witnesses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub report: Option<Box<Value>>,
}

impl ApiError {
    /// An error after which no tool has run.
    pub fn new(code: Code, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Self { code, message, ran: Ran::No, violations: Vec::new(), report: None }
    }

    /// Says whether the tool ran.
    #[must_use]
    pub fn with_ran(self, ran: Ran) -> Self {
        Self { ran, ..self }
    }

    /// Adds the findings as data.
    #[doc(hidden)]
    #[must_use]
    pub fn with_report(self, report: Value) -> Self {
        Self { report: Some(Box::new(report)), ..self }
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.violations.iter().try_for_each(|violation| write!(f, "\n  {violation}"))
    }
}

impl From<CallError> for ApiError {
    /// Leaves out the hidden cause. The codes that both types have are spelled alike.
    fn from(error: CallError) -> Self {
        let code = serde_json::from_value(json!(error.code)).unwrap_or(Code::Other);
        Self { violations: error.violations, ..Self::new(code, error.message).with_ran(error.ran) }
    }
}

impl From<ApiError> for CallError {
    fn from(error: ApiError) -> Self {
        let code = match error.code {
            Code::Unauthenticated | Code::Forbidden => ErrorCode::NotPermitted,
            Code::Down | Code::ProviderUnavailable => ErrorCode::Unavailable,
            Code::CallIdExpired => ErrorCode::OutcomeUnknown,
            Code::TooLarge => ErrorCode::InvalidArguments,
            alike => serde_json::from_value(json!(alike)).unwrap_or(ErrorCode::Internal),
        };
        let mut converted = Self::new(code, error.ran, error.message);
        converted.violations = error.violations;
        converted
    }
}

/// The body of every reply that is not a success.
#[doc(hidden)]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ErrorReply {
    /// What went wrong.
    pub error: ApiError,
}
