//! `toolwright check`: the verdicts of `from_schemas`, without compiling.

use std::{io::Write, path::PathBuf, process::ExitCode};

use serde_json::{Map, Value, json};
use toolwright_contract::{Verdict, fingerprint};

use crate::{error::Error, files, progress};

#[derive(clap::Args)]
pub struct Args {
    /// A contract file, an MCP `tools/list` result, an array of tools or JSON Lines
    file: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<ExitCode, Error> {
    let listings = files::read_listings(&args.file)?;
    let judging = progress::bar(listings.len()).wrap_iter(listings.into_iter());
    let verdicts: Vec<_> = judging.map(Verdict::of).collect();
    let accepted: usize = verdicts.iter().map(|verdict| verdict.accepted.tools().len()).sum();
    let problems: Vec<_> = verdicts.iter().flat_map(|verdict| &verdict.problems).collect();
    let warnings: Vec<_> = verdicts.iter().flat_map(|verdict| &verdict.warnings).collect();
    let by_toolset: Map<_, _> = (verdicts.iter().map(|verdict| &verdict.accepted))
        .map(|toolset| (toolset.name().into(), json!(toolset.fingerprints().tools)))
        .collect();
    let fingerprint = match &verdicts[..] {
        [only] => only.accepted.fingerprints().tools.clone(),
        _ => fingerprint::of_json(&Value::Object(by_toolset.clone())),
    };
    if args.json {
        let report = json!({
            "fingerprint": fingerprint,
            "accepted": accepted,
            "problems": problems,
            "warnings": warnings,
            "toolsets": by_toolset,
        });
        writeln!(out, "{report}")?;
    } else {
        warnings.iter().try_for_each(|warning| writeln!(out, "warning: {warning}"))?;
        problems.iter().try_for_each(|problem| writeln!(out, "error: {problem}"))?;
        writeln!(out, "{accepted} accepted, {} refused", problems.len())?;
        writeln!(out, "fingerprint {fingerprint}")?;
    }
    Ok(if problems.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
