//! The instances that serve a registration for as long as they keep saying so.

use serde_json::json;
use toolwright_client::api::Instance;

use super::row;
use crate::{rows::LeasesRow, store::Commit};

#[derive(Clone, Debug, Default)]
pub struct Leases {
    /// The registration that they are on. Its replacement starts with none.
    token: String,
    /// Each with the time at which it runs out.
    held: Vec<(Instance, u64)>,
    pub revision: u64,
}

impl Leases {
    pub fn load(row: LeasesRow, revision: u64) -> Self {
        let held = row.held.into_iter().map(|(instance, until)| (instance.into(), until));
        Self { token: row.token, held: held.collect(), revision }
    }

    pub fn instances(&self, token: &str) -> impl Iterator<Item = &Instance> + use<'_> {
        let held = if self.token == token { &self.held[..] } else { &[] };
        held.iter().map(|(instance, _)| instance)
    }

    pub fn next_end(&self) -> Option<u64> {
        self.held.iter().map(|(_, until)| *until).min()
    }

    /// Those that are still held at `now`, on the registration `token`.
    pub fn at(&self, token: &str, now: u64) -> Self {
        let held = self.held.iter().filter(|(_, until)| self.token == token && *until > now);
        Self { token: token.into(), held: held.cloned().collect(), revision: self.revision }
    }

    /// The same, after `instance` has asked for a term. Zero gives its lease up.
    pub fn with(&self, token: &str, now: u64, instance: &Instance, term: u64) -> Self {
        let mut next = self.at(token, now);
        next.held.retain(|(other, _)| other.url != instance.url);
        next.held.extend((term > 0).then(|| (instance.clone(), now + term)));
        next.held.sort_by(|a, b| a.0.url.cmp(&b.0.url));
        next
    }

    pub fn has_same_members(&self, other: &Self) -> bool {
        self.instances(&self.token).eq(other.instances(&self.token))
            && self.held.len() == other.held.len()
    }

    /// Stores them in place of `before`. A mere renewal changes no listing and holds up no call.
    pub fn commit(&self, id: &str, before: &Self) -> Commit {
        let key = row::key(row::LEASES, id);
        let held = self.held.iter().map(|(instance, until)| (instance.into(), *until)).collect();
        let mut writes =
            vec![(key.clone(), json!(LeasesRow { token: self.token.clone(), held }).to_string())];
        if !self.has_same_members(before) {
            writes.push((row::key(row::MEMBERS, id), String::new()));
        }
        Commit { conditions: vec![(key, before.revision)], writes, audit: Vec::new() }
    }
}
