//! Runs the agent.

mod generated;

use generated::{editor, words};
use serde_json::json;
use toolwright::{Context, EventKind, Failure, Runtime, ScriptedPlanner, ToolError};

struct Counter;

impl words::Handler for Counter {
    async fn count(&self, _: &Context, args: design::Text) -> Result<usize, ToolError> {
        Ok(args.text.split_whitespace().count())
    }
}

#[tokio::main]
async fn main() -> Result<(), Failure> {
    // This script stands in for a model.
    let planner = ScriptedPlanner::new()
        .search_and_call("count words", json!({"text": "to be or not"}))
        .answer("Done.");
    let handlers = editor::Handlers { words: Counter };
    let mut builder = Runtime::builder();
    editor::register(&mut builder, planner, handlers)?;

    let editor = editor::Client::new(&builder.build()?);
    let run = editor.run("Search for a tool that counts words, and use it on: to be or not");
    let run = run.on_event(|event| match &event.kind {
        EventKind::Searched { query, .. } => println!("searched for {query:?}"),
        EventKind::CallEnded { tool, outcome, .. } => {
            println!("{tool} gave {:?}", outcome.as_ref().map(|it| &it.value))
        }
        _ => {}
    });
    println!("{}", run.await?.answer().unwrap_or_default());
    Ok(())
}

#[tokio::test]
async fn spaces_are_not_words() -> Result<(), Failure> {
    let client = words::Client::new(words::service(Counter)?);
    let text = " a  b ".into();
    let count = client.count(&Context::new(), &design::Text { text }).await;
    assert_eq!(count?, 2);
    Ok(())
}
