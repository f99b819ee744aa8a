//! A support case, from both sides of the service: `cargo xtask demo support [--model NAME]`.

mod design;
mod service;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use toolwright::{Failure, Part};

#[derive(clap::Parser)]
struct Args {
    #[arg(long)]
    model: Option<String>,
    /// Be the service, with its sessions in this file
    #[arg(long)]
    serve: Option<String>,
}

#[tokio::main]
async fn main() -> Result<(), Failure> {
    let Args { model, serve } = clap::Parser::parse();
    if let Some(file) = serve {
        return service::serve(&file, model.as_deref()).await;
    }
    let (folder, mut command) = (tempfile::tempdir()?, Command::new(std::env::current_exe()?));
    command.args(std::env::args().skip(1)).arg("--serve").arg(folder.path().join("chats"));
    let mut service = Service::start(&mut command)?;
    let photo = Part::image("image/png", include_bytes!("photo.png"));
    let mut next = json!({"text": "My kettle came cracked.", "photo": photo});
    loop {
        println!("> {}", next.get("text").unwrap_or(&next["approve"]));
        let request = reqwest::Client::new().post(format!("{}/chats/1", service.1)).json(&next);
        let events = request.send().await?.text().await?.replace("data:", "   ");
        events.lines().filter(|it| !it.is_empty()).for_each(|it| println!("{it}"));
        let last: Value = events.trim().lines().last().unwrap_or_default().parse()?;
        let call = &last["approvals"][0];
        next = match call["tool"]["name"].as_str() {
            None => return last.get("answer").map(drop).ok_or("the run failed".into()),
            Some("ask") => json!({"text": "It is ORD-41999."}),
            Some("gift") => json!({"text": "No gift cards on top of a refund."}),
            Some(_) => json!({"approve": true}),
        };
        next["call_id"] = call["call_id"].clone();
        if next["approve"] == true {
            println!("The service gets `kill -9`, and a new one takes the approval.");
            drop(service);
            service = Service::start(&mut command)?;
        }
    }
}

/// The process, and its URL.
struct Service(Child, String);

impl Service {
    fn start(command: &mut Command) -> Result<Self, Failure> {
        let mut child = command.stdout(Stdio::piped()).spawn()?;
        let url = child.stdout.take().and_then(|it| BufReader::new(it).lines().next());
        Ok(Self(child, url.ok_or("the service did not start")??))
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}
