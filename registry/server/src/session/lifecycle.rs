//! From active to deprecated to offline.

use toolwright_client::api::{
    Caller, Consent, Dependant, Deprecate, Impact, Role, Runner, Status, Summary, Timestamp,
};
use toolwright_contract::{Toolset, names};

use super::{Session, drift, guards::check_leaving, read::check_not_offline};
use crate::{
    catalog::{Catalog, Draft, Entry, Leases, Record, row, shown},
    error::{Result, invalid},
    limits,
    oidc::is_principal,
    replica::Queue,
    settings::millis,
};

pub const THIRTY_DAYS: u64 = 30 * 24 * 60 * 60 * 1000;

impl Session {
    /// Deprecates a version or one of its tools. Deprecating again can move the date.
    pub async fn deprecate(
        &self,
        name: &str,
        version: &str,
        request: Deprecate,
    ) -> Result<Summary> {
        self.change_version(Role::Developer, name, version, move |session, catalog, entry, draft| {
            check_not_offline(entry)?;
            let Deprecate { offline_after, offline_at, tool, replacement, drop_guards, .. } = &request;
            if let (Some(tool), Some(by), None, None) = (tool, replacement, offline_after, offline_at) {
                return deprecate_tool(entry, draft, tool, by).map(|()| None);
            }
            let (warning, lost) = check_leaving(catalog, entry, *drop_guards)?;
            match (tool, replacement, offline_after, offline_at) {
                (None, None, after, None) => deprecate_after(session, entry, draft, after.as_deref(), lost),
                (None, None, None, Some(date)) => deprecate_until(session, entry, draft, *date, lost),
                _ => refuse!(
                    InvalidRequest,
                    "give a tool with its replacement, or at most one offline time for the version"
                ),
            }
            .map(|()| warning)
        })
        .await
    }

    /// Takes a version offline now, for good. See [`impact`](Self::impact) first.
    pub async fn take_offline(&self, name: &str, version: &str) -> Result<Summary> {
        self.take_offline_with(name, version, false.into()).await
    }

    /// The same, even if an older version that lacks a guard then becomes the latest.
    pub async fn take_offline_with(
        &self,
        name: &str,
        version: &str,
        consent: Consent,
    ) -> Result<Summary> {
        self.change_version(Role::Admin, name, version, move |_, catalog, entry, draft| {
            let (warning, lost) = check_leaving(catalog, entry, consent.drop_guards)?;
            if !entry.is_offline() {
                draft.take_offline(&entry.record, lost);
            }
            Ok(warning)
        })
        .await
    }

    /// Erases a version, with its text, its addresses and its headers. Its number stays taken.
    pub async fn purge(&self, name: &str, version: &str, consent: Consent) -> Result<Summary> {
        let purged =
            self.change_version(Role::Admin, name, version, move |_, catalog, entry, draft| {
                let ((warning, lost), id) =
                    (check_leaving(catalog, entry, consent.drop_guards)?, entry.record.id());
                let record = Record {
                    description: String::new(),
                    runner: Runner::new(entry.record.runner.kind, []),
                    status: Status::Offline,
                    deprecated_tools: Default::default(),
                    has_lost_headers: false,
                    is_purged: true,
                    ..entry.record.clone()
                };
                drift::forget(entry, draft);
                draft.include(Leases::default().commit(&id, &entry.leases));
                draft.put(row::CONTRACT, &id, &Toolset::new(&record.name, Vec::new()));
                draft.put_record("purged", &record, lost);
                Ok(warning)
            });
        let summary = purged.await?;
        self.replica.store.scrub(false).await?;
        Ok(summary)
    }

    /// Hands every version of a toolset to another principal.
    pub async fn transfer(&self, name: &str, owner: &str) -> Result<Summary> {
        if !is_principal(owner) {
            refuse!(
                InvalidRequest,
                "name the new owner in up to 128 ASCII characters, with no space"
            )
        }
        let (toolset, owner) = (name.to_owned(), owner.to_owned());
        let handed = self.change(Role::Admin, Queue::AtOnce, move |_, catalog, draft| {
            shown(catalog, &toolset, None)?;
            for old in catalog
                .versions(&toolset)
                .iter()
                .map(|it| &it.record)
                .filter(|it| it.owner != owner)
            {
                let detail = format!("from `{}` to `{owner}`", old.owner);
                draft.put_record(
                    "transferred",
                    &Record { owner: owner.clone(), ..old.clone() },
                    Some(detail),
                );
            }
            Ok(())
        });
        let ((), catalog) = handed.await?;
        Ok(catalog.summary(shown(&catalog, name, None)?))
    }

    /// `plan` gives a warning, if there is one.
    async fn change_version(
        &self,
        needed: Role,
        name: &str,
        version: &str,
        plan: impl Fn(&Self, &Catalog, &Entry, &mut Draft) -> Result<Option<String>>
        + Send
        + Sync
        + 'static,
    ) -> Result<Summary> {
        let id = (name.to_owned(), version.to_owned());
        let changed = self.change(needed, Queue::AtOnce, move |session, catalog, draft| {
            let entry = session.managed(catalog, &id.0, Some(&id.1))?;
            plan(session, catalog, entry, draft)
        });
        let (warning, catalog) = changed.await?;
        let gone = || {
            build!(Summary { name: name.into(), version: version.into(), status: Status::Offline })
        };
        let mut summary =
            catalog.find(name, version).map_or_else(gone, |entry| catalog.summary(entry));
        summary.warnings.extend(warning);
        Ok(summary)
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
        self.managed(&catalog, name, Some(version))?;
        let catalog = self.view_of(catalog).await?;
        let entry = shown(&catalog, name, Some(version))?;
        drop(self.replica.recorder.flush().await);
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
        let stranded =
            catalog.providers(name).into_iter().all(|(other, _)| std::ptr::eq(other, entry));
        let others = catalog
            .dependants(name)
            .into_iter()
            .filter(|(e, _)| e.record.name != entry.record.name);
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
pub fn deprecate_after(
    session: &Session,
    entry: &Entry,
    draft: &mut Draft,
    after: Option<&str>,
    detail: Option<String>,
) -> Result<()> {
    let notice = match after {
        Some(after) => millis(names::parse_duration(after).map_err(invalid)?),
        None if entry.record.status == Status::Deprecated => return Ok(()),
        None => THIRTY_DAYS,
    };
    deprecate_until(
        session,
        entry,
        draft,
        Timestamp::from_millis(draft.now.as_millis() + notice),
        detail,
    )
}

fn deprecate_until(
    session: &Session,
    entry: &Entry,
    draft: &mut Draft,
    date: Timestamp,
    detail: Option<String>,
) -> Result<()> {
    if date <= draft.now {
        refuse!(InvalidRequest, "{date} has passed; give a later offline date")
    }
    if session.role() < Role::Admin && date.as_millis() < draft.now.as_millis() + limits::NOTICE_MS
    {
        refuse!(
            Forbidden,
            "only an admin can take a version offline within the hour; give its users longer"
        )
    }
    let mut record = entry.record.clone();
    (record.status, record.offline_at) = (Status::Deprecated, Some(date));
    if record != entry.record {
        draft.put_record("deprecated", &record, detail);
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
        draft.put_record("tool_deprecated", &record, None);
    }
    Ok(())
}
