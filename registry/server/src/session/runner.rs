//! The rules for how a toolset runs, and whose an endpoint is.

use std::time::Duration;

use futures_util::future::try_join_all;
use reqwest::Url;
use toolwright::ToolsetSpec;
use toolwright_client::api::{ApiError, Code, Instance, Kind, Runner};
use toolwright_contract::names;

use crate::{
    Allowed,
    catalog::Catalog,
    error::{Result, invalid},
    guard::place,
    limits, runners,
};

const SHORTEST_PROBE_INTERVAL: Duration = Duration::from_millis(100);
/// A name that takes longer to resolve is judged when it is used.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(2);

pub async fn check(runner: &Runner, contract: &ToolsetSpec, allowed: &Allowed) -> Result<()> {
    check_kind(runner, contract)?;
    let distinct: std::collections::HashSet<_> =
        runner.instances.iter().map(|at| &at.url).collect();
    if distinct.len() < runner.instances.len() {
        refuse!(InvalidRequest, "an instance is given twice; give each once")
    }
    let size = runner.headers.iter().map(|(name, value)| name.len() + value.expose().len());
    if size.sum::<usize>() > limits::HEADER_BYTES {
        refuse!(TooLarge, "the headers are past {} bytes; shorten them", limits::HEADER_BYTES)
    }
    runners::headers(runner).map_err(invalid)?;
    let duration = |text: &Option<String>| text.as_deref().map(names::parse_duration).transpose();
    duration(&runner.probe_timeout).map_err(invalid)?;
    let interval = duration(&runner.probe_interval).map_err(invalid)?;
    if interval.is_some_and(|interval| interval < SHORTEST_PROBE_INTERVAL) {
        refuse!(InvalidRequest, "the probe interval is under {SHORTEST_PROBE_INTERVAL:?}; raise it")
    }
    if runner.kind == Kind::Http && [".", ".."].iter().any(|name| contract.tool(name).is_some()) {
        refuse!(InvalidContract, "a tool called `.` or `..` has no URL; rename it")
    }
    let mut urls = urls(runner, contract)?;
    urls.dedup_by(|a, b| a.host() == b.host());
    let checks = try_join_all(urls.iter().map(|url| allowed.check(url)));
    match tokio::time::timeout(LOOKUP_TIMEOUT, checks).await {
        Ok(Err(refusal)) => Err(ApiError::new(Code::AddressNotAllowed, refusal)),
        _ => Ok(()),
    }
}

pub fn warning(runner: &Runner) -> Option<String> {
    let (asked, most) =
        (names::parse_duration(runner.probe_timeout.as_ref()?).ok()?, limits::PROBE_TIMEOUT);
    (asked > most).then(|| format!("a probe gets {most:?} at most, whatever its time-out"))
}

fn check_kind(runner: &Runner, contract: &ToolsetSpec) -> Result<()> {
    let (kind, count) = (runner.kind, runner.instances.len());
    if kind == Kind::Unsupported {
        refuse!(
            InvalidRequest,
            "that kind is unknown; use `http`, `grpc`, `mcp`, `rest`, `local` or `agent`"
        )
    }
    if kind.runs_in_consumer() && count > 0 {
        refuse!(InvalidRequest, "`{kind}` runs in its consumer's process; give it no instance")
    }
    if !kind.runs_in_consumer() && !(1..=limits::INSTANCES).contains(&count) {
        refuse!(InvalidRequest, "give the runner 1 to {} instances to call", limits::INSTANCES)
    }
    if (kind == Kind::Agent) != runner.agent.is_some() {
        refuse!(InvalidRequest, "the kind `agent`, and no other, names an `agent` to run it")
    }
    if runner.direct && kind != Kind::Http {
        refuse!(InvalidRequest, "only the kind `http` can be direct")
    }
    if runner.stateless && kind != Kind::Mcp {
        refuse!(InvalidRequest, "only the kind `mcp` has sessions, and so can be stateless")
    }
    if let Some(agent) = &runner.agent {
        names::check_declared("executor name", &agent.executor).map_err(invalid)?;
        let reference = &agent.configuration;
        if !(1..=512).contains(&reference.len()) || reference.contains(char::is_control) {
            refuse!(InvalidRequest, "name the configuration in 1 to 512 printable characters")
        }
        let mut tools = contract.tools().iter().map(|tool| tool.contract());
        let checked = tools.try_for_each(toolwright_contract::selection::check_exported);
        checked.map_err(|fault| ApiError::new(Code::InvalidContract, fault))?;
    }
    let needs_broker = |tool: &&toolwright::ToolSpec| {
        !tool.contract().is_idempotent() || tool.contract().confirmation.is_some()
    };
    if let Some(tool) = contract.tools().iter().filter(|_| runner.direct).find(needs_broker) {
        refuse!(
            InvalidContract,
            "{} cannot be direct: only idempotent tools without confirmation can; move it to \
             another toolset",
            tool.id()
        )
    }
    Ok(())
}

/// The runner as it would be with this instance too.
pub fn joined_by(runner: &Runner, instance: Option<&Instance>) -> Runner {
    let mut joined = runner.clone();
    joined.instances.extend(instance.cloned());
    joined
}

fn urls(runner: &Runner, contract: &ToolsetSpec) -> Result<Vec<Url>> {
    let mut health = std::collections::BTreeSet::new();
    for instance in &runner.instances {
        if let Some(name) = instance.tool_health.keys().find(|name| contract.tool(name).is_none()) {
            refuse!(InvalidRequest, "there is a health URL for {name:?}, and no such tool")
        }
        health.extend(instance.health.iter().chain(instance.tool_health.values()));
    }
    if !matches!(runner.kind, Kind::Http | Kind::Rest) && !health.is_empty() {
        refuse!(
            InvalidRequest,
            "`{}` is probed by its own protocol; remove the health URL",
            runner.kind
        )
    }
    if health.len() > limits::HEALTH_URLS {
        refuse!(TooLarge, "there are over {} health URLs; let tools share", limits::HEALTH_URLS)
    }
    let parse = |url: &String, query_from: Option<usize>| {
        names::check_url(&url[..query_from.unwrap_or(url.len())]).map_err(invalid)?;
        Url::parse(url).map_err(|error| invalid(format!("{url:?} is not a URL: {error}")))
    };
    let bases = runner.instances.iter().map(|instance| parse(&instance.url, None));
    bases.chain(health.into_iter().map(|url| parse(url, url.find('?')))).collect()
}

/// Or anyone could publish another's endpoint without its labels and confirmations.
pub fn check_endpoints(
    catalog: &Catalog,
    seen: &Catalog,
    runner: &Runner,
    principal: &str,
) -> Result<()> {
    let place_of = |url: &String| Url::parse(url).map(|url| place(&url)).ok();
    let shared: Vec<_> =
        catalog.rules.policy.shared_endpoints.iter().filter_map(place_of).collect();
    let ours: Vec<_> = runner.instances.iter().filter_map(|at| place_of(&at.url)).collect();
    let clashes = |ours: &Vec<String>, theirs: &Vec<String>| {
        let inner = if ours.len() > theirs.len() { ours } else { theirs };
        (ours.starts_with(theirs) || theirs.starts_with(ours))
            && !shared.iter().any(|shared| inner.starts_with(shared))
    };
    for entry in catalog.live().filter(|entry| entry.record.owner != principal) {
        if entry.places.iter().any(|theirs| ours.iter().any(|ours| clashes(ours, theirs))) {
            let whom = seen
                .versions(&entry.record.name)
                .first()
                .map(|it| format!(" by `{}`", it.record.owner));
            refuse!(
                Taken,
                "that endpoint is in use{}; use your own, or ask an admin to add it to the \
                 policy's `sharedEndpoints`",
                whom.unwrap_or_default()
            )
        }
    }
    Ok(())
}
