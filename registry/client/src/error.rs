//! Why a request to a registry failed.

use toolwright::{CallError, ErrorCode, Ran};
use toolwright_http::{client::Unusable, failure::root_cause};

use crate::api::{ApiError, Code};

/// Why a request to a registry failed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The registry answered with an error.
    #[error(transparent)]
    Api(#[from] ApiError),
    /// The client's settings or the request cannot be used. Nothing was sent.
    #[error("{0}")]
    Invalid(String),
    /// No connection was made. Nothing was sent.
    #[error("cannot reach the registry: {0}; check its URL, and that it is running")]
    Unreachable(String),
    /// No whole answer came.
    #[error("the registry's answer did not arrive: {0}; it is safe to send the same call again")]
    Interrupted(String),
    /// What answered does not speak this API.
    #[error("the answer is not a registry's: {0}; check the URL")]
    Unexpected(String),
}

impl Error {
    /// The registry's code for it, if the registry answered.
    pub fn code(&self) -> Option<Code> {
        match self {
            Self::Api(error) => Some(error.code),
            _ => None,
        }
    }

    /// Whether a tool ran because of this request.
    pub fn ran(&self) -> Ran {
        match self {
            Self::Api(error) => error.ran,
            Self::Invalid(_) | Self::Unreachable(_) => Ran::No,
            Self::Interrupted(_) | Self::Unexpected(_) => Ran::Unknown,
        }
    }

    /// Whether the registry could not answer, as against answering no.
    pub fn is_outage(&self) -> bool {
        matches!(self, Self::Unreachable(_) | Self::Interrupted(_))
            || self.code() == Some(Code::Unavailable)
    }

    pub(crate) fn of_transport(error: reqwest::Error) -> Self {
        let cause = root_cause(&error);
        match error.url().filter(|_| error.is_connect()) {
            Some(url) => Self::Unreachable(format!("{}: {cause}", url.authority())),
            None if error.is_builder() => Self::Invalid(cause),
            None => Self::Interrupted(cause),
        }
    }
}

impl From<Unusable> for Error {
    fn from(Unusable(cause): Unusable) -> Self {
        Self::Invalid(cause)
    }
}

impl From<Error> for CallError {
    fn from(error: Error) -> Self {
        let failure = match error {
            Error::Api(error) => return error.into(),
            Error::Invalid(_) | Error::Unreachable(_) => {
                let message = "the registry cannot be reached just now; try again later";
                Self::refused(ErrorCode::Unavailable, message)
            }
            Error::Interrupted(_) | Error::Unexpected(_) => {
                Self::outcome_unknown("the registry's answer did not arrive")
            }
        };
        failure.with_detail(error)
    }
}
