//! The store on SQLite.

mod calls;
mod worker;

use std::path::Path;

use async_trait::async_trait;
use rusqlite::{Connection, OptionalExtension, Params, Result};
use worker::{
    Access::{Read, Write},
    Worker,
};

use super::*;

pub struct Sqlite(Worker);

impl Sqlite {
    pub fn open(folder: Option<&Path>, clock: Clock) -> Stored<Self> {
        Worker::start(folder, clock).map(Self)
    }
}

#[async_trait]
impl Store for Sqlite {
    async fn changes(&self, since: &Position) -> Stored<Changes> {
        let since = since.clone();
        let work = move |db: &Connection, now| {
            let position = one(db, "SELECT epoch, revision FROM meta", (), |row| {
                Ok(Position { epoch: row.get(0)?, revision: number(row, 1)? })
            })?;
            let is_whole = position.epoch != since.epoch || position.revision < since.revision;
            let after = if is_whole { 0 } else { since.revision };
            let sql = "SELECT key, revision, value FROM catalog WHERE revision > ?";
            let rows = all(db, sql, [int(after)], |row| {
                Ok(Row { key: row.get(0)?, revision: number(row, 1)?, value: row.get(2)? })
            })?;
            Ok(Changes { position, now, is_whole, rows })
        };
        self.0.run(Read, work).await
    }

    async fn commit(&self, commit: Commit) -> Stored<bool> {
        let work = move |db: &Connection, _| {
            if !hold(db, &commit.conditions)? {
                return Ok(false);
            }
            run(db, "UPDATE meta SET revision = revision + 1", ())?;
            for (key, value) in commit.writes {
                run(db, "REPLACE INTO catalog SELECT ?, revision, ? FROM meta", (key, value))?;
            }
            for entry in commit.audit {
                run(db, "INSERT INTO audit (entry) VALUES (?)", [entry])?;
            }
            Ok(true)
        };
        self.0.run(Write, work).await
    }

    async fn audit(&self, after: u64, limit: usize) -> Stored<Vec<(u64, String)>> {
        let sql = "SELECT number, entry FROM audit WHERE number > ? ORDER BY number LIMIT ?";
        let range = [int(after), int(limit as u64)];
        let entry = |row: &rusqlite::Row| Ok((number(row, 0)?, row.get(1)?));
        self.0.run(Read, move |db, _| all(db, sql, range, entry)).await
    }

    async fn record(
        &self,
        admissions: Vec<Admission>,
        settlements: Vec<Settlement>,
    ) -> Stored<Vec<Admitted>> {
        let work = move |db: &Connection, now| {
            calls::settle(db, &settlements)?;
            // Given back, since freeing another thread's memory makes both wait for its allocator.
            Ok((calls::admit(db, now, &admissions)?, admissions, settlements))
        };
        Ok(self.0.run(Write, work).await?.0)
    }

    async fn call(&self, key: &CallKey) -> Stored<Option<StoredCall>> {
        let key = key.clone();
        self.0.run(Read, move |db, now| calls::find(db, now, &key)).await
    }

    async fn usage(&self, registration: &str) -> Stored<Vec<Usage>> {
        let sql =
            "SELECT principal, calls, last_call, violations FROM usage WHERE registration = ?";
        let usage = |row: &rusqlite::Row| {
            let (calls, last_call) = (number(row, 1)?, number(row, 2)?);
            Ok(Usage { principal: row.get(0)?, calls, last_call, violations: number(row, 3)? })
        };
        let registration = registration.to_owned();
        self.0.run(Read, move |db, _| all(db, sql, [registration], usage)).await
    }

    async fn lease(&self, name: &str, holder: &str, term: u64) -> Stored<Lease> {
        let (name, holder) = (name.to_owned(), holder.to_owned());
        let work = move |db: &Connection, now| {
            let sql = "SELECT until FROM leases WHERE name = ? AND holder <> ? AND until > ?";
            let held = one(db, sql, (&name, &holder, int(now)), |row| number(row, 0));
            if let Some(until) = held.optional()? {
                return Ok(Lease { is_ours: false, until });
            }
            run(db, "REPLACE INTO leases VALUES (?, ?, ?)", (name, holder, int(now + term)))?;
            Ok(Lease { is_ours: true, until: now + term })
        };
        self.0.run(Write, work).await
    }

    async fn sweep(&self, retention: u64) -> Stored<usize> {
        let work = move |db: &Connection, now: u64| {
            run(db, "DELETE FROM leases WHERE until <= ?", [int(now)])?;
            let horizon = int(now.saturating_sub(retention));
            let sql = "DELETE FROM calls WHERE rowid IN
                       (SELECT rowid FROM calls WHERE created < ? LIMIT ?)";
            let removed = run(db, sql, [horizon, SWEEP_BATCH as i64])?;
            if removed > 0 {
                run(db, "UPDATE meta SET horizon = max(horizon, ?)", [horizon])?;
            }
            Ok(removed)
        };
        self.0.run(Write, work).await
    }
}

fn hold(db: &Connection, conditions: &Conditions) -> Result<bool> {
    for (key, revision) in conditions {
        let found = one(db, "SELECT revision FROM catalog WHERE key = ?", [key], |r| number(r, 0));
        if found.optional()?.unwrap_or(0) != *revision {
            return Ok(false);
        }
    }
    Ok(true)
}

fn run(db: &Connection, sql: &str, values: impl Params) -> Result<usize> {
    db.prepare_cached(sql)?.execute(values)
}

fn one<T>(
    db: &Connection,
    sql: &str,
    values: impl Params,
    read: impl FnOnce(&rusqlite::Row) -> Result<T>,
) -> Result<T> {
    db.prepare_cached(sql)?.query_row(values, read)
}

fn all<T>(
    db: &Connection,
    sql: &str,
    values: impl Params,
    read: impl FnMut(&rusqlite::Row) -> Result<T>,
) -> Result<Vec<T>> {
    db.prepare_cached(sql)?.query_map(values, read)?.collect()
}

fn int(number: u64) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

fn number(row: &rusqlite::Row, column: usize) -> Result<u64> {
    row.get(column).map(i64::unsigned_abs)
}
