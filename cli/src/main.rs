//! The `toolwright` command. Exit status: 0 done, 1 refused or found wanting, 2 misuse.

mod check;
mod diff;
mod error;
mod files;
mod registry;
mod search;

use std::{io::ErrorKind, process::ExitCode};

use clap::Parser;

use crate::error::Error;

/// Tool contracts for LLM agents.
#[derive(Parser)]
#[command(name = "toolwright", version)]
enum Command {
    /// Say which tools of a contract file or MCP listing are usable
    Check(check::Args),
    /// Rank a catalog's tools for a query, as an agent's tool search does
    Search(search::Args),
    /// Say whether a change to a contract breaks its callers
    Diff(diff::Args),
    #[command(flatten)]
    Registry(Box<registry::Command>),
}

fn main() -> ExitCode {
    let out = &mut std::io::stdout().lock();
    let outcome = match Command::parse() {
        Command::Check(args) => check::run(&args, out),
        Command::Search(args) => search::run(&args, out),
        Command::Diff(args) => diff::run(&args, out),
        Command::Registry(command) => registry::run(*command, out),
    };
    match outcome {
        Ok(status) => status,
        Err(Error::Output(error)) if error.kind() == ErrorKind::BrokenPipe => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {}", registry::plain(&error));
            error.status()
        }
    }
}
