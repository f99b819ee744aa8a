//! One MCP server behind our gateways, a bare proxy, FastMCP's proxy and ContextForge: calls a second, and memory.

mod bare;
mod load;
mod ours;
mod peers;
mod process;

use load::{Protocol, Target};
use process::Process;

type Result<T = ()> = std::result::Result<T, toolwright::BoxError>;

// As in the `toolwright` command. The bare proxy gets it too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() -> Result {
    if let [_, role, port, rest @ ..] = &std::env::args().collect::<Vec<_>>()[..] {
        return ours::be(role, port.parse()?, rest).await;
    }
    let folder = tempfile::tempdir()?;
    let (folder, upstream) = (folder.path(), ours::upstream(folder.path()).await?);
    println!(
        "| Through | Protocol | Calls/s | Median | 99th percentile | CPU a call | Peak memory |"
    );
    println!("|---|---|---|---|---|---|---|");
    report("nothing", &upstream).await;
    let url = &upstream.1.url;
    report("a bare rmcp proxy", &ours::proxy(folder, "bare", url).await?).await;
    report("the local gateway", &ours::proxy(folder, "local", url).await?).await;
    report("the registry's gateway", &ours::gateway(folder, url).await?).await;
    let listed = ours::first_listing(url).await?;
    eprintln!("the first listing, with 20 remembered servers: {listed:.0?}");
    for name in ["FastMCP", "FastMCP, shared connection", "ContextForge"] {
        let started = match name {
            "FastMCP" => peers::fastmcp(folder, url, "default").await,
            "ContextForge" => peers::contextforge(folder, url).await,
            _ => peers::fastmcp(folder, url, "shared").await,
        };
        match started {
            Ok(peer) => report(name, &peer).await,
            Err(why) => println!("| {name} | | did not run: {why} | | | | |"),
        }
    }
    Ok(())
}

async fn report(name: &str, (process, target): &(Process, Target)) {
    for protocol in [Protocol::Sessions, Protocol::Stateless] {
        let version = protocol.version();
        match load::measure(process, target, protocol).await {
            Ok(figures) => {
                println!("| {name} | {version} | {figures} | {} |", process.peak_memory())
            }
            Err(why) => println!("| {name} | {version} | did not run: {why} | | | | |"),
        }
    }
}
