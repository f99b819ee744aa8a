//! What is wrong with a design, and where.

use std::fmt;

use crate::__private::Site;

/// A mistake or a warning, at a line of the design.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The source file, as rustc names it.
    pub file: &'static str,
    /// The line, counted from 1.
    pub line: usize,
    /// The cause and the remedy.
    pub message: String,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n  --> {}:{}", self.message, self.file, self.line)
    }
}

/// Collects diagnostics, so that one run reports them all.
#[derive(Default)]
pub struct Findings {
    errors: Vec<Diagnostic>,
    pub(super) warnings: Vec<Diagnostic>,
}

impl Diagnostic {
    #[doc(hidden)]
    pub fn new(Site { file, line }: Site, message: impl fmt::Display) -> Self {
        Self { file, line, message: message.to_string() }
    }
}

impl Findings {
    pub fn add(&mut self, more: Self) {
        self.errors.extend(more.errors);
        self.warnings.extend(more.warnings);
    }

    pub fn error(&mut self, at: Site, message: impl fmt::Display) {
        self.errors.push(Diagnostic::new(at, message));
    }

    pub fn warning(&mut self, at: Site, message: impl fmt::Display) {
        self.warnings.push(Diagnostic::new(at, message));
    }

    /// The warnings, or else the errors.
    pub fn into_warnings(mut self) -> Result<Vec<Diagnostic>, Vec<Diagnostic>> {
        self.errors.sort();
        if self.errors.is_empty() { Ok(self.warnings) } else { Err(self.errors) }
    }
}
