//! Pairs up toolsets and tools by name.

use std::collections::{BTreeMap, BTreeSet};

use super::{Change, Impact, Report, tool};
use crate::{Problem, Tool, Toolset, Verdict, listing::Listing};

/// Compares two versions of a toolset, whatever their names and version numbers.
pub fn compare(old: &Toolset, new: &Toolset) -> Report {
    let mut report = Report::default();
    compare_into(&mut report, [old, new], [&[], &[]]);
    report
}

/// Compares the toolsets of two files by name, or two single ones whatever their names.
/// Unlike [`compare`], it checks each tool first, and reports those that are unusable.
#[doc(hidden)]
pub fn compare_listings(old: &[Listing], new: &[Listing]) -> Report {
    let mut pairs = BTreeMap::<&str, [Option<&Listing>; 2]>::new();
    let are_single = old.len() == 1 && new.len() == 1;
    for (side, listings) in [old, new].into_iter().enumerate() {
        for listing in listings {
            let name = if are_single { "" } else { &listing.toolset.name };
            pairs.entry(name).or_default()[side] = Some(listing);
        }
    }
    let mut report = Report::default();
    for (name, pair) in pairs {
        let empty = Listing::from(Toolset::new(name, Vec::new()));
        let [old, new] = pair.map(|listing| listing.unwrap_or(&empty));
        let [before, after] = [old, new].map(|listing| Verdict::of(listing.clone()).problems);
        let partial = old.warnings.iter().chain(&new.warnings).filter(|w| w.tool.is_none());
        report.warnings.extend(partial.cloned());
        compare_into(&mut report, [&old.toolset, &new.toolset], [&before, &after]);
    }
    report
}

/// What one version has under a name.
#[derive(Default)]
struct Entry<'a> {
    tools: Vec<&'a Tool>,
    problem: Option<&'a Problem>,
}

fn compare_into(report: &mut Report, [old, new]: [&Toolset; 2], problems: [&[Problem]; 2]) {
    let Toolset { name: _, version: _, description, instructions, owner, tags, tools: _ } = old;
    let others =
        [("owner", *owner == new.owner), ("tags", tool::set(tags) == tool::set(&new.tags))];
    let others = others.into_iter().filter(|(_, same)| !same);
    let others =
        others.map(|(key, _)| Change::new(key, Impact::Wording, format!("`{key}` changed")));
    let told = Change::reworded("instructions", instructions, &new.instructions);
    let header = Change::reworded("description", description, &new.description);
    report.add(&new.name, None, header.into_iter().chain(told).chain(others).collect());
    let mut entries = BTreeMap::<Option<&str>, [Entry; 2]>::new();
    for (side, toolset) in [old, new].into_iter().enumerate() {
        for tool in &toolset.tools {
            entries.entry(Some(&tool.name)).or_default()[side].tools.push(tool);
        }
        for problem in problems[side] {
            entries.entry(problem.tool.as_deref()).or_default()[side].problem = Some(problem);
        }
    }
    for (name, [before, after]) in entries {
        let causes = BTreeSet::from([&before, &after].map(|e| e.problem.map(|p| &p.message)));
        if before.tools == after.tools && causes.len() == 1 {
            report.warnings.extend(after.problem.map(|problem| Problem {
                message: format!("it is unusable in both versions: {}", problem.message),
                ..problem.clone()
            }));
            // Nothing is kept of an entry that is no tool, so it may have changed unseen.
            if name.is_some() && after.tools.is_empty() {
                let message = "neither version can be read, so they cannot be compared";
                report.add(&new.name, name, vec![Change::new("tools", Impact::Undecided, message)]);
            }
        } else {
            report.add(&new.name, name, judge(&before, &after));
        }
    }
}

fn judge(old: &Entry, new: &Entry) -> Vec<Change> {
    let unusable = |version, problem: &Problem| {
        format!("the {version} version is unusable: {}", problem.message)
    };
    let (impact, message) = match (&old.tools[..], old.problem, &new.tools[..], new.problem) {
        ([_], None, _, Some(problem)) => (Impact::Breaking, unusable("new", problem)),
        (_, _, _, Some(problem)) => (Impact::Undecided, unusable("new", problem)),
        ([_, ..], _, [], _) => (Impact::Breaking, "the tool was removed".into()),
        (_, Some(problem), _, _) => (Impact::Undecided, unusable("old", problem)),
        ([old], _, [new], _) => return tool::compare(old, new),
        ([], _, [_], _) => (Impact::Addition, "the tool was added".into()),
        _ => (Impact::Undecided, "several tools have this name; rename all but one".into()),
    };
    vec![Change::new("tools", impact, message)]
}
