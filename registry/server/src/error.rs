//! Why a registry does not start, and how inner faults reach a caller.

use std::fmt;

use toolwright_client::api::{ApiError, Code};

pub(crate) type Result<T, E = ApiError> = std::result::Result<T, E>;

/// Why a registry does not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// The store cannot be opened or read.
    #[error("cannot open the store: {0}")]
    Store(String),
    /// An entry of the allowed addresses cannot be read.
    #[error("{0:?} is not a host or a range; write one such as `api.internal` or `10.0.0.0/8`")]
    Allowed(String),
    /// The certificate or its key cannot be used.
    #[error("cannot serve TLS: {0}; give a certificate chain and its private key, both in PEM")]
    Tls(String),
    /// The encryption key is missing, malformed or not the store's.
    #[error("{0}")]
    Key(String),
    /// Redis is set up so that it would lose acknowledged writes.
    #[error("{0}; or accept that with --accept-data-loss")]
    Lossy(String),
    /// The settings for single sign-on cannot be used.
    #[error("cannot use single sign-on: {0}")]
    Oidc(String),
    /// A backup cannot be read or restored.
    #[error("{0}")]
    Backup(String),
    /// The file of providers' authorities has none.
    #[error("the providers' CA file holds no certificate; give one in PEM")]
    ProviderCa,
    /// The client for providers cannot be made.
    #[error("cannot prepare connections to providers: {0}; install the system's CA certificates")]
    Connections(String),
}

impl From<ApiError> for StartError {
    fn from(error: ApiError) -> Self {
        Self::Store(error.message)
    }
}

pub(crate) fn invalid(cause: impl fmt::Display) -> ApiError {
    ApiError::new(Code::InvalidRequest, cause)
}

pub(crate) fn internal(cause: impl fmt::Display) -> ApiError {
    tracing::error!(%cause, "internal error");
    ApiError::new(Code::Internal, "the registry failed; its log has the cause")
}

/// Runs work on the catalog on a thread of its own. Unlike a validation, it waits for no turn.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(internal)?
}
