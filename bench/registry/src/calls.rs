//! Brokered calls beside a bare pass-through proxy, in alternating rounds.

use std::time::{Duration, Instant};

use serde_json::json;
use toolwright_client::api::{Call, Instance, Kind, Publish, Runner};

use crate::{Result, percentile, servers::Server};

const CALLERS: usize = 32;
const ROUNDS: usize = 7;
const ROUND: Duration = Duration::from_secs(1);

pub async fn measure(registry: &Server, proxy: &Server, provider: &str) -> Result {
    let (client, http) = (registry.client()?, reqwest::Client::builder().no_proxy().build()?);
    let runner = Runner::new(Kind::Http, [Instance::new(provider)]);
    let published =
        client.publish(&Publish::new(registry_testkit::orders("1.0.0"), runner)).await?;
    let (token, url) = (published.summary.token, format!("{}/status", proxy.url));
    let (mut ours, mut theirs, mut ratios) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let passed = throughput(|| {
            let request = http.post(&url).body(json!({"id": "A-17"}).to_string());
            async { Ok(request.send().await?.error_for_status()?.bytes().await.map(drop)?) }
        });
        let passed = passed.await?;
        let brokered = throughput(|| {
            let (client, call) =
                (&client, Call::new("orders.status", &token, json!({"id": "A-17"})));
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

async fn throughput<F: Future<Output = Result>>(call: impl Fn() -> F) -> Result<f64> {
    let start = Instant::now();
    let caller = async |_| {
        let mut count = 0;
        while start.elapsed() < ROUND {
            call().await?;
            count += 1;
        }
        Result::Ok(count)
    };
    let counts = futures_util::future::try_join_all((0..CALLERS).map(caller)).await?;
    Ok(f64::from(counts.into_iter().sum::<u32>()) / start.elapsed().as_secs_f64())
}
