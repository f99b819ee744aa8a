use std::{path::Path, sync::Arc, time::Duration};

use rusqlite::{Connection, OptionalExtension, params};
use tokio::sync::Mutex;

use super::{Checkpoint, CheckpointError, Store};
use crate::{BoxError, async_trait};

/// The table's name carries its version, since the file may be the application's own database.
const SCHEMA: &str = "
    PRAGMA synchronous = FULL;
    CREATE TABLE IF NOT EXISTS toolwright_checkpoints_v1 (
        run_id TEXT PRIMARY KEY,
        revision INTEGER NOT NULL,
        json TEXT NOT NULL
    ) STRICT;";

/// Checkpoints in an SQLite file, which several processes on one machine can share.
#[derive(Clone, Debug)]
pub struct SqliteStore(Arc<Mutex<Connection>>);

impl SqliteStore {
    /// Opens the file, or creates it for its owner alone.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, CheckpointError> {
        let path = path.as_ref();
        let open = || {
            create_private(path);
            let connection = Connection::open(path)?;
            connection.busy_timeout(Duration::from_secs(30))?;
            connection.execute_batch(SCHEMA)?;
            // SQLite does not wait for this one, and whoever holds the lock is making the same change.
            match connection.execute_batch("PRAGMA journal_mode = WAL") {
                Err(e) if e.sqlite_error_code() != Some(rusqlite::ErrorCode::DatabaseBusy) => {
                    Err(e)
                }
                _ => Ok(connection),
            }
        };
        let connection = open().map_err(|error| {
            let remedy = "give the path of an SQLite file, or of a new one in a writable folder";
            BoxError::from(format!("cannot open {}: {error}; {remedy}", path.display()))
        })?;
        Ok(Self(Arc::new(Mutex::new(connection))))
    }

    async fn with<T: Send + 'static>(
        &self,
        run_id: &str,
        work: impl FnOnce(&Connection, &str) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, BoxError> {
        let (connection, run_id) = (self.0.clone().lock_owned().await, run_id.to_owned());
        Ok(tokio::task::spawn_blocking(move || work(&connection, &run_id)).await??)
    }
}

/// Conversations are for the file's owner alone, and SQLite gives its journals the same mode. If
/// this fails, the file exists or SQLite says why it cannot.
fn create_private(path: &Path) {
    let is_special = path.to_str().is_some_and(|it| it == ":memory:" || it.starts_with("file:"));
    let mut options = std::fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    if !is_special {
        drop(options.write(true).create_new(true).open(path));
    }
}

#[async_trait]
impl Store for SqliteStore {
    async fn load(&self, run_id: &str) -> Result<Option<Checkpoint>, BoxError> {
        self.with(run_id, |connection, id| {
            let sql = "SELECT revision, json FROM toolwright_checkpoints_v1 WHERE run_id = ?1";
            let read = |row: &rusqlite::Row<'_>| {
                Ok(Checkpoint {
                    revision: row.get::<_, i64>(0)?.cast_unsigned(),
                    json: row.get(1)?,
                })
            };
            connection.query_row(sql, [id], read).optional()
        })
        .await
    }

    async fn save(&self, run_id: &str, checkpoint: Checkpoint) -> Result<bool, BoxError> {
        let sql = match checkpoint.revision {
            1 => "INSERT OR IGNORE INTO toolwright_checkpoints_v1 VALUES (?1, ?2, ?3)",
            _ => {
                "UPDATE toolwright_checkpoints_v1 SET revision = ?2, json = ?3
                 WHERE run_id = ?1 AND revision = ?2 - 1"
            }
        };
        self.with(run_id, move |connection, id| {
            let values = params![id, checkpoint.revision.cast_signed(), checkpoint.json];
            Ok(connection.execute(sql, values)? == 1)
        })
        .await
    }

    async fn delete(&self, run_id: &str) -> Result<(), BoxError> {
        let sql = "DELETE FROM toolwright_checkpoints_v1 WHERE run_id = ?1";
        self.with(run_id, move |connection, id| connection.execute(sql, [id]).map(drop)).await
    }
}
