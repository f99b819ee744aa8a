//! The commands that run a registry, or talk to one.

mod admin;
mod backup;
mod call;
mod lifecycle;
pub mod logging;
mod provide;
mod publish;
mod read;
mod serve;
mod settings;

use std::{
    fmt::Display,
    io::{IsTerminal, Write},
    path::PathBuf,
    process::ExitCode,
};

use serde::Serialize;
use toolwright_client::{
    Client,
    api::{ApiError, Code, ErrorReply},
};

use crate::{error::Error, files::read_text, terminal::plain};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a registry
    Serve(Box<serve::Args>),
    /// Publish a version of a toolset
    Publish(Remote<publish::Args>),
    /// List the published versions
    List(Remote<read::List>),
    /// Find tools by capability, tags, owner and text
    Discover(Remote<read::Discover>),
    /// Show one version of a toolset
    Show(Remote<read::Show>),
    /// Deprecate a version, or one of its tools
    Deprecate(Remote<lifecycle::Deprecate>),
    /// Take a version offline for good, after showing who uses it
    Offline(Remote<lifecycle::Offline>),
    /// List what goes offline when
    Sunsets(Remote<lifecycle::Sunsets>),
    /// Call a tool
    Call(Remote<call::Args>),
    /// Run an MCP server on stdio here, and offer it through the registry
    Provide(Remote<provide::Args>),
    /// List who called what, newest first
    Calls(Remote<read::Calls>),
    /// Say whether a principal may call a tool, and why
    Access(Remote<admin::Access>),
    /// Hand a toolset to another owner
    Transfer(Remote<lifecycle::Transfer>),
    /// Erase a version that was published by mistake
    Purge(Remote<lifecycle::Purge>),
    /// Write a consistent copy of a running registry
    Backup(Remote<backup::Backup>),
    /// Load a backup into an empty store
    Restore(backup::Restore),
    /// Make, list and revoke access tokens
    Token(Remote<admin::Token>),
    /// Show or set the vocabulary and the other rules that an admin decides
    Policy(Remote<admin::Policy>),
    /// Print the audit log
    Audit(Remote<admin::Audit>),
}

pub fn run(command: Command, out: &mut dyn Write) -> Result<ExitCode, Error> {
    match command {
        Command::Serve(args) => serve::run(*args, out),
        Command::Publish(remote) => remote.run(out, publish::run),
        Command::List(remote) => remote.run(out, read::list),
        Command::Discover(remote) => remote.run(out, read::discover),
        Command::Show(remote) => remote.run(out, read::show),
        Command::Deprecate(remote) => remote.run(out, lifecycle::deprecate),
        Command::Offline(remote) => remote.run(out, lifecycle::offline),
        Command::Sunsets(remote) => remote.run(out, lifecycle::sunsets),
        Command::Call(remote) => remote.run(out, call::run),
        Command::Provide(remote) => remote.run(out, provide::run),
        Command::Calls(remote) => remote.run(out, read::calls),
        Command::Access(remote) => remote.run(out, admin::access),
        Command::Transfer(remote) => remote.run(out, lifecycle::transfer),
        Command::Purge(remote) => remote.run(out, lifecycle::purge),
        Command::Backup(remote) => remote.run(out, backup::backup),
        Command::Restore(args) => backup::restore(args, out),
        Command::Token(remote) => remote.run(out, admin::token),
        Command::Policy(remote) => remote.run(out, admin::policy),
        Command::Audit(remote) => remote.run(out, admin::audit),
    }
}

#[derive(clap::Args)]
pub struct Remote<T: clap::Args> {
    #[command(flatten)]
    pub args: T,
    /// The registry's URL, or TOOLWRIGHT_URL [default: http://127.0.0.1:7700]. The access token comes from TOOLWRIGHT_TOKEN
    #[arg(long, global = true)]
    pub url: Option<String>,
    /// Trust only the certificate authorities in this PEM file
    #[arg(long, global = true, env = "TOOLWRIGHT_CA", value_name = "FILE")]
    ca: Option<PathBuf>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl<T: clap::Args> Remote<T> {
    pub fn run(
        self,
        out: &mut dyn Write,
        command: impl AsyncFnOnce(T, &Client, &mut Report<'_>) -> Result<(), Error>,
    ) -> Result<ExitCode, Error> {
        let mut report = Report { out, is_json: self.json };
        let done = (self.connect())
            .and_then(|client| crate::block_on(command(self.args, &client, &mut report)));
        if let (Err(Error::Registry(error)), true) = (&done, self.json) {
            let error = match error {
                toolwright_client::Error::Api(error) => error.clone(),
                other => ApiError::new(Code::Unavailable, other).with_ran(other.ran()),
            };
            report.json(&ErrorReply { error })?;
        }
        done.map(|()| ExitCode::SUCCESS)
    }

    fn connect(&self) -> Result<Client, Error> {
        let token = std::env::var("TOOLWRIGHT_TOKEN").unwrap_or_default();
        if token.trim().is_empty() {
            let message = "set TOOLWRIGHT_TOKEN to an access token; `serve` wrote the first one \
                           to `admin.token`";
            return Err(ApiError::new(Code::Unauthenticated, message).into());
        }
        let url = self.url.clone().or(std::env::var("TOOLWRIGHT_URL").ok());
        let url = url.as_deref().unwrap_or("http://127.0.0.1:7700");
        let client = match &self.ca {
            Some(path) => Client::with_ca(url, &token, read_text(path)?.as_bytes()),
            None => Client::new(url, &token),
        };
        client.map_err(|error| Error::Misuse(error.to_string()))
    }
}

/// Where a command's findings go, as JSON or for a person.
pub struct Report<'a> {
    pub out: &'a mut dyn Write,
    pub is_json: bool,
}

impl Report<'_> {
    fn json(&mut self, value: &impl Serialize) -> Result<(), Error> {
        let text = serde_json::to_string(value).map_err(std::io::Error::from)?;
        Ok(writeln!(self.out, "{text}")?)
    }

    pub fn say(&mut self, value: &impl Serialize, text: impl Display) -> Result<(), Error> {
        if self.is_json { self.json(value) } else { Ok(writeln!(self.out, "{}", plain(text))?) }
    }
}

fn warn(warnings: &[String]) {
    warnings.iter().for_each(|warning| eprintln!("warning: {}", plain(warning)));
}

/// Rows in columns under their headings, or a line that says that there are none.
fn table<const N: usize>(headings: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let one_line = |cell: String| cell.lines().next().unwrap_or_default().to_owned();
    let rows = [headings.map(String::from)].into_iter().chain(rows.map(|row| row.map(one_line)));
    let rows: Vec<_> = rows.collect();
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:0$}  ", width.min(60)));
        cells.collect::<String>().trim_end().to_owned()
    };
    if rows.len() == 1 { "none".into() } else { Vec::from_iter(rows.iter().map(line)).join("\n") }
}

fn or_dash(value: Option<impl Display>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

/// The person's answer, or none if there is no terminal to ask at.
fn ask(question: &str) -> Result<Option<bool>, Error> {
    if !std::io::stdin().is_terminal() {
        return Ok(None);
    }
    eprint!("{} [y/N] ", plain(question));
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(Some(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")))
}

pub fn pair(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').filter(|(name, _)| !name.is_empty());
    pair.map(|(name, value)| (name.into(), value.into())).ok_or("write NAME=VALUE")
}

/// A name may hold `@` itself, so what follows the last is a version only if it starts like one.
pub fn split_version(text: &str) -> (&str, Option<&str>) {
    match text.rsplit_once('@') {
        Some((name, version)) if version.starts_with(|c: char| c.is_ascii_digit()) => {
            (name, Some(version))
        }
        _ => (text, None),
    }
}
