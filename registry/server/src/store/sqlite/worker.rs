//! The one thread that uses the database. Jobs that wait together share a transaction, and so
//! one sync to disk. No job is answered before that.

use std::{
    path::Path,
    sync::mpsc,
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use rusqlite::{Connection, ErrorCode, TransactionBehavior};
use tokio::sync::oneshot;

use crate::{
    Clock,
    settings::millis,
    store::{StoreError, Stored, unknown_format},
};

const SCHEMA_VERSION: u32 = 1;
const MOST_IN_A_GROUP: usize = 512;
/// How long to wait for another process that uses the same folder.
const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

/// Answers the job's caller, once its transaction is committed.
type Deliver = Box<dyn FnOnce()>;
type Work = Box<dyn FnOnce(&Connection, u64) -> rusqlite::Result<Deliver> + Send>;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
}

pub struct Worker(mpsc::Sender<(Access, Work)>);

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        Self(format!("SQLite: {error}"))
    }
}

impl Worker {
    pub fn start(folder: Option<&Path>, clock: Clock) -> Stored<Self> {
        let mut db = match folder {
            Some(folder) => connect(folder).map_err(|cause| {
                StoreError(format!("{}: {cause}; check the folder", folder.display()))
            })?,
            None => Connection::open_in_memory()?,
        };
        prepare(&mut db)?;
        let (sender, jobs) = mpsc::channel();
        let serve = move || {
            while let Ok(first) = jobs.recv() {
                let group = [first].into_iter().chain(jobs.try_iter()).take(MOST_IN_A_GROUP);
                match transact(&mut db, group.collect(), &clock) {
                    Ok(answers) => answers.into_iter().for_each(|deliver| deliver()),
                    Err(error) => tracing::error!(%error, "SQLite rolled back a transaction"),
                }
            }
        };
        let thread = std::thread::Builder::new().name("sqlite".into()).spawn(serve);
        thread.map(|_| Self(sender)).map_err(|error| StoreError(error.to_string()))
    }

    /// `work` is given the database and the time.
    pub async fn run<T: Send + 'static>(
        &self,
        access: Access,
        work: impl FnOnce(&Connection, u64) -> rusqlite::Result<T> + Send + 'static,
    ) -> Stored<T> {
        let (sender, answer) = oneshot::channel();
        let work: Work = Box::new(|db, now| {
            let value = work(db, now)?;
            Ok(Box::new(|| drop(sender.send(value))))
        });
        // A job that is not queued, or is rolled back, drops its sender.
        drop(self.0.send((access, work)));
        answer.await.map_err(|_| StoreError("SQLite rolled back the transaction".into()))
    }
}

fn transact(
    db: &mut Connection,
    group: Vec<(Access, Work)>,
    clock: &Clock,
) -> rusqlite::Result<Vec<Deliver>> {
    let writes = group.iter().any(|(access, _)| *access == Access::Write);
    let behavior =
        if writes { TransactionBehavior::Immediate } else { TransactionBehavior::Deferred };
    let transaction = db.transaction_with_behavior(behavior)?;
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default() + clock.lead();
    let answers = group.into_iter().map(|(_, work)| work(&transaction, millis(now)));
    let answers = answers.collect::<Result<_, _>>()?;
    transaction.commit().map(|()| answers)
}

fn connect(folder: &Path) -> Result<Connection, Box<dyn std::error::Error>> {
    std::fs::create_dir_all(folder)?;
    let path = folder.join("registry.sqlite");
    let mut options = std::fs::File::options();
    // It holds providers' credentials. SQLite gives its side files the same mode.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    // Closing an existing database's file would drop this process's locks on it.
    drop(options.write(true).create_new(true).open(&path));
    let db = Connection::open(path)?;
    db.busy_timeout(BUSY_TIMEOUT)?;
    // Switching to WAL does not wait for another process by itself.
    let start = Instant::now();
    while let Err(error) = db.pragma_update(None, "journal_mode", "WAL") {
        let is_busy = error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy);
        if !is_busy || start.elapsed() > BUSY_TIMEOUT {
            return Err(error.into());
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    db.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?;
    Ok(db)
}

fn prepare(db: &mut Connection) -> Stored<()> {
    db.set_prepared_statement_cache_capacity(32);
    let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    match transaction.pragma_query_value(None, "user_version", |row| row.get(0))? {
        0 => transaction.execute_batch(include_str!("schema.sql"))?,
        SCHEMA_VERSION => {}
        other => return Err(unknown_format("SQLite schema", other, SCHEMA_VERSION)),
    }
    Ok(transaction.commit()?)
}
