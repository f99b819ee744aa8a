//! `toolwright diff`: whether a change to a contract breaks its callers.

use std::{io::Write, path::PathBuf, process::ExitCode};

use serde_json::json;
use toolwright_contract::{diff, listing};

use crate::{error::Error, files::read_text};

#[derive(clap::Args)]
pub struct Args {
    /// The contract file or MCP listing that callers were written against
    old: PathBuf,
    /// The one that is to replace it
    new: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<ExitCode, Error> {
    let read = |path: &PathBuf| {
        let text = read_text(path)?;
        let listings = listing::read(&text, "tools");
        listings
            .map(|all| (all, text))
            .map_err(|source| Error::NoTools { path: path.into(), source })
    };
    let ((old, old_text), (new, new_text)) = (read(&args.old)?, read(&args.new)?);
    let mut report = crate::progress::during("comparing", || diff::compare_listings(&old, &new));
    // Entries that cannot be read are undecided, unless the files are the very same.
    if old_text == new_text {
        report.changes.clear();
    }
    match args.json {
        true => writeln!(out, "{}", json!(report))?,
        false => writeln!(out, "{report}")?,
    }
    Ok(if report.verdict().is_breaking() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
