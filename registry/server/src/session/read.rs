//! Listing, resolving and following the catalog.

use std::{collections::BTreeSet, sync::Arc};

use futures_util::{Stream, stream};
use toolwright_client::api::{
    Change, Health, ListQuery, Paged, Registration, Role, Status, Summary, Want,
};
use toolwright_contract::names;

use super::{Session, paging::Pager};
use crate::{
    catalog::{Catalog, Entry, no_such_version, shown},
    error::{Result, invalid},
    shares::overloaded,
};

impl Session {
    /// Names the state of the catalog. It changes whenever a listing might.
    pub async fn revision(&self) -> Result<String> {
        Ok(self.catalog(Role::Agent).await?.revision())
    }

    /// One page of registrations, by name and then newest first.
    pub async fn list_page(&self, query: ListQuery) -> Result<Paged<Summary>> {
        let pager = self.pager(query.cursor.as_deref(), query.limit).await?;
        Ok(pager.page(listed(&pager.catalog, &query, pager.start), |summary| [summary]))
    }

    /// Every page of a listing, as one.
    pub async fn list(&self, query: ListQuery) -> Result<Paged<Summary>> {
        Ok(whole(&self.pager(query.cursor.as_deref(), query.limit).await?, &query))
    }

    /// Like [`list`](Self::list), or none if the catalog is still at `revision`.
    pub async fn list_if_changed(
        &self,
        query: ListQuery,
        revision: &str,
    ) -> Result<Option<Paged<Summary>>> {
        let pager = self.pager(query.cursor.as_deref(), query.limit).await?;
        Ok((pager.catalog.revision() != revision).then(|| whole(&pager, &query)))
    }

    /// The contract and the registration token to call a toolset with.
    pub async fn resolve(&self, name: &str, want: Want) -> Result<Registration> {
        let catalog = self.catalog(Role::Agent).await?;
        let entry = wanted(&catalog, name, &want)?;
        let registration = self.registration(&catalog, entry)?;
        if let Summary { health: Health::Down, health_reason: Some(reason), .. } =
            &registration.summary
        {
            refuse!(Down, "{} is down: {reason}; try again later", entry.record.id())
        }
        Ok(registration)
    }

    /// One version, or else the latest, whatever its status and health.
    pub async fn show(&self, name: &str, version: Option<&str>) -> Result<Registration> {
        let catalog = self.catalog(Role::Agent).await?;
        self.registration(&catalog, shown(&catalog, name, version)?)
    }

    fn registration(&self, catalog: &Catalog, entry: &Entry) -> Result<Registration> {
        let mut registration = catalog.registration(entry)?;
        if self.manages(&entry.record) {
            registration.leased = entry.leased().map(|at| at.url.clone()).collect();
            let runner = registration.runner.insert(entry.record.runner.clone());
            runner.headers.values_mut().for_each(|value| *value = Default::default());
        }
        Ok(registration)
    }

    /// The catalog's revision now, and then each change, until the token is revoked or the
    /// replica shuts down. A slow reader gets several changes in one notice.
    pub async fn subscribe(&self) -> Result<impl Stream<Item = Change> + Send + use<>> {
        self.catalog(Role::Agent).await?;
        let share =
            self.replica.streams.take(self.principal(), 1).ok_or_else(|| overloaded("you have"))?;
        let mut catalogs = self.replica.catalog.subscribe();
        catalogs.mark_changed();
        let start = (self.clone(), share, catalogs, None::<Arc<Catalog>>);
        Ok(stream::unfold(start, async |(session, share, mut catalogs, told)| {
            loop {
                session.replica.closing.run_until_cancelled(catalogs.changed()).await?.ok()?;
                let now = catalogs.borrow_and_update().clone();
                session.check(&now, Role::Agent).ok()?;
                if told.as_ref().is_some_and(|told| told.revision() == now.revision()) {
                    continue;
                }
                let now = session.view_of(now).await.ok()?;
                let toolsets = told.as_ref().map(|told| changed(told, &now)).unwrap_or_default();
                // A change to what is hidden is no change for this caller.
                if !toolsets.is_empty()
                    || told.as_ref().is_none_or(|it| it.policy_revision != now.policy_revision)
                {
                    let change = build!(Change { revision: now.revision(), toolsets });
                    return Some((change, (session, share, catalogs, Some(now))));
                }
            }
        }))
    }
}

fn whole(pager: &Pager, query: &ListQuery) -> Paged<Summary> {
    let items = listed(&pager.catalog, query, pager.start).map(|(_, summary)| summary).collect();
    build!(Paged<Summary> { revision: pager.catalog.revision(), items })
}

/// What a query lists from `start` on, each with its position.
fn listed<'a>(
    catalog: &'a Catalog,
    query: &'a ListQuery,
    start: usize,
) -> impl Iterator<Item = (usize, Summary)> + use<'a> {
    let is_wanted = |entry: &Entry| {
        let has_status = match entry.record.status {
            _ if query.latest => catalog.is_latest(entry),
            Status::Active => true,
            Status::Deprecated => query.deprecated,
            Status::Offline => query.offline,
        };
        has_status
            && query.name.as_ref().is_none_or(|name| *name == entry.record.name)
            && query.owner.as_ref().is_none_or(|owner| *owner == entry.record.owner)
    };
    let entries = catalog.entries.iter().enumerate().skip(start);
    let found = entries.filter(move |(_, e)| is_wanted(e)).map(|(at, e)| (at, catalog.summary(e)));
    let is_shown = |summary: &Summary| {
        query.down || summary.health != Health::Down || summary.status == Status::Offline
    };
    found.filter(move |(_, summary)| is_shown(summary))
}

fn changed(before: &Catalog, now: &Catalog) -> Vec<String> {
    let twin = |catalog: &Catalog, entry: &Entry| {
        catalog.find(&entry.record.name, &entry.record.version).cloned()
    };
    let is_new = |entry: &&Arc<Entry>| {
        let revisions = [
            entry.record_revision,
            entry.streaks_revision,
            entry.members_revision,
            entry.findings_revision,
        ];
        let is_ruled_anew = || twin(before, entry).is_none_or(|it| it.altered != entry.altered);
        before.position.epoch != now.position.epoch
            || revisions.iter().any(|it| *it > before.position.revision)
            || (before.policy_revision != now.policy_revision && is_ruled_anew())
    };
    let may_have_gone =
        before.policy_revision != now.policy_revision || before.entries.len() > now.entries.len();
    let gone = before.entries.iter().filter(|entry| may_have_gone && twin(now, entry).is_none());
    let names: BTreeSet<_> =
        now.entries.iter().filter(is_new).chain(gone).map(|e| &e.record.name).collect();
    names.into_iter().cloned().collect()
}

fn wanted<'a>(catalog: &'a Catalog, name: &str, want: &Want) -> Result<&'a Arc<Entry>> {
    let mut entry = shown(catalog, name, None)?;
    match (&want.version, &want.pin) {
        (Some(_), Some(_)) => refuse!(InvalidRequest, "give `version` or `pin`, not both"),
        (Some(version), _) if *version != entry.record.version && !entry.is_offline() => {
            names::check_version(version).map_err(invalid)?;
            refuse!(
                VersionMismatch,
                "the latest version of `{name}` is {}, not {version}; move to it, or use a pin",
                entry.record.version
            )
        }
        (_, Some(pin)) => {
            names::check_pin(pin).map_err(invalid)?;
            let pin = semver::VersionReq::parse(pin).map_err(invalid)?;
            let meeting = catalog.versions(name).iter().filter(|e| pin.matches(&e.version));
            let best = meeting.min_by_key(|entry| entry.is_offline());
            entry = best.ok_or_else(|| no_such_version(catalog, name, &pin.to_string()))?;
        }
        _ => {}
    }
    check_not_offline(entry).map(|()| entry)
}

pub(super) fn check_not_offline(entry: &Entry) -> Result<()> {
    if entry.is_offline() {
        refuse!(Offline, "{} is offline for good; use another version", entry.record.id())
    }
    Ok(())
}
