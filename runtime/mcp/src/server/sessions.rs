//! Ties each session to the caller that opened it, and keeps their number bounded.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard},
    time::Instant,
};

use axum::http::HeaderMap;
use toolwright::__private::lock;

type Held = (Arc<str>, Instant);

const SESSION: &str = "mcp-session-id";
const MOST_FOR_ONE: usize = 256;
const MOST: usize = 1024;

/// By id: its owner, and when it was last used.
#[derive(Clone, Default)]
pub(super) struct Sessions(Arc<Mutex<HashMap<String, Held>>>);

fn id(headers: &HeaderMap) -> Option<String> {
    Some(String::from_utf8_lossy(headers.get(SESSION)?.as_bytes()).into_owned())
}

impl Sessions {
    fn all(&self) -> MutexGuard<'_, HashMap<String, Held>> {
        lock(&self.0)
    }

    /// Whether a request names no session, or one of this owner's.
    pub fn admit(&self, request: &HeaderMap, owner: &str, is_ending: bool) -> bool {
        let (Some(id), mut all) = (id(request), self.all()) else { return true };
        let is_own = all
            .get_mut(&id)
            .filter(|(of, _)| **of == *owner)
            .map(|(_, used)| *used = Instant::now())
            .is_some();
        if is_own && is_ending {
            all.remove(&id);
        }
        is_own
    }

    /// Notes the session that a response opens. Gives one that must end to make room: the least
    /// recently used of whoever has most.
    pub fn open(&self, response: &HeaderMap, owner: &str) -> Option<String> {
        let (id, mut all) = (id(response)?, self.all());
        all.insert(id, (owner.into(), Instant::now())).is_none().then_some(())?;
        let mut counts = HashMap::<&str, usize>::new();
        all.values().for_each(|(owner, _)| *counts.entry(owner).or_default() += 1);
        let (greedy, count) = counts.into_iter().max_by_key(|(_, count)| *count)?;
        (count > MOST_FOR_ONE || all.len() > MOST).then_some(())?;
        let oldest = all
            .iter()
            .filter(|(_, (of, _))| **of == *greedy)
            .min_by_key(|(_, (_, used))| *used)?
            .0
            .clone();
        all.remove_entry(&oldest).map(|(id, _)| id)
    }
}
