//! Brokered calls beside a bare pass-through proxy, in alternating rounds.

use std::time::{Duration, Instant};

use serde_json::json;
use tokio::task::JoinSet;
use toolwright_client::{
    Client,
    api::{Call, Instance, Kind, Publish, Runner},
};

use crate::{Result, percentile, servers::Server};

const ROUNDS: usize = 5;
const ROUND: Duration = Duration::from_millis(700);

pub async fn measure(registry: &Server, proxy: &Server, provider: &str) -> Result {
    let (client, http) = (registry.client()?, reqwest::Client::builder().no_proxy().build()?);
    let mut peek = registry_testkit::tool("peek", "order.query.peek");
    peek["annotations"] = json!({"idempotentHint": true});
    let mut watched = registry_testkit::tool("watched", "order.query.watched");
    (watched["annotations"], watched["outputSchema"]) = (peek["annotations"].clone(), json!({}));
    let tools = [peek, watched, registry_testkit::tool("status", "order.query.status")];
    let runner = Runner::new(Kind::Http, [Instance::new(provider)]);
    client
        .publish(&Publish::new(registry_testkit::toolset("orders", "1.0.0", tools), runner))
        .await?;
    for (kind, tool) in [("idempotent", "orders.peek"), ("other", "orders.status")] {
        for callers in [32, 256] {
            let passed = async || {
                let (http, url) = (http.clone(), format!("{}/status", proxy.url));
                throughput(callers, move || {
                    let request = http.post(&url).body(json!({"id": "A-17"}).to_string());
                    async { Ok(request.send().await?.error_for_status()?.bytes().await.map(drop)?) }
                })
                .await
            };
            let what = format!("{kind} calls, {callers} callers, beside the proxy");
            by_turns(&what, async || brokered(&client, tool, callers).await, passed).await?;
        }
    }
    by_turns(
        "a tool whose shape is learned, beside one with a schema",
        async || brokered(&client, "orders.watched", 32).await,
        async || brokered(&client, "orders.peek", 32).await,
    )
    .await
}

/// An admin is bound by no access rule.
pub async fn compare(ruled: &Client, admin: &Client) -> Result {
    let rate = async |client| brokered(client, "orders.peek", 32).await;
    by_turns(
        "an agent's calls beside an admin's",
        async || rate(ruled).await,
        async || rate(admin).await,
    )
    .await
}

async fn brokered(client: &Client, tool: &'static str, callers: usize) -> Result<f64> {
    let (client, token) = (client.clone(), client.show("orders", None).await?.summary.token);
    throughput(callers, move || {
        let (client, call) = (client.clone(), Call::new(tool, &token, json!({"id": "A-17"})));
        async move { Ok(client.call(&call).await.map(drop)?) }
    })
    .await
}

async fn by_turns(
    what: &str,
    first: impl AsyncFn() -> Result<f64>,
    second: impl AsyncFn() -> Result<f64>,
) -> Result {
    let mut figures = [Vec::new(), Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        let (theirs, ours) = (second().await?, first().await?);
        figures.iter_mut().zip([ours, theirs, ours / theirs]).for_each(|(all, it)| all.push(it));
    }
    let [ours, theirs, ratio] = figures.each_mut().map(|it| percentile(it, 50));
    let (least, most) = (figures[2][0], figures[2][ROUNDS - 1]);
    println!(
        "  {what}: {ours:.0} and {theirs:.0} a second; ratio {ratio:.2} ({least:.2} to {most:.2})"
    );
    Ok(())
}

/// Each caller is a task of its own, as in a service.
async fn throughput<F>(count: usize, call: impl Fn() -> F + Clone + Send + 'static) -> Result<f64>
where
    F: Future<Output = Result> + Send,
{
    let (start, mut callers) = (Instant::now(), JoinSet::new());
    for call in std::iter::repeat_n(call, count) {
        callers.spawn(async move {
            let mut count = 0;
            while start.elapsed() < ROUND {
                call().await?;
                count += 1;
            }
            Result::Ok(count)
        });
    }
    let count = callers.join_all().await.into_iter().sum::<Result<u32>>()?;
    Ok(f64::from(count) / start.elapsed().as_secs_f64())
}
