//! Why a command stopped, and the exit status that says so.

use std::{
    fmt::Display,
    io,
    path::{Path, PathBuf},
    process::ExitCode,
};

use toolwright_client::api::ApiError;
use toolwright_contract::listing::ReadError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {source}; give the path of a UTF-8 text file", .path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("{}: {source}", .path.display())]
    NoTools { path: PathBuf, source: ReadError },
    #[error(r#"{}:{line}: no query here; write each line as {{"query": "..."}}"#, .path.display())]
    NoQuery { path: PathBuf, line: usize },
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
    #[error("{}: {cause}", .path.display())]
    BadFile { path: PathBuf, cause: String },
    #[error("{0}")]
    Misuse(String),
    #[error(transparent)]
    Registry(#[from] toolwright_client::Error),
    #[error(transparent)]
    Start(#[from] toolwright_registry::StartError),
    #[error("cannot listen on {address}: {source}; give a free HOST:PORT with --listen")]
    CannotListen { address: String, source: io::Error },
    #[error(transparent)]
    Mcp(#[from] toolwright_mcp::Error),
    #[error(transparent)]
    Servers(#[from] toolwright_gateway::servers::ConfigError),
    #[error(transparent)]
    Embeddings(#[from] toolwright_embeddings::Error),
    #[error("{0}")]
    Failed(String),
    #[error(
        "there is no usable tool to import; check the source, its settings and its credentials"
    )]
    NothingToImport,
    #[error("nothing was done, as you answered")]
    Declined,
}

impl From<ApiError> for Error {
    fn from(error: ApiError) -> Self {
        Self::Registry(error.into())
    }
}

impl Error {
    pub fn bad_file(path: &Path, cause: impl Display) -> Self {
        Self::BadFile { path: path.into(), cause: cause.to_string() }
    }

    pub fn status(&self) -> ExitCode {
        match self {
            Self::Unreadable { source, .. } if source.kind() != io::ErrorKind::InvalidData => {
                ExitCode::from(2)
            }
            Self::Misuse(_) | Self::Mcp(toolwright_mcp::Error::Invalid(_)) => ExitCode::from(2),
            _ => ExitCode::FAILURE,
        }
    }
}
