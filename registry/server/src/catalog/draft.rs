//! A change to the catalog, on its way to the store.

use serde::Serialize;
use serde_json::json;
use toolwright_client::api::{AuditEntry, Status, Timestamp};

use super::{Catalog, Record, row};
use crate::{keys::Keys, rows::AuditRow, store::Commit};

pub struct Draft {
    pub now: Timestamp,
    author: Option<String>,
    keys: Keys,
    commit: Commit,
    notes: Vec<(&'static str, String)>,
}

impl Draft {
    /// A change that takes effect only if no other has since `base`. Health does not count.
    pub fn new(base: &Catalog, now: u64, author: Option<&str>) -> Self {
        let guard = row::key(row::GUARD, "");
        let commit = Commit {
            conditions: vec![(guard.clone(), base.guard_revision)],
            writes: vec![(guard, String::new())],
            audit: Vec::new(),
        };
        let (now, author) = (Timestamp::from_millis(now), author.map(Into::into));
        Self { now, author, keys: base.keys.clone(), commit, notes: Vec::new() }
    }

    pub fn put(&mut self, kind: &str, id: &str, value: &impl Serialize) {
        self.commit.writes.push((row::key(kind, id), json!(value).to_string()));
    }

    /// Makes another commit part of this one.
    pub fn include(&mut self, other: Commit) {
        self.commit.conditions.extend(other.conditions);
        self.commit.writes.extend(other.writes);
    }

    /// Adds an entry to the audit log.
    pub fn note(&mut self, action: &'static str, subject: String, detail: Option<String>) {
        let entry = build!(AuditEntry {
            at: self.now,
            principal: self.author.clone(),
            action: action.into(),
            subject: subject.clone(),
            detail: detail.filter(|it| !it.is_empty()),
        });
        self.commit.audit.push(json!(AuditRow::from(&entry)).to_string());
        self.notes.push((action, subject));
    }

    pub fn put_record(&mut self, action: &'static str, record: &Record, detail: Option<String>) {
        self.put(row::REGISTRATION, &record.id(), &record.sealed_with(&self.keys));
        self.note(action, record.id(), detail);
    }

    pub fn take_offline(&mut self, record: &Record, detail: Option<String>) {
        let offline_at = Some(record.offline_at.map_or(self.now, |date| date.min(self.now)));
        let record = Record { status: Status::Offline, offline_at, ..record.clone() };
        self.put_record("offline", &record, detail);
    }

    /// What to commit, and what to log once that is done. None if nothing changes.
    pub fn finish(self) -> Option<(Commit, impl FnOnce() + Send)> {
        let Self { author, commit, notes, .. } = self;
        let log = move || {
            for (action, subject) in notes {
                tracing::info!(principal = author, action, subject, "the catalog changed");
            }
        };
        // The first write is the guard's.
        (commit.writes.len() > 1 || !commit.audit.is_empty()).then_some((commit, log))
    }
}
