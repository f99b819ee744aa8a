//! The publish gate.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::future::join_all;
use semver::Version;
use serde_json::{Value, json};
use toolwright::ToolsetSpec;
use toolwright_client::api::{
    ApiError, Code, Effect, Kind, Lease, Publish, Published, Role, Runner, Status,
};
use toolwright_contract::{Problem, Verdict, diff, fingerprint, listing, names};

use super::{
    Session, candidate::Candidate, drift, edit, guards, lease, lifecycle::deprecate_after,
    read::check_not_offline, rules, runner,
};
use crate::{
    catalog::{Catalog, Contract, Draft, Entry, Record, registration_of, row, shown},
    error::{Result, blocking},
    limits,
    replica::Queue,
    secrets::random_hex,
};

/// A server that takes longer is judged by its first probe.
const LIVE_CHECK: Duration = Duration::from_secs(5);

pub(super) struct Plan {
    pub effect: Effect,
    pub advice: Vec<String>,
    record: Option<Record>,
}

impl Session {
    /// Publishes a version, edits how one runs, or replaces one: all of it, or nothing.
    pub async fn publish(&self, request: Publish) -> Result<Published> {
        let _turn = self.replica.publishing.take(self.principal()).await;
        let candidate = self.candidate(request).await?;
        let mut warnings = candidate.warnings.clone();
        warnings.extend(runner::warning(&candidate.request.runner));
        if candidate.request.runner.kind == Kind::Mcp {
            warnings.extend(self.check_live(&candidate, &self.rehearse(&candidate).await?).await?);
        }
        let id = (candidate.contract.name().to_owned(), candidate.version.to_string());
        let plan = move |session: &Session, catalog: &Catalog, draft: &mut Draft| {
            candidate.plan(session, catalog, draft)
        };
        let (Plan { effect, advice, .. }, catalog) =
            self.change(Role::Developer, Queue::AfterOneTry, plan).await?;
        let mut summary = catalog.summary(shown(&catalog, &id.0, Some(&id.1))?);
        summary.warnings.extend(warnings.into_iter().chain(advice));
        Ok(build!(Published { effect, summary }))
    }

    pub(super) async fn candidate(&self, mut request: Publish) -> Result<Arc<Candidate>> {
        let (catalog, _) = self.replica.current().await?;
        self.check(&catalog, Role::Developer)?;
        let (mut file, session, kind) =
            (request.contract.take(), self.clone(), request.runner.kind);
        let is_imported = request.imported;
        let reading = move || {
            let name = file["name"].as_str().unwrap_or_default().to_owned();
            let is_own = catalog
                .versions(&name)
                .first()
                .is_some_and(|it| it.record.owner == session.principal());
            match file["version"].as_str().and_then(|version| catalog.find(&name, version)) {
                Some(known) if is_own && file["tools"].is_null() => {
                    let contract = ToolsetSpec::accepted(known.contract.whole()?);
                    return Ok((contract, known.version.clone(), Vec::new()));
                }
                _ if is_own && is_imported => edit::carry_over(&catalog, &mut file)?,
                _ => {}
            }
            read(&file, session.principal(), kind)
        };
        let (contract, version, warnings) = blocking(reading).await?;
        let (token, compared) = (random_hex::<16>(), Mutex::default());
        let candidate = Candidate { contract, version, token, request, warnings, compared };
        let joined =
            candidate.joined(&candidate.runner(&self.replica.cached(), self.principal())?.0);
        runner::check(&joined, &candidate.contract, &self.replica.settings.allowed).await?;
        Ok(candidate.into())
    }

    /// Plans a publication, and commits nothing.
    pub(super) async fn rehearse(&self, candidate: &Arc<Candidate>) -> Result<Plan> {
        let ((catalog, now), session, candidate) =
            (self.replica.current().await?, self.clone(), candidate.clone());
        blocking(move || candidate.plan(&session, &catalog, &mut Draft::new(&catalog, now, None)))
            .await
    }

    /// Refuses a contract that an MCP server which answers does not keep.
    pub(super) async fn check_live(
        &self,
        candidate: &Candidate,
        plan: &Plan,
    ) -> Result<Vec<String>> {
        let Some(record) = plan.record.as_ref().filter(|it| it.runner.kind == Kind::Mcp) else {
            return Ok(Vec::new());
        };
        let (contract, joined) = (
            Arc::new(Contract::new(candidate.contract.to_contract())?),
            candidate.joined(&record.runner),
        );
        let known = self
            .replica
            .cached()
            .find(&record.name, &record.version)
            .filter(|_| plan.effect == Effect::Edited)
            .cloned();
        let is_new = |url: &&String| {
            known.as_ref().is_none_or(|it| !it.instances().any(|at| at.url == **url))
        };
        let urls = joined.instances.iter().map(|at| &at.url).filter(is_new);
        let probes = urls.map(|url| self.replica.runners.probe(record, &contract, url, LIVE_CHECK));
        let found: Vec<_> =
            join_all(probes).await.into_iter().flat_map(|(_, drift)| drift).collect();
        let broken: String = found
            .iter()
            .filter(|it| it.disables())
            .take(rules::MOST_LISTED)
            .map(|it| format!("\n  {it}"))
            .collect();
        if !broken.is_empty() {
            refuse!(
                InvalidContract,
                "the server does not keep this contract; check its URL, or import it again:{broken}"
            )
        }
        Ok(found
            .iter()
            .take(rules::MOST_LISTED)
            .map(|it| format!("the server differs: {it}"))
            .collect())
    }
}

/// The checked contract, its version, and what was repaired or ignored in reading it.
fn read(file: &Value, principal: &str, kind: Kind) -> Result<(ToolsetSpec, Version, Vec<String>)> {
    let (Some(name), Some(entries)) = (file["name"].as_str(), file["tools"].as_array()) else {
        refuse!(InvalidContract, "a contract is an object with a `name`, a `version` and `tools`")
    };
    if name == "toolwright" {
        refuse!(
            InvalidContract,
            "the name `toolwright` is kept for agents' built-in tools; pick another"
        )
    }
    let found = listing::read(&file.to_string(), name).and_then(|all| listing::pick(&all, name));
    let mut listing = found.map_err(|error| ApiError::new(Code::InvalidContract, error))?;
    let claimed = listing.toolset.owner.replace(principal.into());
    let Verdict { accepted, mut problems, warnings, .. } = Verdict::of(listing);
    // An MCP tool without one gives MCP content.
    for entry in entries.iter().filter(|entry| kind != Kind::Mcp && entry["outputSchema"].is_null())
    {
        let message = "it has no `outputSchema`; add one, where `{}` promises nothing";
        problems.push(Problem::new(name, entry["name"].as_str(), message));
    }
    for tool in accepted.tools().iter().filter(|tool| tool.contract().control.is_some()) {
        let message = "only a compiled tool may steer a run; remove `control`";
        problems.push(Problem::new(name, Some(tool.id().name()), message));
    }
    problems.extend(check_words(&accepted));
    for tool in
        accepted.tools().iter().filter(|it| it.contract().request.is_some() != (kind == Kind::Rest))
    {
        let message = "the kind `rest`, and no other, runs tools that were imported from OpenAPI";
        problems.push(Problem::new(name, Some(tool.id().name()), message));
    }
    if !problems.is_empty() {
        let listed = problems.iter().take(rules::MOST_LISTED).map(|found| format!("\n  {found}"));
        let message = format!("the contract cannot be published:{}", listed.collect::<String>());
        let error = ApiError::new(Code::InvalidContract, message);
        return Err(error.with_report(json!({"problems": problems})));
    }
    let version = accepted.version().filter(|version| version.len() <= limits::VERSION_BYTES);
    let Some(version) = version.and_then(|version| version.parse().ok()) else {
        refuse!(InvalidContract, "the contract needs a `version`, such as `1.0.0`")
    };
    if accepted.tools().is_empty() {
        refuse!(InvalidContract, "the contract has no tools; add one")
    }
    let mut warnings: Vec<_> =
        warnings.iter().take(rules::MOST_LISTED).map(ToString::to_string).collect();
    if let Some(claimed) = claimed.filter(|claimed| claimed != principal) {
        warnings.push(format!("the owner is `{principal}`, by the token, and not {claimed:?}"));
    }
    Ok((accepted, version, warnings))
}

/// Names that could pass for others, and texts that would swell every listing.
fn check_words(toolset: &ToolsetSpec) -> Vec<Problem> {
    let header = toolset.to_contract();
    let tools = header
        .tools
        .iter()
        .map(|it| (Some(&*it.name), &it.name, &it.description, limits::DESCRIPTION_BYTES));
    let own = [
        (&header.description, limits::TOOLSET_DESCRIPTION_BYTES),
        (&header.instructions, limits::DESCRIPTION_BYTES),
    ];
    let own = own.into_iter().map(|(text, most)| (None, &header.name, text, most));
    let spelled =
        |it: char| if names::is_unseen(it) { it.escape_unicode().to_string() } else { it.into() };
    let visible = |name: &str| String::from_iter(name.chars().map(spelled));
    let judge = |(tool, name, text, most): (Option<&str>, &String, &String, usize)| {
        let unseen = name.chars().find(|letter| names::is_unseen(*letter));
        let unseen = unseen.map(|it| {
            format!("its name has the invisible character U+{:04X}; remove it", u32::from(it))
        });
        let long = (text.len() > most)
            .then(|| format!("its description is past {} KiB; shorten it", most >> 10));
        unseen.or(long).map(|message| {
            Problem::new(&visible(&header.name), tool.map(visible).as_deref(), message)
        })
    };
    let mut problems: Vec<_> = own.chain(tools).filter_map(judge).collect();
    problems.dedup();
    problems
}

impl Candidate {
    fn old<'a>(&self, catalog: &'a Catalog) -> Option<&'a Entry> {
        let mut versions = catalog.versions(self.contract.name()).iter();
        versions.find(|entry| entry.version.cmp_precedence(&self.version).is_eq()).map(|it| &**it)
    }

    fn runner(&self, catalog: &Catalog, owner: &str) -> Result<(Runner, Option<String>)> {
        let is_edited = |old: &&Entry| {
            old.record.runner.kind == self.request.runner.kind && old.record.owner == owner
        };
        match self.old(catalog).filter(is_edited) {
            Some(old) => edit::runner(old, &self.request),
            None => Ok((self.request.runner.clone(), None)),
        }
    }

    fn joined(&self, runner: &Runner) -> Runner {
        runner::joined_by(runner, self.request.lease.as_ref().map(|lease| &lease.instance))
    }

    fn plan(&self, session: &Session, catalog: &Catalog, draft: &mut Draft) -> Result<Plan> {
        let (name, owner, viewer) =
            (self.contract.name(), session.principal(), session.viewer(catalog));
        let viewed = (!catalog.rules.is_silent()).then(|| catalog.seen_by(&viewer)).transpose()?;
        let seen = viewed.as_deref().unwrap_or(catalog);
        if catalog.versions(name).first().is_some_and(|entry| entry.record.owner != owner) {
            let whose = seen
                .versions(name)
                .first()
                .map_or("is taken".into(), |it| format!("belongs to `{}`", it.record.owner));
            refuse!(Taken, "the toolset `{name}` {whose}; pick another name")
        }
        if catalog
            .purged
            .iter()
            .any(|(purged, it)| purged == name && it.cmp_precedence(&self.version).is_eq())
        {
            refuse!(
                VersionExists,
                "{name}@{} was purged, and its number is never used again",
                self.version
            )
        }
        let (runner, warning) = self.runner(catalog, owner)?;
        let mut plan = self.register(catalog, seen, owner, runner.clone(), draft)?;
        plan.advice.extend(warning);
        if plan.record.is_some() || self.request.lease.is_some() {
            runner::check_endpoints(catalog, seen, &self.joined(&runner), owner)?;
        }
        if let Some(lease) = &self.request.lease {
            self.take_lease(lease, plan.effect, catalog, draft)?;
        }
        self.deprecate_older(session, catalog, draft).map(|()| plan)
    }

    fn register(
        &self,
        catalog: &Catalog,
        seen: &Catalog,
        owner: &str,
        runner: Runner,
        draft: &mut Draft,
    ) -> Result<Plan> {
        let old = self.old(catalog);
        let effect = old.map_or(Ok(Effect::Published), |old| self.effect_on(old, &runner))?;
        if effect == Effect::Unchanged {
            return Ok(Plan { effect, advice: Vec::new(), record: None });
        }
        self.check_expected_token(old, effect)?;
        if let Some(old) = old.filter(|_| effect == Effect::Edited) {
            let changes = edit::changes(&old.record.runner, &runner);
            let record = Record { runner, has_lost_headers: false, ..old.record.clone() };
            draft.put_record("edited", &record, Some(changes));
            return Ok(Plan { effect, advice: Vec::new(), record: Some(record) });
        }
        let mut advice = rules::check_version(catalog, self)?;
        let lost = guards::lost_by_publishing(catalog, &self.contract, &self.version);
        if let Some(lost) = lost.as_ref().filter(|_| !self.request.drop_guards) {
            refuse!(
                DropsGuard,
                "this version removes or weakens guards: {lost}; keep them, or add --drop-guards"
            )
        }
        rules::check_capabilities(catalog, seen, &self.contract, runner.kind)?;
        rules::check_dependencies(seen, &self.contract)?;
        advice.extend(guards::warnings(catalog, &self.contract, &self.version));
        advice.extend(rules::near_duplicates(seen, &self.contract));
        let mut deprecated_tools =
            old.map(|old| old.record.deprecated_tools.clone()).unwrap_or_default();
        deprecated_tools.retain(|name, _| self.contract.tool(name).is_some());
        let contract = self.contract.to_contract();
        let record = Record {
            name: contract.name.clone(),
            version: self.version.to_string(),
            description: contract.description.clone(),
            owner: owner.into(),
            token: self.token.clone(),
            fingerprint: self.contract.fingerprints().tools.clone(),
            runner,
            published_at: draft.now,
            status: old.map_or(Status::Active, |old| old.record.status),
            offline_at: old.and_then(|old| old.record.offline_at),
            deprecated_tools,
            sealed: None,
            has_lost_headers: false,
            is_purged: false,
        };
        old.into_iter().for_each(|old| drift::forget(old, draft));
        draft.put(row::CONTRACT, &record.id(), &contract.to_json());
        draft.put_record(
            if old.is_some() { "replaced" } else { "published" },
            &record,
            lost.map(guards::dropped),
        );
        Ok(Plan { effect, advice, record: Some(record) })
    }

    fn take_lease(
        &self,
        lease: &Lease,
        effect: Effect,
        catalog: &Catalog,
        draft: &mut Draft,
    ) -> Result<()> {
        let (name, version) = (self.contract.name(), self.version.to_string());
        let old = catalog.find(name, &version);
        let kept = old.filter(|_| effect != Effect::Replaced);
        let token = kept.map_or(&self.token, |old| &old.record.token);
        let before = old.map(|old| old.leases.clone()).unwrap_or_default();
        lease::join(&format!("{name}@{version}"), token, &before, lease, draft)
    }

    fn effect_on(&self, old: &Entry, runner: &Runner) -> Result<Effect> {
        let id = old.record.id();
        if old.version != self.version {
            refuse!(VersionExists, "{id} differs only in build metadata; use a new version")
        }
        check_not_offline(old)?;
        let published = old.contract.whole()?;
        let is_same = fingerprint::of_toolset(&published) == *self.contract.fingerprints();
        if !is_same && old.version.pre.is_empty() {
            let report = diff::Report::clone(&*self.compared_with(old)?);
            let headline = format!("{id} is published with other content; use a new version");
            return Err(rules::with_changes(Code::VersionExists, headline, report));
        }
        Ok(match runner {
            runner if !is_same || runner.kind != old.record.runner.kind => Effect::Replaced,
            runner if runner.agent != old.record.runner.agent => Effect::Replaced,
            runner if *runner != old.record.runner => Effect::Edited,
            _ => Effect::Unchanged,
        })
    }

    fn check_expected_token(&self, old: Option<&Entry>, effect: Effect) -> Result<()> {
        let id = format!("{}@{}", self.contract.name(), self.version);
        match &self.request.expected_token {
            None if effect == Effect::Replaced => refuse!(
                AdmissionConflict,
                "this would replace {id}; give its registration token as the expected one"
            ),
            Some(token) if old.is_none_or(|old| old.record.token != registration_of(token)) => {
                refuse!(
                    AdmissionConflict,
                    "{id} does not have the expected token; look at it again before replacing it"
                )
            }
            _ => Ok(()),
        }
    }

    /// One that is no longer active keeps its date, so that an upgrade can be sent twice.
    fn deprecate_older(
        &self,
        session: &Session,
        catalog: &Catalog,
        draft: &mut Draft,
    ) -> Result<()> {
        let after = self.request.offline_after.as_deref();
        let Some(version) = &self.request.deprecates else {
            if after.is_some() {
                refuse!(InvalidRequest, "`offlineAfter` needs the version that it `deprecates`")
            }
            return Ok(());
        };
        let older = session.managed(catalog, self.contract.name(), Some(version))?;
        if older.version >= self.version {
            refuse!(
                InvalidRequest,
                "{version} is not older than {}; deprecate it apart",
                self.version
            )
        }
        match older.record.status {
            Status::Active => deprecate_after(session, older, draft, after, None),
            _ => Ok(()),
        }
    }
}
