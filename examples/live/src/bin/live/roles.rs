//! The demo's other processes: this same program as a registry or as a provider. Each says one
//! line when it is ready, and stops when its input ends.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use example_live::{Depot, fleet, generated::shipping, reworked};
use tokio::{net::TcpListener, task::spawn_blocking};
use toolwright::BoxError;
use toolwright_client::{
    Connect, Provider,
    api::{NewToken, Role},
};
use toolwright_registry::{Registry, Settings, Storage, new_secret};

pub struct Process(Child, BufReader<ChildStdout>);

impl Process {
    pub fn start(arguments: &[&str], token: &str) -> Result<Self, BoxError> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(arguments).env("TOOLWRIGHT_TOKEN", token);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(child.stdout.take().ok_or("the process has no output")?);
        Ok(Self(child, output))
    }

    pub fn line(&mut self) -> Result<String, BoxError> {
        let mut line = String::new();
        self.1.read_line(&mut line)?;
        Ok(line.trim_end().into())
    }

    pub fn last_words(&mut self) -> Result<String, BoxError> {
        Ok(std::io::read_to_string(&mut self.1)?)
    }

    /// Makes a provider change its result, with no word to the registry.
    pub fn drift(&mut self) -> Result<(), BoxError> {
        writeln!(self.0.stdin.as_mut().ok_or("the process has no input")?)?;
        self.line().map(drop)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // It may have ended by itself.
        drop(self.0.kill());
        drop(self.0.wait());
    }
}

async fn listen() -> Result<(TcpListener, String), BoxError> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    Ok((listener, url))
}

pub async fn registry() -> Result<(), BoxError> {
    let registry = Registry::open(Settings::new(Storage::Memory)).await?;
    let (admin, (listener, url)) = (registry.session("admin", Role::Admin)?, listen().await?);
    let developer = admin.create_token(NewToken::new("logistics", Role::Developer)).await?;
    let agent = admin.create_token(NewToken::new("helpdesk", Role::Agent)).await?;
    println!("{url} {} {}", developer.secret.expose(), agent.secret.expose());
    registry.serve(listener, None, spawn_blocking(|| std::io::stdin().lines().count())).await;
    Ok(())
}

pub async fn provider(registry_url: &str, version: &str) -> Result<(), BoxError> {
    let has_drifted = Arc::new(AtomicBool::new(false));
    let service = match shipping::VERSION == Some(version) {
        true => shipping::service(Depot)?,
        false if version == "fleet" => fleet(has_drifted.clone())?,
        false => reworked(version, has_drifted.clone())?,
    };
    let name = format!("{}@{}", service.spec().name(), service.spec().version().unwrap_or(version));
    let token = std::env::var("TOOLWRIGHT_TOKEN")?;
    let company = Connect::new(shipping::PUBLISH_TO).urls([registry_url]).remote(&token)?;
    let provider = Provider::new(new_secret()).service(service).lease_term(Duration::from_secs(3));
    let (listener, url) = listen().await?;
    // Polled first once the toolset is published.
    let stop = async {
        println!("published {name}");
        let obey = move || {
            for _ in std::io::stdin().lines() {
                has_drifted.store(true, Ordering::Relaxed);
                println!("drifted");
            }
        };
        spawn_blocking(obey).await
    };
    if let Err(refusal) = provider.serve(listener, &url, &company, stop).await {
        println!("refused: {refusal}");
    }
    Ok(())
}
