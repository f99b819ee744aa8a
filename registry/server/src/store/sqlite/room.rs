//! A full disk. A reserve file is given up when that happens, so that revoking and sweeping still
//! have room, and is taken back once records have expired.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
};

use rusqlite::{Connection, ErrorCode};

use crate::store::{StoreError, Stored};

const RESERVE_BYTES: u64 = 2 << 20;
const PROBE_BYTES: u64 = 16 << 10;

pub struct Room {
    reserve: Option<PathBuf>,
    is_full: AtomicBool,
}

pub fn full() -> StoreError {
    StoreError("the disk is full; free some room, or wait for records to expire".into())
}

/// Moves the write-ahead log into the database file, and empties it.
pub fn checkpoint(db: &Connection) -> rusqlite::Result<()> {
    db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", (), |_| Ok(()))
}

impl Room {
    pub fn new(folder: Option<&Path>) -> Self {
        let room = Self { reserve: folder.map(|it| it.join("reserve")), is_full: false.into() };
        room.note(room.hold(PROBE_BYTES).is_err());
        room
    }

    pub fn is_full(&self) -> bool {
        self.is_full.load(Ordering::Relaxed)
    }

    pub fn hear(&self, error: &rusqlite::Error) {
        if let Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) = error.sqlite_error_code() {
            self.note(true);
        }
    }

    pub fn check(&self, db: &Connection) -> Stored<()> {
        let was_full = self.is_full();
        if was_full {
            drop(shrink(db));
        }
        // It ends only with room to spare, or it would start again at the next call.
        self.note(self.hold(if was_full { RESERVE_BYTES } else { PROBE_BYTES }).is_err());
        if self.is_full() { Err(full()) } else { Ok(()) }
    }

    fn note(&self, is_full: bool) {
        if is_full {
            self.reserve.iter().for_each(|path| drop(fs::remove_file(path)));
        }
        match (self.is_full.swap(is_full, Ordering::Relaxed), is_full) {
            (false, true) => tracing::error!("{}", full()),
            (true, false) => tracing::info!("the disk has room again"),
            _ => {}
        }
    }

    /// Keeps the reserve, and shows that there is room for `more`.
    fn hold(&self, more: u64) -> io::Result<()> {
        let Some(path) = &self.reserve else { return Ok(()) };
        let mut file = File::options().create(true).append(true).open(path)?;
        let lacking = RESERVE_BYTES.saturating_sub(file.metadata()?.len());
        io::copy(&mut io::repeat(1).take(lacking + more), &mut file)?;
        file.flush()?;
        File::options().write(true).open(path)?.set_len(RESERVE_BYTES)
    }
}

/// Gives free pages back to the disk, in steps that fit the room that the reserve has left.
fn shrink(db: &Connection) -> rusqlite::Result<()> {
    let free = || db.pragma_query_value(None, "freelist_count", |row| row.get::<_, i64>(0));
    drop(checkpoint(db));
    for _ in 0..free()?.min(1 << 14) / 128 + 1 {
        db.prepare("PRAGMA incremental_vacuum(128)")?
            .query_map((), |_| Ok(()))?
            .try_for_each(|it| it)?;
        drop(checkpoint(db));
    }
    Ok(())
}
