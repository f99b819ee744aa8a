use std::{path::Path, sync::Arc, time::Duration};

use rusqlite::{Connection, OptionalExtension, params};
use tokio::sync::Mutex;

use super::{Checkpoint, CheckpointError, Grown, Store};
use crate::{BoxError, async_trait};

/// The table's name carries its version, since the file may be the application's own database. A run
/// that has rows of messages has only its head in the first table.
const SCHEMA: &str = "
    PRAGMA synchronous = FULL;
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS toolwright_checkpoints_v1 (
        run_id TEXT PRIMARY KEY,
        revision INTEGER NOT NULL,
        json TEXT NOT NULL
    ) STRICT;
    CREATE TABLE IF NOT EXISTS toolwright_messages_v1 (
        run_id TEXT,
        position INTEGER,
        json TEXT NOT NULL,
        PRIMARY KEY (run_id, position)
    ) STRICT;";

const DELETE_MESSAGES: &str =
    "DELETE FROM toolwright_messages_v1 WHERE run_id = ?1 AND position >= ?2";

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
        Ok(tokio::task::spawn_blocking(move || {
            let transaction = connection.unchecked_transaction()?;
            let done = work(&transaction, &run_id)?;
            transaction.commit().map(|()| done)
        })
        .await??)
    }

    /// Saves `head`, and `messages` in place of those from the position `first` on.
    async fn put(
        &self,
        run_id: &str,
        head: Checkpoint,
        first: i64,
        messages: Vec<String>,
    ) -> Result<bool, BoxError> {
        let sql = match head.revision {
            1 => "INSERT OR IGNORE INTO toolwright_checkpoints_v1 VALUES (?1, ?2, ?3)",
            _ => {
                "UPDATE toolwright_checkpoints_v1 SET revision = ?2, json = ?3
                 WHERE run_id = ?1 AND revision = ?2 - 1"
            }
        };
        self.with(run_id, move |connection, id| {
            if connection.execute(sql, params![id, head.revision.cast_signed(), head.json])? == 0 {
                return Ok(false);
            }
            connection.execute(DELETE_MESSAGES, params![id, first])?;
            let mut insert =
                connection.prepare("INSERT INTO toolwright_messages_v1 VALUES (?1, ?2, ?3)")?;
            (first..)
                .zip(messages)
                .try_for_each(|(at, json)| insert.execute(params![id, at, json]).map(drop))?;
            Ok(true)
        })
        .await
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
            let Some(head) = connection.query_row(sql, [id], read).optional()? else {
                return Ok(None);
            };
            let sql = "SELECT json FROM toolwright_messages_v1 WHERE run_id = ?1 ORDER BY position";
            Ok(Some(match texts(connection, sql, id)? {
                messages if messages.is_empty() => head,
                messages => Checkpoint::joined(head.revision, &head.json, messages),
            }))
        })
        .await
    }

    async fn save(&self, run_id: &str, checkpoint: Checkpoint) -> Result<bool, BoxError> {
        self.put(run_id, checkpoint, 0, Vec::new()).await
    }

    async fn append(&self, run_id: &str, grown: Grown<'_>) -> Result<bool, BoxError> {
        let sql =
            "SELECT coalesce(max(position) + 1, 0) FROM toolwright_messages_v1 WHERE run_id = ?1";
        let kept: u32 = self
            .with(run_id, move |connection, id| connection.query_row(sql, [id], |row| row.get(0)))
            .await?;
        let kept = if grown.revision == 1 { 0 } else { kept };
        let messages = grown.messages_from(kept as usize);
        self.put(run_id, Checkpoint::new(grown.revision, grown.head), kept.into(), messages).await
    }

    async fn delete(&self, run_id: &str) -> Result<(), BoxError> {
        self.with(run_id, |connection, id| {
            connection.execute("DELETE FROM toolwright_checkpoints_v1 WHERE run_id = ?1", [id])?;
            connection.execute(DELETE_MESSAGES, params![id, 0]).map(drop)
        })
        .await
    }

    async fn ids(&self, prefix: &str) -> Result<Vec<String>, BoxError> {
        let sql = "SELECT run_id FROM toolwright_checkpoints_v1 WHERE run_id >= ?1 AND run_id < ?1 || x'ff' ORDER BY 1";
        self.with(prefix, move |connection, prefix| texts(connection, sql, prefix)).await
    }

    async fn waiting(&self) -> Result<Vec<String>, BoxError> {
        let sql = "SELECT run_id FROM toolwright_checkpoints_v1 WHERE instr(json, ?1) ORDER BY 1";
        self.with(r#""phase":"waiting""#, move |connection, mark| texts(connection, sql, mark))
            .await
    }
}

fn texts(connection: &Connection, sql: &str, given: &str) -> rusqlite::Result<Vec<String>> {
    connection.prepare(sql)?.query_map([given], |row| row.get(0))?.collect()
}
