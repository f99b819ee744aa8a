//! `toolwright token`, `policy`, `access` and `audit`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;
use toolwright_client::{Client, api};

use super::{
    parse::pair,
    report::{Report, or_dash, table, warn},
};
use crate::{error::Error, files::read_text};

#[derive(clap::Args)]
pub struct Token {
    #[command(subcommand)]
    action: TokenAction,
}

#[derive(clap::Subcommand)]
enum TokenAction {
    /// Make a token, and print it
    Create {
        /// The principal that it acts as
        name: String,
        /// What it may do
        #[arg(long, value_parser = roles(), default_value = "agent")]
        role: api::Role,
        /// A label that every call with it carries
        #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
        label: Vec<(String, String)>,
        /// A label that its calls may set, or `*` for any
        #[arg(long, value_name = "NAME", value_delimiter = ',')]
        may_set: Vec<String>,
        /// A group that the policy knows it by
        #[arg(long, value_name = "NAME")]
        group: Vec<String>,
        /// How long it is valid, such as 7d [default: for ever]
        #[arg(long, value_name = "TIME")]
        expires: Option<String>,
    },
    /// List the tokens
    List,
    /// Revoke a token
    Revoke {
        /// Its id, from `token list`
        id: String,
    },
}

fn roles() -> impl TypedValueParser<Value = api::Role> {
    let names = PossibleValuesParser::new(["agent", "developer", "admin"]);
    names.try_map(|name| serde_json::from_value(name.into()))
}

pub(super) async fn token(
    args: Token,
    client: &Client,
    report: &mut Report<'_>,
) -> Result<(), Error> {
    match args.action {
        TokenAction::Create { name, role, label, may_set, group, expires } => {
            let mut request = api::NewToken::new(name, role);
            request.labels.extend(label);
            (request.may_set, request.groups, request.expires) = (may_set, group, expires);
            let issued = client.create_token(&request).await?;
            report.say(&issued, issued.secret.expose())
        }
        TokenAction::List => {
            let tokens = client.tokens().await?;
            let rows = tokens.iter().map(|it| {
                let (role, created) = (it.role.to_string(), it.created_at.to_string());
                [
                    it.id.clone(),
                    it.principal.clone(),
                    role,
                    it.groups.join(","),
                    Vec::from_iter(it.labels.iter().map(|(name, it)| format!("{name}={it}")))
                        .join(","),
                    it.may_set.join(","),
                    created,
                    or_dash(it.expires_at),
                    or_dash(it.revoked_at),
                ]
            });
            report.say(
                &tokens,
                table(
                    [
                        "ID",
                        "PRINCIPAL",
                        "ROLE",
                        "GROUPS",
                        "LABELS",
                        "MAY SET",
                        "CREATED",
                        "EXPIRES",
                        "REVOKED",
                    ],
                    rows,
                ),
            )
        }
        TokenAction::Revoke { id } => {
            let token = client.revoke_token(&id).await?;
            report.say(&token, format!("revoked {id} of `{}`", token.principal))
        }
    }
}

#[derive(clap::Args)]
pub struct Policy {
    /// A JSON file to replace the policy with
    file: Option<PathBuf>,
    /// Replace it even if that drops or weakens a rule
    #[arg(long, requires = "file")]
    drop_guards: bool,
}

pub(super) async fn policy(
    args: Policy,
    client: &Client,
    report: &mut Report<'_>,
) -> Result<(), Error> {
    let mut policy = match args.file {
        Some(path) => {
            let policy = serde_json::from_str(read_text(&path)?.trim_start_matches('\u{feff}'));
            let policy = policy.map_err(|cause| {
                Error::bad_file(&path, format!("{cause}; a policy is JSON, without comments"))
            })?;
            if args.drop_guards {
                client.force_policy(&policy).await?
            } else {
                client.set_policy(&policy).await?
            }
        }
        None => client.policy().await?,
    };
    // What is printed can be saved, edited and set again.
    warn(&std::mem::take(&mut policy.warnings));
    report.say(&policy, format!("{:#}", json!(policy)))
}

#[derive(clap::Args)]
pub struct Access {
    /// Who
    principal: String,
    /// The tool, as toolset.tool
    tool: String,
    /// A group besides those of its tokens, as its identity provider would give it
    #[arg(long, value_name = "NAME")]
    group: Vec<String>,
}

pub(super) async fn access(
    args: Access,
    client: &Client,
    report: &mut Report<'_>,
) -> Result<(), Error> {
    let mut query = api::AccessQuery::default();
    (query.principal, query.tool, query.groups) = (args.principal, args.tool, args.group);
    let verdict = client.access(&query).await?;
    let word = if verdict.allowed { "allowed" } else { "denied" };
    report.say(&verdict, format!("{word}\n{}", verdict.reasons.join("\n")))
}

#[derive(clap::Args)]
pub struct Audit {
    /// Start after the entry of this number
    #[arg(long, default_value_t = 0)]
    after: u64,
}

/// A line an entry, since the log can be long.
pub(super) async fn audit(
    args: Audit,
    client: &Client,
    report: &mut Report<'_>,
) -> Result<(), Error> {
    let mut entries = client.audit(args.after).await?;
    while let Some(last) = entries.last().map(|entry| entry.number) {
        for entry in &entries {
            let api::AuditEntry { number, at, principal, action, subject, .. } = entry;
            let principal = or_dash(principal.as_ref());
            let detail = entry.detail.as_ref().map(|it| format!("  {it}")).unwrap_or_default();
            report
                .say(entry, format!("{number}  {at}  {principal}  {action}  {subject}{detail}"))?;
        }
        entries = client.audit(last).await?;
    }
    Ok(())
}
