//! `toolwright import`.

use std::{ffi::OsString, io::Write, process::ExitCode};

use toolwright_contract::Toolset;
use toolwright_mcp::{Client, Endpoint};

use crate::error::Error;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("server").required(true))]
pub struct Args {
    /// The name to give the toolset
    name: String,
    /// The server's streamable HTTP endpoint
    #[arg(long, group = "server")]
    url: Option<String>,
    /// A header for the server, with its value in an environment variable
    #[arg(long, value_name = "NAME=env:VAR", conflicts_with = "command")]
    header: Vec<String>,
    /// An environment variable to hand to the command, which inherits only a few such as PATH and HOME
    #[arg(long, value_name = "NAME", conflicts_with = "url")]
    env: Vec<String>,
    /// The command that runs the server on stdio
    #[arg(last = true, group = "server")]
    command: Vec<OsString>,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<ExitCode, Error> {
    let endpoint = match args.command.split_first() {
        Some((program, arguments)) => {
            // The message does not repeat the argument, which may be `NAME=secret`.
            if args.env.iter().any(|name| name.contains('=') || std::env::var_os(name).is_none()) {
                return Err(Error::Misuse("--env takes the name of a variable that is set".into()));
            }
            args.env.iter().fold(Endpoint::command(program, arguments), Endpoint::inherit_env)
        }
        None => endpoint(args.url.as_deref().unwrap_or_default(), &args.header)?,
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let toolset = runtime.block_on(snapshot(&args.name, endpoint))?;
    writeln!(out, "{:#}", toolset.to_json())?;
    Ok(ExitCode::SUCCESS)
}

pub fn endpoint(url: &str, headers: &[String]) -> Result<Endpoint, Error> {
    headers.iter().try_fold(Endpoint::url(url), |endpoint, text| {
        header(text).map(|(name, value)| endpoint.header(name, value))
    })
}

/// The name and the value of a `--header`.
pub fn header(text: &str) -> Result<(&str, String), Error> {
    // The message does not repeat the argument, which may be a secret.
    let (name, variable) = text.split_once("=env:").ok_or_else(|| {
        Error::Misuse("write --header NAME=env:VAR, so that no secret is in a command".into())
    })?;
    let value = std::env::var(variable)
        .map_err(|_| Error::Misuse(format!("the header {name} needs {variable}; set it")))?;
    Ok((name, value.trim().into()))
}

/// The server's usable tools. Each other one is named in a warning.
pub async fn snapshot(name: &str, endpoint: Endpoint) -> Result<Toolset, Error> {
    let server = Client::new(endpoint);
    let verdict = server.import(name).await;
    server.close().await;
    let verdict = verdict?;
    verdict.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    verdict.problems.iter().for_each(|problem| eprintln!("warning: left out {problem}"));
    match verdict.accepted.tools() {
        [] => Err(Error::NothingToImport),
        _ => Ok(verdict.accepted.to_contract()),
    }
}
