//! Brokered calls beside a bare pass-through proxy, in alternating rounds.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use serde_json::json;
use tokio::task::JoinSet;
use toolwright_client::api::{Call, Instance, Kind, Publish, Runner};

use crate::{Result, percentile, servers::Server};

const CALLERS: usize = 32;
const ROUNDS: usize = 7;
const ROUND: Duration = Duration::from_secs(1);

pub async fn measure(registry: &Server, proxy: &Server, provider: &str) -> Result {
    let client = Arc::new(registry.client()?);
    let http = reqwest::Client::builder().no_proxy().build()?;
    let runner = Runner::new(Kind::Http, [Instance::new(provider)]);
    let published =
        client.publish(&Publish::new(registry_testkit::orders("1.0.0"), runner)).await?;
    let (token, url) = (published.summary.token, format!("{}/status", proxy.url));
    let (mut ours, mut theirs, mut ratios) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let (http, url) = (http.clone(), url.clone());
        let passed = throughput(move || {
            let request = http.post(&url).body(json!({"id": "A-17"}).to_string());
            async { Ok(request.send().await?.error_for_status()?.bytes().await.map(drop)?) }
        });
        let passed = passed.await?;
        let (client, token) = (client.clone(), token.clone());
        let brokered = throughput(move || {
            let (client, call) =
                (client.clone(), Call::new("orders.status", &token, json!({"id": "A-17"})));
            async move { Ok(client.call(&call).await.map(drop)?) }
        });
        let brokered = brokered.await?;
        ours.push(brokered);
        theirs.push(passed);
        ratios.push(brokered / passed);
    }
    let [ours, theirs, ratio] = [&mut ours, &mut theirs, &mut ratios].map(|it| percentile(it, 50));
    println!(
        "  calls a second, {CALLERS} callers: {ours:.0}, and the proxy {theirs:.0}; \
         ratio {ratio:.2} (rounds from {:.2} to {:.2})",
        ratios[0],
        ratios[ROUNDS - 1]
    );
    Ok(())
}

/// Each caller is a task of its own, as in a service.
async fn throughput<F>(call: impl Fn() -> F + Clone + Send + 'static) -> Result<f64>
where
    F: Future<Output = Result> + Send,
{
    let (start, mut callers) = (Instant::now(), JoinSet::new());
    for call in std::iter::repeat_n(call, CALLERS) {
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
