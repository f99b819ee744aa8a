//! Judges every field of a tool.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{
    Change,
    Impact::{self, Addition, Breaking, Undecided, Wording},
    guards::lost_guards,
    schemas,
};
use crate::{Tool, names::parse_duration};

struct Changes(Vec<Change>);

impl Changes {
    fn add(&mut self, key: &'static str, impact: Impact, message: impl Into<String>) {
        self.0.push(Change::new(key, impact, message));
    }

    fn unless(&mut self, is_same: bool, key: &'static str, impact: Impact) {
        if !is_same {
            self.add(key, impact, format!("`{key}` changed"));
        }
    }
}

pub fn set(members: &[String]) -> BTreeSet<&str> {
    members.iter().map(String::as_str).collect()
}

pub fn compare(old: &Tool, new: &Tool) -> Vec<Change> {
    // Spelled out, so that a new field does not compile until it is judged.
    let Tool {
        name: _,
        title,
        description,
        capability,
        keywords,
        tags,
        depends_on,
        input_schema: _,
        output_schema,
        annotations: _,
        confirmation: _,
        paging,
        required_labels: _,
        injected: _,
        server_data_schema,
        examples,
        timeout: _,
        deprecated,
        control,
        secrets,
        hint,
        is_external,
        request,
    } = old;
    let mut changes = Changes(schemas::input(old, new));
    changes.0.extend(lost_guards(old, new));
    if old.returns_content() && !new.returns_content() {
        let message = "the result now has a schema, and older callers still get their content";
        changes.add("outputSchema", Addition, message);
    } else {
        changes.0.extend(schemas::output("outputSchema", output_schema, &new.output_schema));
    }
    if *request != new.request {
        requests(request.as_ref(), new.request.as_ref(), &mut changes);
    }
    let key = "serverDataSchema";
    match (server_data_schema, &new.server_data_schema) {
        (Some(old), Some(new)) => changes.0.extend(schemas::output(key, old, new)),
        (Some(_), None) => changes.add(key, Breaking, "results no longer carry server-only data"),
        (None, Some(_)) => changes.add(key, Addition, "results may now carry server-only data"),
        (None, None) => {}
    }
    match (capability, &new.capability) {
        (old, new) if old == new => {}
        (Some(old), _) => {
            changes.add("capability", Breaking, format!("the tool no longer provides `{old}`"))
        }
        (None, _) => changes.add("capability", Addition, "the tool now provides a capability"),
    }
    if *paging != new.paging {
        changes.add("paging", Breaking, "the way that results are paged changed");
    }
    if *control != new.control {
        changes.add("control", Breaking, "what the tool does to its run changed");
    }
    changes.unless(*is_external == new.is_external, "isExternal", Breaking);
    changes.unless(set(&new.secrets).is_subset(&set(secrets)), "secretArguments", Addition);
    changes.unless(*hint == new.hint, "callHint", Wording);
    match (deprecated, &new.deprecated) {
        (None, Some(notice)) => {
            let message = format!("the tool is deprecated in favour of `{}`", notice.replacement);
            changes.add("deprecated", Addition, message);
        }
        (old, new) => changes.unless(old == new, "deprecated", Addition),
    }
    for judge in [labels, confirmation, annotations, timeout] {
        judge(old, new, &mut changes);
    }
    changes.unless(set(depends_on) == set(&new.depends_on), "dependsOn", Addition);
    changes.unless(set(tags) == set(&new.tags), "tags", Wording);
    changes.unless(set(keywords) == set(&new.keywords), "keywords", Wording);
    changes.unless(*title == new.title, "title", Wording);
    changes.0.extend(Change::reworded("description", description, &new.description));
    changes.unless(*examples == new.examples, "examples", Wording);
    changes.0
}

fn labels(old: &Tool, new: &Tool, changes: &mut Changes) {
    let [before, after] = [old, new].map(|tool| tool.labels().collect::<BTreeSet<_>>());
    let key = "requiredLabels";
    for label in after.difference(&before) {
        changes.add(key, Breaking, format!("calls must now carry the label `{label}`"));
    }
    if before == after {
        changes.unless(set(&old.required_labels) == set(&new.required_labels), key, Wording);
    }
    let declared = crate::schema::properties(&old.input_schema, &old.input_schema);
    for (name, label) in new.injected.iter().filter(|(n, l)| old.injected.get(*n) != Some(l)) {
        let impact = if declared.contains_key(name.as_str()) { Breaking } else { Addition };
        changes.add(
            "injected",
            impact,
            format!("argument `{name}` now comes from the label `{label}`"),
        );
    }
    let is_gone = |name: &&String| new.input_schema["properties"].get(*name).is_none();
    for name in old.injected.keys().filter(is_gone) {
        changes.add(
            "injected",
            Addition,
            format!("argument `{name}` no longer comes from a label"),
        );
    }
}

/// Whether they say the same of all that both speak of.
fn agree(old: &Value, new: &Value) -> bool {
    match old.as_object().filter(|_| new.is_object()) {
        Some(old) => old.iter().all(|(key, old)| new.get(key).is_none_or(|new| agree(old, new))),
        None => old == new,
    }
}

/// A request that goes elsewhere or is spelled otherwise may do something else.
fn requests(old: Option<&Value>, new: Option<&Value>, changes: &mut Changes) {
    let [old, new] = [old, new].map(|request| request.unwrap_or(&Value::Null));
    let mut moved = |what: &str, before: &Value, after: &Value| {
        if !agree(before, after) {
            changes.add("request", Breaking, format!("{what} went from {before} to {after}"));
        }
    };
    for key in ["method", "path"] {
        moved(&format!("the request's {key}"), &old[key], &new[key]);
    }
    for (name, before) in old["arguments"].as_object().into_iter().flatten() {
        moved(
            &format!("the place of argument `{name}`"),
            before,
            new["arguments"].get(name).unwrap_or(before),
        );
    }
    changes.unless(changes.0.iter().any(|change| change.key == "request"), "request", Wording);
}

fn confirmation(old: &Tool, new: &Tool, changes: &mut Changes) {
    let key = "confirmation";
    match (&old.confirmation, &new.confirmation) {
        (None, Some(_)) => changes.add(key, Breaking, "calls now need approval"),
        (Some(_), None) => {}
        (Some(old), Some(new)) if old.denied.is_some() != new.denied.is_some() => {
            let outcome = if new.denied.is_some() { "gives a result" } else { "fails" };
            changes.add(key, Breaking, format!("a denied call now {outcome}"));
        }
        (Some(old), Some(new)) if old.when != new.when => {}
        (old, new) => changes.unless(old == new, key, Wording),
    }
    let conditions = [old, new].map(|tool| tool.confirmation.as_ref().map(|it| it.when.is_some()));
    if conditions == [Some(true), Some(false)] {
        changes.add(key, Breaking, "every call now needs approval");
    }
}

fn annotations(old: &Tool, new: &Tool, changes: &mut Changes) {
    let promises = |tool: &Tool| {
        let says = |hint, value| tool.annotations.get(hint) == Some(&Value::Bool(value));
        let is_read_only = says("readOnlyHint", true);
        [
            ("idempotent", tool.is_idempotent()),
            ("read-only", is_read_only),
            ("non-destructive", is_read_only || says("destructiveHint", false)),
        ]
    };
    let key = "annotations";
    match promises(old)
        .into_iter()
        .zip(promises(new))
        .filter(|(a, b)| a != b)
        .max_by_key(|(a, _)| a.1)
    {
        Some(((lost, true), _)) => {
            changes.add(key, Breaking, format!("the tool is no longer {lost}"))
        }
        Some(((gained, _), _)) => changes.add(key, Addition, format!("the tool is now {gained}")),
        None => changes.unless(old.annotations == new.annotations, key, Wording),
    }
}

fn timeout(old: &Tool, new: &Tool, changes: &mut Changes) {
    if old.timeout == new.timeout {
        return;
    }
    // Without a limit of its own a tool has its caller's, which may be shorter or longer.
    let limit = |tool: &Tool| parse_duration(tool.timeout.as_deref()?).ok();
    let impact = match (limit(old), limit(new)) {
        (Some(before), Some(after)) if after < before => Breaking,
        (Some(before), Some(after)) if after > before => Addition,
        (Some(_), Some(_)) => Wording,
        _ => Undecided,
    };
    let [before, after] = [old, new].map(|tool| tool.timeout.as_deref().unwrap_or("none"));
    changes.add("timeout", impact, format!("the time limit went from {before} to {after}"));
}
