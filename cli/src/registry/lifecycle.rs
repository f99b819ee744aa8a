//! `toolwright deprecate`, `offline`, `purge`, `transfer` and `sunsets`.

use serde_json::json;
use toolwright_client::{Client, api};

use super::{
    parse::split_version,
    report::{Report, ask, or_dash, table, warn},
};
use crate::{error::Error, terminal::plain};

fn name_and_version(text: &str) -> Result<(String, String), &'static str> {
    let (name, version) = split_version(text);
    Ok((name.into(), version.ok_or("write NAME@VERSION, such as orders@1.0.0")?.into()))
}

#[derive(clap::Args)]
pub struct Deprecate {
    /// The version
    #[arg(value_name = "NAME@VERSION", value_parser = name_and_version)]
    version: (String, String),
    /// How long it stays, such as 14d [default: 30d]
    #[arg(long, value_name = "TIME", group = "what")]
    after: Option<String>,
    /// When it goes offline, such as 2030-01-31, in UTC
    #[arg(long, value_name = "DATE", group = "what")]
    at: Option<api::Timestamp>,
    /// Deprecate only this tool
    #[arg(long, group = "what", requires = "replacement")]
    tool: Option<String>,
    /// What to use instead of that tool
    #[arg(long, requires = "tool")]
    replacement: Option<String>,
    /// Go on even if an older version that lacks a guard becomes the latest
    #[arg(long, short, alias = "drop-guards")]
    yes: bool,
}

pub(super) async fn deprecate(
    args: Deprecate,
    client: &Client,
    report: &mut Report<'_>,
) -> Result<(), Error> {
    let ((name, version), mut request) = (args.version, api::Deprecate::default());
    (request.offline_after, request.offline_at) = (args.after, args.at);
    (request.tool, request.replacement) = (args.tool, args.replacement);
    request.drop_guards = args.yes;
    let summary = client.deprecate(&name, &version, &request).await?;
    warn(&summary.warnings);
    let text = match request.tool {
        Some(tool) => format!("deprecated `{tool}` of {name}@{version}"),
        None => format!(
            "deprecated {name}@{version}; it goes offline at {}",
            or_dash(summary.offline_at)
        ),
    };
    report.say(&summary, text)
}

#[derive(clap::Args)]
pub struct Offline {
    /// The version
    #[arg(value_name = "NAME@VERSION", value_parser = name_and_version)]
    version: (String, String),
    /// Only show who uses it
    #[arg(long)]
    dry_run: bool,
    /// Do not ask, even if an older version that lacks a guard becomes the latest
    #[arg(long, short)]
    yes: bool,
}

pub(super) async fn offline(
    args: Offline,
    client: &Client,
    report: &mut Report<'_>,
) -> Result<(), Error> {
    let (name, version) = args.version;
    let impact = client.impact(&name, &version).await?;
    let users = describe(&impact);
    if args.dry_run {
        return report.say(&impact, users);
    }
    match report.is_json {
        true => eprintln!("{}", plain(users)),
        false => report.say(&impact, users)?,
    }
    confirm(args.yes, &format!("Take {name}@{version} offline for good?"))?;
    let summary = client.take_offline_with(&name, &version, args.yes.into()).await?;
    warn(&summary.warnings);
    let mut done = json!(summary);
    done["impact"] = json!(impact);
    report.say(&done, format!("\n{name}@{version} is offline"))
}

fn confirm(yes: bool, question: &str) -> Result<(), Error> {
    match if yes { Some(true) } else { ask(question)? } {
        Some(true) => Ok(()),
        Some(false) => Err(Error::Declined),
        None => {
            Err(Error::Failed("this cannot be undone; run it at a terminal, or add --yes".into()))
        }
    }
}

#[derive(clap::Args)]
pub struct Purge {
    /// The version
    #[arg(value_name = "NAME@VERSION", value_parser = name_and_version)]
    version: (String, String),
    /// Do not ask, even if an older version that lacks a guard becomes the latest
    #[arg(long, short)]
    yes: bool,
}

pub(super) async fn purge(
    args: Purge,
    client: &Client,
    report: &mut Report<'_>,
) -> Result<(), Error> {
    let (name, version) = args.version;
    confirm(args.yes, &format!("Erase {name}@{version} for good?"))?;
    let summary = client.purge(&name, &version, args.yes.into()).await?;
    warn(&summary.warnings);
    report.say(&summary, format!("purged {name}@{version}"))
}

#[derive(clap::Args)]
pub struct Transfer {
    /// The toolset
    name: String,
    /// The principal that is to own it
    owner: String,
}

pub(super) async fn transfer(
    args: Transfer,
    client: &Client,
    report: &mut Report<'_>,
) -> Result<(), Error> {
    let summary = client.transfer(&args.name, &args.owner).await?;
    report.say(&summary, format!("`{}` now owns {}", args.owner, args.name))
}

fn describe(impact: &api::Impact) -> String {
    let dependants = impact.dependants.iter().map(|it| {
        let left = if it.stranded { "nothing" } else { "another version" }.to_owned();
        [it.tool.clone(), it.version.clone(), it.owner.clone(), it.capability.clone(), left]
    });
    let callers = impact.callers.iter();
    let callers =
        callers.map(|it| [it.principal.clone(), it.calls.to_string(), it.last_call.to_string()]);
    format!(
        "Dependants:\n{}\n\nCallers in the last 30 days:\n{}\n\nContract violations: {}",
        table(["TOOL", "VERSION", "OWNER", "NEEDS", "LEFT WITH"], dependants),
        table(["PRINCIPAL", "CALLS", "LAST"], callers),
        impact.contract_violations
    )
}

#[derive(clap::Args)]
pub struct Sunsets {}

pub(super) async fn sunsets(
    _: Sunsets,
    client: &Client,
    report: &mut Report<'_>,
) -> Result<(), Error> {
    let sunsets = client.sunsets().await?;
    let rows = sunsets.iter();
    let rows = rows.map(|it| {
        [or_dash(it.offline_at), format!("{}@{}", it.name, it.version), it.owner.clone()]
    });
    report.say(&sunsets, table(["OFFLINE AT", "TOOLSET", "OWNER"], rows))
}
