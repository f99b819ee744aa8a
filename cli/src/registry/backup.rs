//! `toolwright backup` and `restore`.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::ExitCode,
};

use serde_json::json;
use toolwright_client::Client;

use super::{Report, settings::Options};
use crate::error::Error;

#[derive(clap::Args)]
pub struct Backup {
    /// The file to write
    file: PathBuf,
}

/// An earlier backup is replaced only by a whole one.
pub(super) async fn backup(
    args: Backup,
    client: &Client,
    report: &mut Report<'_>,
) -> Result<(), Error> {
    let failed = |cause| Error::bad_file(&args.file, format!("cannot write it: {cause}"));
    if args.file.metadata().is_ok_and(|it| it.len() > 0)
        && toolwright_registry::check_backup(&args.file).is_err()
    {
        return Err(Error::bad_file(
            &args.file,
            "it exists and is not a backup; name another file",
        ));
    }
    let folder = args.file.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."));
    let mut file = tempfile::NamedTempFile::new_in(folder).map_err(failed)?;
    client.backup(&mut file).await?;
    file.as_file().sync_all().map_err(failed)?;
    toolwright_registry::check_backup(file.path())?;
    file.persist(&args.file).map_err(|refusal| failed(refusal.error))?;
    let name = args.file.display().to_string();
    report.say(&json!({"file": name}), format!("wrote {name}"))
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("store").required(true))]
pub struct Restore {
    /// The backup
    file: PathBuf,
    /// The folder for SQLite
    #[arg(long, value_name = "DIR", group = "store")]
    data: Option<PathBuf>,
    /// The Redis that replicas will share
    #[arg(long, value_name = "URL", group = "store")]
    redis: Option<String>,
    /// The keys of the registry that was backed up; or set TOOLWRIGHT_KEY
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    /// Restore even into a Redis that would lose acknowledged writes
    #[arg(long)]
    accept_data_loss: bool,
}

pub fn restore(
    Restore { file, data, redis, key_file, accept_data_loss }: Restore,
    out: &mut dyn Write,
) -> Result<ExitCode, Error> {
    let mut settings = Options { data, redis, key_file, ..Options::default() }.settings()?;
    settings.accept_data_loss = accept_data_loss;
    let lacking = crate::runtime::block_on(async {
        Ok(toolwright_registry::restore(&file, &settings).await?)
    })?;
    for version in lacking {
        eprintln!("warning: {version} needs the backup's key, or its headers published again");
    }
    writeln!(out, "restored")?;
    Ok(ExitCode::SUCCESS)
}
