//! `toolwright import`.

use std::{ffi::OsString, io::Write, path::Path, process::ExitCode};

use toolwright_contract::{Toolset, Verdict, listing::MAX_FILE_BYTES, openapi::Choice};
use toolwright_http::client;
use toolwright_mcp::{Client, Endpoint};

use crate::{error::Error, files, login::logins, terminal::plain};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source").args(["url", "command", "openapi"]).required(true))]
pub struct Args {
    /// The name to give the toolset
    name: String,
    /// The server's streamable HTTP endpoint
    #[arg(long, conflicts_with = "env")]
    url: Option<String>,
    #[command(flatten)]
    server: Server,
    /// An OpenAPI document, in JSON or YAML
    #[arg(long, value_name = "FILE|URL")]
    openapi: Option<String>,
    /// Take the operation of this name; can be repeated
    #[arg(long, value_name = "NAME", requires = "openapi", value_delimiter = ',')]
    only: Vec<String>,
    /// Take the operations with this tag; can be repeated
    #[arg(long, requires = "openapi")]
    tag: Vec<String>,
    /// Take the operations with this HTTP method; can be repeated
    #[arg(long, requires = "openapi", value_delimiter = ',')]
    method: Vec<String>,
}

/// How to reach an MCP server, besides its URL.
#[derive(clap::Args)]
pub struct Server {
    /// A header for the server, with its value in an environment variable
    #[arg(long, value_name = "NAME=env:VAR", conflicts_with = "command")]
    header: Vec<String>,
    /// An environment variable to hand to the command, which inherits only a few such as PATH and HOME
    #[arg(long, value_name = "NAME")]
    env: Vec<String>,
    /// The command that runs the server on stdio
    #[arg(last = true)]
    command: Vec<OsString>,
}

impl Server {
    pub fn endpoint(&self, url: Option<&str>) -> Result<Endpoint, Error> {
        let Some((program, arguments)) = self.command.split_first() else {
            let missing =
                || Error::Misuse("name the MCP server: its URL, or its command after `--`".into());
            return endpoint(url.ok_or_else(missing)?, &self.header);
        };
        // The message does not repeat the argument, which may be `NAME=secret`.
        if self.env.iter().any(|name| name.contains('=') || std::env::var_os(name).is_none()) {
            return Err(Error::Misuse("--env takes the name of a variable that is set".into()));
        }
        Ok(self.env.iter().fold(Endpoint::command(program, arguments), Endpoint::inherit_env))
    }
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<ExitCode, Error> {
    let toolset = match &args.openapi {
        Some(source) => operations(args, source)?,
        None => crate::runtime::block_on(snapshot(
            &args.name,
            args.server.endpoint(args.url.as_deref())?,
        ))?,
    };
    writeln!(out, "{:#}", toolset.to_json())?;
    Ok(ExitCode::SUCCESS)
}

fn operations(args: &Args, source: &str) -> Result<Toolset, Error> {
    let (path, is_url) =
        (Path::new(source), source.starts_with("http://") || source.starts_with("https://"));
    let text = if is_url {
        crate::runtime::block_on(fetch(source, &args.server.header))?
    } else {
        files::read_text(path)?
    };
    let mut choice = Choice::default();
    (choice.names, choice.tags, choice.methods) =
        (args.only.clone(), args.tag.clone(), args.method.clone());
    let listing = files::openapi((!is_url).then_some(path), &text)
        .and_then(|it| it.listing(&args.name, &choice));
    let listing = listing.map_err(|source| Error::NoTools { path: path.into(), source })?;
    Ok(usable(Verdict::of(listing))?.to_contract())
}

async fn fetch(url: &str, headers: &[String]) -> Result<String, Error> {
    let failed = |cause: &dyn std::fmt::Display| {
        Error::Failed(format!(
            "cannot fetch the document: {cause}; check its URL, or save it as a file"
        ))
    };
    let lost = |error: reqwest::Error| failed(&error.without_url());
    let mut request = client::builder()
        .build()
        .map_err(lost)?
        .get(url)
        .timeout(std::time::Duration::from_secs(120));
    for text in headers {
        let (name, value) = header(text)?;
        request = request.header(name, value);
    }
    let response = request.send().await.map_err(lost)?;
    if !response.status().is_success() {
        return Err(failed(&format_args!("the server answered {}", response.status())));
    }
    let body = client::body(response, MAX_FILE_BYTES).await.map_err(lost)?;
    String::from_utf8(body.ok_or_else(|| failed(&"it is too large"))?)
        .map_err(|cause| failed(&cause))
}

pub fn endpoint(url: &str, headers: &[String]) -> Result<Endpoint, Error> {
    let signed_in = if headers.is_empty() { logins().endpoint(url) } else { Endpoint::url(url) };
    headers.iter().try_fold(signed_in, |endpoint, text| {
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
    Ok(usable(verdict?)?.to_contract())
}

pub fn usable(verdict: Verdict) -> Result<toolwright::ToolsetSpec, Error> {
    verdict.warnings.iter().for_each(|warning| eprintln!("warning: {}", plain(warning)));
    verdict.problems.iter().for_each(|problem| eprintln!("warning: left out {}", plain(problem)));
    if verdict.accepted.tools().is_empty() {
        Err(Error::NothingToImport)
    } else {
        Ok(verdict.accepted)
    }
}
