//! `toolwright login`.

use std::{io::Write, path::PathBuf, process::ExitCode};

use toolwright_mcp::{Logins, SignIn};

use crate::error::Error;

#[derive(clap::Args)]
pub struct Args {
    /// The server's streamable HTTP endpoint
    url: String,
    /// A client that is registered already. Its secret comes from TOOLWRIGHT_CLIENT_SECRET
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// Sign in as that client itself, with no person
    #[arg(long, requires = "client_id")]
    client_credentials: bool,
    /// A scope to ask for, in place of those that the server names; can be repeated
    #[arg(long)]
    scope: Vec<String>,
    /// The port on this machine that the browser is sent back to [default: any free one]
    #[arg(long)]
    port: Option<u16>,
    /// Forget the server's tokens
    #[arg(long)]
    logout: bool,
}

/// For what a cache must not lose: tokens, and the listings that were approved.
pub fn home() -> PathBuf {
    let variable = |name| std::env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    let state =
        || variable("XDG_STATE_HOME").or_else(|| Some(std::env::home_dir()?.join(".local/state")));
    variable("TOOLWRIGHT_HOME").unwrap_or_else(|| state().unwrap_or_default().join("toolwright"))
}

pub fn logins() -> Logins {
    Logins::new(home().join("logins"))
}

pub fn run(args: Args, out: &mut impl Write) -> Result<ExitCode, Error> {
    if args.logout {
        let had_tokens = logins().sign_out(&args.url);
        writeln!(out, "{}", if had_tokens { "signed out" } else { "nobody was signed in there" })?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut how = SignIn::default();
    (how.client_id, how.as_client) = (args.client_id, args.client_credentials);
    (how.scopes, how.port) = (args.scope, args.port.unwrap_or(0));
    how.client_secret = std::env::var("TOOLWRIGHT_CLIENT_SECRET").ok();
    let open = |page: &str| eprintln!("Open this page to sign in:\n{page}");
    crate::runtime::block_on(async { Ok(logins().sign_in(&args.url, how, open).await?) })?;
    writeln!(out, "signed in")?;
    Ok(ExitCode::SUCCESS)
}
