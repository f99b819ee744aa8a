//! The tutorial's program.

mod generated {
    include!(concat!(env!("OUT_DIR"), "/generated/mod.rs"));
}

use generated::{editor, files, prices, words};
use serde_json::json;
use toolwright::{Context, Failure, Outcome, Runtime, ScriptedPlanner, Service, ToolError};
use toolwright_mcp::{Client, Endpoint};
use toolwright_openapi::Rest;

struct Counter;

impl words::Handler for Counter {
    async fn count(&self, _: &Context, args: design::Text) -> Result<usize, ToolError> {
        Ok(args.text.split_whitespace().count())
    }
}

fn print_results(outcome: Outcome) {
    for result in outcome.messages.iter().filter_map(|message| message.as_result()) {
        println!("{} gave {:?}", result.tool, result.outcome);
    }
}

#[tokio::main]
async fn main() -> Result<(), Failure> {
    let server = Endpoint::command("node_modules/.bin/mcp-server-filesystem", ["."]);
    let files = Client::new(server).connect(files::spec()).await?;
    let prices = Service::new(prices::spec().clone(), Rest::new("http://127.0.0.1:8080")?);

    let planner = ScriptedPlanner::new()
        .call(files::Tool::ReadTextFile, json!({"path": "line.txt"}))
        .search_and_call("count words", json!({"text": "to be or not"}))
        .call(prices::Tool::Quote, json!({"body": {"words": 4}}))
        .answer("Done.");
    let mut builder = Runtime::builder();
    editor::register(&mut builder, planner, editor::Handlers { words: Counter, files, prices })?;
    print_results(editor::Client::new(&builder.build()?).run("What does line.txt cost?").await?);
    ask_the_clerk().await?;
    Ok(())
}

async fn ask_the_clerk() -> Result<(), Failure> {
    use generated::{clerk, company};

    let token = std::env::var("TOOLWRIGHT_TOKEN").map_err(|_| "set TOOLWRIGHT_TOKEN")?;
    let registry = toolwright_client::Connect::new(company::SETTINGS).remote(&token)?;
    let planner = ScriptedPlanner::new()
        .search_and_call("price of editing", json!({"body": {"words": 100}}))
        .answer("Done.");
    let mut builder = Runtime::builder().registry(company::NAME, registry);
    clerk::register(&mut builder, planner)?;
    print_results(clerk::Client::new(&builder.build()?).run("What do 100 words cost?").await?);
    Ok(())
}
