//! The store on SQLite.

mod calls;
mod room;
mod worker;

use std::path::Path;

use async_trait::async_trait;
use rusqlite::{Connection, OptionalExtension, Params, Result};
use worker::{
    Access::{Read, Vital, Write},
    Worker,
};

use super::*;
use crate::Clock;

pub struct Sqlite(Worker);

impl Sqlite {
    pub fn open(folder: Option<&Path>, clock: Clock) -> Stored<Self> {
        Worker::start(folder, clock).map(Self)
    }
}

#[async_trait]
impl Store for Sqlite {
    async fn changes(&self, since: &Position) -> Stored<Changes> {
        let found = self.0.peek(|db, now| Ok((position(db)?, now)));
        if let Some((position, now)) = found.filter(|(position, _)| position == since) {
            return Ok(Changes { position, now, is_whole: false, rows: Vec::new() });
        }
        let since = since.clone();
        let work = move |db: &Connection, now| {
            let position = position(db)?;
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
        let (access, commit) = (if commit.is_vital() { Vital } else { Write }, Arc::new(commit));
        let work = move |db: &Connection, _| {
            if !hold(db, &commit.conditions)? {
                return Ok(false);
            }
            // Only here, since zeroing the pages of swept calls would need room on a full disk.
            db.pragma_update(None, "secure_delete", true)?;
            run(db, "UPDATE meta SET revision = revision + 1", ())?;
            for (key, value) in &commit.writes {
                run(db, "REPLACE INTO catalog SELECT ?, revision, ? FROM meta", (key, value))?;
            }
            for entry in &commit.audit {
                run(db, "INSERT INTO audit (entry) VALUES (?)", [entry])?;
            }
            db.pragma_update(None, "secure_delete", false).map(|()| true)
        };
        // The write that finds the disk full frees the reserve.
        match self.0.run(access, work.clone()).await {
            Err(_) => self.0.run(access, work).await,
            done => done,
        }
    }

    async fn audit(&self, after: u64, limit: usize) -> Stored<Vec<(u64, String)>> {
        let sql = "SELECT number, entry FROM audit WHERE number > ? ORDER BY number LIMIT ?";
        let range = [int(after), int(limit as u64)];
        let entry = |row: &rusqlite::Row| Ok((number(row, 0)?, row.get(1)?));
        self.0.run(Read, move |db, _| all(db, sql, range, entry)).await
    }

    async fn record(&self, mut batch: Batch) -> Stored<Vec<Admitted>> {
        if self.0.is_full() && !batch.admissions.is_empty() {
            return Err(room::full());
        }
        if !batch.writes()
            && let Some(verdicts) = self.0.peek(|db, now| calls::admit(db, now, &batch.admissions))
        {
            return Ok(verdicts);
        }
        let bytes: usize = batch.settlements.iter().map(|it| it.outcome.len()).sum();
        let is_vital = batch.admissions.is_empty() && (1..=VITAL_BYTES).contains(&bytes);
        let access = if is_vital {
            Vital
        } else if batch.writes() {
            Write
        } else {
            Read
        };
        let work = move |db: &Connection, now| {
            let verdicts = calls::admit(db, now, &batch.admissions)?;
            calls::settle(db, &batch.settlements, batch.budget)?;
            batch.items.drain(..).try_for_each(|item| calls::put(db, now, &item, batch.budget))?;
            // Given back, since freeing another thread's memory makes both wait for its allocator.
            Ok((verdicts, batch))
        };
        Ok(self.0.run(access, work).await?.0)
    }

    async fn calls(&self, from: u64) -> Stored<Vec<CallItem>> {
        let sql = "SELECT created, name, admitted_at, record, outcome FROM calls WHERE created BETWEEN ?1 AND
            (SELECT max(created) FROM (SELECT created FROM calls WHERE created >= ?1 ORDER BY created LIMIT ?2))
            ORDER BY created";
        let call = |row: &rusqlite::Row| {
            let (created, at) = (number(row, 0)?, number(row, 2)?);
            Ok(CallItem {
                created,
                name: row.get(1)?,
                at,
                record: row.get(3)?,
                outcome: row.get(4)?,
            })
        };
        self.0.run(Read, move |db, _| all(db, sql, [int(from), CALL_PAGE as i64], call)).await
    }

    async fn log(&self, up_to: u64, limit: usize) -> Stored<Vec<(u64, String)>> {
        let sql = "SELECT number, lines FROM log WHERE number <= ? ORDER BY number DESC LIMIT ?";
        let part = |row: &rusqlite::Row| Ok((number(row, 0)?, row.get(1)?));
        self.0.run(Read, move |db, _| all(db, sql, [int(up_to), int(limit as u64)], part)).await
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
            let sql = "SELECT until, holder FROM leases WHERE name = ? AND until > ?";
            let held = one(db, sql, (&name, int(now)), |row| Ok((number(row, 0)?, row.get(1)?)));
            match held.optional()? {
                Some((until, other)) if other != holder => {
                    Ok(Lease { is_ours: false, until, holder: other })
                }
                None if term == 0 => Ok(Lease { is_ours: true, until: now, holder }),
                _ => {
                    run(
                        db,
                        "REPLACE INTO leases VALUES (?, ?, ?)",
                        (name, &holder, int(now + term)),
                    )?;
                    Ok(Lease { is_ours: true, until: now + term, holder })
                }
            }
        };
        self.0.run(if term == 0 { Vital } else { Write }, work).await
    }

    async fn sweep(&self, retention: u64, log_retention: u64) -> Stored<usize> {
        let work = move |db: &Connection, now: u64| {
            run(db, "DELETE FROM leases WHERE until <= ?", [int(now)])?;
            run(db, "DELETE FROM quotas WHERE until <= ?", [int(now)])?;
            let sql =
                "DELETE FROM log WHERE number IN (SELECT number FROM log WHERE number < ? LIMIT ?)";
            let parts =
                run(db, sql, [int(now.saturating_sub(log_retention) * 1000), SWEEP_BATCH as i64])?;
            let horizon = int(now.saturating_sub(retention));
            let sql = "DELETE FROM calls WHERE rowid IN
                (SELECT rowid FROM calls WHERE created < ? LIMIT ?)";
            let removed = run(db, sql, [horizon, SWEEP_BATCH as i64])?;
            if removed > 0 {
                run(db, "UPDATE meta SET horizon = max(horizon, ?)", [horizon])?;
            }
            Ok(removed.max(parts))
        };
        let swept = self.0.run(Vital, work).await;
        drop(self.check_room().await);
        swept
    }

    async fn check_room(&self) -> Stored<()> {
        self.0.alone(|db, room| room.check(db)).await
    }

    async fn scrub(&self, is_thorough: bool) -> Stored<()> {
        let work = move |db: &Connection, _: &room::Room| {
            if is_thorough {
                db.execute_batch("VACUUM")?;
            }
            Ok(room::checkpoint(db)?)
        };
        self.0.alone(work).await
    }
}

fn position(db: &Connection) -> Result<Position> {
    one(db, "SELECT epoch, revision FROM meta", (), |row| {
        Ok(Position { epoch: row.get(0)?, revision: number(row, 1)? })
    })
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
