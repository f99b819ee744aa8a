//! What a new contract must keep to, given the rest of the catalog.

use std::collections::{BTreeMap, HashSet};

use serde_json::json;
use toolwright::ToolsetSpec;
use toolwright_client::api::{ApiError, Code, Kind};
use toolwright_contract::diff::Report;

use super::candidate::Candidate;
use crate::{
    catalog::{Catalog, Facet, likenesses},
    error::Result,
};

/// The most findings that one message spells out.
pub const MOST_LISTED: usize = 20;

/// An error whose message shows the changes, with their witnesses.
pub fn with_changes(code: Code, headline: String, mut report: Report) -> ApiError {
    report.changes.sort_by_key(|change| std::cmp::Reverse(change.impact));
    let listed = report.changes.iter().take(MOST_LISTED).map(|change| format!("\n\n{change}"));
    ApiError::new(code, headline + &listed.collect::<String>()).with_report(json!(report))
}

/// Compares with the nearest release on each side; prereleases promise nothing. A version that is
/// too small for a harmless change gives a warning.
pub(super) fn check_version(catalog: &Catalog, new: &Candidate) -> Result<Vec<String>> {
    let version = &new.version;
    let releases =
        || catalog.versions(new.contract.name()).iter().filter(|e| e.version.pre.is_empty());
    let below = releases().find(|entry| entry.version < *version);
    let above = releases().rfind(|entry| entry.version > *version && version.pre.is_empty());
    let mut warnings = Vec::new();
    for neighbour in below.into_iter().chain(above) {
        let (from, to) = (version.min(&neighbour.version), version.max(&neighbour.version));
        let report = new.compared_with(neighbour)?;
        let in_words = |cause: &dyn ToString| match to == version {
            true => cause.to_string(),
            false => {
                format!("{to} is published, and must be able to follow {from}; publish above it")
            }
        };
        match report.gate(&from.to_string(), &to.to_string()) {
            Ok(warning) => warnings.extend(warning.map(|it| in_words(&it))),
            Err(cause) => {
                return Err(with_changes(
                    Code::BreakingChange,
                    in_words(&cause),
                    Report::clone(&report),
                ));
            }
        }
    }
    Ok(warnings)
}

pub fn check_capabilities(
    catalog: &Catalog,
    seen: &Catalog,
    new: &ToolsetSpec,
    kind: Kind,
) -> Result<()> {
    for tool in new.tools() {
        let Some(name) = &tool.contract().capability else {
            if catalog.rules.policy.optional_capabilities || matches!(kind, Kind::Mcp | Kind::Rest)
            {
                continue;
            }
            refuse!(
                InvalidContract,
                "{} has no capability name; give it one such as `order.query.status`",
                tool.id()
            )
        };
        let holder = |catalog: &Catalog| {
            let other =
                catalog.having(Facet::Capability, name, 1, |it| it.record.name != new.name()).pop();
            other.map(|(it, _)| {
                format!(
                    "belongs to the toolset `{}` of `{}`; use theirs, or",
                    it.record.name, it.record.owner
                )
            })
        };
        if holder(catalog).is_some() {
            let whose = holder(seen).unwrap_or("is taken;".into());
            refuse!(Taken, "the capability `{name}` {whose} name yours otherwise")
        }
    }
    Ok(())
}

/// Every capability that the contract needs must exist, and none may lead back to itself.
pub fn check_dependencies(catalog: &Catalog, new: &ToolsetSpec) -> Result<()> {
    let tools = || new.tools().iter().map(|tool| tool.contract());
    let ours: BTreeMap<_, _> =
        tools().filter_map(|t| Some((t.capability.as_deref()?, &t.depends_on[..]))).collect();
    let needs = |name: &str| {
        // The version that is being overwritten offers nothing any more.
        let mut others = catalog.providers(name).into_iter().filter(|(entry, _)| {
            (&*entry.record.name, Some(&*entry.record.version)) != (new.name(), new.version())
        });
        let newest = || others.next().map(|(_, tool)| &tool.contract().depends_on[..]);
        ours.get(name).copied().or_else(newest)
    };
    for tool in tools() {
        if let Some(missing) = tool.depends_on.iter().find(|name| needs(name).is_none()) {
            refuse!(
                BadDependency,
                "`{}` depends on `{missing}`, which nothing offers; publish that first",
                tool.name
            )
        }
    }
    match find_cycle(ours.keys().copied(), |name| needs(name).unwrap_or_default()) {
        Some(cycle) => refuse!(
            BadDependency,
            "the dependencies form a cycle: {}; remove one of them",
            cycle.join(" -> ")
        ),
        None => Ok(()),
    }
}

/// Depth first with a stack of its own, since a chain can be as long as the catalog.
fn find_cycle<'a>(
    starts: impl Iterator<Item = &'a str>,
    needs: impl Fn(&str) -> &'a [String],
) -> Option<Vec<&'a str>> {
    let (mut seen, mut on_path) = (HashSet::new(), HashSet::new());
    for start in starts {
        let mut path: Vec<(&str, std::slice::Iter<String>)> = Vec::new();
        let mut next = Some(start);
        loop {
            match next {
                Some(name) if on_path.contains(name) => {
                    let cycle = path.iter().map(|(name, _)| *name).skip_while(|at| *at != name);
                    return Some(cycle.chain([name]).collect());
                }
                Some(name) if seen.insert(name) => {
                    on_path.insert(name);
                    path.push((name, needs(name).iter()));
                }
                Some(_) => {}
                None => drop(path.pop().map(|(name, _)| on_path.remove(name))),
            }
            let Some((_, rest)) = path.last_mut() else { break };
            next = rest.next().map(String::as_str);
        }
    }
    None
}

pub fn near_duplicates(catalog: &Catalog, new: &ToolsetSpec) -> Vec<String> {
    let is_other =
        |entry: &crate::catalog::Entry| entry.record.name != new.name() && catalog.is_latest(entry);
    let pairs = new.tools().iter().flat_map(|ours| {
        let alike = likenesses(ours)
            .into_iter()
            .flat_map(|key| catalog.having(Facet::Likeness, &key, MOST_LISTED, is_other));
        alike.map(|(entry, theirs)| {
            format!(
                "{} may duplicate {}, which `{}` owns",
                ours.id(),
                theirs.id(),
                entry.record.owner
            )
        })
    });
    let mut seen = HashSet::new();
    look_alikes(catalog, new.name())
        .chain(pairs)
        .filter(|it| seen.insert(it.clone()))
        .take(MOST_LISTED)
        .collect()
}

/// Toolsets whose names print like this one, as with a Cyrillic `о` for a Latin `o`.
fn look_alikes<'a>(catalog: &'a Catalog, name: &'a str) -> impl Iterator<Item = String> + 'a {
    let ours: String = unicode_security::skeleton(name).collect();
    let others = catalog
        .live()
        .map(|it| &it.record)
        .filter(move |it| it.name != name && !(it.name.is_ascii() && name.is_ascii()));
    let alike = others.filter(move |it| unicode_security::skeleton(&it.name).eq(ours.chars()));
    alike.map(move |it| {
        format!(
            "the name `{}` looks like `{}`, which `{}` owns",
            name.escape_default(),
            it.name.escape_default(),
            it.owner
        )
    })
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::find_cycle;

    const NAMES: [&str; 6] = ["0", "1", "2", "3", "4", "5"];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), ..Default::default() })]

        #[test]
        fn a_cycle_is_found_exactly_when_there_is_one(
            edges in prop::collection::vec((0..6usize, 0..6usize), 0..8),
        ) {
            let mut needs = vec![Vec::new(); 6];
            edges.iter().for_each(|&(from, to)| needs[from].push(to.to_string()));
            let needs_of = |name: &str| &needs[name.parse::<usize>().unwrap()][..];
            // Peeling off what needs nothing leaves only cycles and what leads to them.
            let mut left = edges.clone();
            for _ in NAMES {
                let before = left.clone();
                left.retain(|(_, to)| before.iter().any(|(from, _)| from == to));
            }
            let cycle = find_cycle(NAMES.into_iter(), needs_of).unwrap_or_default();
            prop_assert_eq!(cycle.is_empty(), left.is_empty());
            prop_assert_eq!(cycle.first(), cycle.last());
            prop_assert!(cycle.windows(2).all(|step| needs_of(step[0]).contains(&step[1].into())));
        }
    }
}
