//! The rules for `Deferred`, `Only`, `Confirm` and `export` lines.
//!
//! The lookups are `const fn`s, because rustc runs them when it checks an `agent!`.

use std::{cmp::Ordering, collections::BTreeSet};

/// What is wrong with a selection, whatever toolset it is made from.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// `""` among the names.
    #[error("a tool name cannot be empty; write the tool's local name, or remove this one")]
    Empty,
    /// A name given twice.
    #[error("`{0}` is already selected; remove this repeat")]
    Repeated(String),
    /// A line without names beside one with names.
    #[error("`{0}()` already takes every tool of this `use`; remove it, or remove the names")]
    Mixed(&'static str),
    /// An exported tool that is paged or has server-only data.
    #[error(
        "an agent answers with one plain result, so it cannot export `{0}`; remove that tool's paging and server-only data"
    )]
    NotExportable(String),
}

/// Checks the lines of one kind in one `use`. A fault comes with its line, and its name's
/// position where one name is to blame.
pub fn check(kind: &'static str, lines: &[Vec<String>]) -> Vec<(usize, Option<usize>, Fault)> {
    let any_named = lines.iter().any(|names| !names.is_empty());
    let mut seen = BTreeSet::new();
    let mut faults = Vec::new();
    for (line, names) in lines.iter().enumerate() {
        if names.is_empty() && any_named {
            faults.push((line, None, Fault::Mixed(kind)));
        }
        for (position, name) in names.iter().enumerate() {
            if name.is_empty() {
                faults.push((line, Some(position), Fault::Empty));
            } else if !seen.insert(name) {
                faults.push((line, Some(position), Fault::Repeated(name.clone())));
            }
        }
    }
    faults
}

/// Checks that an agent can answer calls to this tool.
pub fn check_exported(tool: &crate::Tool) -> Result<(), Fault> {
    let is_plain = tool.paging.is_none() && tool.server_data_schema.is_none() && !tool.is_external;
    if is_plain { Ok(()) } else { Err(Fault::NotExportable(tool.name.clone())) }
}

/// Whether `name` is among `sorted`, which is in byte order.
pub const fn contains(sorted: &[&str], name: &str) -> bool {
    let (mut low, mut high) = (0, sorted.len());
    while low < high {
        let middle = (low + high) / 2;
        match compare(sorted[middle].as_bytes(), name.as_bytes()) {
            Ordering::Equal => return true,
            Ordering::Less => low = middle + 1,
            Ordering::Greater => high = middle,
        }
    }
    false
}

const fn compare(a: &[u8], b: &[u8]) -> Ordering {
    let mut at = 0;
    while at < a.len() && at < b.len() && a[at] == b[at] {
        at += 1;
    }
    match (at < a.len(), at < b.len()) {
        (false, false) => Ordering::Equal,
        (false, true) => Ordering::Less,
        (true, true) if a[at] < b[at] => Ordering::Less,
        (true, _) => Ordering::Greater,
    }
}

/// The name that the writer of `wrong` most likely meant, if one is close.
///
/// Case and separators do not count, so a generated Rust name leads to its tool. The search
/// gives up after a fixed amount of work, which keeps rustc quick on thousands of names.
pub const fn nearest<'a>(names: &[&'a str], wrong: &str) -> Option<&'a str> {
    let wrong = wrong.as_bytes();
    let mut budget: usize = 120_000;
    let mut allowed = 0;
    while allowed <= 3 && allowed * 3 <= wrong.len() {
        let mut at = 0;
        while at < names.len() && budget > 0 {
            if within(names[at].as_bytes(), wrong, allowed, &mut budget) {
                return Some(names[at]);
            }
            at += 1;
        }
        allowed += 1;
    }
    None
}

/// Whether at most `edits` insertions, deletions, substitutions and swaps turn `a` into `b`.
const fn within(mut a: &[u8], mut b: &[u8], edits: usize, budget: &mut usize) -> bool {
    while *budget > 0 {
        *budget -= 1;
        match (a, b) {
            ([b'_' | b'-', rest @ ..], _) => a = rest,
            (_, [b'_' | b'-', rest @ ..]) => b = rest,
            ([], rest) | (rest, []) => return rest.len() <= edits,
            ([x, xs @ ..], [y, ys @ ..]) if *x | 0x20 == *y | 0x20 => (a, b) = (xs, ys),
            _ if edits == 0 => return false,
            ([x, xs @ ..], [y, ys @ ..]) => {
                if let ([x2, after_x @ ..], [y2, after_y @ ..]) = (xs, ys)
                    && (*x == *y2 && *y == *x2)
                    && within(after_x, after_y, edits - 1, budget)
                {
                    return true;
                }
                return within(xs, ys, edits - 1, budget)
                    || within(xs, b, edits - 1, budget)
                    || within(a, ys, edits - 1, budget);
            }
        }
    }
    false
}

/// `; did you mean `x`?` or nothing, to end a message about an unknown name.
pub fn suggestion<'a>(names: impl IntoIterator<Item = &'a str>, wrong: &str) -> String {
    let names: Vec<_> = names.into_iter().collect();
    nearest(&names, wrong).map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
}
