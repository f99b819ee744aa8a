//! Judges two versions of one of a tool's schemas, and words what changed.

use serde_json::Value;

use super::{
    Change, Impact,
    change::clip,
    expand::{Unreadable, is_wording},
    finding::find,
    read::{Reading, check_drafts, read},
    shape::{ANYTHING, Case, NOTHING, Shape},
    walk::{Fault, Gap, Traffic, Walk},
};
use crate::{Tool, schema};

pub const REMOVED: &str = "was removed";

/// Callers send, and the new version receives.
pub fn input(old: &Tool, new: &Tool) -> Vec<Change> {
    let is_filled_alike =
        old.injected == new.injected && old.cursor_argument() == new.cursor_argument();
    let schemas = [&old.input_schema, &new.input_schema];
    let judge = || {
        let [mut before, mut after] = [arguments(schemas[0])?, arguments(schemas[1])?];
        fill_hidden((old, &mut before), (new, &mut after));
        Ok([before, after])
    };
    let mut changes = match only_worded("inputSchema", schemas) {
        Some(changes) if is_filled_alike => changes,
        _ => changes("inputSchema", schemas, judge()),
    };
    if !changes.is_empty() {
        let notes = super::notes::compare(schemas[0], schemas[1]);
        changes.retain(|change| notes.is_empty() || change.impact > Impact::Wording);
        changes.extend(notes);
    }
    changes
}

/// The new version sends, and callers receive. `key` is the schema's key in a contract file.
pub fn output(key: &'static str, old: &Value, new: &Value) -> Vec<Change> {
    let opened = || Ok([read(old, Reading::Opened)?, read(new, Reading::Opened)?]);
    only_worded(key, [old, new]).unwrap_or_else(|| changes(key, [old, new], opened()))
}

/// A tool that declares no arguments takes none, unless it says that they are a map.
pub fn arguments(input: &Value) -> Result<Shape, Unreadable> {
    let mut shape = read(input, Reading::Closed)?;
    let is_map = |part: &Value| {
        part.get("additionalProperties").is_some() && part.get("properties").is_none()
    };
    let is_open = |case: &Case| case.of_type == "object" && case.rest == ANYTHING;
    if shape.roots().iter().any(is_open) && !schema::in_place(input, input).into_iter().any(is_map)
    {
        shape.edit_root(|case| case.rest = if is_open(case) { NOTHING } else { case.rest });
    }
    Ok(shape)
}

/// Makes `sent` what the new version receives from an old caller, once the runtime has added
/// labels and the cursor.
fn fill_hidden((old, sent): (&Tool, &mut Shape), (new, taken): (&Tool, &mut Shape)) {
    if [old, new].iter().all(|tool| tool.injected.is_empty() && tool.cursor_argument().is_none()) {
        return;
    }
    let text = sent.add(vec![Case::any("string")]);
    sent.edit_root(|case| {
        let before = case.fields.clone();
        for name in old.injected.keys().map(String::as_str).chain(old.cursor_argument()) {
            case.fields.remove(name);
            case.required.remove(name);
        }
        for (name, label) in &new.injected {
            // A label that fed an argument before is known to fit that argument.
            let fed = old.injected.iter().filter(|(_, old)| *old == label).map(|(fed, _)| fed);
            let fed = fed.max_by_key(|fed| *fed == name).and_then(|fed| before.get(fed));
            case.fields.entry(name.clone()).or_insert(*fed.unwrap_or(&text));
            case.required.insert(name.clone());
        }
        if let Some(cursor) = new.cursor_argument() {
            case.fields.insert(cursor.into(), text);
            case.required.extend(new.is_continuation().then(|| cursor.into()));
        }
        if !before.keys().eq(case.fields.keys()) {
            // These were about another set of fields.
            case.rules.clear();
            case.conditions.clear();
        }
    });
    // A tool makes its own cursors, so their form is its own business.
    if let Some(cursor) = new.cursor_argument() {
        let text = taken.add(vec![Case::any("string")]);
        taken.edit_root(|case| _ = case.fields.insert(cursor.into(), text));
    }
}

/// The changes, if wording is all that differs. This needs no reading, so it holds for any schema.
fn only_worded(key: &'static str, [old, new]: [&Value; 2]) -> Option<Vec<Change>> {
    let bare = |schema: &Value| {
        let mut bare = schema.clone();
        schema::walk_mut(&mut bare, &mut |keywords| keywords.retain(|key, _| !is_wording(key)));
        bare
    };
    // A `$ref` may point at data that only looks like wording, or into an unknown keyword.
    let is_sound = || {
        let (bare, mut is_sound) = (bare(new), crate::Validator::new(new).is_ok());
        schema::walk(&bare, &mut |inner| {
            let is_pointer = inner["$ref"].as_str().is_some_and(|to| to.contains("#/"));
            is_sound &= !is_pointer || schema::target(&bare, inner).is_some();
        });
        is_sound
    };
    if old == new {
        return Some(Vec::new());
    }
    (bare(old) == bare(new) && is_sound())
        .then(|| vec![Change::new(key, Impact::Wording, "the schema's wording changed")])
}

fn changes(
    key: &'static str,
    [old, new]: [&Value; 2],
    shapes: Result<[Shape; 2], Unreadable>,
) -> Vec<Change> {
    let [before, after] = match check_drafts(old, new).and(shapes) {
        Ok(shapes) => shapes,
        Err(why) => {
            return vec![Change::new(
                key,
                Impact::Undecided,
                format!("the schema changed, and {why}"),
            )];
        }
    };
    let is_input = key == "inputSchema";
    let traffic = if is_input { Traffic::Arguments } else { Traffic::Results };
    let (old, new) = ((&before, old), (&after, new));
    let (sender, receiver) = if is_input { (old, new) } else { (new, old) };
    let change = |gap: &Gap, impact, is_narrowed| Change {
        path: gap.path(),
        ..Change::new(key, impact, sentence(key, gap, is_narrowed))
    };
    let mut changes = Vec::new();
    for finding in find(sender, receiver, traffic) {
        let impact = if finding.is_certain { Impact::Breaking } else { Impact::Undecided };
        changes.push(Change { witness: finding.witness, ..change(&finding.gap, impact, is_input) });
    }
    // What would break in the other direction is what was added.
    let is_broken = !changes.is_empty();
    let mut back = Walk::new(receiver.0, sender.0, traffic);
    let added = back.gaps();
    let is_vague = |gap: &Gap| matches!(gap.fault, Fault::TooLarge | Fault::Condition(_));
    for gap in added.iter().filter(|gap| !is_vague(gap)) {
        let path = gap.path();
        if !changes.iter().any(|change| change.path == path) {
            changes.push(change(gap, Impact::Addition, !is_input));
        }
    }
    if !is_broken && changes.is_empty() {
        changes.push(match added.is_empty() {
            true => Change::new(key, Impact::Wording, "the schema says the same in another way"),
            false => {
                Change::new(key, Impact::Addition, "the schema changed in its callers' favour")
            }
        });
    }
    changes
}

/// `is_narrowed` says that the gap's sender is the old version.
fn sentence(key: &str, gap: &Gap, is_narrowed: bool) -> String {
    let subject = match key {
        "inputSchema" => gap.subject("the input", "argument"),
        "outputSchema" => gap.subject("the result", "result field"),
        _ => gap.subject("the server-only data", "server-only field"),
    };
    let now = if is_narrowed { "now" } else { "no longer" };
    let predicate = match &gap.fault {
        Fault::Unwanted | Fault::Ignored(_) if is_narrowed => REMOVED.into(),
        Fault::Undeclared(_) if !is_narrowed => REMOVED.into(),
        Fault::Unwanted | Fault::Ignored(_) | Fault::Undeclared(_) => "was added".into(),
        Fault::Optional(_) => format!("is {now} required"),
        Fault::Type | Fault::Values(_) | Fault::Alternative => match is_narrowed {
            true => format!("can no longer be {}", gap.excess()),
            false => format!("can now also be {}", gap.excess()),
        },
        Fault::Rule(("type", _)) => format!("is {now} always an integer"),
        Fault::Rule((keyword, value)) => {
            format!("is {now} held to `{keyword}: {}`", clip(value, 80))
        }
        Fault::Condition("not") => "has a changed `oneOf`, `not` or `if`".into(),
        Fault::Condition(keyword) => format!("has a changed `{keyword}`"),
        Fault::TooLarge => "is too intricate to compare".into(),
    };
    format!("{subject} {predicate}")
}
