//! `toolwright diff`: whether a change to a contract breaks its callers.

use std::{io::Write, path::PathBuf, process::ExitCode};

use serde_json::json;
use toolwright_contract::{diff, listing::Listing};

use crate::{error::Error, files, terminal::plain};

#[derive(clap::Args)]
pub struct Args {
    /// The contract file or MCP listing that callers were written against
    old: PathBuf,
    /// The one that is to replace it
    new: PathBuf,
    /// Pass a breaking change whose version number says so, as publishing does
    #[arg(long)]
    versions: bool,
    /// Pass a change that removes or weakens a guard
    #[arg(long)]
    drop_guards: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<ExitCode, Error> {
    let read = |path: &PathBuf| {
        let text = files::read_text(path)?;
        files::listings(path, &text).map(|all| (all, text))
    };
    let ((old, old_text), (new, new_text)) = (read(&args.old)?, read(&args.new)?);
    let mut report = crate::progress::during("comparing", || diff::compare_listings(&old, &new));
    // Entries that cannot be read are undecided, unless the files are the very same.
    if old_text == new_text {
        report.changes.clear();
    }
    match args.json {
        true => writeln!(out, "{}", json!(report))?,
        false => writeln!(out, "{}", plain(&report))?,
    }
    if report.drops_guards() && !args.drop_guards {
        return Err(Error::Failed("a guard is dropped; add --drop-guards if that is meant".into()));
    }
    if args.versions {
        return check_versions(&old, &new).map(|()| ExitCode::SUCCESS);
    }
    Ok(if report.verdict().is_breaking() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Each toolset has a version of its own, and so is judged alone.
fn check_versions(old: &[Listing], new: &[Listing]) -> Result<(), Error> {
    for after in new {
        let name = &after.toolset.name;
        let is_only = old.len() == 1 && new.len() == 1;
        let Some(before) = old.iter().find(|it| is_only || it.toolset.name == *name) else {
            continue;
        };
        let (Some(from), Some(to)) = (&before.toolset.version, &after.toolset.version) else {
            return Err(Error::Failed(format!("`{name}` needs a `version` in both files")));
        };
        let report =
            diff::compare_listings(std::slice::from_ref(before), std::slice::from_ref(after));
        match report.gate(from, to) {
            Ok(Some(_)) if from == to => {
                return Err(Error::Failed(format!("`{name}` changed, and needs a new version")));
            }
            Ok(Some(small)) => eprintln!("warning: {small}"),
            Ok(None) => {}
            Err(error) => return Err(Error::Failed(format!("`{name}`: {error}"))),
        }
    }
    Ok(())
}
