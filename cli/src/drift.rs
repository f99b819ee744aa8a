//! `toolwright drift` and `learn`.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::ExitCode,
};

use serde_json::json;
use toolwright_contract::{Verdict, shape::Shape};

use crate::{
    error::Error,
    files, import,
    registry::{Remote, Report, split_version},
};

pub type Drift = Remote<DriftOptions>;
pub type Learn = Remote<LearnOptions>;

#[derive(clap::Args)]
pub struct DriftOptions {
    /// Only this toolset
    #[arg(value_name = "NAME[@VERSION]")]
    toolset: Option<String>,
    /// Compare this file with the MCP server at --url or after `--`, and use no registry
    #[arg(long, value_name = "FILE")]
    contract: Option<PathBuf>,
    /// Take the toolset's new result shapes for right
    #[arg(long, requires = "toolset", conflicts_with = "contract")]
    accept: bool,
    /// Accept only this tool's
    #[arg(long, requires = "accept")]
    tool: Option<String>,
    #[command(flatten)]
    server: import::Server,
}

pub fn drift(remote: Drift, out: &mut dyn Write) -> Result<ExitCode, Error> {
    if let Some(file) = &remote.args.contract {
        let findings = crate::runtime::block_on(against_server(&remote, file))?;
        return tell(&findings, &mut Report { out, is_json: remote.json });
    }
    let mut status = ExitCode::SUCCESS;
    remote.run(out, async |args: DriftOptions, client, report| {
        match args.toolset.as_deref().map(split_version) {
            Some((name, version)) if args.accept => {
                let version = client.show(name, version).await?.summary.version;
                let settled = client.accept_shapes(name, &version, args.tool.as_deref()).await?;
                return report
                    .say(&settled, format!("changes accepted: {}", settled.findings.len()));
            }
            Some((_, Some(_))) => {
                return Err(Error::Misuse(
                    "drift is listed for a toolset; give a version only with --accept".into(),
                ));
            }
            only => status = tell(&client.drift(only.map(|it| it.0)).await?.findings, report)?,
        }
        Ok(())
    })?;
    Ok(status)
}

async fn against_server(remote: &Drift, path: &Path) -> Result<Vec<toolwright::Drift>, Error> {
    let name = remote.args.toolset.as_deref().unwrap_or("tools");
    let listings = files::read_listings(path)?;
    let listing = match <[_; 1]>::try_from(listings) {
        Ok([only]) => only,
        Err(all) => toolwright_contract::listing::pick(&all, name)
            .map_err(|it| Error::bad_file(path, it))?,
    };
    let contract = import::usable(Verdict::of(listing))?;
    let server = toolwright_mcp::Client::new(remote.args.server.endpoint(remote.url.as_deref())?);
    let findings = server.findings(&contract).await;
    server.close().await;
    Ok(findings?)
}

fn tell(findings: &[toolwright::Drift], report: &mut Report<'_>) -> Result<ExitCode, Error> {
    let lines = Vec::from_iter(findings.iter().map(ToString::to_string)).join("\n");
    report.say(
        &json!({"findings": findings}),
        if findings.is_empty() { "no drift" } else { &lines },
    )?;
    Ok(if findings.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

#[derive(clap::Args)]
pub struct LearnOptions {
    /// The toolset; without a version, its latest
    #[arg(value_name = "NAME[@VERSION]", required_unless_present = "samples")]
    toolset: Option<String>,
    /// Learn from this file of results, one JSON value a line, and use no registry
    #[arg(long, value_name = "FILE", conflicts_with = "toolset")]
    samples: Option<PathBuf>,
}

pub fn learn(remote: Learn, out: &mut dyn Write) -> Result<ExitCode, Error> {
    let Some(path) = &remote.args.samples else {
        return remote.run(out, async |args: LearnOptions, client, report| {
            let (name, version) = split_version(args.toolset.as_deref().unwrap_or_default());
            let version = client.show(name, version).await?.summary.version;
            Ok(writeln!(report.out, "{:#}", client.learned(name, &version).await?)?)
        });
    };
    let samples = files::read_lines(path)?;
    if samples.is_empty() {
        return Err(Error::bad_file(path, "it is empty; write one result a line, as JSON"));
    }
    let mut shape = Shape::default();
    samples.iter().for_each(|(sample, _)| shape.learn_whole(sample));
    writeln!(out, "{:#}", shape.schema())?;
    Ok(ExitCode::SUCCESS)
}
