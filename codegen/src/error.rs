//! What the generator finds wrong, and where.

use std::{fmt, io, path::PathBuf};

pub use toolwright::__private::design::Diagnostic;

/// Why the generator stopped. Its `Debug` form is its message, for `build.rs` to return.
#[derive(thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    /// The design has mistakes.
    #[error("{}", lines("error: ", .0, ""))]
    Design(Vec<Diagnostic>),
    /// The output is not what the design gives.
    #[error(
        "{}{}error: generated files are stale; run `cargo xtask gen`",
        lines("out of date: ", .outdated.iter().map(|path| path.display()), "\n"),
        lines("left over: ", .leftovers.iter().map(|path| path.display()), "\n"),
    )]
    #[non_exhaustive]
    Stale { outdated: Vec<PathBuf>, leftovers: Vec<PathBuf> },
    /// Somebody else's file is where a generated one goes.
    #[error("error: {} is in the way, and was not generated; move or delete it", .0.display())]
    Foreign(PathBuf),
    /// A file could not be read or written.
    #[error("error: {}: {source}; check that path and its permissions", .path.display())]
    #[non_exhaustive]
    Io { path: PathBuf, source: io::Error },
    /// The generator was given something else than a design.
    #[error("error: give the generator the `Design` that `design!` declares")]
    NotADesign,
    /// The design's path is not a Rust path.
    #[error("error: `{0}` is not a module path; give `design_path` one such as `crate::design`")]
    DesignPath(String),
    /// There are no contract files to compare with.
    #[error("error: the generator writes no contract files; name their folder with `contracts`")]
    NoContracts,
    /// A module's own JSON file and its contract file would have one path.
    #[error("error: the Rust and the contract files share a folder; give `contracts` another")]
    SharedFolder,
    /// git gave no contracts.
    #[error(
        "error: cannot read the contracts at `{revision}`: {cause}; name a commit of this repository"
    )]
    #[non_exhaustive]
    Git { revision: String, cause: String },
    /// A version is too small for its change.
    #[error("{differences}{}", lines("error: ", .refusals, ""))]
    #[non_exhaustive]
    Versions { differences: String, refusals: Vec<Diagnostic> },
    /// The generator itself is at fault.
    #[error("error: Toolwright made output that it cannot read ({0}); please report this")]
    Internal(String),
}

fn lines(lead: &str, items: impl IntoIterator<Item: fmt::Display>, end: &str) -> String {
    let all: Vec<_> = items.into_iter().map(|item| format!("{lead}{item}")).collect();
    if all.is_empty() { String::new() } else { all.join("\n") + end }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Error {
    pub(crate) fn internal(cause: impl fmt::Display) -> Self {
        Self::Internal(cause.to_string())
    }
}
