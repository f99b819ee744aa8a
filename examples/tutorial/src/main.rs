//! The tutorial's program.

mod generated {
    include!(concat!(env!("OUT_DIR"), "/generated/mod.rs"));
}

use generated::{company, editor, files, words};
use serde_json::json;
use toolwright::{BoxError, Context, Runtime, ScriptedPlanner, ToolError, ToolId};
use toolwright_client::Connect;
use toolwright_mcp::{Client, Endpoint};

struct Counter;

impl words::Handler for Counter {
    async fn count(&self, _: &Context, args: design::Text) -> Result<usize, ToolError> {
        Ok(args.text.split_whitespace().count())
    }
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let server = Endpoint::command("node_modules/.bin/mcp-server-filesystem", ["."]);
    let files = Client::new(server).connect(files::spec()).await?;
    let token = std::env::var("TOOLWRIGHT_TOKEN").map_err(|_| "set TOOLWRIGHT_TOKEN")?;
    let company = Connect::new(company::SETTINGS).remote(&token)?;

    let planner = ScriptedPlanner::new()
        .call(files::Tool::ReadTextFile, json!({"path": "line.txt"}))
        .search_and_call("count words", json!({"text": "to be or not"}))
        .call(ToolId::new("prices", "quote"), json!({"words": 4}))
        .answer("Done.");
    let mut builder = Runtime::builder().registry(company::NAME, company);
    editor::register(&mut builder, planner, editor::Handlers { words: Counter, files })?;

    let outcome = editor::Client::new(&builder.build()?).run("What does line.txt cost?").await?;
    for result in outcome.messages.iter().filter_map(|message| message.as_result()) {
        println!("{} gave {:?}", result.tool, result.outcome);
    }
    Ok(())
}
