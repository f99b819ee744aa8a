//! Cursors. One names a revision and a position in it, so pages never mix two catalogs.

use std::sync::Arc;

use toolwright_client::api::{Paged, Role};

use super::Session;
use crate::{catalog::Catalog, error::Result, limits};

/// How many past revisions a replica keeps for the cursors that it has handed out.
const KEPT: usize = 8;

pub struct Pager {
    session: Session,
    whole: Arc<Catalog>,
    /// As far as the caller may see it.
    pub catalog: Arc<Catalog>,
    pub start: usize,
    pub limit: usize,
}

impl Session {
    pub(super) async fn pager(&self, cursor: Option<&str>, limit: Option<usize>) -> Result<Pager> {
        let (mut catalog, mut start, limit) =
            (self.replica.current().await?.0, 0, page_size(limit)?);
        self.check(&catalog, Role::Agent)?;
        if let Some(cursor) = cursor {
            let parts = cursor.rsplit_once('.').and_then(|(of, at)| Some((of, at.parse().ok()?)));
            let Some((revision, position)) = parts else {
                refuse!(InvalidRequest, "that is not a cursor; give a page's `nextCursor`")
            };
            let kept = self.replica.paged.lock().unwrap_or_else(|poison| poison.into_inner());
            // An earlier policy must not show what today's hides.
            let is_it = |it: &&Arc<Catalog>| {
                it.revision() == revision && it.policy_revision == catalog.policy_revision
            };
            let found = kept.iter().chain([&catalog]).find(is_it);
            let Some(found) = found.cloned() else {
                refuse!(StaleCursor, "the catalog has changed since that page; start again")
            };
            (catalog, start) = (found, position);
        }
        Ok(Pager {
            session: self.clone(),
            catalog: self.view_of(catalog.clone()).await?,
            whole: catalog,
            start,
            limit,
        })
    }
}

pub fn page_size(asked: Option<usize>) -> Result<usize> {
    let limit = asked.unwrap_or(limits::DEFAULT_PAGE);
    if !(1..=limits::PAGE).contains(&limit) {
        refuse!(InvalidRequest, "`limit` is {limit}; give one from 1 to {}", limits::PAGE)
    }
    Ok(limit)
}

impl Pager {
    /// `found` has what matches from [`start`](Self::start) on, each with its position.
    pub fn page<S, T: Default, I: IntoIterator<Item = T>>(
        &self,
        mut found: impl Iterator<Item = (usize, S)>,
        show: impl Fn(S) -> I,
    ) -> Paged<T> {
        let items = found.by_ref().take(self.limit).flat_map(|(_, item)| show(item)).collect();
        let revision = self.catalog.revision();
        let next_cursor = found.next().map(|(position, _)| format!("{revision}.{position}"));
        if next_cursor.is_some() {
            let mut kept = self.session.replica.paged.lock().unwrap_or_else(|e| e.into_inner());
            kept.retain(|other| other.revision() != revision);
            if kept.len() == KEPT {
                kept.pop_front();
            }
            kept.push_back(self.whole.clone());
        }
        build!(Paged<T> { revision, items, next_cursor })
    }
}
