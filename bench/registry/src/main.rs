//! Measures the registry on each store: discovery, listing and memory with 10,000 tools, and
//! brokered calls beside a bare proxy. The registry and the proxy are processes of their own. The
//! argument `calls` measures only the calls.

mod calls;
mod catalog;
mod pages;
mod servers;

use std::time::{Duration, Instant};

use registry_testkit::RedisServer;
use servers::Server;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

// As in the `toolwright` command. The bare proxy gets it too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() -> Result {
    if let [role, target] = &Vec::from_iter(std::env::args().skip(1))[..] {
        return servers::be(role, target).await;
    }
    let folder = tempfile::tempdir()?;
    println!("one sync to disk: {:.2?}", sync_time(folder.path())?);
    let provider = servers::provider().await?;
    let proxy = Server::start("proxy", &provider)?;
    let redis = RedisServer::start().zip(RedisServer::start());
    let sqlite =
        ("sqlite", ["small", "large"].map(|name| folder.path().join(name).display().to_string()));
    let on_redis = redis.iter().map(|(small, large)| ("redis", [small.url(), large.url()]));
    for (store, [small, large]) in [sqlite].into_iter().chain(on_redis) {
        println!("\n{store}");
        let registry = Server::start(store, &large)?;
        if std::env::args().nth(1).is_some_and(|only| only == "calls") {
            calls::measure(&registry, &proxy, &provider).await?;
            continue;
        }
        catalog::measure(Server::start(store, &small)?, &registry, &provider).await?;
        calls::measure(&registry, &proxy, &provider).await?;
        println!("  most resident: {}", registry.peak_memory());
        pages::measure(&registry).await?;
        catalog::validate_every_tool(&registry).await?;
        println!("  after validating arguments for every tool: {}", registry.peak_memory());
        let ruled = registry.under_rules().await?;
        println!("  under 1,000 rules");
        catalog::discover(&ruled).await?;
        calls::compare(&ruled, &registry.client()?).await?;
        if store == "sqlite" {
            catalog::grow(&registry, &provider).await?;
        }
    }
    Ok(())
}

fn sync_time(folder: &std::path::Path) -> Result<Duration> {
    let (mut file, mut times) = (std::fs::File::create(folder.join("sync"))?, Vec::new());
    for _ in 0..200 {
        let start = Instant::now();
        std::io::Write::write_all(&mut file, &[1; 4096])?;
        file.sync_data()?;
        times.push(start.elapsed());
    }
    Ok(percentile(&mut times, 50))
}

fn percentile<T: PartialOrd + Copy>(values: &mut [T], percent: usize) -> T {
    values.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    values[values.len() * percent / 100]
}
