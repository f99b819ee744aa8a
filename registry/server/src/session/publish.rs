//! The publish gate.

use semver::Version;
use serde_json::{Value, json};
use toolwright::ToolsetSpec;
use toolwright_client::api::{
    ApiError, Code, Effect, Kind, Lease, Publish, Published, Role, Status,
};
use toolwright_contract::{Problem, Verdict, diff, fingerprint, listing};

use super::{
    Session, lease,
    lifecycle::deprecate_after,
    read::{check_not_offline, shown},
    rules, runner,
};
use crate::{
    catalog::{Catalog, Draft, Entry, Record, row},
    error::{Result, blocking},
    limits,
    secrets::random_hex,
};

/// A contract that is sound on its own, with the rest of its request.
struct Candidate {
    contract: ToolsetSpec,
    version: Version,
    /// The registration's token, if it gets a new one.
    token: String,
    request: Publish,
}

impl Session {
    /// Publishes a version, edits how one runs, or replaces one: all of it, or nothing.
    pub async fn publish(&self, mut request: Publish) -> Result<Published> {
        self.catalog(Role::Developer).await?;
        let (file, principal) = (request.contract.take(), self.principal().to_owned());
        let kind = request.runner.kind;
        let (contract, version, mut warnings) =
            blocking(move || read(&file, &principal, kind)).await?;
        let joining = request.lease.as_ref().map(|lease| &lease.instance);
        let joined = runner::joined_by(&request.runner, joining);
        runner::check(&joined, &contract, &self.replica.settings.allowed).await?;
        let id = (contract.name().to_owned(), version.to_string());
        let candidate = Candidate { contract, version, token: random_hex::<16>(), request };
        let planned = self.change(Role::Developer, move |session, catalog, draft| {
            let planned = candidate.plan(session.principal(), catalog, draft)?;
            if let Some(lease) = &candidate.request.lease {
                runner::check_endpoints(catalog, &joined, session.principal())?;
                candidate.take_lease(lease, planned.0, catalog, draft)?;
            }
            candidate.deprecate_older(catalog, draft).map(|()| planned)
        });
        let ((effect, advice), catalog) = planned.await?;
        let mut summary = catalog.summary(shown(&catalog, &id.0, Some(&id.1))?);
        warnings.extend(advice);
        summary.warnings.append(&mut warnings);
        Ok(build!(Published { effect, summary }))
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

impl Candidate {
    fn plan(
        &self,
        owner: &str,
        catalog: &Catalog,
        draft: &mut Draft,
    ) -> Result<(Effect, Vec<String>)> {
        let (name, runner) = (self.contract.name(), &self.request.runner);
        let versions = catalog.versions(name);
        if let Some(other) = versions.first().filter(|entry| entry.record.owner != owner) {
            refuse!(
                Taken,
                "the toolset `{name}` belongs to `{}`; pick another name",
                other.record.owner
            )
        }
        let old = versions.iter().find(|entry| entry.version.cmp_precedence(&self.version).is_eq());
        let old = old.map(|entry| &**entry);
        let effect = old.map_or(Ok(Effect::Published), |old| self.effect_on(old))?;
        if effect == Effect::Unchanged {
            return Ok((effect, Vec::new()));
        }
        self.check_expected_token(old, effect)?;
        if let Some(old) = old.filter(|_| effect == Effect::Edited) {
            runner::check_endpoints(catalog, runner, owner)?;
            draft.put_record("edited", &Record { runner: runner.clone(), ..old.record.clone() });
            return Ok((effect, Vec::new()));
        }
        let contract = self.contract.to_contract();
        let mut advice = rules::check_version(catalog, &contract, &self.version)?;
        rules::check_capabilities(catalog, &self.contract, runner.kind)?;
        rules::check_dependencies(catalog, &self.contract)?;
        runner::check_endpoints(catalog, runner, owner)?;
        advice.extend(rules::near_duplicates(catalog, &self.contract));
        let mut deprecated_tools =
            old.map(|old| old.record.deprecated_tools.clone()).unwrap_or_default();
        deprecated_tools.retain(|name, _| self.contract.tool(name).is_some());
        let record = Record {
            name: name.into(),
            version: self.version.to_string(),
            description: contract.description.clone(),
            owner: owner.into(),
            token: self.token.clone(),
            fingerprint: self.contract.fingerprints().tools.clone(),
            runner: runner.clone(),
            published_at: draft.now,
            status: old.map_or(Status::Active, |old| old.record.status),
            offline_at: old.and_then(|old| old.record.offline_at),
            deprecated_tools,
        };
        draft.put(row::CONTRACT, &record.id(), &contract.to_json());
        draft.put_record(if old.is_some() { "replaced" } else { "published" }, &record);
        Ok((effect, advice))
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

    fn effect_on(&self, old: &Entry) -> Result<Effect> {
        let id = old.record.id();
        if old.version != self.version {
            refuse!(VersionExists, "{id} differs only in build metadata; use a new version")
        }
        check_not_offline(old)?;
        let published = old.contract.whole()?;
        let is_same = fingerprint::of_toolset(&published) == *self.contract.fingerprints();
        if !is_same && old.version.pre.is_empty() {
            let report = diff::compare(&published, &self.contract.to_contract());
            let headline = format!("{id} is published with other content; use a new version");
            return Err(rules::with_changes(Code::VersionExists, headline, report));
        }
        Ok(match &self.request.runner {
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
            Some(token) if old.is_none_or(|old| old.record.token != *token) => refuse!(
                AdmissionConflict,
                "{id} does not have the expected token; look at it again before replacing it"
            ),
            _ => Ok(()),
        }
    }

    /// One that is no longer active keeps its date, so that an upgrade can be sent twice.
    fn deprecate_older(&self, catalog: &Catalog, draft: &mut Draft) -> Result<()> {
        let after = self.request.offline_after.as_deref();
        let Some(version) = &self.request.deprecates else {
            if after.is_some() {
                refuse!(InvalidRequest, "`offlineAfter` needs the version that it `deprecates`")
            }
            return Ok(());
        };
        let older = shown(catalog, self.contract.name(), Some(version))?;
        if older.version >= self.version {
            refuse!(
                InvalidRequest,
                "{version} is not older than {}; deprecate it apart",
                self.version
            )
        }
        match older.record.status {
            Status::Active => deprecate_after(older, draft, after),
            _ => Ok(()),
        }
    }
}
