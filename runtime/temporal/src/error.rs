use std::{error::Error as StdError, sync::Arc};

use toolwright::RunErrorKind;

/// Why Temporal could not be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    /// No connection could be made.
    #[error(
        "cannot connect to Temporal at {url}: {cause}; check the address, the certificates and the API key"
    )]
    #[non_exhaustive]
    Connect { url: String, cause: String },
    /// A request failed.
    #[error(
        "Temporal refused or lost a request ({0}); a run that had started goes on, and can be resumed"
    )]
    Request(String),
    /// The workflow was ended from outside.
    #[error("Temporal ended the run's workflow ({0}); its history there says what had been done")]
    Ended(String),
    /// A worker could not start or go on.
    #[error("the worker stopped: {0}; check the namespace and the task queue")]
    Worker(String),
    /// A stored value is damaged.
    #[error(
        "a value in the workflow's history cannot be read ({0}); run the release that wrote it"
    )]
    Unreadable(String),
    /// A recorded history does not replay.
    #[error("the history does not replay: {0}; let such runs end before you deploy this build")]
    Replay(String),
}

impl Error {
    pub(crate) fn request(error: impl StdError) -> Self {
        Self::Request(causes(&error))
    }
}

impl From<Error> for RunErrorKind {
    fn from(error: Error) -> Self {
        Self::Engine(Arc::new(error))
    }
}

/// The SDK's errors say little until their sources are added.
pub(crate) fn causes(error: &dyn StdError) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| (*cause).source()) {
        let cause = cause.to_string();
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    text
}
