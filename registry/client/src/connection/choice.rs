//! Which registrations of a listing a `use` gets.

use std::sync::Arc;

use semver::{Version, VersionReq};
use toolwright::{
    __private::lock,
    ToolsetSpec,
    registry::{Registration, ResolveError, Wanted},
};

use super::{
    Shared,
    listing::{self, Choice, DIRECT, Entry, LOCAL, Listing, ReadError},
};
use crate::api::{Health, Kind, Summary};

impl Shared {
    /// Worked out once for each listing.
    pub(super) async fn choose(
        &self,
        from: &Listing,
        wanted: &Wanted,
    ) -> Result<Arc<Choice>, ReadError> {
        if let Some(known) = lock(&from.choices).get(wanted) {
            return Ok(known.clone());
        }
        let (mut entries, mut notices) = (Vec::new(), Vec::new());
        for entry in candidates(from, wanted).map_err(ReadError::Resolve)? {
            let toolset = entry.summary.name.clone();
            match self.why_down(&entry.summary) {
                Some(reason) if *wanted == Wanted::All => {
                    notices.push(("toolset_down", ResolveError::down(toolset, reason).to_string()));
                }
                Some(reason) => {
                    return Err(ReadError::Resolve(ResolveError::down(toolset, reason)));
                }
                None if !is_supported(&entry.summary) => {
                    return Err(ReadError::Resolve(ResolveError::unsupported_kind(toolset)));
                }
                None => {
                    notices
                        .extend(entry.summary.warnings.iter().map(|it| ("deprecated", it.clone())));
                    entries.push(entry);
                }
            }
        }
        let contracts = listing::contracts(entries.clone(), &*self.backend).await;
        let registrations = entries.iter().zip(contracts);
        let registrations = registrations.map(|(entry, it)| Ok(registration(&entry.summary, it?)));
        let choice = Choice { registrations: registrations.collect::<Result<_, _>>()?, notices };
        Ok(lock(&from.choices).entry(wanted.clone()).or_insert(choice.into()).clone())
    }

    fn why_down(&self, summary: &Summary) -> Option<String> {
        if summary.health == Health::Down {
            return Some(summary.health_reason.clone().unwrap_or_default());
        }
        let lacks_handler = summary.kind == Kind::Local
            && self.handler(&summary.name, of_handler(summary)).is_none();
        let remedy = "give `Connect::local` a service with that contract";
        lacks_handler
            .then(|| format!("this process has no handler for {}; {remedy}", summary.version))
    }
}

fn of_handler(summary: &Summary) -> &str {
    summary.handler_fingerprint.as_ref().unwrap_or(&summary.fingerprint)
}

fn is_supported(summary: &Summary) -> bool {
    summary.kind != Kind::Unsupported && (summary.kind == Kind::Agent) == summary.agent.is_some()
}

fn candidates<'a>(from: &'a Listing, wanted: &Wanted) -> Result<Vec<&'a Entry>, ResolveError> {
    let is_latest = |entry: &&Entry| entry.summary.latest;
    let Some(name) = wanted.toolset() else {
        return Ok(from.toolsets.values().flatten().filter(is_latest).collect());
    };
    let versions = from.versions(name);
    let Some(latest) = versions.iter().find(is_latest) else {
        return Err(ResolveError::missing(name));
    };
    let (found, asked) = match wanted {
        Wanted::Version(_, version) => {
            (Some(latest).filter(|entry| entry.summary.version == *version), version)
        }
        Wanted::Pin(_, pin) => {
            let requirement = VersionReq::parse(pin).ok();
            let meets = |entry: &&Entry| {
                let version = Version::parse(&entry.summary.version).ok();
                requirement.as_ref().zip(version).is_some_and(|(pin, it)| pin.matches(&it))
            };
            (versions.iter().find(meets), pin)
        }
        _ => return Ok(vec![latest]),
    };
    let mismatch = || ResolveError::version_mismatch(name, asked, &latest.summary.version);
    Ok(vec![found.ok_or_else(mismatch)?])
}

/// The token says how the call goes, which a saved call keeps.
fn registration(summary: &Summary, contract: ToolsetSpec) -> Registration {
    let (token, fingerprint) = (&summary.token, of_handler(summary));
    let mut registration = match (summary.kind, &summary.direct) {
        (Kind::Local, _) => Registration::new(contract, format!("{LOCAL}{fingerprint}:{token}")),
        (_, Some(_)) => Registration::new(contract, format!("{DIRECT}{token}")),
        _ => Registration::new(contract, token),
    };
    registration.runs_once = !summary.kind.runs_in_consumer() && summary.direct.is_none();
    registration.down_tools.clone_from(&summary.down_tools);
    registration.agent.clone_from(&summary.agent);
    registration
}
