//! Runs the agent.

mod generated;

use generated::{editor, words};
use serde_json::json;
use toolwright::{Context, Failure, Runtime, ScriptedPlanner, ToolError};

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
    let outcome = editor.run("Count the words: to be or not").await?;
    for message in &outcome.messages {
        if let Some(result) = message.as_result() {
            println!("{} gave {:?}", result.tool, result.outcome);
        }
    }
    println!("{}", outcome.answer().unwrap_or_default());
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
