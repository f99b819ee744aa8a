//! The commands that run a registry, or talk to one.

mod admin;
mod backup;
mod call;
mod lifecycle;
pub mod logging;
mod parse;
mod provide;
mod publish;
mod read;
mod remote;
mod report;
mod serve;
mod settings;

use std::{io::Write, process::ExitCode};

pub use parse::{pair, split_version};
pub use remote::Remote;
pub use report::Report;

use crate::error::Error;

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
