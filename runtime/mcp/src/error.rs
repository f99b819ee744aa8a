//! How an exchange with an MCP peer fails. No message holds a URL, a header or a reply's body,
//! since any of them may hold a secret.

use std::time::Duration;

use toolwright::{BoxError, CallError, Context, ErrorCode, Ran};
use toolwright_http::failure::{self, brief, root_cause};

/// A failed exchange with an MCP peer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The endpoint cannot be used as it is described.
    #[error("{0}")]
    Invalid(String),
    /// The server's program did not start.
    #[error("cannot start `{program}`: {source}; check that it is installed and on the PATH")]
    #[non_exhaustive]
    Spawn {
        /// The program.
        program: String,
        /// What the system said.
        source: std::io::Error,
    },
    /// No connection was made.
    #[error("cannot reach the MCP server: {}; check its URL, and that it is running", root_cause(&**.0))]
    Unreachable(#[source] BoxError),
    /// The function that gives the headers failed.
    #[error("cannot get the MCP server's credentials; fix the function that refreshes them")]
    Credentials(#[source] BoxError),
    /// Signing in failed, or is needed again.
    #[error("cannot sign in to the MCP server: {0}; run `toolwright login URL`")]
    SignIn(String),
    /// The server answered HTTP 401.
    #[error(
        "the MCP server answered 401 Unauthorized: the credentials are missing, wrong or expired; \
         give valid ones in a header, or run `toolwright login URL`"
    )]
    Unauthorized,
    /// The server answered HTTP 403.
    #[error("the MCP server answered 403 Forbidden; give credentials that are allowed to do this")]
    Forbidden,
    /// The server has no room, and has started nothing.
    #[error("the MCP server is overloaded; try again later")]
    #[non_exhaustive]
    Overloaded {
        /// When to try again, if the server said.
        retry_after: Option<Duration>,
    },
    /// The server answered another HTTP status that is no success.
    #[error(
        "the MCP server answered HTTP {status}; check that the URL is its streamable HTTP endpoint"
    )]
    #[non_exhaustive]
    Status {
        /// The HTTP status.
        status: u16,
    },
    /// The server answered with a redirect, and none is followed.
    #[error(
        "the MCP server answered with a redirect to {to}; if you trust that, use it as the URL"
    )]
    #[non_exhaustive]
    Redirect {
        /// The place, without its query.
        to: String,
    },
    /// The connection could not be set up, or the tools could not be listed.
    #[error("the MCP server is not usable: {0}")]
    Unusable(String),
    /// The live tool no longer keeps the contract that the call was made under.
    #[error(
        "{tool} refuses this call, because the server's tool has changed; import the server again\n\
         {difference}"
    )]
    #[non_exhaustive]
    Drift {
        /// The tool's id.
        tool: String,
        /// The breaking changes.
        difference: String,
    },
    /// The server refused the request as not valid.
    #[error("the MCP server refused the request: {0}")]
    Refused(String),
    /// The tool ran and failed, with this message.
    #[error("{0}")]
    Tool(String),
    /// The tool ran, and its result is not usable.
    #[error("the tool ran, but {0}; its provider must fix that")]
    Result(&'static str),
    /// The request was sent, and no answer came.
    #[error("{0}; the call may have taken effect, so check before repeating it")]
    Interrupted(&'static str),
    /// The server answered with an error that some servers send after the tool has started.
    #[error(
        "the MCP server answered: {0}; the call may have taken effect, so check before repeating it"
    )]
    Doubtful(String),
    /// A Toolwright server reported this failure.
    #[error(transparent)]
    Reported(Box<CallError>),
    /// Serving stopped on a fault.
    #[error("cannot serve MCP: {0}")]
    Serve(String),
}

impl Error {
    /// Whether the tool ran, if this ended a call.
    pub fn ran(&self) -> Ran {
        match self {
            Self::Tool(_) | Self::Result(_) => Ran::Yes,
            Self::Interrupted(_) | Self::Doubtful(_) | Self::Redirect { .. } => Ran::Unknown,
            Self::Reported(error) => error.ran,
            // Not every 4xx: a time-out in front of a tool that has started is a 408 or a 499.
            Self::Status { status: 400..=407 | 410..=417 | 421 | 431 } => Ran::No,
            Self::Status { .. } => Ran::Unknown,
            _ => Ran::No,
        }
    }

    /// The same failure where no tool was called, so that nothing is in doubt.
    #[cfg(feature = "client")]
    pub(crate) fn before_call(self) -> Self {
        match self {
            Self::Interrupted(cause) => Self::Unusable(format!("{cause}; see its log")),
            Self::Tool(message) | Self::Refused(message) | Self::Doubtful(message) => {
                Self::Unusable(message)
            }
            Self::Result(_) => Self::Unusable("its answer is too large or not MCP".into()),
            other if other.ran() != Ran::No => Self::Unusable(other.to_string()),
            other => other,
        }
    }

    pub(crate) fn into_call_error(self, cx: Option<&Context>) -> CallError {
        let unavailable =
            |message: &str| CallError::refused(ErrorCode::Unavailable, brief(message));
        let said = self.to_string();
        match self {
            Self::Reported(error) => *error,
            Self::Tool(message) => failure::tool_failed(&message),
            Self::Result(how) => CallError::broke_contract(how),
            Self::Interrupted(cause) => CallError::outcome_unknown(cause),
            Self::Doubtful(words) => {
                CallError::outcome_unknown(format!("the MCP server answered: {}", brief(&words)))
            }
            Self::Redirect { .. } => {
                CallError::outcome_unknown("the MCP server answered with a redirect")
            }
            Self::Status { status } if self.ran() == Ran::Unknown => {
                CallError::outcome_unknown(format!("the MCP server answered HTTP {status}"))
            }
            Self::Drift { .. } => CallError::refused(ErrorCode::CallNotAdmitted, said),
            Self::Refused(_) => CallError::refused(ErrorCode::ToolFailed, brief(&said)),
            Self::Overloaded { retry_after } => failure::overloaded(retry_after),
            Self::Unauthorized => failure::turned_away("HTTP 401 Unauthorized", cx),
            Self::Forbidden => failure::turned_away("HTTP 403 Forbidden", cx),
            Self::Unreachable(cause) => failure::broken(&*cause),
            Self::Unusable(_) => failure::unreachable(brief(&said)),
            Self::Credentials(cause) => unavailable(&said).with_detail(cause),
            Self::Invalid(_)
            | Self::SignIn(_)
            | Self::Spawn { .. }
            | Self::Status { .. }
            | Self::Serve(_) => unavailable(&said),
        }
    }
}

impl From<Error> for CallError {
    fn from(error: Error) -> Self {
        error.into_call_error(None)
    }
}
