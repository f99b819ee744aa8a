//! Records a group of calls. What its calls share is read or written once.

use std::collections::HashMap;

use super::*;

pub fn admit(db: &Connection, now: u64, admissions: &[Admission]) -> Result<Vec<Admitted>> {
    if admissions.is_empty() {
        return Ok(Vec::new());
    }
    let horizon = one(db, "SELECT horizon FROM meta", (), |row| number(row, 0))?;
    let mut insert =
        db.prepare_cached("INSERT INTO calls VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING")?;
    let (mut holding, mut counts) = (None, HashMap::<_, i64>::new());
    let mut verdicts = Vec::new();
    for admission in admissions {
        let Admission { key, retention, conditions, before, quotas, record, entry } = admission;
        let mut verdict = Admitted::Stale;
        if key.created < horizon.max(now.saturating_sub(*retention)) {
            verdict = Admitted::Expired;
        } else if before.is_none_or(|date| now < date)
            && (holding == Some(conditions) || hold(db, conditions)?)
        {
            holding = Some(conditions);
            let (tally, outcome) = match entry {
                CallEntry::ToSend(tally) => (Some(tally), None),
                CallEntry::Refused(outcome) => (None, Some(outcome)),
                CallEntry::Look => (None, None),
            };
            verdict = wait_for(db, now, quotas)?.map_or(Admitted::New, Admitted::Limited);
            if matches!(verdict, Admitted::New)
                && *entry != CallEntry::Look
                && insert.execute((int(key.created), &key.name, int(now), record, outcome))? == 1
            {
                tally.into_iter().for_each(|tally| *counts.entry(tally).or_default() += 1);
                quotas.iter().try_for_each(|quota| spend(db, now, quota))?;
                verdicts.push(Admitted::New);
                continue;
            }
        }
        verdicts.push(find(db, now, key)?.map_or(verdict, Admitted::Known));
    }
    for (tally, calls) in counts {
        let sql = "INSERT INTO usage VALUES (?1, ?2, ?3, ?4, 0)
                   ON CONFLICT DO UPDATE SET calls = calls + ?3, last_call = ?4";
        run(db, sql, (&tally.registration, &tally.principal, calls, int(now)))?;
    }
    Ok(verdicts)
}

fn wait_for(db: &Connection, now: u64, quotas: &[Quota]) -> Result<Option<u64>> {
    let sql = "SELECT until FROM quotas WHERE name = ? AND calls >= ? AND until > ?";
    let end =
        |it: &Quota| one(db, sql, (&it.name, it.calls, int(now)), |row| number(row, 0)).optional();
    let ends = quotas.iter().map(end).collect::<Result<Vec<_>>>()?;
    Ok(ends.into_iter().flatten().max().map(|end| end - now))
}

fn spend(db: &Connection, now: u64, quota: &Quota) -> Result<()> {
    let sql = "INSERT INTO quotas VALUES (?1, 1, ?2 + ?3) ON CONFLICT DO UPDATE
        SET calls = iif(until > ?2, calls + 1, 1), until = iif(until > ?2, until, ?2 + ?3)";
    run(db, sql, (&quota.name, int(now), int(quota.per))).map(drop)
}

pub fn settle(db: &Connection, settlements: &[Settlement], budget: u64) -> Result<()> {
    let sql = "UPDATE calls SET outcome = ? WHERE created = ? AND name = ? AND outcome IS NULL";
    let mut update = db.prepare_cached(sql)?;
    for Settlement { key, outcome, violator } in settlements {
        let values = (&**outcome, int(key.created), &key.name);
        if update.execute(values)? == 0 {
            continue;
        }
        count_bytes(db, (key.created, &key.name), outcome, budget)?;
        if let Some(tally) = violator {
            let sql = "UPDATE usage SET violations = violations + 1
                       WHERE registration = ? AND principal = ?";
            run(db, sql, (&tally.registration, &tally.principal))?;
        }
    }
    Ok(())
}

fn count_bytes(
    db: &Connection,
    (created, name): (u64, &str),
    outcome: &str,
    budget: u64,
) -> Result<()> {
    if outcome.len() > LARGE_OUTCOME {
        let sql = "INSERT INTO large SELECT ifnull(max(total), 0) + ?1, ?1, ?2, ?3 FROM large";
        run(db, sql, (int(outcome.len() as u64), int(created), name))?;
        let edge = db.last_insert_rowid().saturating_sub(int(budget));
        let sql = "DELETE FROM large WHERE total <= (SELECT min(total) FROM large WHERE total > ?1) AND total - bytes < ?1 RETURNING created, name";
        let call = |row: &rusqlite::Row| Ok((row.get::<_, i64>(0)?, row.get::<_, String>(1)?));
        for (created, name) in all(db, sql, [edge], call)? {
            let sql = "UPDATE calls SET outcome = ? WHERE created = ? AND name = ?";
            run(db, sql, (DROPPED, created, name))?;
        }
    }
    Ok(())
}

pub fn put(db: &Connection, now: u64, item: &Item, budget: u64) -> Result<()> {
    match item {
        Item::Call(CallItem { created, name, at, record, outcome }) => {
            let values = (int(*created), name, int(*at), record, outcome);
            run(db, "REPLACE INTO calls VALUES (?, ?, ?, ?, ?)", values)?;
            return count_bytes(
                db,
                (*created, name),
                outcome.as_deref().unwrap_or_default(),
                budget,
            );
        }
        Item::Usage(of, it) => {
            let values = (of, &it.principal, int(it.calls), int(it.last_call), int(it.violations));
            run(db, "REPLACE INTO usage VALUES (?, ?, ?, ?, ?)", values)
        }
        Item::Log(number, lines) => {
            let sql =
                "REPLACE INTO log SELECT ifnull(?, max(ifnull(max(number), 0) + 1, ?)), ? FROM log";
            run(db, sql, (number.map(int), int(now * 1000), lines))
        }
        Item::Horizon(time) => run(db, "UPDATE meta SET horizon = max(horizon, ?)", [int(*time)]),
    }
    .map(drop)
}

pub fn find(db: &Connection, now: u64, key: &CallKey) -> Result<Option<StoredCall>> {
    let sql = "SELECT record, admitted_at, outcome FROM calls WHERE created = ? AND name = ?";
    let found = one(db, sql, (int(key.created), &key.name), |row| {
        let admitted_at = number(row, 1)?;
        Ok(StoredCall { record: row.get(0)?, admitted_at, outcome: row.get(2)?, now })
    });
    found.optional()
}
