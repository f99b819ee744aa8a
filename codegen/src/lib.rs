//! Checks a design, and writes its typed Rust and its contract files.
//!
//! A project's whole xtask:
//!
//! ```no_run
//! # mod design { toolwright::design! {} }
//! fn main() -> std::process::ExitCode {
//!     let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
//!     toolwright_codegen::Generator::new(design::Design, root.join("app/src/generated"))
//!         .contracts(root.join("contracts"))
//!         .main()
//! }
//! ```

mod advice;
mod emit;
mod error;
mod names;
mod output;
mod sources;
mod versions;

use std::{fmt, path::PathBuf, process::ExitCode};

use toolwright::__private::{
    Declaration, Declared, Kind, Origin,
    design::{self, Findings, Model},
};

pub use error::{Diagnostic, Error};

use crate::{
    emit::{Paths, Record},
    output::Output,
    sources::Sources,
};

/// Generates the code of one design.
#[derive(Clone)]
pub struct Generator {
    design: Declaration,
    design_path: Option<String>,
    rust: PathBuf,
    contracts: Option<PathBuf>,
}

/// What a successful run has to say.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// What is allowed but worth a look.
    pub warnings: Vec<Diagnostic>,
    /// A line for each agent, on what deferral saves it.
    pub agents: Vec<String>,
    /// The files that were new or changed.
    pub written: Vec<PathBuf>,
    /// The files whose declarations are gone.
    pub removed: Vec<PathBuf>,
}

impl Generator {
    /// A generator for the `Design` that `design!` declares. The folder `rust` becomes a module.
    pub fn new<D: Declared>(_design: D, rust: impl Into<PathBuf>) -> Self {
        Self { design: D::declaration(), design_path: None, rust: rust.into(), contracts: None }
    }

    /// Also writes a contract file for each toolset, into this folder.
    #[must_use]
    pub fn contracts(self, folder: impl Into<PathBuf>) -> Self {
        Self { contracts: Some(folder.into()), ..self }
    }

    /// The module that holds `design!`, as the application names it, such as `crate::design`. The
    /// default suits a design crate that the application depends on under its own name.
    #[must_use]
    pub fn design_path(self, path: impl Into<String>) -> Self {
        Self { design_path: Some(path.into()), ..self }
    }

    /// Checks the design and brings the output up to date. A failure leaves the old output whole.
    pub fn write(&self) -> Result<Report, Error> {
        let (output, report) = self.render()?;
        let changes = output.compare()?;
        changes.apply()?;
        Ok(Report { written: changes.written(), removed: changes.leftovers, ..report })
    }

    /// Checks the design, and that the output is up to date. It writes nothing.
    pub fn check(&self) -> Result<Report, Error> {
        let (output, report) = self.render()?;
        let changes = output.compare()?;
        match (changes.written(), changes.leftovers) {
            (outdated, leftovers) if outdated.is_empty() && leftovers.is_empty() => Ok(report),
            (outdated, leftovers) => Err(Error::Stale { outdated, leftovers }),
        }
    }

    /// Compares the design with the contract files at a git revision, and gives the differences as
    /// text. It fails if a toolset's version is too small for its change.
    pub fn diff(&self, revision: &str) -> Result<String, Error> {
        let folder = self.contracts.as_ref().ok_or(Error::NoContracts)?;
        let (model, findings) = self.checked();
        findings.into_warnings().map_err(Error::Design)?;
        versions::compare(&model, self.origin()?.module, folder, revision)
    }

    /// Runs the process's arguments as a command: `gen [--check]` or `diff [GIT_REF]`.
    pub fn main(&self) -> ExitCode {
        let arguments: Vec<_> =
            std::env::args_os().skip(1).map(|a| a.to_string_lossy().into_owned()).collect();
        let said = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["gen"] => self.write().map(|report| report.to_string()),
            ["gen", "--check"] => self.check().map(|report| report.to_string()),
            ["diff"] => self.diff("HEAD"),
            ["diff", revision] if !revision.starts_with('-') => self.diff(revision),
            _ => {
                eprintln!("usage: cargo xtask gen [--check]\n       cargo xtask diff [GIT_REF]");
                return ExitCode::from(2);
            }
        };
        match said {
            Ok(text) => {
                println!("{text}");
                ExitCode::SUCCESS
            }
            Err(error) => {
                eprintln!("{error}");
                ExitCode::FAILURE
            }
        }
    }

    fn checked(&self) -> (Model, Findings) {
        let mut findings = Findings::default();
        let model = design::checked(self.design.links, &mut findings);
        emit::modules_are_distinct(&model, &mut findings);
        (model, findings)
    }

    fn origin(&self) -> Result<Origin, Error> {
        match self.design.kind {
            Kind::Design(origin) => Ok(origin),
            _ => Err(Error::NotADesign),
        }
    }

    fn render(&self) -> Result<(Output, Report), Error> {
        if self.contracts.as_ref() == Some(&self.rust) {
            return Err(Error::SharedFolder);
        }
        let Origin { module, file, folder, is_in_program } = self.origin()?;
        let (model, findings) = self.checked();
        let mut warnings = findings.into_warnings().map_err(Error::Design)?;
        // No crate can depend on a program, so the generated code must be in one with the same modules.
        let inside = module.find("::").map_or("", |at| &module[at..]);
        let usual = if is_in_program { format!("crate{inside}") } else { module.into() };
        let path = self.design_path.clone().unwrap_or(usual);
        syn::parse_str::<syn::Path>(&path).map_err(|_| Error::DesignPath(path.clone()))?;
        let sources = Sources::read(folder, module, file, path.split("::").next() == Some("crate"));
        let (mut output, mut noticed) = (Output::new(module), Findings::default());
        advice::forgotten_exporters(&model, &sources, &mut noticed);
        let record = Record::of(&self.rust);
        let modules =
            emit::rust(&model, &Paths::new(&sources, &record, module, &path), &mut noticed)?;
        // Another build may have other features, and so other toolsets. Their names must stay.
        output.add_beside(&record.folder, record.files(&model, &modules));
        output.add(&self.rust, modules);
        if let Some(folder) = &self.contracts {
            output.add(folder, emit::contracts(&model)?);
        }
        warnings.extend(noticed.into_warnings().map_err(Error::Design)?);
        Ok((output, Report { warnings, agents: advice::agents(&model), ..Report::default() }))
    }
}

impl fmt::Debug for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Generator").field("rust", &self.rust).finish_non_exhaustive()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.warnings.iter().try_for_each(|warning| writeln!(f, "warning: {warning}"))?;
        self.agents.iter().try_for_each(|line| writeln!(f, "{line}"))?;
        match (self.written.len(), self.removed.len()) {
            (0, 0) => f.write_str("generated files are up to date"),
            (written, removed) => {
                write!(f, "generated files: {written} written, {removed} removed")
            }
        }
    }
}
