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
        let Admission { key, retention, conditions, before, record, entry } = admission;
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
            };
            if insert.execute((int(key.created), &key.name, int(now), record, outcome))? == 1 {
                tally.into_iter().for_each(|tally| *counts.entry(tally).or_default() += 1);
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

pub fn settle(db: &Connection, settlements: &[Settlement]) -> Result<()> {
    let sql = "UPDATE calls SET outcome = ? WHERE created = ? AND name = ? AND outcome IS NULL";
    let mut update = db.prepare_cached(sql)?;
    for Settlement { key, outcome, violator } in settlements {
        let values = (&**outcome, int(key.created), &key.name);
        if let (1, Some(tally)) = (update.execute(values)?, violator) {
            let sql = "UPDATE usage SET violations = violations + 1
                       WHERE registration = ? AND principal = ?";
            run(db, sql, (&tally.registration, &tally.principal))?;
        }
    }
    Ok(())
}

pub fn find(db: &Connection, now: u64, key: &CallKey) -> Result<Option<StoredCall>> {
    let sql = "SELECT record, admitted_at, outcome FROM calls WHERE created = ? AND name = ?";
    let found = one(db, sql, (int(key.created), &key.name), |row| {
        let admitted_at = number(row, 1)?;
        Ok(StoredCall { record: row.get(0)?, admitted_at, outcome: row.get(2)?, now })
    });
    found.optional()
}
