//! `toolwright mcp`: the gateway on stdio, over a registry or over the user's own servers.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use toolwright_client::Client;
use toolwright_contract::names::parse_duration;
use toolwright_gateway::{Gateway, servers::Servers};

use crate::{
    error::Error,
    login::{home, logins},
    registry::{Remote, Report, logging, pair},
    search,
    terminal::plain,
};

pub type Args = Remote<Options>;

#[derive(clap::Args)]
pub struct Options {
    /// Offer the servers of this MCP config file, and use no registry
    #[arg(long, value_name = "FILE")]
    servers: Option<PathBuf>,
    /// Approve those servers' tools as they are now, and stop
    #[arg(long, requires = "servers")]
    accept: bool,
    /// Search those servers by meaning too: a model on the Hugging Face hub, a folder, or openai:MODEL
    #[arg(long, value_name = "MODEL", requires = "servers")]
    embeddings: Option<String>,
    /// How long a call to one of them may go without a result or progress [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = parse_duration, requires = "servers")]
    call_timeout: Option<Duration>,
    /// List this toolset's tools, in place of the search tool and the call tool
    #[arg(long, value_name = "NAME")]
    toolset: Vec<String>,
    /// List those two all the same
    #[arg(long)]
    search: bool,
    /// A label for every call
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    label: Vec<(String, String)>,
}

impl Options {
    fn gateway(&self) -> Gateway {
        let mut gateway = Gateway::default();
        gateway.toolsets.extend(self.toolset.clone());
        gateway.labels.extend(self.label.clone());
        gateway.search = self.search;
        // A registry has a time-out of its own.
        gateway.call_timeout =
            self.servers.as_ref().map(|_| self.call_timeout.unwrap_or(Duration::from_secs(30)));
        gateway
    }
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<ExitCode, Error> {
    logging::plain();
    match &args.args.servers {
        Some(file) => crate::runtime::block_on(over_servers(&args.args, file, out)),
        None => args.run(out, over_registry),
    }
}

async fn over_servers(
    options: &Options,
    file: &Path,
    out: &mut dyn Write,
) -> Result<ExitCode, Error> {
    let stop = crate::signal::stop()?;
    let meaning = search::meaning(options.embeddings.as_deref()).await?;
    let servers = Servers::open(file, &home().join("servers"), &logins(), meaning)?;
    let work = async {
        if !options.accept {
            return Ok(options.gateway().serve_stdio(servers.clone()).await?);
        }
        let accepted = servers.accept().await;
        accepted.iter().try_for_each(|finding| writeln!(out, "{}", plain(finding)))?;
        writeln!(out, "changes accepted: {}", accepted.len())?;
        match servers.unavailable().join(", ") {
            names if names.is_empty() => Ok(()),
            names => Err(Error::Failed(format!(
                "these servers could not be listed: {names}; see the warnings above"
            ))),
        }
    };
    let done = tokio::select! {
        done = work => done,
        _ = stop => Ok(()),
    };
    servers.close().await;
    done.map(|()| ExitCode::SUCCESS)
}

async fn over_registry(options: Options, client: &Client, _: &mut Report<'_>) -> Result<(), Error> {
    // A wrong token or name is better told now, to a person, than later to a model.
    client.sunsets().await?;
    for toolset in &options.toolset {
        client.show(toolset, None).await?;
    }
    Ok(options.gateway().serve_stdio(client.clone()).await?)
}
