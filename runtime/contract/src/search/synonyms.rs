//! Words that tool authors use for one another.

use std::{collections::HashMap, sync::LazyLock};

use super::tokens::stem;

/// The common verbs of programming interfaces, and the common short forms of their nouns. Words
/// of one business belong in a tool's keywords.
const GROUPS: [&str; 36] = [
    "create add new make insert generate",
    "delete remove erase drop destroy",
    "update edit modify change set",
    "get fetch retrieve read show view",
    "search find lookup query look",
    "list enumerate browse",
    "write save store",
    "run execute invoke",
    "start begin launch",
    "stop cancel terminate kill abort",
    "send post submit",
    "copy duplicate clone",
    "convert transform",
    "check verify validate",
    "calculate compute calculator",
    "analyze analyse analysis",
    "summarize summarise summary",
    "recommend suggest",
    "buy purchase",
    "directory folder dir",
    "repository repo",
    "database db",
    "document doc",
    "image picture photo img",
    "email mail",
    "message msg",
    "information info details",
    "configuration config settings",
    "application app",
    "organization organisation org",
    "statistics stats",
    "environment env",
    "authentication auth login",
    "website webpage site web",
    "url link",
    "chart graph plot",
];

/// The other terms that mean what `term` does.
pub(super) fn of(term: &str) -> &'static [String] {
    static BY_TERM: LazyLock<HashMap<String, Vec<String>>> = LazyLock::new(|| {
        let mut by_term = HashMap::<_, Vec<_>>::new();
        for group in GROUPS {
            let terms: Vec<_> = group.split(' ').map(|word| stem(word).into_owned()).collect();
            for term in &terms {
                let others = terms.iter().filter(|other| *other != term).cloned();
                by_term.entry(term.clone()).or_default().extend(others);
            }
        }
        by_term
    });
    BY_TERM.get(term).map_or(&[], Vec::as_slice)
}
