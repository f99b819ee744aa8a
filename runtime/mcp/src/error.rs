//! How an exchange with an MCP peer fails. No message holds a URL, a header or a reply's body,
//! since any of them may hold a secret.

use std::time::Duration;

use toolwright::{BoxError, CallError, ErrorCode, Ran};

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
    #[error("cannot reach the MCP server: {}; check its URL, and that it is running", root(&**.0))]
    Unreachable(#[source] BoxError),
    /// The function that gives the headers failed.
    #[error("cannot get the MCP server's credentials; mend the function that refreshes them")]
    Credentials(#[source] BoxError),
    /// The server answered HTTP 401.
    #[error(
        "the MCP server answered 401 Unauthorized: the credentials are missing, wrong or expired; \
         give valid ones in a header"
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
    /// The connection could not be set up, or the tools could not be listed.
    #[error("the MCP server is not usable: {0}")]
    Unusable(String),
    /// The live tool no longer keeps the contract that the call was made under.
    #[error(
        "{tool} is disabled, because the server's tool has changed; import the server again\n\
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
    #[error("the tool ran, but {0}; its provider must mend that")]
    Result(&'static str),
    /// The request was sent, and no answer came.
    #[error("{0}; the call may have taken effect, so check before repeating it")]
    Interrupted(&'static str),
    /// Serving stopped on a fault.
    #[error("cannot serve MCP: {0}")]
    Serve(String),
}

impl Error {
    /// Whether the tool ran, if this ended a call.
    pub fn ran(&self) -> Ran {
        match self {
            Self::Tool(_) | Self::Result(_) => Ran::Yes,
            Self::Interrupted(_) => Ran::Unknown,
            // Not every 4xx: a time-out in front of a tool that has started is a 408 or a 499.
            Self::Status { status: 400..=407 | 410..=417 | 421 | 431 } => Ran::No,
            Self::Status { .. } => Ran::Unknown,
            _ => Ran::No,
        }
    }

    /// The same failure where no tool was called, so that nothing is in doubt.
    pub(crate) fn before_call(self) -> Self {
        match self {
            Self::Interrupted(cause) => Self::Unusable(format!("{cause}; see its log")),
            Self::Tool(message) | Self::Refused(message) => Self::Unusable(message),
            Self::Result(_) => Self::Unusable("its answer is too large or not MCP".into()),
            other if other.ran() != Ran::No => Self::Unusable(other.to_string()),
            other => other,
        }
    }
}

fn root(error: &(dyn std::error::Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    causes.last().unwrap_or(error).to_string()
}

impl From<Error> for CallError {
    fn from(error: Error) -> Self {
        let code = match &error {
            Error::Drift { .. } => ErrorCode::CallNotAdmitted,
            Error::Result(_) => ErrorCode::ContractViolation,
            _ if error.ran() == Ran::Unknown => ErrorCode::OutcomeUnknown,
            _ => ErrorCode::ToolFailed,
        };
        let failure = Self::new(code, error.ran(), error.to_string());
        match error {
            Error::Credentials(cause) => failure.with_detail(cause),
            _ => failure,
        }
    }
}
