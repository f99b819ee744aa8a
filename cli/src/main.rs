//! The `toolwright` command. Exit status: 0 done, 1 refused or found wanting, 2 misuse.

mod check;
mod diff;
mod drift;
mod error;
mod files;
mod import;
mod login;
mod mcp;
mod new;
mod progress;
mod registry;
mod runtime;
mod score;
mod search;
mod signal;
mod terminal;

use std::{
    io::{ErrorKind, Write},
    process::ExitCode,
};

use clap::{CommandFactory, Parser};

use crate::error::Error;

// A brokered call frees on one thread what another allocated, which is slow with the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Tool contracts for LLM agents.
#[derive(Parser)]
#[command(name = "toolwright", version)]
enum Command {
    /// Make a small project that runs at once
    New(new::Args),
    /// Say which tools of a contract file or MCP listing are usable
    Check(check::Args),
    /// Rank a catalog's tools for a query, as an agent's tool search does
    Search(search::Args),
    /// Say whether a change to a contract breaks its callers
    Diff(diff::Args),
    /// Print a contract file of an MCP server's tools, or of an OpenAPI document's operations
    Import(import::Args),
    /// Say how tools have strayed from their contracts or their learned shapes
    Drift(drift::Drift),
    /// Print a contract with its learned output schemas, or the schema of sample results
    Learn(drift::Learn),
    /// Offer your own MCP servers, or a registry's tools, to an MCP client on stdio
    Mcp(mcp::Args),
    /// Sign in to a hosted MCP server
    Login(login::Args),
    #[command(flatten)]
    Registry(Box<registry::Command>),
    /// Print a shell's completions for this command
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    // Not locked, since `mcp` writes from another thread.
    let out = &mut std::io::stdout();
    let outcome = match Command::parse() {
        Command::New(args) => new::run(&args, out),
        Command::Completions { shell } => completions(shell, out),
        Command::Check(args) => check::run(&args, out),
        Command::Search(args) => search::run(&args, out),
        Command::Diff(args) => diff::run(&args, out),
        Command::Import(args) => import::run(&args, out),
        Command::Drift(args) => drift::drift(args, out),
        Command::Learn(args) => drift::learn(args, out),
        Command::Mcp(args) => mcp::run(args, out),
        Command::Login(args) => login::run(args, out),
        Command::Registry(command) => registry::run(*command, out),
    };
    match outcome {
        Ok(status) => status,
        Err(Error::Output(error)) if error.kind() == ErrorKind::BrokenPipe => ExitCode::FAILURE,
        Err(error) => {
            let red = clap::builder::styling::AnsiColor::Red.on_default().bold();
            anstream::eprintln!("{red}error:{red:#} {}", terminal::plain(&error));
            error.status()
        }
    }
}

fn completions(shell: clap_complete::Shell, out: &mut impl Write) -> Result<ExitCode, Error> {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "toolwright", &mut script);
    out.write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
