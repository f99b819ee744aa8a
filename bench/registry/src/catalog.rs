//! Discovery and listing, on a catalog of 10,000 tools beside one of 1,000.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use toolwright_client::{
    Client,
    api::{Discover, Found, Instance, Kind, ListQuery, Publish, Runner, Validate},
};
use toolwright_contract::{Verdict, listing};

use crate::{Result, percentile, servers::Server};

const TOOLS_IN_A_SET: usize = 20;
const QUERIES: usize = 1000;
const ACTIONS: [&str; 5] = ["query", "create", "update", "delete", "export"];
const NOUNS: &str = "order invoice user file folder ticket message event report image payment \
                     product review shipment contract branch issue table chart calendar note";

pub async fn measure(small: Server, large: &Server, provider: &str) -> Result {
    println!(
        "  the tools are {}",
        if std::env::var_os("TOOLWRIGHT_DATA").is_some() {
            "mcpm's, repeated"
        } else {
            "generated; set TOOLWRIGHT_DATA for real ones"
        }
    );
    let (few, client, tools) = (small.client()?, large.client()?, sample_tools()?);
    let mut publishing = Vec::new();
    for (client, sets) in [(&few, 50), (&client, 500)] {
        for set in 0..sets {
            let instance = Instance::new(format!("{provider}/{set}"));
            let runner = Runner::new(Kind::Http, [instance.with_health(format!("{provider}/up"))]);
            let request = Publish::new(toolset(set, &tools), runner);
            publishing.push(timed(client.publish(&request)).await?);
        }
    }
    println!("  publishing {TOOLS_IN_A_SET} tools: {:.2?}", percentile(&mut publishing, 50));
    compare("tool", [&few, &client], async |client| timed(every_tool(client)).await).await?;
    let list = async |client: &Client| Ok(timed(client.list(&ListQuery::default())).await?);
    compare("registration", [&few, &client], list).await?;
    drop(small);
    discover(&client).await
}

/// Publishing a toolset and then searching, with 10,000 tools and with 100,000.
pub async fn grow(registry: &Server, provider: &str) -> Result {
    let (client, tools) = (registry.client()?, sample_tools()?);
    let publish = async |set: usize| {
        let runner = Runner::new(Kind::Http, [Instance::new(format!("{provider}/{set}"))]);
        client.publish(&Publish::new(toolset(set, &tools), runner)).await
    };
    let query = serde_json::from_value(json!({"text": "read a file", "limit": 20}))?;
    let rounds = async |sets: std::ops::Range<usize>| {
        let mut times = Vec::new();
        for set in sets {
            times.push(timed(publish(set)).await? + timed(client.discover(&query)).await?);
        }
        Result::Ok(percentile(&mut times, 50))
    };
    let few = rounds(500..521).await?;
    for set in 521..5000 {
        publish(set).await?;
    }
    client.discover(&query).await?;
    let (before, many) = (registry.peak_memory(), rounds(5000..5100).await?);
    println!(
        "  publishing and then searching: {few:.1?} with 10,000 tools, {many:.1?} with 100,000"
    );
    println!("  most resident: {before}, and {} after 100 such rounds", registry.peak_memory());
    Ok(())
}

pub async fn discover(client: &Client) -> Result {
    let tools = sample_tools()?;
    let text = |n: usize| {
        let words = tools[n * 7 % tools.len()]["description"].as_str().unwrap_or("find a file");
        words.split(' ').take(8).collect::<Vec<_>>().join(" ")
    };
    let first = serde_json::from_value(json!({"text": text(0)}))?;
    println!(
        "  the first query by text, which builds the index: {:.0?}",
        timed(client.discover(&first)).await?
    );
    let queries: [(&str, &dyn Fn(usize) -> Value); 3] = [
        ("text", &|n| json!({"text": text(n), "limit": 20})),
        ("domain and action", &|n| json!({"domain": format!("d{}", n % 500), "action": "query"})),
        ("preferred tags", &|n| json!({"preferredTags": [format!("t{}", n % 7)], "limit": 20})),
    ];
    for (name, query) in queries {
        let mut times = Vec::new();
        for n in 0..QUERIES {
            times.push(timed(client.discover(&serde_json::from_value(query(n))?)).await?);
        }
        let (median, p99) = (percentile(&mut times, 50), percentile(&mut times, 99));
        println!("  discovery by {name}: median {median:.2?}, p99 {p99:.2?}");
    }
    Ok(())
}

/// By turns, so that both catalogs meet the same noise.
async fn compare(
    what: &str,
    clients: [&Client; 2],
    list: impl AsyncFn(&Client) -> Result<Duration>,
) -> Result {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..41 {
        for (client, times) in clients.iter().zip(&mut times) {
            times.push(list(client).await?);
        }
    }
    let [few, many] = times.map(|mut times| percentile(&mut times, 50));
    let ratio = many.div_duration_f64(few);
    println!("  listing every {what}: {few:.2?} of 1,000 tools, {many:.2?} of 10,000; {ratio:.1}x");
    Ok(())
}

pub async fn validate_every_tool(registry: &Server) -> Result {
    let client = registry.client()?;
    let validate = async |found: &Found| {
        let id = format!("{}.{}", found.toolset, found.tool.name);
        client.validate(&Validate::new(id, json!({}))).await
    };
    for some in every_tool(&client).await?.chunks(16) {
        futures_util::future::try_join_all(some.iter().map(&validate)).await?;
    }
    Ok(())
}

async fn timed<T, E>(
    work: impl Future<Output = std::result::Result<T, E>>,
) -> std::result::Result<Duration, E> {
    let start = Instant::now();
    work.await.map(|_| start.elapsed())
}

async fn every_tool(client: &Client) -> Result<Vec<Found>> {
    let (mut query, mut all) = (Discover::default(), Vec::new());
    loop {
        let page = client.discover(&query).await?;
        all.extend(page.items);
        query.cursor = page.next_cursor;
        if query.cursor.is_none() {
            return Ok(all);
        }
    }
}

fn toolset(set: usize, samples: &[Value]) -> Value {
    let tools = (0..TOOLS_IN_A_SET).map(|at| {
        let mut tool = samples[(set * TOOLS_IN_A_SET + at) % samples.len()].clone();
        tool["name"] = format!("{}_{at}", tool["name"].as_str().unwrap_or_default()).into();
        tool["capability"] = format!("d{set}.{}.t{at}", ACTIONS[at % ACTIONS.len()]).into();
        tool["tags"] = json!([format!("t{}", (set + at) % 7)]);
        tool
    });
    registry_testkit::toolset(&format!("set{set}"), "1.0.0", tools)
}

/// Real tools if there are any at hand, and otherwise made-up ones of a like size.
fn sample_tools() -> Result<Vec<Value>> {
    if let Ok(folder) = std::env::var("TOOLWRIGHT_DATA") {
        let text = std::fs::read_to_string(format!("{folder}/mcpm/tools.jsonl"))?;
        let usable = listing::read(&text, "mcpm")?.into_iter().map(Verdict::of);
        return Ok(usable
            .flat_map(|it| it.accepted.to_contract().tools)
            .map(|t| json!(t))
            .collect());
    }
    let nouns: Vec<_> = NOUNS.split_whitespace().collect();
    let generated = |n: usize| {
        let [first, second] = [n, n / nouns.len()].map(|n| nouns[n % nouns.len()]);
        let action = ACTIONS[n % ACTIONS.len()];
        let field = |about: &str| json!({"type": "string", "description": format!("The {about}.")});
        json!({
            "name": format!("{action}_{first}_{second}"),
            "description": format!("{action} the {first} of a {second}, and report what changed."),
            "inputSchema": {"type": "object", "required": ["id"], "properties": {
                "id": field(first), "parent": field(second), "reason": field("reason to log"),
                "limit": {"type": "integer", "minimum": 1, "maximum": 100 + n},
            }},
            "outputSchema": {"type": "object", "properties": {"state": field("state")}},
        })
    };
    Ok((0..2000).map(generated).collect())
}
