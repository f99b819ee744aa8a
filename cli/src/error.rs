//! Why a command stopped, and the exit status that says so.

use std::{io, path::PathBuf, process::ExitCode};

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
}

impl Error {
    pub fn status(&self) -> ExitCode {
        match self {
            Self::Unreadable { source, .. } if source.kind() != io::ErrorKind::InvalidData => {
                ExitCode::from(2)
            }
            _ => ExitCode::FAILURE,
        }
    }
}
