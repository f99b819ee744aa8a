//! What the ranking knows about words. It applies to queries only, so stored terms outlast it.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use super::tokens::{is_unspaced, stem};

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

/// Words with which people ask for anything. Descriptions seldom have them, so they would look
/// rare and telling.
const ASKING: &str = "able all anything assist available based best currently each give good hello \
    help hey hi including interested know like may more most must need only other particular \
    possible provide really something specific tell thanks tool try us use want way well";
/// The pronouns, particles and courtesies of Chinese.
const ASKING_CHARACTERS: [char; 13] =
    ['我', '你', '您', '他', '她', '们', '的', '了', '吗', '呢', '吧', '想', '帮'];

/// What a term is worth in a query, from zero to one.
pub(super) fn worth(term: &str) -> f32 {
    static ASKING_TERMS: LazyLock<HashSet<String>> =
        LazyLock::new(|| ASKING.split(' ').map(|word| stem(word).into_owned()).collect());
    let is_asking = match term.is_ascii() {
        true => ASKING_TERMS.contains(term),
        false => term.contains(ASKING_CHARACTERS),
    };
    if is_asking {
        0.25
    } else if term.starts_with(is_unspaced) && term.chars().count() == 1 {
        // One character is seldom a whole word.
        0.5
    } else {
        1.0
    }
}

/// The other terms that mean what `term` does.
pub(super) fn synonyms(term: &str) -> &'static [String] {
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
