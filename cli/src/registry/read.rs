//! `toolwright list`, `discover`, `show` and `calls`.

use toolwright_client::{Client, api};

use super::{
    parse::split_version,
    report::{Report, or_dash, table, warn},
};
use crate::{error::Error, terminal::one_line};

const ALL_DOWN: &str = "all that match are down; add `--down` to see them";

#[derive(clap::Args)]
pub struct List {
    /// Only this toolset
    name: Option<String>,
    /// Only this principal's
    #[arg(long)]
    owner: Option<String>,
    /// Deprecated versions too
    #[arg(long)]
    deprecated: bool,
    /// Versions that are down too
    #[arg(long)]
    down: bool,
    /// Every version, offline ones too
    #[arg(long)]
    all: bool,
}

pub(super) async fn list(
    args: List,
    client: &Client,
    report: &mut Report<'_>,
) -> Result<(), Error> {
    let mut query = api::ListQuery::default();
    (query.name, query.owner, query.limit) = (args.name, args.owner, Some(1000));
    (query.deprecated, query.down) = (args.deprecated || args.all, args.down || args.all);
    query.offline = args.all;
    let listing = client.list(&query).await?;
    let only_up = !std::mem::replace(&mut query.down, true);
    if listing.items.is_empty() && only_up && !client.list(&query).await?.items.is_empty() {
        warn(&[ALL_DOWN.into()]);
    }
    let rows = listing.items.iter().map(|it| {
        let (id, tools) = (format!("{}@{}", it.name, it.version), it.tool_count.to_string());
        [id, it.status.to_string(), it.health.to_string(), tools, it.owner.clone()]
    });
    report.say(&listing, table(["TOOLSET", "STATUS", "HEALTH", "TOOLS", "OWNER"], rows))
}

#[derive(clap::Args)]
pub struct Discover {
    /// Words to rank the tools by
    text: Vec<String>,
    /// The first part of the capability name
    #[arg(long)]
    domain: Option<String>,
    /// Its second part
    #[arg(long)]
    action: Option<String>,
    /// Its third part
    #[arg(long)]
    target: Option<String>,
    /// A tag that tools must have
    #[arg(long)]
    tag: Vec<String>,
    /// A tag that moves tools up
    #[arg(long, value_name = "TAG")]
    prefer: Vec<String>,
    /// Only this principal's
    #[arg(long)]
    owner: Option<String>,
    /// Deprecated versions and tools too
    #[arg(long)]
    deprecated: bool,
    /// Tools that are down too
    #[arg(long)]
    down: bool,
    /// How many to show
    #[arg(long, default_value_t = 100)]
    limit: usize,
    /// Where the page before said to go on
    #[arg(long)]
    cursor: Option<String>,
}

pub(super) async fn discover(
    args: Discover,
    client: &Client,
    report: &mut Report<'_>,
) -> Result<(), Error> {
    let mut query = api::Discover::default();
    (query.domain, query.action, query.target) = (args.domain, args.action, args.target);
    (query.text, query.tags, query.preferred_tags) =
        (Some(args.text.join(" ")), args.tag, args.prefer);
    (query.owner, query.deprecated, query.down) = (args.owner, args.deprecated, args.down);
    (query.limit, query.cursor) = (Some(args.limit), args.cursor);
    let page = client.discover(&query).await?;
    warn(&page.warnings);
    let only_up = !std::mem::replace(&mut query.down, true) && query.cursor.is_none();
    if page.items.is_empty() && only_up && !client.discover(&query).await?.items.is_empty() {
        warn(&[ALL_DOWN.into()]);
    }
    // A tool's versions come together, the newest first.
    let tools =
        page.items.chunk_by(|a, b| (&a.toolset, &a.tool.name) == (&b.toolset, &b.tool.name));
    let rows = tools.map(|versions| &versions[0]).map(|it| {
        let (id, capability) =
            (format!("{}.{}", it.toolset, it.tool.name), it.tool.capability.as_ref());
        [
            id,
            it.version.clone(),
            or_dash(capability),
            it.tool.health.to_string(),
            one_line(&it.description),
        ]
    });
    let found = table(["TOOL", "VERSION", "CAPABILITY", "HEALTH", "DESCRIPTION"], rows);
    report.say(&page, found + &more(page.next_cursor.as_ref()))
}

fn more(cursor: Option<&String>) -> String {
    cursor.map(|at| format!("\nthere are more: add --cursor {at}")).unwrap_or_default()
}

#[derive(clap::Args)]
pub struct Calls {
    /// Only this principal's
    #[arg(long)]
    principal: Option<String>,
    /// Only those of this tool, toolset or pattern
    #[arg(long)]
    tool: Option<String>,
    /// Only the recent ones, such as 1d, or those from a date on
    #[arg(long, value_name = "TIME|DATE")]
    since: Option<String>,
    /// Only refusals and failures
    #[arg(long)]
    failed: bool,
    /// How many to show
    #[arg(long, default_value_t = 100)]
    limit: usize,
    /// Where the page before said to go on
    #[arg(long)]
    cursor: Option<String>,
}

pub(super) async fn calls(
    args: Calls,
    client: &Client,
    report: &mut Report<'_>,
) -> Result<(), Error> {
    let mut query = api::CallQuery::default();
    (query.principal, query.tool, query.since) = (args.principal, args.tool, args.since);
    (query.failed, query.limit, query.cursor) = (args.failed, Some(args.limit), args.cursor);
    let mut page = client.calls(&query).await?;
    while page.calls.is_empty() && page.next_cursor.is_some() {
        query.cursor = page.next_cursor;
        page = client.calls(&query).await?;
    }
    let rows = page.calls.iter().map(|it| {
        let (version, approver) = (or_dash(it.version.as_ref()), or_dash(it.approved_by.as_ref()));
        [
            it.time.to_string(),
            it.principal.clone(),
            it.tool.clone(),
            version,
            it.outcome.clone(),
            it.duration_ms.to_string(),
            approver,
        ]
    });
    let found =
        table(["TIME", "PRINCIPAL", "TOOL", "VERSION", "OUTCOME", "MS", "APPROVED BY"], rows);
    report.say(&page, found + &more(page.next_cursor.as_ref()))
}

#[derive(clap::Args)]
pub struct Show {
    /// The toolset; without a version, its latest
    #[arg(value_name = "NAME[@VERSION]")]
    toolset: String,
}

pub(super) async fn show(
    args: Show,
    client: &Client,
    report: &mut Report<'_>,
) -> Result<(), Error> {
    let (name, version) = split_version(&args.toolset);
    let shown = client.show(name, version).await?;
    let it = &shown.summary;
    warn(&it.warnings);
    let urls = shown.runner.iter().flat_map(|runner| &runner.instances).map(|at| &at.url);
    let facts = [
        ("owner", it.owner.clone()),
        ("status", it.status.to_string()),
        ("offline at", or_dash(it.offline_at)),
        ("health", it.health.to_string()),
        ("reason", or_dash(it.health_reason.as_ref())),
        ("runs by", urls.fold(it.kind.to_string(), |text, url| format!("{text} {url}"))),
        ("fingerprint", it.fingerprint.clone()),
        ("token", it.token.clone()),
    ];
    let facts = facts.iter().filter(|(_, value)| value != "-");
    let facts: String = facts.map(|(name, value)| format!("{name:12} {value}\n")).collect();
    let rows = shown.tools.iter().map(|tool| {
        let note = tool.replacement.as_ref().map(|by| format!("deprecated; use {by}"));
        let drift =
            (!tool.drift.is_empty()).then(|| "it has drifted; see `toolwright drift`".into());
        let note = note.or(tool.health_reason.clone()).or(drift).unwrap_or_default();
        [tool.name.clone(), or_dash(tool.capability.as_ref()), tool.health.to_string(), note]
    });
    let tools = table(["TOOL", "CAPABILITY", "HEALTH", "NOTE"], rows);
    report.say(&shown, format!("{}@{}  {}\n{facts}\n{tools}", it.name, it.version, it.description))
}
