//! What stays when a version is published again, or a new one is taken from its server.

use std::collections::BTreeSet;

use reqwest::Url;
use serde_json::{Value, json};
use toolwright_client::api::{Instance, Publish, Runner};
use toolwright_contract::shape::LEARNED;

use super::guards::before;
use crate::{
    catalog::{Catalog, Entry},
    error::Result,
};

/// The keys of a tool that MCP has no field for.
const ADDED: [&str; 13] = [
    "capability",
    "keywords",
    "tags",
    "dependsOn",
    "confirmation",
    "paging",
    "requiredLabels",
    "injected",
    "timeout",
    "deprecated",
    "secretArguments",
    "callHint",
    "examples",
];

/// Adds to a contract that is fresh from its server what people had added to the version before.
pub fn carry_over(catalog: &Catalog, contract: &mut Value) -> Result<()> {
    let versions = catalog.versions(contract["name"].as_str().unwrap_or_default());
    let Some(version) = contract["version"].as_str().and_then(|it| it.parse().ok()) else {
        return Ok(());
    };
    if let Some(earlier) = before(versions, &version, |_| true) {
        contract["tags"] = json!(earlier.contract.outline.tags());
        if earlier.version == version {
            contract["instructions"] = json!(earlier.contract.instructions);
        }
    }
    for tool in contract["tools"].as_array_mut().into_iter().flatten().filter(|it| it.is_object()) {
        let name = tool["name"].as_str().unwrap_or_default().to_owned();
        let Some(earlier) = before(versions, &version, |entry| entry.has(&name)) else { continue };
        let old = json!(earlier.contract.whole_tool(&name)?);
        let still_fits =
            |key: &&str| *key != "examples" || old["inputSchema"] == tool["inputSchema"];
        let keys: Vec<_> = ADDED.into_iter().filter(still_fits).collect();
        let promises_nothing =
            [Value::Null, toolwright_contract::content_schema()].contains(&tool["outputSchema"]);
        let learned =
            (promises_nothing && old["outputSchema"][LEARNED] == true).then_some("outputSchema");
        keys.into_iter()
            .chain(learned)
            .filter(|key| !old[key].is_null())
            .for_each(|key| tool[key] = old[key].clone());
    }
    Ok(())
}

fn origin(url: &str) -> Option<String> {
    Some(Url::parse(url).ok()?.origin().ascii_serialization())
}

fn origins<'a>(instances: impl Iterator<Item = &'a Instance>) -> BTreeSet<Option<String>> {
    let urls = instances
        .flat_map(|it| [&it.url].into_iter().chain(&it.health).chain(it.tool_health.values()));
    urls.map(|url| origin(url)).collect()
}

/// How `old` runs after this edit, and a warning if it has lost its headers by that.
pub fn runner(old: &Entry, request: &Publish) -> Result<(Runner, Option<String>)> {
    let (was, mut runner) = (&old.record.runner, request.runner.clone());
    if runner.instances.is_empty() && request.lease.is_none() {
        runner.instances.clone_from(&was.instances);
    }
    for instance in &mut runner.instances {
        let Some(earlier) =
            was.instances.iter().find(|it| it.url == instance.url).or(was.instances.first())
        else {
            continue;
        };
        // A probe of the instance's own host moves with it.
        let moved = |url: &String| match (
            origin(&earlier.url).filter(|from| origin(url).as_ref() == Some(from)),
            origin(&instance.url),
        ) {
            (Some(from), Some(to)) => url.replacen(&from, &to, 1),
            _ => url.clone(),
        };
        let (health, of_tools) = (earlier.health.as_ref().map(moved), earlier.tool_health.iter());
        let of_tools = of_tools.map(|(tool, url)| (tool.clone(), moved(url)));
        instance.tool_health = of_tools.chain(instance.tool_health.clone()).collect();
        instance.health = instance.health.take().or(health);
    }
    runner.probe_interval = runner.probe_interval.or(was.probe_interval.clone());
    runner.probe_timeout = runner.probe_timeout.or(was.probe_timeout.clone());
    (runner.direct, runner.stateless) =
        (runner.direct || was.direct, runner.stateless || was.stateless);
    let is_given =
        |name: &String| request.runner.headers.keys().any(|it| it.eq_ignore_ascii_case(name));
    let mut kept = was.headers.clone();
    kept.retain(|name, _| !is_given(name));
    for setting in &request.unset {
        match setting.split_once(':').unwrap_or((setting, "")) {
            ("health", "") => runner.instances.iter_mut().for_each(|it| it.health = None),
            ("tool-health", tool) => runner
                .instances
                .iter_mut()
                .for_each(|it| it.tool_health.retain(|name, _| !tool.is_empty() && name != tool)),
            ("header", header) => {
                kept.retain(|name, _| !header.is_empty() && !name.eq_ignore_ascii_case(header))
            }
            ("probe-interval", "") => runner.probe_interval = None,
            ("probe-timeout", "") => runner.probe_timeout = None,
            ("direct", "") => runner.direct = false,
            ("stateless", "") => runner.stateless = false,
            _ => refuse!(
                InvalidRequest,
                "there is no setting {setting:.64?}; name health, tool-health:TOOL, header:NAME, \
                 probe-interval, probe-timeout, direct or stateless"
            ),
        }
    }
    let now = origins(runner.instances.iter().chain(request.lease.iter().map(|it| &it.instance)));
    let why = match () {
        _ if old.record.has_lost_headers => "their key is gone",
        _ if !now.is_subset(&origins(old.instances())) => "they never follow to another host",
        _ => "",
    };
    let names = Vec::from_iter(kept.keys().map(String::as_str)).join(", ");
    let warning = (!why.is_empty() && !kept.is_empty())
        .then(|| format!("the headers {names} are dropped, since {why}; give them again"));
    runner.headers.extend(kept.into_iter().filter(|_| why.is_empty()));
    Ok((runner, warning))
}

/// For the audit log. It names headers, and shows no value.
pub fn changes(old: &Runner, new: &Runner) -> String {
    let facts = |runner: &Runner| {
        let each = |of: fn(&Instance) -> Vec<&String>| {
            let urls = runner.instances.iter().flat_map(of).filter_map(|url| url.split('?').next());
            Vec::from_iter(urls).join(" ")
        };
        [
            ("instances", each(|it| vec![&it.url])),
            ("health", each(|it| it.health.iter().collect())),
            ("tool-health", each(|it| it.tool_health.values().collect())),
            ("probe-interval", runner.probe_interval.clone().unwrap_or_default()),
            ("probe-timeout", runner.probe_timeout.clone().unwrap_or_default()),
            ("direct", runner.direct.to_string()),
            ("stateless", runner.stateless.to_string()),
        ]
    };
    let settings = facts(old).into_iter().zip(facts(new)).filter(|(old, new)| old != new);
    let settings =
        settings.map(|((name, old), (_, new))| format!("{name} from {old:?} to {new:?}"));
    let names: BTreeSet<_> = old.headers.keys().chain(new.headers.keys()).collect();
    let headers =
        names.into_iter().filter_map(|name| match (old.headers.get(name), new.headers.get(name)) {
            (old, new) if old == new => None,
            (None, _) => Some(format!("header {name} added")),
            (_, None) => Some(format!("header {name} removed")),
            _ => Some(format!("header {name} changed")),
        });
    Vec::from_iter(settings.chain(headers)).join("; ")
}
