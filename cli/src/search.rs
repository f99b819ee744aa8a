//! `toolwright search`: the runtime's ranking, on any catalog file.

use std::{
    collections::BTreeSet,
    io::Write,
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::builder::RangedU64ValueParser;
use serde_json::{Value, json};
use toolwright::meaning::{Meaning, WordsAlone};
use toolwright_contract::{
    ToolId,
    search::{Index, Terms, best},
};

use crate::{
    error::Error,
    files,
    score::{RANKS, Score, names},
    terminal::one_line,
};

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
    /// Search by meaning too: a model on the Hugging Face hub, a folder, or openai:MODEL
    #[arg(long, value_name = "MODEL")]
    embeddings: Option<String>,
    /// Report recall against each query's `relevant` tools, and list the misses
    #[arg(long, requires = "queries")]
    score: bool,
    /// Print one JSON object a query
    #[arg(long)]
    json: bool,
}

pub async fn meaning(model: Option<&str>) -> Result<Option<Meaning>, Error> {
    match model {
        Some(model) => Ok(Some(toolwright_embeddings::open(model).await?)),
        None => Ok(None),
    }
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<ExitCode, Error> {
    crate::runtime::block_on(search(args, out))
}

async fn search(args: &Args, out: &mut impl Write) -> Result<ExitCode, Error> {
    let queries = match &args.queries {
        Some(path) => read_queries(path, args.score)?,
        None => Vec::from_iter(args.query.clone().map(|query| (query, Vec::new()))),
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
    let labels = BTreeSet::from_iter(
        queries.iter().flat_map(|(_, relevant)| relevant).filter(|_| args.score),
    );
    for label in labels.into_iter().filter(|label| !tools.iter().any(|it| names(label, &it.0))) {
        eprintln!("warning: the label `{}` names no tool, and counts as a miss", one_line(label));
    }
    let index = Index::new(tools.iter().map(|(id, terms, _)| (id, terms)));
    let mut meaning = meaning(args.embeddings.as_deref()).await?;
    let mut vectors = Vec::new();
    if let Some(model) = &meaning {
        vectors.extend(tools.iter().map(|(id, _, tool)| model.vector(id, tool)));
        let bar = crate::progress::bar(tools.len());
        let embedded =
            model.caught_up(|left| bar.set_position(tools.len().saturating_sub(left) as u64));
        if unless_down(embedded.await, args)?.is_none() {
            meaning = None;
        }
    }
    let mut score = Score::default();
    // On a terminal the hits themselves show the progress.
    let is_quiet = args.score || !std::io::IsTerminal::is_terminal(&std::io::stdout());
    let bar = if is_quiet {
        crate::progress::bar(queries.len())
    } else {
        indicatif::ProgressBar::hidden()
    };
    for (query, relevant) in bar.wrap_iter(queries.iter()) {
        let cosines = match &meaning {
            Some(model) => unless_down(model.cosines(query, &vectors).await, args)?,
            None => None,
        };
        meaning = meaning.filter(|_| cosines.is_some());
        let limit = if args.score { RANKS[2] } else { args.limit };
        let hits =
            best(&index.scores(query, tools.len(), &cosines.unwrap_or_default()), limit, |_| true);
        if args.score {
            score.add(
                query,
                relevant,
                &Vec::from_iter(hits.iter().map(|hit| &tools[hit.position].0)),
            );
            continue;
        }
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
    if args.score {
        score.print(args.json, out)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// When the model fails, search goes on by words. A score would then measure the wrong thing.
fn unless_down<T>(embedded: Result<T, WordsAlone>, args: &Args) -> Result<Option<T>, Error> {
    match embedded {
        Err(cause) if args.score => Err(Error::Failed(cause.to_string())),
        embedded => Ok(embedded.inspect_err(|cause| eprintln!("warning: {cause}")).ok()),
    }
}

/// Each query, with the tools that answer it.
fn read_queries(path: &Path, needs_labels: bool) -> Result<Vec<(String, Vec<String>)>, Error> {
    let no_query = |line| Error::NoQuery { path: path.into(), line };
    let mut queries = Vec::new();
    for (mut entry, line) in files::read_lines(path)? {
        let query = entry["query"].as_str().ok_or_else(|| no_query(line))?.to_owned();
        let relevant: Vec<String> =
            serde_json::from_value(entry["relevant"].take()).unwrap_or_default();
        if needs_labels && relevant.is_empty() {
            return Err(Error::bad_file(
                path,
                format!(r#"line {line} has no label; add "relevant": ["toolset.tool"]"#),
            ));
        }
        queries.push((query, relevant));
    }
    if queries.is_empty() { Err(no_query(1)) } else { Ok(queries) }
}
