//! `toolwright serve`.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use tokio::net::TcpListener;
use toolwright_registry::{Allowed, Registry, Settings, Storage, Tls, new_secret};
use tracing::Level;

use super::settings::Options;
use crate::{error::Error, files::read_text};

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
    let (settings, tls) = (settings(&options)?, tls(&options)?);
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
        return Ok(ExitCode::SUCCESS);
    }
    let _export = super::logging::start(level)?;
    let runtime = tokio::runtime::Runtime::new()?;
    runtime.block_on(serve(settings, listen, tls, out))
}

async fn serve(
    settings: Settings,
    listen: &str,
    tls: Option<Tls>,
    out: &mut dyn Write,
) -> Result<ExitCode, Error> {
    let stop = stop_signal()?;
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

fn settings(options: &Options) -> Result<Settings, Error> {
    let mut settings = Settings::new(match &options.redis {
        Some(url) => Storage::Redis(url.into()),
        None => Storage::Folder(options.data.clone().unwrap_or("toolwright-data".into())),
    });
    settings.allowed = Allowed::new(&options.allow).map_err(|e| Error::Misuse(e.to_string()))?;
    settings.provider_ca =
        options.provider_ca.as_deref().map(read_text).transpose()?.map(Into::into);
    settings.call_timeout = options.call_timeout.unwrap_or(settings.call_timeout);
    settings.call_retention = options.call_retention.unwrap_or(settings.call_retention);
    settings.shutdown_grace = options.shutdown_grace.unwrap_or(settings.shutdown_grace);
    Ok(settings)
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
        let write = || {
            // Only its owner can read a temporary file. One that is there already is kept.
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            writeln!(file, "{}", new_secret().expose())?;
            file.as_file().sync_all()?;
            file.persist_noclobber(&path).map(drop).map_err(|refusal| refusal.error)
        };
        if let Some(cause) = write().err().filter(|_| !path.exists()) {
            return Err(Error::bad_file(&path, format!("{cause}; set TOOLWRIGHT_ADMIN_TOKEN")));
        }
        registry.add_admin(&read_text(&path)?.trim().into()).await?;
        tracing::info!(file = %path.display(), "the admin's token is in this file");
    }
    Ok(())
}

#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> io::Result<impl Future> {
    Ok(tokio::signal::ctrl_c())
}
