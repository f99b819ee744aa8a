//! Instances that join a registration, stay, and leave.

use std::sync::Arc;

use toolwright::ToolsetSpec;
use toolwright_client::api::{Lease, Leased, Role, Timestamp};

use super::{Session, read::check_not_offline, runner};
use crate::{
    catalog::{Catalog, Draft, Entry, Leases, registration_of},
    error::Result,
    limits,
    replica::Queue,
};

/// How often a renewal starts over because another instance's got in first.
const ATTEMPTS: usize = 4 * limits::INSTANCES;

impl Session {
    /// Takes, renews or gives up an instance's lease on a version.
    pub async fn lease(&self, name: &str, version: &str, mut lease: Lease) -> Result<Leased> {
        lease.token = registration_of(&lease.token).into();
        for _ in 0..ATTEMPTS {
            let (catalog, now) = self.replica.current().await?;
            let entry = self.leasable(&catalog, name, version, &lease)?;
            if lease.term_ms > 0 && !entry.leased().any(|held| *held == lease.instance) {
                return self.join(entry, lease).await;
            }
            // What is already judged needs no guard, and so holds up no publishing.
            let next = entry.leases.with(&lease.token, now, &lease.instance, lease.term_ms);
            if self.replica.store.commit(next.commit(&entry.record.id(), &entry.leases)).await? {
                return Ok(until(now, &lease));
            }
        }
        refuse!(Unavailable, "other leases kept getting in first; try again")
    }

    async fn join(&self, entry: &Entry, lease: Lease) -> Result<Leased> {
        let (name, version) = (entry.record.name.clone(), entry.record.version.clone());
        let joined = runner::joined_by(&entry.record.runner, Some(&lease.instance));
        let contract = ToolsetSpec::accepted(entry.contract.whole()?);
        runner::check(&joined, &contract, &self.replica.settings.allowed).await?;
        let joining =
            self.change(Role::Developer, Queue::AtOnce, move |session, catalog, draft| {
                let entry = session.leasable(catalog, &name, &version, &lease)?;
                runner::check_endpoints(
                    catalog,
                    &*catalog.seen_by(&session.viewer(catalog))?,
                    &joined,
                    &entry.record.owner,
                )?;
                join(&entry.record.id(), &lease.token, &entry.leases, &lease, draft)?;
                Ok(until(draft.now.as_millis(), &lease))
            });
        Ok(joining.await?.0)
    }

    fn leasable<'a>(
        &self,
        catalog: &'a Catalog,
        name: &str,
        version: &str,
        lease: &Lease,
    ) -> Result<&'a Arc<Entry>> {
        self.check(catalog, Role::Developer)?;
        let entry = self.managed(catalog, name, Some(version))?;
        check_not_offline(entry)?;
        if entry.record.token != lease.token {
            let id = entry.record.id();
            refuse!(AdmissionConflict, "{id} does not have that token; publish again to serve it")
        }
        if lease.term_ms > 0 {
            check_term(lease)?;
        }
        Ok(entry)
    }
}

fn until(now: u64, lease: &Lease) -> Leased {
    build!(Leased { until: Timestamp::from_millis(now + lease.term_ms) })
}

fn check_term(lease: &Lease) -> Result<()> {
    if !limits::LEASE_TERM_MS.contains(&lease.term_ms) {
        refuse!(InvalidRequest, "give the lease a term from 100 milliseconds to an hour")
    }
    Ok(())
}

/// Adds an instance that has passed the checks on addresses.
pub fn join(
    id: &str,
    token: &str,
    before: &Leases,
    lease: &Lease,
    draft: &mut Draft,
) -> Result<()> {
    check_term(lease)?;
    let next = before.with(token, draft.now.as_millis(), &lease.instance, lease.term_ms);
    if next.instances(token).count() > limits::INSTANCES {
        refuse!(TooLarge, "{id} already has {} leased instances; run fewer", limits::INSTANCES)
    }
    if !next.has_same_members(before) {
        draft.note("instance_joined", id.into(), None);
    }
    draft.include(next.commit(id, before));
    Ok(())
}
