//! Tool search on 10,000 tools, beside tantivy and the `bm25` crate.

mod peers;
mod steps;

use std::{
    error::Error,
    hint::black_box,
    path::Path,
    time::{Duration, Instant},
};

use serde_json::Value;
use toolwright_contract::{
    Tool, ToolId, listing,
    search::{Index, Terms, best},
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TOOLS: usize = 10_000;
const HITS: usize = 5;
const ROUNDS: usize = 7;
const CATALOGS: [&str; 5] = ["mcpm", "livemcp", "github-mcp", "metatool", "acebench-zh"];

fn main() -> Result<()> {
    steps::run()?;
    match std::env::var_os("TOOLWRIGHT_DATA") {
        Some(data) => queries(data.as_ref()),
        None => {
            println!("SKIPPED: the query benchmark needs TOOLWRIGHT_DATA to name the catalogs");
            Ok(())
        }
    }
}

fn queries(data: &Path) -> Result<()> {
    let tools = catalog(data)?;
    let (terms, counting) =
        timed(|| tools.iter().map(|(id, tool)| Terms::of(id.toolset(), tool)).collect::<Vec<_>>());
    let (ours, indexing) = timed(|| Index::new(tools.iter().map(|(id, _)| id).zip(&terms)));
    let texts: Vec<_> = tools.iter().map(|(id, tool)| peers::text(id, tool)).collect();
    let segmented: Vec<_> = texts.iter().map(|text| peers::segmented(text)).collect();
    let (tantivy, tantivy_build) = timed(|| peers::Tantivy::new(&segmented));
    let (bm25, bm25_build) = timed(|| peers::bm25(&texts));
    let tantivy = tantivy?;
    println!("{TOOLS} tools; in brackets, a peer's time over ours");
    report("build from text", [counting + indexing, tantivy_build, bm25_build]);
    println!("{:<24} ours {indexing:>9.1?}", "build from stored terms");
    for set in ["livemcp", "metatool", "acebench-zh"] {
        let queries = read_queries(&data.join(set).join("queries.jsonl"))?;
        let segmented: Vec<_> = queries.iter().map(|query| peers::segmented(query)).collect();
        let engines: [&dyn Fn(usize) -> Result<usize>; 3] = [
            &|at| Ok(ours.search(&queries[at], HITS, |_| true).len()),
            &|at| tantivy.search(&segmented[at], HITS),
            &|at| Ok(bm25.search(&queries[at], HITS).len()),
        ];
        // Engines take turns, so that a busy moment of the machine slows all of them.
        let mut best = [Duration::MAX; 3];
        for _ in 0..ROUNDS {
            for (best, search) in best.iter_mut().zip(engines) {
                let (found, time) = timed(|| (0..queries.len()).map(search).sum::<Result<usize>>());
                found?;
                *best = (time / queries.len() as u32).min(*best);
            }
        }
        report(&format!("a {set} query"), best);
    }
    let queries = read_queries(&data.join("metatool/queries.jsonl"))?;
    tokio::runtime::Runtime::new()?.block_on(by_meaning(&ours, &tools, &queries))
}

/// Embedding all the tools would take minutes, so 200 of their vectors stand for the rest.
async fn by_meaning(index: &Index, tools: &[(ToolId, Tool)], queries: &[String]) -> Result<()> {
    let meaning = toolwright_embeddings::open("sentence-transformers/all-MiniLM-L6-v2").await?;
    let some = Vec::from_iter(tools.iter().take(200).map(|(id, tool)| meaning.vector(id, tool)));
    meaning.caught_up(drop).await?;
    let (vectors, mut times) = (Vec::from_iter(some.into_iter().cycle().take(TOOLS)), Vec::new());
    for query in queries {
        let start = Instant::now();
        let cosines = meaning.cosines(query, &vectors).await?;
        black_box(best(&index.scores(query, TOOLS, &cosines), HITS, |_| true));
        times.push(start.elapsed());
    }
    times.sort();
    println!(
        "with the local model: median {:.1?}, p95 {:.1?}",
        times[times.len() / 2],
        times[times.len() * 95 / 100]
    );
    Ok(())
}

/// The public catalogs, repeated under new toolset names up to [`TOOLS`].
fn catalog(data: &Path) -> Result<Vec<(ToolId, Tool)>> {
    let mut listings = Vec::new();
    for set in CATALOGS {
        let text = std::fs::read_to_string(data.join(set).join("tools.jsonl"))?;
        listings.extend(listing::read(&text, set)?);
    }
    let copies = (0..TOOLS).zip(listings.iter().cycle()).flat_map(|(number, listing)| {
        let toolset = format!("{}-{number}", listing.toolset.name);
        let tools = listing.toolset.tools.iter();
        tools.map(move |tool| (ToolId::new(&toolset, &tool.name), tool.clone()))
    });
    Ok(copies.take(TOOLS).collect())
}

fn read_queries(path: &Path) -> Result<Vec<String>> {
    let query = |line| {
        let entry: Value = serde_json::from_str(line)?;
        Ok(entry["query"].as_str().ok_or("a line has no `query`")?.to_owned())
    };
    std::fs::read_to_string(path)?.lines().take(200).map(query).collect()
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (black_box(work()), start.elapsed())
}

fn report(what: &str, [ours, tantivy, bm25]: [Duration; 3]) {
    let peer = |time: Duration| format!("{time:>9.1?} ({:.1}x)", time.div_duration_f64(ours));
    println!("{what:<24} ours {ours:>9.1?}   tantivy {}   bm25 {}", peer(tantivy), peer(bm25));
}
