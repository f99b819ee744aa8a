//! Defaults and descriptions of arguments. They refuse no value, but a default changes what a call
//! does, and a description what a model sends.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde_json::Value;

use super::{Change, Impact, change::clip};
use crate::{drift::below, schema};

/// Unions could otherwise be paired in more ways than there is time for.
const MOST_PARTS: usize = 500_000;

pub fn compare(old: &Value, new: &Value) -> Vec<Change> {
    let (mut changes, mut seen, mut spent) = (Vec::new(), HashSet::new(), 0);
    let mut waiting = vec![(String::new(), false, [vec![old], vec![new]])];
    while let Some((path, is_required, [before, after])) = waiting.pop() {
        let address =
            |all: &[&Value]| BTreeSet::from_iter(all.iter().map(|it| std::ptr::from_ref(*it)));
        if !seen.insert([address(&before), address(&after)]) {
            continue;
        }
        let [before, after] = [parts(old, &before), parts(new, &after)];
        spent += before.len() + after.len();
        if spent > MOST_PARTS {
            let message = "the input's defaults are too intricate to compare".to_owned();
            changes.push(Change::new("inputSchema", Impact::Undecided, message));
            break;
        }
        let required: HashSet<_> = before.iter().flat_map(|part| schema::required(part)).collect();
        let subject =
            path.strip_prefix('/').map_or("the input".into(), |it| format!("argument `{it}`"));
        let mut add = |impact, message, values: [&Value; 2]| {
            let (path, values) = (path.clone(), Some(values.map(Value::clone).into()));
            changes.push(Change { path, values, ..Change::new("inputSchema", impact, message) });
        };
        if let (Some(was), Some(is)) =
            (only(&before, &after, "default"), only(&after, &before, "default"))
            && !is_required
        {
            let [from, to] = [was, is].map(|value| clip(value, 80));
            add(
                Impact::Breaking,
                format!("the default of {subject} went from {from} to {to}"),
                [was, is],
            );
        }
        if let Some(is) = only(&after, &before, "description") {
            let was = only(&before, &after, "description").unwrap_or(&Value::Null);
            add(Impact::Wording, format!("the description of {subject} changed"), [was, is]);
        }
        let mut later = children(&after);
        for (name, earlier) in children(&before).into_iter().rev() {
            let is_required = required.contains(name);
            let pair = later.remove(name).map(|later| [earlier, later]);
            waiting.extend(pair.map(|pair| (below(&path, name), is_required, pair)));
        }
    }
    changes
}

fn parts<'a>(root: &'a Value, schemas: &[&'a Value]) -> Vec<&'a Value> {
    let (all, mut seen) =
        (schemas.iter().flat_map(|it| schema::in_place(root, it)), HashSet::new());
    all.filter(|it| seen.insert(std::ptr::from_ref(*it))).collect()
}

/// A value of `keyword` that these parts have and the others do not.
fn only<'a>(these: &[&'a Value], others: &[&Value], keyword: &str) -> Option<&'a Value> {
    let spell = crate::fingerprint::canonical;
    let others: HashSet<_> = others.iter().filter_map(|it| it.get(keyword)).map(spell).collect();
    these.iter().filter_map(|it| it.get(keyword)).find(|it| !others.contains(&spell(it)))
}

fn children<'a>(parts: &[&'a Value]) -> BTreeMap<&'a str, Vec<&'a Value>> {
    let mut children = BTreeMap::<_, Vec<_>>::new();
    for part in parts {
        let fields = part["properties"].as_object().into_iter().flatten();
        let others = ["items", "additionalProperties"].map(|key| ("*", &part[key]));
        for (name, child) in fields.map(|(name, it)| (name.as_str(), it)).chain(others) {
            if child.is_object() {
                children.entry(name).or_default().push(child);
            }
        }
    }
    children
}
