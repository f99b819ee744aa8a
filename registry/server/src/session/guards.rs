//! Keeps approvals, required labels and masked secrets from being lost by accident.

use std::sync::Arc;

use semver::Version;
use toolwright::ToolsetSpec;
use toolwright_client::api::Status;
use toolwright_contract::{Tool, diff::lost_guards};

use super::rules::MOST_LISTED;
use crate::{
    catalog::{Catalog, Entry, latest},
    error::Result,
};

fn is_guarded(tool: &Tool) -> bool {
    tool.confirmation.is_some() || tool.labels().next().is_some() || !tool.secrets.is_empty()
}

fn in_words(old: &Tool, new: &Tool) -> Vec<String> {
    lost_guards(old, new).iter().map(|it| format!("`{}`: {}", old.name, it.message)).collect()
}

fn listed(mut lost: Vec<String>) -> Option<String> {
    lost.dedup();
    let more = lost.len().checked_sub(MOST_LISTED + 1).map(|more| format!("and {} more", more + 1));
    Some(Vec::from_iter(lost.into_iter().take(MOST_LISTED).chain(more)).join("; "))
        .filter(|it| !it.is_empty())
}

/// The version that a new one of this tool follows: the nearest at or below it, or else above it.
pub fn before<'a>(
    versions: &'a [Arc<Entry>],
    version: &Version,
    has: impl Fn(&Entry) -> bool,
) -> Option<&'a Arc<Entry>> {
    let having = || versions.iter().filter(|entry| has(entry));
    having().find(|entry| entry.version <= *version).or_else(|| having().next_back())
}

/// The latest version, if `version` would take its place.
fn displaced<'a>(catalog: &'a Catalog, name: &str, version: &Version) -> Option<&'a Arc<Entry>> {
    let rank = |version: &Version, is_active| (version.pre.is_empty(), is_active, version.clone());
    catalog
        .latest(name)
        .filter(|it| rank(&it.version, it.record.status == Status::Active) < rank(version, true))
}

/// The guards that publishing would lose.
pub fn lost_by_publishing(
    catalog: &Catalog,
    new: &ToolsetSpec,
    version: &Version,
) -> Option<String> {
    let (versions, mut lost) = (catalog.versions(new.name()), Vec::new());
    for tool in new.tools().iter().map(|tool| tool.contract()) {
        let earlier = before(versions, version, |entry| entry.has(&tool.name));
        for entry in earlier.into_iter().chain(displaced(catalog, new.name(), version)) {
            if let Some(old) = entry.contract.outline.tool(&tool.name) {
                lost.extend(in_words(old.contract(), tool));
            }
        }
    }
    listed(lost)
}

/// What its publisher should know of the other versions.
pub fn warnings(catalog: &Catalog, new: &ToolsetSpec, version: &Version) -> Vec<String> {
    let (name, mut warnings) = (new.name(), Vec::new());
    let guarded: Vec<_> =
        new.tools().iter().map(|tool| tool.contract()).filter(|it| is_guarded(it)).collect();
    for entry in
        catalog.versions(name).iter().filter(|it| !it.is_offline() && it.version < *version)
    {
        let lacks = |tool: &&&Tool| {
            entry
                .contract
                .whole_tool(&tool.name)
                .is_ok_and(|old| !lost_guards(tool, &old).is_empty())
        };
        if let Some(tools) =
            listed(guarded.iter().filter(lacks).map(|tool| format!("`{}`", tool.name)).collect())
        {
            let id = entry.record.id();
            warnings.push(format!("{id} still runs {tools} without a guard that {version} has; take it offline, or add a rule to the policy"));
        }
    }
    let higher = displaced(catalog, name, version).filter(|it| it.version > *version);
    warnings.extend(higher.map(|it| moves_back(it, version)));
    warnings
}

fn moves_back(from: &Entry, to: &Version) -> String {
    format!("the latest version of `{}` goes back from {} to {to}", from.record.name, from.version)
}

/// For a version that is on its way out: the warning if an older one becomes the latest, and the
/// guards that are lost by that.
pub fn check_leaving(
    catalog: &Catalog,
    entry: &Entry,
    is_agreed: bool,
) -> Result<(Option<String>, Option<String>)> {
    let others =
        catalog.versions(&entry.record.name).iter().filter(|it| it.version != entry.version);
    let Some(next) =
        latest(others).filter(|it| it.version < entry.version && catalog.is_latest(entry))
    else {
        return Ok((None, None));
    };
    let guarded = entry.contract.tools().iter().map(|it| it.contract()).filter(|it| is_guarded(it));
    let lost =
        guarded.filter_map(|old| Some(in_words(old, &next.contract.whole_tool(&old.name).ok()?)));
    let (warning, lost) = (moves_back(entry, &next.version), listed(lost.flatten().collect()));
    if let Some(lost) = lost.as_ref().filter(|_| !is_agreed) {
        refuse!(
            DropsGuard,
            "{warning}, which loses guards: {lost}; take that version offline first, or add --yes"
        )
    }
    Ok((Some(warning), lost.map(dropped)))
}

/// For the audit log.
pub fn dropped(lost: String) -> String {
    format!("dropped guards: {lost}")
}
