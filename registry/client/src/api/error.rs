//! How the registry says no.

use std::{fmt, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright::{CallError, ErrorCode, Json, Ran, Violation, call::Question};
use toolwright_contract::exact;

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
    /// A layer or the provider does not let this caller make the call.
    NotPermitted,
    /// A person said no.
    Denied,
    /// The caller has used up what it may.
    LimitReached,
    /// The tool was stopped at its deadline.
    Timeout,
    /// The call was cancelled.
    Cancelled,
    /// The change removes or weakens a guard, and nobody has agreed to that.
    DropsGuard,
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
    /// With `approval_required`: the `prompt` to ask, and the `arguments` that it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub question: Option<Box<Asked>>,
    /// Set if the same call, under a new id, may well run after this many milliseconds.
    #[serde(default, skip_serializing_if = "Option::is_none", rename = "retryAfterMs")]
    pub retry_after_ms: Option<u64>,
}

/// What a person is asked before a call runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Asked {
    /// The question. It holds the caller's words, so show it as text, with the arguments.
    pub prompt: String,
    /// Exactly what the tool will get. After a yes, send them as the call's `approvedArguments`.
    #[serde(with = "exact")]
    #[schemars(with = "Value")]
    pub arguments: Json,
}

impl From<Asked> for Question {
    fn from(asked: Asked) -> Self {
        Self::new(asked.prompt, asked.arguments)
    }
}

impl ApiError {
    /// An error after which no tool has run.
    pub fn new(code: Code, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        let (violations, report, question, retry_after_ms) = Default::default();
        Self { code, message, ran: Ran::No, violations, report, question, retry_after_ms }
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

/// The codes that a call has on both sides. A test takes each of `ErrorCode::ALL` there and back.
macro_rules! codes {
    ($($alike:ident),*; $($($own:ident)|* => $nearest:ident),*) => {
        impl From<ErrorCode> for Code {
            fn from(code: ErrorCode) -> Self {
                match code {
                    $(ErrorCode::$alike => Self::$alike,)*
                    // Here `unavailable` means the registry itself.
                    ErrorCode::Unavailable => Self::ProviderUnavailable,
                    _ => Self::Other,
                }
            }
        }

        impl From<Code> for ErrorCode {
            fn from(code: Code) -> Self {
                match code {
                    $(Code::$alike => Self::$alike,)*
                    $($(Code::$own)|* => Self::$nearest),*
                }
            }
        }
    };
}

codes! {
    InvalidArguments, UnknownTool, NotPermitted, MissingLabel, ApprovalRequired, Denied,
    CallNotAdmitted, LimitReached, ToolFailed, Internal, Timeout, Cancelled, ContractViolation,
    OutcomeUnknown, AdmissionConflict, Overloaded;
    Unauthenticated | Forbidden => NotPermitted,
    Down | ProviderUnavailable | Unavailable | AddressNotAllowed => Unavailable,
    CallIdExpired => OutcomeUnknown,
    TooLarge | InvalidRequest | CallIdReused => InvalidArguments,
    NotFound => UnknownTool,
    Offline | VersionMismatch => CallNotAdmitted,
    InvalidContract | VersionExists | BreakingChange | Taken | BadDependency | StaleCursor | DropsGuard | Other
        => Internal
}

impl From<CallError> for ApiError {
    /// Leaves out the hidden cause.
    fn from(error: CallError) -> Self {
        let CallError { code, message, ran, violations, question, retry_after, .. } = error;
        let asked = |it: Box<Question>| Asked { prompt: it.prompt, arguments: it.arguments }.into();
        let retry_after_ms = retry_after.map(|it| it.as_millis().try_into().unwrap_or(u64::MAX));
        let (code, question) = (code.into(), question.map(asked));
        Self { code, message, ran, violations, report: None, question, retry_after_ms }
    }
}

impl From<ApiError> for CallError {
    fn from(error: ApiError) -> Self {
        let mut converted = Self::new(error.code.into(), error.ran, error.message);
        converted.violations = error.violations;
        converted.question = error.question.map(|asked| Question::from(*asked).into());
        converted.retry_after = error.retry_after_ms.map(Duration::from_millis);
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
