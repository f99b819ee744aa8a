//! `toolwright provide`: a stdio MCP server, run here and offered through a registry.

use std::time::Duration;

use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use toolwright_client::{
    Client,
    api::{Instance, Kind, Lease, Publish, Runner},
};
use toolwright_gateway::hosted::Hosted;
use toolwright_mcp::Pool;

use super::{
    Report, logging,
    publish::{from_file, publish},
};
use crate::{error::Error, files, import};

const LEASE: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Args {
    /// The name to give the toolset
    name: String,
    /// Its version
    #[arg(long)]
    version: String,
    /// A contract file to publish in place of the server's own listing, such as one from `learn`
    #[arg(long, value_name = "FILE")]
    contract: Option<std::path::PathBuf>,
    /// A hosted server to offer in place of a command, with the tokens of `toolwright login`
    #[arg(long = "server", value_name = "URL", conflicts_with = "command")]
    hosted: Option<String>,
    /// The server keeps nothing between calls, so callers can share one process
    #[arg(long)]
    stateless: bool,
    /// The most callers that have a process of their own at once
    #[arg(long, value_name = "N", default_value_t = 16)]
    sessions: usize,
    /// The address to listen on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    listen: String,
    /// The URL at which the registry reaches that address. Replicas share TOOLWRIGHT_PROVIDER_KEY
    #[arg(long, value_name = "URL")]
    advertise: Option<String>,
    /// Publish even if that removes or weakens an approval or a required label
    #[arg(long)]
    drop_guards: bool,
    #[command(flatten)]
    server: import::Server,
}

pub(super) async fn run(args: Args, client: &Client, report: &mut Report<'_>) -> Result<(), Error> {
    logging::plain();
    let stop = crate::signal::stop()?;
    let pool = Pool::new(args.server.endpoint(args.hosted.as_deref())?.relaying(), args.sessions);
    let done = offer(args, &pool, client, report, stop).await;
    pool.close().await;
    done
}

/// The key that the registry is to send. A version's replicas share it, or each would lock the others out.
async fn key(name: &str, version: &str, url: &str, client: &Client) -> Result<String, Error> {
    if let Some(key) =
        std::env::var("TOOLWRIGHT_PROVIDER_KEY").ok().filter(|it| !it.trim().is_empty())
    {
        return Ok(key.trim().into());
    }
    let leased = client.show(name, Some(version)).await.map(|it| it.leased);
    let host = |url: &str| Some(reqwest::Url::parse(url).ok()?.host_str()?.to_owned());
    if leased.iter().flatten().any(|it| host(it) != host(url)) {
        let remedy = "give every replica the same TOOLWRIGHT_PROVIDER_KEY";
        return Err(Error::Failed(format!("another machine provides this version; {remedy}")));
    }
    let file = toolwright_contract::fingerprint::of_json(&name.into());
    files::kept_secret(&crate::login::home().join("providers").join(file))
}

async fn offer(
    args: Args,
    pool: &Pool,
    client: &Client,
    report: &mut Report<'_>,
    stop: impl Future,
) -> Result<(), Error> {
    let (server, mut stop) = (pool.shared(), std::pin::pin!(stop));
    let contract = tokio::select! {
        listed = server.import(&args.name) => import::usable(listed?)?,
        _ = &mut stop => return Ok(()),
    };
    let listener = TcpListener::bind(&args.listen).await;
    let listener =
        listener.map_err(|source| Error::CannotListen { address: args.listen, source })?;
    let url = args.advertise.unwrap_or(format!("http://{}/mcp", listener.local_addr()?));
    let key = key(&args.name, &args.version, &url, client).await?;
    let mut runner = Runner::new(Kind::Mcp, []);
    runner.headers.insert("Authorization".into(), format!("Bearer {key}").into());
    runner.stateless = args.stateless;
    let file =
        args.contract.as_deref().map(|path| from_file(path, Some(&args.name))).transpose()?;
    let mut request =
        Publish::new(file.unwrap_or_else(|| contract.to_contract().to_json()), runner);
    (request.contract["name"], request.contract["version"]) =
        (args.name.into(), args.version.into());
    request.unset.extend((!args.stateless).then(|| "stateless".into()));
    let mut lease = Lease::new(Instance::new(url), LEASE);
    (request.lease, request.imported, request.drop_guards) =
        (Some(lease.clone()), args.contract.is_none(), args.drop_guards);

    let (leaving, closing) = (CancellationToken::new(), CancellationToken::new());
    let hosted = Hosted { pool: pool.clone(), contract, is_stateless: args.stateless };
    let membership = async {
        let _closes = closing.drop_guard_ref();
        let published = publish(request, client).await?;
        let summary = published.summary.clone();
        report.say(&published, format!("providing {}@{}", summary.name, summary.version))?;
        lease.token.clone_from(&summary.token);
        let mut holding = std::pin::pin!(client.hold(summary, lease, leaving.clone()));
        tokio::select! {
            () = &mut holding => return Err(Error::Failed("the version is offline, or has been replaced".into())),
            _ = stop => leaving.cancel(),
        }
        holding.await;
        Ok(())
    };
    let (served, held) = tokio::join!(hosted.serve(listener, &key, closing.clone()), membership);
    held.and(served.map_err(Error::from))
}
