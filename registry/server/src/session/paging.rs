//! Cursors. One names a revision and a position in it, so pages never mix two catalogs.

use std::sync::Arc;

use toolwright_client::api::{Paged, Role};

use super::Session;
use crate::{catalog::Catalog, error::Result, limits};

/// How many past revisions a replica keeps for the cursors that it has handed out.
const KEPT: usize = 8;

pub struct Pager {
    session: Session,
    pub catalog: Arc<Catalog>,
    pub start: usize,
    limit: usize,
}

impl Session {
    pub(super) async fn pager(&self, cursor: Option<&str>, limit: Option<usize>) -> Result<Pager> {
        let (mut catalog, mut start) = (self.catalog(Role::Agent).await?, 0);
        let limit = limit.unwrap_or(limits::DEFAULT_PAGE);
        if !(1..=limits::PAGE).contains(&limit) {
            refuse!(InvalidRequest, "`limit` is {limit}; give one from 1 to {}", limits::PAGE)
        }
        if let Some(cursor) = cursor {
            let parts = cursor.rsplit_once('.').and_then(|(of, at)| Some((of, at.parse().ok()?)));
            let Some((revision, position)) = parts else {
                refuse!(InvalidRequest, "that is not a cursor; give a page's `nextCursor`")
            };
            let kept = self.replica.paged.lock().unwrap_or_else(|poison| poison.into_inner());
            let found = kept.iter().chain([&catalog]).find(|kept| kept.revision() == revision);
            let Some(found) = found.cloned() else {
                refuse!(StaleCursor, "the catalog has changed since that page; start again")
            };
            (catalog, start) = (found, position);
        }
        Ok(Pager { session: self.clone(), catalog, start, limit })
    }
}

impl Pager {
    /// `found` has what matches from [`start`](Self::start) on, each with its position.
    pub fn page<S, T: Default>(
        &self,
        mut found: impl Iterator<Item = (usize, S)>,
        show: impl Fn(S) -> T,
    ) -> Paged<T> {
        let items = found.by_ref().take(self.limit).map(|(_, item)| show(item)).collect();
        let revision = self.catalog.revision();
        let next_cursor = found.next().map(|(position, _)| format!("{revision}.{position}"));
        if next_cursor.is_some() {
            let mut kept = self.session.replica.paged.lock().unwrap_or_else(|e| e.into_inner());
            kept.retain(|other| other.revision() != revision);
            if kept.len() == KEPT {
                kept.pop_front();
            }
            kept.push_back(self.catalog.clone());
        }
        build!(Paged<T> { revision, items, next_cursor })
    }
}
