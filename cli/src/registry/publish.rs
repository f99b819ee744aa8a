//! `toolwright publish`.

use std::path::{Path, PathBuf};

use serde_json::Value;
use toolwright_client::{
    Client,
    api::{Code, Instance, Kind, Publish, Published, Runner},
};
use toolwright_contract::listing;

use super::{
    parse::pair,
    report::{Report, warn},
};
use crate::{error::Error, files, import};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("kind"))]
pub struct Args {
    /// A contract file. Leave it out to edit a version, or with --mcp and --name to take the server's own tools
    #[arg(required_unless_present = "name")]
    file: Option<PathBuf>,
    /// The base URL that serves it over HTTP; once for each instance
    #[arg(long, value_name = "URL", group = "kind")]
    http: Vec<String>,
    /// The URL that serves it over gRPC; once for each instance
    #[arg(long, value_name = "URL", group = "kind")]
    grpc: Vec<String>,
    /// The streamable HTTP endpoint of an MCP server that serves it; once for each instance
    #[arg(long, value_name = "URL", group = "kind")]
    mcp: Vec<String>,
    /// The base URL of the REST service whose OpenAPI document it came from; once for each instance
    #[arg(long, value_name = "URL", group = "kind")]
    rest: Vec<String>,
    /// The MCP server keeps nothing between calls, so callers can share one session
    #[arg(long)]
    stateless: bool,
    /// Remove a setting: health, tool-health:TOOL, header:NAME, probe-interval, probe-timeout, direct or stateless
    #[arg(long, value_name = "SETTING")]
    unset: Vec<String>,
    /// Publish even if that removes or weakens an approval or a required label
    #[arg(long)]
    drop_guards: bool,
    /// Change nothing, and print the verdict with the callers that each change would reach
    #[arg(long)]
    dry_run: bool,
    /// A URL to probe, or a path to probe at each instance
    #[arg(long, value_name = "URL", conflicts_with_all = ["grpc", "mcp"])]
    health: Option<String>,
    /// The same, for one tool
    #[arg(long, value_name = "TOOL=URL", value_parser = pair, conflicts_with_all = ["grpc", "mcp"])]
    tool_health: Vec<(String, String)>,
    /// A header for the provider, with its value in an environment variable
    #[arg(long, value_name = "NAME=env:VAR")]
    header: Vec<String>,
    /// Let consumers call the provider themselves; only for idempotent tools without confirmation
    #[arg(long, conflicts_with_all = ["grpc", "mcp", "rest"])]
    direct: bool,
    /// The time between probes [default: 30s]
    #[arg(long, value_name = "TIME")]
    probe_interval: Option<String>,
    /// How long a probe may take, up to 30s [default: 5s]
    #[arg(long, value_name = "TIME")]
    probe_timeout: Option<String>,
    /// The toolset to pick from a file of several, or the name to give the only one
    #[arg(long)]
    name: Option<String>,
    /// The version, in place of the file's
    #[arg(long)]
    version: Option<String>,
    /// Replace the registration only if it still has this token
    #[arg(long, value_name = "TOKEN")]
    replace: Option<String>,
    /// Deprecate this older version in the same step
    #[arg(long, value_name = "VERSION")]
    deprecate: Option<String>,
    /// How long that version stays [default: 30d]
    #[arg(long, value_name = "TIME", requires = "deprecate")]
    after: Option<String>,
}

pub(super) async fn run(args: Args, client: &Client, report: &mut Report<'_>) -> Result<(), Error> {
    let contract = contract(&args).await?;
    let runner = runner(&args, &contract, client).await?;
    let mut request = Publish::new(contract, runner);
    (request.imported, request.drop_guards) = (args.file.is_none(), args.drop_guards);
    request.unset = args.unset;
    (request.deprecates, request.offline_after) = (args.deprecate, args.after);
    request.expected_token = args.replace;
    if args.dry_run {
        return preview(&request, client, report).await;
    }
    let published = publish(request, client).await?;
    let summary = &published.summary;
    report.say(&published, format!("{} {}@{}", published.effect, summary.name, summary.version))
}

async fn preview(request: &Publish, client: &Client, report: &mut Report<'_>) -> Result<(), Error> {
    let preview = client.preview(request).await?;
    warn(&preview.warnings);
    let mut lines = Vec::new();
    for change in &preview.changes {
        let callers = change["callers"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let callers = Vec::from_iter(callers).join(", ");
        lines.extend(change["text"].as_str().map(String::from));
        lines.extend((!callers.is_empty()).then(|| format!("  reaches {callers}")));
    }
    lines.extend(preview.against.as_ref().map(|old| format!("against {old}: {}", preview.verdict)));
    lines.extend(preview.effect.map(|effect| format!("it would be {effect}")));
    report.say(&preview, lines.join("\n"))?;
    preview
        .refusal
        .map_or(Ok(()), |refusal| Err(Error::Failed(format!("it would be refused: {refusal}"))))
}

pub async fn publish(request: Publish, client: &Client) -> Result<Published, Error> {
    let published = client.publish_over(request).await?;
    warn(&published.summary.warnings);
    Ok(published)
}

async fn contract(args: &Args) -> Result<Value, Error> {
    let mut contract = match (&args.file, &args.name, args.mcp.first()) {
        (Some(path), ..) => from_file(path, args.name.as_deref())?,
        (None, Some(name), Some(url)) => {
            import::snapshot(name, import::endpoint(url, &args.header)?.relaying()).await?.to_json()
        }
        (None, Some(_), None) if args.version.is_some() => Value::Null,
        _ => {
            return Err(Error::Misuse(
                "give a contract file, --mcp with --name, or --name and --version to edit".into(),
            ));
        }
    };
    for (key, value) in [("name", &args.name), ("version", &args.version)] {
        if let Some(value) = value {
            contract[key] = value.as_str().into();
        }
    }
    Ok(contract)
}

/// A contract file goes as it is, for the registry to judge. Other listings are put in its form.
pub fn from_file(path: &Path, name: Option<&str>) -> Result<Value, Error> {
    let text = files::read_text(path)?;
    let file = serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}'));
    if let Some(file) = file.ok().filter(|file| file["tools"].is_array()) {
        return Ok(file);
    }
    let listings = files::read_listings(path)?;
    let Some(name) = name else {
        return Err(Error::Misuse("this is not one toolset's contract file; add --name".into()));
    };
    let picked = listing::pick(&listings, name).map_err(|e| Error::bad_file(path, e))?;
    if let Some(problem) = picked.unreadable.first() {
        return Err(Error::bad_file(path, problem));
    }
    let mut contract = picked.toolset.to_json();
    // Reading supplies MCP's content as the result, which the file did not promise.
    for (at, _) in picked.toolset.tools.iter().enumerate().filter(|(_, t)| t.returns_content()) {
        contract["tools"][at]["outputSchema"].take();
    }
    Ok(contract)
}

async fn runner(args: &Args, contract: &Value, client: &Client) -> Result<Runner, Error> {
    let kinds = [
        (Kind::Http, &args.http),
        (Kind::Grpc, &args.grpc),
        (Kind::Mcp, &args.mcp),
        (Kind::Rest, &args.rest),
    ];
    let (kind, urls) = match kinds.into_iter().find(|(_, urls)| !urls.is_empty()) {
        Some((kind, urls)) => (kind, urls.clone()),
        None => {
            let unknown = || {
                Error::Misuse("say how a new version runs: --http, --grpc, --mcp or --rest".into())
            };
            let (name, version) =
                contract["name"].as_str().zip(contract["version"].as_str()).ok_or_else(unknown)?;
            let shown = match client.show(name, Some(version)).await {
                Err(error) if error.code() == Some(Code::NotFound) => return Err(unknown()),
                shown => shown?,
            };
            let instances = shown.runner.into_iter().flat_map(|runner| runner.instances);
            (shown.summary.kind, instances.map(|it| it.url).collect())
        }
    };
    let instances = urls.iter().map(|url| {
        let locate = |health: &String| match health.starts_with('/') {
            true => format!("{}{health}", url.splitn(4, '/').take(3).collect::<Vec<_>>().join("/")),
            false => health.clone(),
        };
        let mut instance = Instance::new(url);
        instance.health = args.health.as_ref().map(locate);
        instance.tool_health.extend(args.tool_health.iter().map(|(t, at)| (t.clone(), locate(at))));
        instance
    });
    let mut runner = Runner::new(kind, instances);
    (runner.direct, runner.stateless) = (args.direct, args.stateless);
    runner.probe_interval = args.probe_interval.clone();
    runner.probe_timeout = args.probe_timeout.clone();
    for header in &args.header {
        let (name, value) = import::header(header)?;
        runner.headers.insert(name.into(), value.into());
    }
    Ok(runner)
}
