//! `toolwright diff`: whether a change to a contract breaks its callers.

use std::{io::Write, path::PathBuf, process::ExitCode};

use serde_json::json;
use toolwright_contract::diff;

use crate::{error::Error, files::read_listings};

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
    let report = diff::compare_listings(&read_listings(&args.old)?, &read_listings(&args.new)?);
    match args.json {
        true => writeln!(out, "{}", json!(report))?,
        false => writeln!(out, "{report}")?,
    }
    Ok(if report.verdict().is_breaking() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
