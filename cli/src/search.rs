//! `toolwright search`: the runtime's ranking, on any catalog file.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::builder::RangedU64ValueParser;
use serde_json::{Value, json};
use toolwright_contract::{
    ToolId,
    search::{Index, Terms},
};

use crate::{error::Error, files};

#[derive(clap::Args)]
pub struct Args {
    /// Words that describe the tool, or its name
    #[arg(required_unless_present = "queries", conflicts_with = "queries")]
    query: Option<String>,
    /// JSON Lines, each an object with a `query`
    #[arg(long, value_name = "FILE")]
    queries: Option<PathBuf>,
    /// A contract file, an MCP `tools/list` result, an array of tools or JSON Lines
    #[arg(long, value_name = "FILE")]
    catalog: PathBuf,
    /// The most tools to show for a query
    #[arg(long, value_name = "N", default_value_t = 10)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    limit: usize,
    /// Print one JSON object a query
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<ExitCode, Error> {
    let queries = match &args.queries {
        Some(path) => read_queries(path)?,
        None => Vec::from_iter(args.query.clone()),
    };
    let listings = files::read_listings(&args.catalog)?;
    let mut tools = Vec::new();
    for listing in &listings {
        let partial = listing.warnings.iter().filter(|warning| warning.tool.is_none());
        listing
            .unreadable
            .iter()
            .chain(partial)
            .for_each(|problem| eprintln!("warning: {problem}"));
        let toolset = &listing.toolset.name;
        for tool in listing.toolset.tools.iter().chain(&listing.sketches) {
            tools.push((ToolId::new(toolset, &tool.name), Terms::of(toolset, tool), tool));
        }
    }
    // Ties then fall the same way whatever the file's order.
    tools.sort_by(|a, b| a.0.cmp(&b.0));
    let index = Index::new(tools.iter().map(|(id, terms, _)| (id, terms)));
    // On a terminal the hits themselves show the progress.
    let is_quiet = !std::io::IsTerminal::is_terminal(&std::io::stdout());
    let bar = if is_quiet {
        crate::progress::bar(queries.len())
    } else {
        indicatif::ProgressBar::hidden()
    };
    for query in bar.wrap_iter(queries.iter()) {
        let hits = index.search(query, args.limit, |_| true);
        let ranked = hits.iter().map(|hit| (&tools[hit.position], f64::from(hit.score)));
        if args.json {
            let ranked = ranked.map(|((id, ..), score)| {
                let score = (score * 1e6).round() / 1e6;
                json!({"toolset": id.toolset(), "name": id.name(), "score": score})
            });
            writeln!(out, "{}", json!({"query": query, "ranked": ranked.collect::<Value>()}))?;
            continue;
        }
        if args.queries.is_some() {
            writeln!(out, "{}", one_line(query))?;
        }
        for ((id, _, tool), score) in ranked {
            let line = format!("{id}  {}", tool.description.trim().lines().next().unwrap_or(""));
            writeln!(out, "{score:7.2}  {}", one_line(&line))?;
        }
        if hits.is_empty() {
            writeln!(out, "no tool matches; try other words")?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn read_queries(path: &Path) -> Result<Vec<String>, Error> {
    let text = files::read_text(path)?;
    let text = text.trim_start_matches('\u{feff}');
    let no_query = |line| Error::NoQuery { path: path.into(), line };
    let mut entries = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    let mut queries = Vec::new();
    while let Some(entry) = entries.next() {
        let entry =
            entry.map_err(|cause| Error::NoTools { path: path.into(), source: cause.into() })?;
        let line = || text[..entries.byte_offset()].lines().count();
        queries.push(entry["query"].as_str().ok_or_else(|| no_query(line()))?.into());
    }
    if queries.is_empty() { Err(no_query(1)) } else { Ok(queries) }
}

fn one_line(text: &str) -> String {
    printable(text.trim_end()).chars().take(160).collect()
}

/// A catalog is someone else's text, and must not steer the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
