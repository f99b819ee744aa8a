//! From active to deprecated to offline.

use toolwright_client::api::{
    Caller, Dependant, Deprecate, Impact, Role, Status, Summary, Timestamp,
};
use toolwright_contract::names;

use super::{
    Session,
    read::{check_not_offline, shown},
};
use crate::{
    catalog::{Catalog, Draft, Entry},
    error::{Result, invalid},
    settings::millis,
};

const THIRTY_DAYS: u64 = 30 * 24 * 60 * 60 * 1000;

impl Session {
    /// Deprecates a version or one of its tools. Deprecating again can move the date.
    pub async fn deprecate(
        &self,
        name: &str,
        version: &str,
        request: Deprecate,
    ) -> Result<Summary> {
        self.change_version(Role::Developer, name, version, move |entry, draft| {
            check_not_offline(entry)?;
            let Deprecate { offline_after, offline_at, tool, replacement, .. } = &request;
            match (tool, replacement, offline_after, offline_at) {
                (Some(tool), Some(by), None, None) => deprecate_tool(entry, draft, tool, by),
                (None, None, after, None) => deprecate_after(entry, draft, after.as_deref()),
                (None, None, None, Some(date)) => deprecate_until(entry, draft, *date),
                _ => refuse!(
                    InvalidRequest,
                    "give a tool with its replacement, or at most one offline time for the version"
                ),
            }
        })
        .await
    }

    /// Takes a version offline now, for good. See [`impact`](Self::impact) first.
    pub async fn take_offline(&self, name: &str, version: &str) -> Result<Summary> {
        self.change_version(Role::Admin, name, version, |entry, draft| {
            if !entry.is_offline() {
                draft.take_offline(&entry.record);
            }
            Ok(())
        })
        .await
    }

    async fn change_version(
        &self,
        needed: Role,
        name: &str,
        version: &str,
        plan: impl Fn(&Entry, &mut Draft) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Summary> {
        let id = (name.to_owned(), version.to_owned());
        let changed = self.change(needed, move |session, catalog, draft| {
            let entry = shown(catalog, &id.0, Some(&id.1))?;
            session.check_manages(&entry.record)?;
            plan(entry, draft)
        });
        let ((), catalog) = changed.await?;
        Ok(catalog.summary(shown(&catalog, name, Some(version))?))
    }

    /// The deprecated versions, in the order in which they go offline.
    pub async fn sunsets(&self) -> Result<Vec<Summary>> {
        let catalog = self.catalog(Role::Agent).await?;
        let deprecated = catalog.live().filter(|entry| entry.record.status == Status::Deprecated);
        let mut summaries: Vec<_> = deprecated.map(|entry| catalog.summary(entry)).collect();
        summaries.sort_by_key(|summary| summary.offline_at);
        Ok(summaries)
    }

    /// Who depends on a version, and who called it lately. For its owner and admins.
    pub async fn impact(&self, name: &str, version: &str) -> Result<Impact> {
        let (catalog, now) = self.replica.current().await?;
        self.check(&catalog, Role::Developer)?;
        let entry = shown(&catalog, name, Some(version))?;
        self.check_manages(&entry.record)?;
        let mut usage = self.replica.store.usage(&entry.record.id()).await?;
        let contract_violations = usage.iter().map(|used| used.violations).sum();
        usage.retain(|used| used.last_call + THIRTY_DAYS > now);
        usage.sort_by_key(|used| std::cmp::Reverse(used.last_call));
        let callers = usage.into_iter().map(|used| {
            let last_call = Timestamp::from_millis(used.last_call);
            build!(Caller { principal: used.principal, calls: used.calls, last_call })
        });
        let (callers, dependants) = (callers.collect(), dependants(&catalog, entry));
        Ok(build!(Impact { dependants, callers, contract_violations }))
    }
}

fn dependants(catalog: &Catalog, entry: &Entry) -> Vec<Dependant> {
    let mut found = Vec::new();
    for name in entry.contract.tools().iter().filter_map(|t| t.contract().capability.as_ref()) {
        let stranded = catalog.providers(name).all(|(other, _)| std::ptr::eq(other, entry));
        let others = catalog.dependants(name).filter(|(e, _)| e.record.name != entry.record.name);
        found.extend(others.map(|(other, tool)| {
            build!(Dependant {
                tool: tool.id().to_string(),
                version: other.record.version.clone(),
                owner: other.record.owner.clone(),
                capability: name.clone(),
                stranded,
            })
        }));
    }
    found
}

/// With no time given, a version that is already deprecated keeps its date.
pub fn deprecate_after(entry: &Entry, draft: &mut Draft, after: Option<&str>) -> Result<()> {
    let notice = match after {
        Some(after) => millis(names::parse_duration(after).map_err(invalid)?),
        None if entry.record.status == Status::Deprecated => return Ok(()),
        None => THIRTY_DAYS,
    };
    deprecate_until(entry, draft, Timestamp::from_millis(draft.now.as_millis() + notice))
}

fn deprecate_until(entry: &Entry, draft: &mut Draft, date: Timestamp) -> Result<()> {
    if date <= draft.now {
        refuse!(InvalidRequest, "{date} has passed; give a later offline date")
    }
    let mut record = entry.record.clone();
    (record.status, record.offline_at) = (Status::Deprecated, Some(date));
    if record != entry.record {
        draft.put_record("deprecated", &record);
    }
    Ok(())
}

fn deprecate_tool(entry: &Entry, draft: &mut Draft, tool: &str, replacement: &str) -> Result<()> {
    entry.contract.whole_tool(tool)?;
    let is_printable = replacement.len() <= 512 && !replacement.contains(char::is_control);
    if replacement.trim().is_empty() || !is_printable {
        refuse!(InvalidRequest, "name the replacement by its tool id or capability")
    }
    let mut record = entry.record.clone();
    record.deprecated_tools.insert(tool.into(), replacement.into());
    if record != entry.record {
        draft.put_record("tool_deprecated", &record);
    }
    Ok(())
}
