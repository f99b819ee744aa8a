//! `toolwright publish`.

use std::path::{Path, PathBuf};

use serde_json::Value;
use toolwright_client::{
    Client,
    api::{Code, Instance, Kind, Publish, Runner},
};
use toolwright_contract::listing;

use super::{Report, pair, warn};
use crate::{error::Error, files, import};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("kind").required(true))]
pub struct Args {
    /// A contract file. With --mcp and --name it may be left out, to take the server's own tools
    #[arg(required_unless_present_all = ["mcp", "name"])]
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
    #[arg(long, conflicts_with_all = ["grpc", "mcp"])]
    direct: bool,
    /// The time between probes [default: 30s]
    #[arg(long, value_name = "TIME")]
    probe_interval: Option<String>,
    /// How long a probe may take [default: 5s]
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
    let mut request = Publish::new(contract(&args).await?, runner(&args)?);
    (request.deprecates, request.offline_after) = (args.deprecate, args.after);
    request.expected_token = args.replace;
    let mut published = client.publish(&request).await;
    let is_conflict = published.as_ref().is_err_and(|e| e.code() == Some(Code::AdmissionConflict));
    // A prerelease is there to be overwritten. Swapping a release's kind takes `--replace`.
    if is_conflict
        && request.expected_token.is_none()
        && let Some(name) = request.contract["name"].as_str()
        && let Some(version) = request.contract["version"].as_str()
        && version.split('+').next().is_some_and(|version| version.contains('-'))
    {
        request.expected_token = Some(client.show(name, Some(version)).await?.summary.token);
        published = client.publish(&request).await;
    }
    let published = published?;
    let summary = &published.summary;
    warn(&summary.warnings);
    report.say(&published, format!("{} {}@{}", published.effect, summary.name, summary.version))
}

async fn contract(args: &Args) -> Result<Value, Error> {
    let mut contract = match (&args.file, &args.name, args.mcp.first()) {
        (Some(path), ..) => from_file(path, args)?,
        (None, Some(name), Some(url)) => {
            import::snapshot(name, import::endpoint(url, &args.header)?).await?.to_json()
        }
        _ => return Err(Error::Misuse("give a contract file, or --mcp with --name".into())),
    };
    for (key, value) in [("name", &args.name), ("version", &args.version)] {
        if let Some(value) = value {
            contract[key] = value.as_str().into();
        }
    }
    Ok(contract)
}

/// A contract file goes as it is, for the registry to judge. Other listings are put in its form.
fn from_file(path: &Path, args: &Args) -> Result<Value, Error> {
    let text = files::read_text(path)?;
    let file = serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}'));
    if let Some(file) = file.ok().filter(|file| file["tools"].is_array()) {
        return Ok(file);
    }
    let listings = files::read_listings(path)?;
    let Some(name) = &args.name else {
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

fn runner(args: &Args) -> Result<Runner, Error> {
    let others = [(Kind::Grpc, &args.grpc), (Kind::Mcp, &args.mcp)];
    let (kind, urls) =
        others.into_iter().find(|(_, urls)| !urls.is_empty()).unwrap_or((Kind::Http, &args.http));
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
    runner.direct = args.direct;
    runner.probe_interval = args.probe_interval.clone();
    runner.probe_timeout = args.probe_timeout.clone();
    for header in &args.header {
        let (name, value) = import::header(header)?;
        runner.headers.insert(name.into(), value.into());
    }
    Ok(runner)
}
