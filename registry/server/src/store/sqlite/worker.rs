//! The one thread that writes the database. Jobs that wait together share a transaction, and so
//! one sync to disk. No job is answered before that.

use std::{
    path::Path,
    sync::{Arc, Mutex, mpsc},
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use rusqlite::{Connection, ErrorCode, TransactionBehavior};
use tokio::sync::oneshot;

use super::room::{self, Room};
use crate::{
    Clock,
    settings::millis,
    store::{StoreError, Stored, unknown_format},
};

const FILE: &str = "registry.sqlite";
const SCHEMA_VERSION: u32 = 2;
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
    /// A write that a full disk must not stop.
    Vital,
}

enum Job {
    Grouped(Access, Work),
    /// What cannot be done inside a transaction.
    Alone(Box<dyn FnOnce(&Connection) + Send>),
}

pub struct Worker {
    jobs: mpsc::Sender<Job>,
    room: Arc<Room>,
    /// A database in memory has no second connection.
    reader: Option<Mutex<Connection>>,
    clock: Clock,
}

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
        let ((sender, jobs), room) = (mpsc::channel(), Arc::new(Room::new(folder)));
        let reader = folder.map(|it| Connection::open(it.join(FILE))).transpose()?;
        reader.iter().try_for_each(|it| it.busy_timeout(Duration::ZERO))?;
        let (reader, own) = (reader.map(Mutex::new), clock.clone());
        let worker = Self { jobs: sender, room: room.clone(), reader, clock: own };
        let serve = move || {
            while let Ok(first) = jobs.recv() {
                let mut group = Vec::new();
                for job in [first].into_iter().chain(jobs.try_iter()).take(MOST_IN_A_GROUP) {
                    match job {
                        Job::Grouped(access, work) => group.push((access, work)),
                        Job::Alone(work) => work(&db),
                    }
                }
                match transact(&mut db, group, &clock) {
                    Ok(answers) => answers.into_iter().for_each(|deliver| deliver()),
                    Err(error) => {
                        room.hear(&error);
                        tracing::error!(%error, "SQLite rolled back a transaction");
                    }
                }
            }
        };
        let thread = std::thread::Builder::new().name("sqlite".into()).spawn(serve);
        thread.map(|_| worker).map_err(|error| StoreError(error.to_string()))
    }

    pub fn is_full(&self) -> bool {
        self.room.is_full()
    }

    pub async fn alone(
        &self,
        work: impl FnOnce(&Connection, &Room) -> Stored<()> + Send + 'static,
    ) -> Stored<()> {
        let ((sender, answer), room) = (oneshot::channel(), self.room.clone());
        drop(self.jobs.send(Job::Alone(Box::new(move |db| drop(sender.send(work(db, &room)))))));
        answer.await.map_err(|_| StoreError("SQLite has stopped".into()))?
    }

    /// Does a read of a few rows on the caller's thread, which saves two switches of thread and
    /// waits for no sync. None if that cannot be done at once.
    pub fn peek<T>(&self, work: impl FnOnce(&Connection, u64) -> rusqlite::Result<T>) -> Option<T> {
        let db = self.reader.as_ref()?.try_lock().ok()?;
        let snapshot = db.unchecked_transaction().ok()?;
        work(&snapshot, now(&self.clock)).ok()
    }

    /// `work` is given the database and the time.
    pub async fn run<T: Send + 'static>(
        &self,
        access: Access,
        work: impl FnOnce(&Connection, u64) -> rusqlite::Result<T> + Send + 'static,
    ) -> Stored<T> {
        if access == Access::Write && self.is_full() {
            return Err(room::full());
        }
        let (sender, answer) = oneshot::channel();
        let work: Work = Box::new(|db, now| {
            let value = work(db, now)?;
            Ok(Box::new(|| drop(sender.send(value))))
        });
        // A job that is not queued, or is rolled back, drops its sender.
        drop(self.jobs.send(Job::Grouped(access, work)));
        answer.await.map_err(|_| StoreError("SQLite rolled back the transaction".into()))
    }
}

fn transact(
    db: &mut Connection,
    group: Vec<(Access, Work)>,
    clock: &Clock,
) -> rusqlite::Result<Vec<Deliver>> {
    let writes = group.iter().any(|(access, _)| *access != Access::Read);
    let behavior =
        if writes { TransactionBehavior::Immediate } else { TransactionBehavior::Deferred };
    let transaction = db.transaction_with_behavior(behavior)?;
    let now = now(clock);
    let answers = group.into_iter().map(|(_, work)| work(&transaction, now));
    let answers = answers.collect::<Result<_, _>>()?;
    transaction.commit().map(|()| answers)
}

fn now(clock: &Clock) -> u64 {
    millis(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default() + clock.lead())
}

fn connect(folder: &Path) -> Result<Connection, Box<dyn std::error::Error>> {
    std::fs::create_dir_all(folder)?;
    let path = folder.join(FILE);
    let mut options = std::fs::File::options();
    // It holds who called what. SQLite gives its side files the same mode.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    // Closing an existing database's file would drop this process's locks on it.
    drop(options.write(true).create_new(true).open(&path));
    let db = Connection::open(path)?;
    db.busy_timeout(BUSY_TIMEOUT)?;
    // It takes effect in a new file, and in an older one at the next `VACUUM`.
    drop(db.pragma_update(None, "auto_vacuum", "INCREMENTAL"));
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
    db.set_prepared_statement_cache_capacity(48);
    let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let version: u32 = transaction.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if version > SCHEMA_VERSION {
        return Err(unknown_format("SQLite schema", version, SCHEMA_VERSION));
    }
    let steps = [include_str!("schema.sql"), include_str!("version2.sql")];
    steps[version as usize..].iter().try_for_each(|step| transaction.execute_batch(step))?;
    Ok(transaction.commit()?)
}
