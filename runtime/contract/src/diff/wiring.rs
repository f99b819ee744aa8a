//! Works out which fields of one tool's result feed which arguments of the next.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use serde_json::Value;

use super::{
    change::clip,
    expand::Unreadable,
    finding::{Finding, find},
    read::{Reading, check_drafts, read},
    shape::{ANYTHING, Case, Id, NOTHING, Shape},
    walk::{Fault, Traffic},
};
use crate::selection::suggestion;

/// How a step's arguments are taken from the result before it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Wiring {
    /// For each fed argument, the keys that lead to its value. Where the result lacks that value,
    /// the argument is left out.
    pub feeds: BTreeMap<String, Vec<String>>,
}

/// One thing that is missing or does not fit.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Misfit {
    /// A JSON pointer into the arguments.
    pub path: String,
    /// The cause and the remedy.
    pub message: String,
    /// Arguments that some result would give, and that the next tool refuses.
    pub witness: Option<Value>,
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.witness
            .iter()
            .try_for_each(|w| write!(f, " (it could be called with {})", clip(w, 400)))
    }
}

/// Everything that keeps one tool from feeding the next.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .misfits.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))]
#[non_exhaustive]
pub struct WiringError {
    /// At least one.
    pub misfits: Vec<Misfit>,
}

impl WiringError {
    /// One fault of the step as a whole.
    #[doc(hidden)]
    pub fn of(message: String) -> Self {
        Self { misfits: vec![Misfit { path: String::new(), message, witness: None }] }
    }
}

/// Feeds each argument of `input` from the field of `output` that has its name, and proves that
/// every result then gives valid arguments.
///
/// `overrides` names another source for an argument, as a dotted path such as `customer.id`.
/// `supplied` arguments come from elsewhere, and are left alone.
pub fn wire(
    output: &Value,
    input: &Value,
    overrides: &BTreeMap<String, String>,
    supplied: &[&str],
) -> Result<Wiring, WiringError> {
    let unreadable = |which, why: Unreadable| {
        let message = format!("the {which} cannot be wired: {why}; simplify that schema");
        WiringError { misfits: vec![Misfit { path: String::new(), message, witness: None }] }
    };
    let mut sent = read(output, Reading::Closed).map_err(|why| unreadable("result", why))?;
    let taken = check_drafts(output, input).and_then(|()| read(input, Reading::Exact));
    let mut taken = taken.map_err(|why| unreadable("arguments", why))?;
    let (feeds, mut misfits) = choose_feeds(&sent, &taken, overrides, supplied);

    let calls = sent.roots().to_vec();
    let calls = calls.iter().map(|result| call(&mut sent, result, &feeds, supplied)).collect();
    sent.root = sent.add(calls);
    taken.edit_root(|case| {
        case.fields.extend(supplied.iter().map(|name| ((*name).into(), ANYTHING)))
    });
    for finding in find((&sent, &Value::Bool(true)), (&taken, input), Traffic::Values) {
        let misfit = describe(finding, &feeds);
        if !misfits.iter().any(|known| known.path == misfit.path) {
            misfits.push(misfit);
        }
    }
    if misfits.is_empty() { Ok(Wiring { feeds }) } else { Err(WiringError { misfits }) }
}

type Feeds = BTreeMap<String, Vec<String>>;

fn choose_feeds(
    sent: &Shape,
    taken: &Shape,
    overrides: &BTreeMap<String, String>,
    supplied: &[&str],
) -> (Feeds, Vec<Misfit>) {
    let (arguments, fields) = (names(taken.roots()), names(sent.roots()));
    let by_name = arguments.intersection(&fields).filter(|name| !supplied.contains(name));
    let mut feeds: Feeds = by_name.map(|name| ((*name).into(), vec![(*name).into()])).collect();
    let mut misfits = Vec::new();
    for (name, path) in overrides {
        feeds.remove(name);
        let keys = if supplied.contains(&name.as_str()) {
            Err(format!("argument `{name}` is supplied from elsewhere; drop its override"))
        } else if !arguments.contains(name.as_str()) {
            let hint = suggestion(arguments.iter().copied(), name);
            Err(format!("there is no argument `{name}` to feed, so mend its override{hint}"))
        } else {
            keys(sent, path).map_err(|hint| {
                format!("the result has no field `{path}` for argument `{name}`, so mend its override{hint}")
            })
        };
        match keys {
            Ok(keys) => _ = feeds.insert(name.clone(), keys),
            Err(message) => {
                let path = crate::Violation::at_field(name, "").path;
                misfits.push(Misfit { path, message, witness: None });
            }
        }
    }
    (feeds, misfits)
}

fn names<'a>(cases: impl IntoIterator<Item = &'a Case>) -> BTreeSet<&'a str> {
    let fields = cases.into_iter().flat_map(|case| &case.fields);
    fields.filter(|(_, node)| **node != NOTHING).map(|(name, _)| name.as_str()).collect()
}

/// The keys of a dotted path, or a hint at what was meant. A declared key may hold dots itself.
fn keys(shape: &Shape, path: &str) -> Result<Vec<String>, String> {
    let (mut nodes, mut keys, mut rest) = (BTreeSet::from([shape.root]), Vec::new(), Some(path));
    while let Some(path) = rest {
        let cases = || nodes.iter().flat_map(|node| &shape.nodes[*node]);
        let declared = names(cases());
        let is_start = |name: &&str| {
            path.strip_prefix(name).is_some_and(|r| r.is_empty() || r.starts_with('.'))
        };
        let first = path.split('.').next().unwrap_or(path);
        let key = declared.iter().copied().rfind(is_start).unwrap_or(first);
        let objects = cases().filter(|case| case.of_type == "object");
        nodes = objects.map(|case| case.field(key)[0]).filter(|node| *node != NOTHING).collect();
        if nodes.is_empty() {
            return Err(suggestion(declared, key));
        }
        rest = path.get(key.len() + 1..);
        keys.push(key.into());
    }
    Ok(keys)
}

/// The arguments that one kind of result gives.
fn call(shape: &mut Shape, result: &Case, feeds: &Feeds, supplied: &[&str]) -> Case {
    let mut call = Case::any("object");
    call.rest = NOTHING;
    for (name, keys) in feeds {
        let (mut nodes, mut is_always_there) = (BTreeSet::<Id>::new(), true);
        let mut cases = vec![result];
        for key in keys {
            is_always_there &= cases.iter().all(|case| case.required.contains(key));
            let objects = cases.iter().filter(|case| case.of_type == "object");
            nodes = objects.map(|case| case.field(key)[0]).collect();
            cases = nodes.iter().flat_map(|node| &shape.nodes[*node]).collect();
        }
        let node = match nodes.first() {
            Some(only) if nodes.len() == 1 => *only,
            _ => shape.add(cases.into_iter().cloned().collect()),
        };
        call.fields.insert(name.clone(), node);
        call.required.extend(is_always_there.then(|| name.clone()));
    }
    call.fields.extend(supplied.iter().map(|name| ((*name).into(), ANYTHING)));
    call.required.extend(supplied.iter().map(|name| (*name).into()));
    call
}

fn describe(Finding { gap, mut witness, is_certain }: Finding, feeds: &Feeds) -> Misfit {
    let subject = gap.subject("the input", "argument");
    let convert = "feed it from another field, or change one of the two types";
    let message = match &gap.fault {
        Fault::Optional(name) if gap.trail.is_empty() && !feeds.contains_key(*name) => {
            witness = None;
            format!("{subject} is required and nothing feeds it; name its source with an override")
        }
        Fault::Optional(_) => {
            format!(
                "{subject} is required and its source may be absent; make the source required or the argument optional"
            )
        }
        Fault::Unwanted => {
            format!("{subject} is in the result but is refused; declare it in the input")
        }
        Fault::Type | Fault::Values(_) | Fault::Alternative => {
            format!("{subject} cannot be {}, and its source can; {convert}", gap.excess())
        }
        Fault::Rule((keyword, value)) if is_certain => {
            format!(
                "{subject} is held to `{keyword}: {}`, and its source is not; {convert}",
                clip(value, 80)
            )
        }
        _ if is_certain => format!("{subject} refuses some values of its source; {convert}"),
        _ => format!("{subject} cannot be proved to fit its source; give both the same type"),
    };
    Misfit { path: gap.path(), message, witness }
}
