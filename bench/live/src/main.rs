//! Measures a planning step on a live catalog of 10 tools and of 10,000, over HTTP on loopback and
//! embedded, and what one changed toolset costs.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use registry_testkit::{tool, toolset};
use tokio::{net::TcpListener, task::JoinSet};
use toolwright::{
    Agent, BoxError, Runtime, ScriptedPlanner, Turn, Use,
    registry::{Settings as Declared, Wanted},
};
use toolwright_client::{
    Connect, Connection,
    api::{Instance, Kind, NewToken, Publish, Role, Runner},
};
use toolwright_registry::{Registry, Session, Settings, Storage};

type Result<T = ()> = std::result::Result<T, BoxError>;

const DECLARED: Declared = Declared::new("company", None, None);
const STEPS: usize = 5000;

/// A registry with its tools published.
struct Catalog {
    session: Session,
    url: String,
    token: String,
    tools_each: usize,
}

impl Catalog {
    async fn of(toolsets: usize, tools_each: usize) -> Result<Self> {
        let registry = Registry::open(Settings::new(Storage::Memory)).await?;
        let session = registry.session("bench", Role::Admin)?;
        let issued = session.create_token(NewToken::new("bench", Role::Agent)).await?;
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}", listener.local_addr()?);
        tokio::spawn(
            async move { registry.serve(listener, None, std::future::pending::<()>()).await },
        );
        let catalog = Self { session, url, token: issued.secret.expose().into(), tools_each };
        for set in 0..toolsets {
            catalog.publish(set, "1.0.0").await?;
        }
        Ok(catalog)
    }

    /// Nothing is called or probed, so the registry's own address will do for the instance's.
    async fn publish(&self, set: usize, version: &str) -> Result {
        let tools =
            (0..self.tools_each).map(|n| tool(&format!("t{n}"), &format!("s{set}.get.t{n}")));
        let runner = Runner::new(Kind::Http, [Instance::new(format!("{}/s{set}", self.url))]);
        let request = Publish::new(toolset(&format!("s{set}"), version, tools), runner);
        Ok(self.session.publish(request).await.map(drop)?)
    }

    /// How many contracts the registry has sent, by its own metrics.
    async fn contracts_sent(&self) -> Result<u64> {
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?;
        let metrics = http.get(format!("{}/metrics", self.url)).bearer_auth(&self.token);
        let metrics = metrics.send().await?.text().await?;
        let is_count = |line: &&str| line.contains("_count{") && line.contains("\"show\"");
        let counts = metrics.lines().filter(is_count).filter_map(|line| line.rsplit(' ').next());
        Ok(counts.map(str::parse::<u64>).sum::<std::result::Result<_, _>>()?)
    }
}

/// An agent that takes one step, and notes where its catalog keeps its first tool.
struct Stepper(Runtime, Arc<Mutex<HashSet<usize>>>);

impl Stepper {
    fn on(connection: Connection) -> Result<Self> {
        let copies = Arc::new(Mutex::new(HashSet::new()));
        let noted = copies.clone();
        let planner = ScriptedPlanner::new().then(move |step| {
            let first = step.catalog.deferred().next().map(|tool| std::ptr::from_ref(tool).addr());
            noted.lock().unwrap_or_else(|poison| poison.into_inner()).extend(first);
            Turn::answer("Done.")
        });
        let mut builder = Runtime::builder().registry("company", connection);
        let agent = Agent::new("a").uses(Use::registry("company", Wanted::All).defer_all());
        builder.register(agent, planner, [])?;
        Ok(Self(builder.build()?, copies))
    }

    async fn step(&self) -> Result<Duration> {
        let start = Instant::now();
        self.0.run("a", "Go.").await?;
        Ok(start.elapsed())
    }
}

/// The two take turns, so that a busy machine slows both.
async fn compare(how: &str, small: &Stepper, large: &Stepper) -> Result {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..STEPS {
        times[0].push(small.step().await?);
        times[1].push(large.step().await?);
    }
    let [small, large] = times.map(|mut times| *times.select_nth_unstable(STEPS / 2).1);
    let ratio = large.div_duration_f64(small);
    println!(
        "{how}, median step: {small:.1?} with 10 tools, {large:.1?} with 10,000 ({ratio:.2}x)"
    );
    Ok(())
}

#[tokio::main]
async fn main() -> Result {
    let (small, large) = (Catalog::of(1, 10).await?, Catalog::of(100, 100).await?);
    let remote =
        |it: &Catalog| Stepper::on(Connect::new(DECLARED).urls([&it.url]).remote(&it.token)?);
    let embedded = |it: &Catalog| Stepper::on(Connect::new(DECLARED).embedded(it.session.clone()));
    let (stepper, start) = (remote(&large)?, Instant::now());
    let runs = (0..100).map(|_| stepper.0.run("a", "Go.").into_future());
    for outcome in runs.collect::<JoinSet<_>>().join_all().await {
        outcome?;
    }
    let (took, sent) = (start.elapsed(), large.contracts_sent().await?);
    let copies = stepper.1.lock().map_or(0, |copies| copies.len());
    println!(
        "100 first runs at once: {took:.0?}, {sent} contracts fetched, {copies} catalog built"
    );
    compare("over HTTP", &remote(&small)?, &stepper).await?;
    compare("embedded", &embedded(&small)?, &embedded(&large)?).await?;
    large.publish(7, "1.0.1").await?;
    let took = stepper.step().await?;
    let fetched = large.contracts_sent().await? - sent;
    println!("the step after one toolset changes: {took:.1?}, {fetched} contract fetched");
    Ok(())
}
