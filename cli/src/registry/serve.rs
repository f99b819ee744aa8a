//! `toolwright serve`.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::ExitCode,
};

use tokio::net::TcpListener;
use toolwright_registry::{Registry, Settings, Storage, Tls};
use tracing::Level;

use super::settings::Options;
use crate::{
    error::Error,
    files::{kept_secret, read_text},
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: Options,
    /// A TOML file with any of these settings. Flags win over it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Print the settings that would be used, and stop
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<ExitCode, Error> {
    let options = match &args.config {
        Some(path) => args.options.over_file(path)?,
        None => args.options,
    };
    let (settings, tls) = (options.settings()?, tls(&options)?);
    let listen = options.listen.as_deref().unwrap_or("127.0.0.1:7700");
    let level = options.log.as_deref().map_or(Ok(Level::INFO), str::parse);
    let level = level.map_err(|_| Error::Misuse("`log` is error, warn, info or debug".into()))?;
    if args.dry_run {
        let Settings { storage, call_timeout, call_retention, shutdown_grace, .. } = settings;
        let allow =
            if options.allow.is_empty() { "loopback".into() } else { options.allow.join(", ") };
        writeln!(out, "listen: {listen}\ntls: {}\nstorage: {storage:?}", tls.is_some())?;
        writeln!(out, "allow: {allow}\ncall-timeout: {call_timeout:?}\nlog: {level}")?;
        writeln!(out, "call-retention: {call_retention:?}\nshutdown-grace: {shutdown_grace:?}")?;
        let Settings { call_maximum, log_retention, result_bytes, .. } = settings;
        writeln!(out, "call-maximum: {call_maximum:?}\nlog-retention: {log_retention:?}")?;
        writeln!(
            out,
            "result-megabytes: {}\nkey given: {}",
            result_bytes >> 20,
            settings.keys.is_some()
        )?;
        let named = [
            ("embeddings", &options.embeddings),
            ("public-url", &options.public_url),
            ("oidc-issuer", &options.oidc_issuer),
            ("oidc-audience", &options.oidc_audience),
        ];
        for (name, value) in named {
            writeln!(out, "{name}: {}", value.as_deref().unwrap_or("none"))?;
        }
        return Ok(ExitCode::SUCCESS);
    }
    let _export = super::logging::start(level)?;
    let runtime = tokio::runtime::Runtime::new()?;
    // Each connection is a file, and the registry sizes its limits by how many it may open.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!(%error, "the limit on open files was not raised");
    }
    runtime.block_on(async {
        let mut settings = settings;
        settings.meaning = crate::search::meaning(options.embeddings.as_deref()).await?;
        serve(settings, listen, tls, out).await
    })
}

async fn serve(
    settings: Settings,
    listen: &str,
    tls: Option<Tls>,
    out: &mut dyn Write,
) -> Result<ExitCode, Error> {
    let stop = crate::signal::stop()?;
    let folder = match &settings.storage {
        Storage::Folder(folder) => folder.clone(),
        _ => PathBuf::from("."),
    };
    let registry = Registry::open(settings).await?;
    registry.weaknesses().await.iter().for_each(|weakness| tracing::warn!("{weakness}"));
    ensure_admin(&registry, &folder).await?;
    let cannot_listen = |source| Error::CannotListen { address: listen.into(), source };
    let listener = TcpListener::bind(listen).await.map_err(cannot_listen)?;
    let address = listener.local_addr()?;
    if tls.is_none() && !address.ip().is_loopback() {
        tracing::warn!("tokens will cross the network in the clear; add --tls-cert and --tls-key");
    }
    let scheme = if tls.is_some() { "https" } else { "http" };
    writeln!(out, "listening on {scheme}://{address}")?;
    if registry.serve(listener, tls, stop).await {
        tracing::info!("stopped");
        return Ok(ExitCode::SUCCESS);
    }
    tracing::error!("stopped with work unfinished; repeats of those calls say `outcome_unknown`");
    Ok(ExitCode::FAILURE)
}

fn tls(options: &Options) -> Result<Option<Tls>, Error> {
    match (&options.tls_cert, &options.tls_key) {
        (Some(chain), Some(key)) => {
            Ok(Some(Tls::from_pem(read_text(chain)?.as_bytes(), read_text(key)?.as_bytes())?))
        }
        (None, None) => Ok(None),
        _ => Err(Error::Misuse("give --tls-cert and --tls-key together".into())),
    }
}

/// The file is written before the token is stored, so that a crash between them locks nobody out.
async fn ensure_admin(registry: &Registry, folder: &Path) -> Result<(), Error> {
    if let Ok(secret) = std::env::var("TOOLWRIGHT_ADMIN_TOKEN") {
        registry.add_admin(&secret.trim().into()).await?;
    } else if !registry.has_admin().await? {
        let path = folder.join("admin.token");
        if path.exists() {
            tracing::warn!(file = %path.display(), "the store is empty beside an old token; if it held data, restore a backup");
        }
        registry.add_admin(&kept_secret(&path)?.into()).await?;
        tracing::info!(file = %path.display(), "the admin's token is in this file");
    }
    Ok(())
}
