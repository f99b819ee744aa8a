//! Runs the assistant on the current folder, with a script in place of a model.

use example_app::{
    Folder,
    generated::{assistant, files::Tool},
};
use example_design::files::Count;
use serde_json::json;
use toolwright::{BoxError, EventKind, Runtime, ScriptedPlanner, Step, Turn};

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    println!(
        "The planner is scripted, so no model is called. The search and the tools are real.\n"
    );
    let planner = ScriptedPlanner::new()
        .call(Tool::List, json!({"extention": "md"}))
        .call(Tool::List, json!({"extension": "md"}))
        .search_and_call("how many lines of code", json!({"extension": "rs"}))
        .then(report_count);

    let mut builder = Runtime::builder();
    assistant::register(&mut builder, planner, assistant::Handlers { files: Folder(".".into()) })?;
    let assistant = assistant::Client::new(&builder.build()?);

    let question = "Which docs are here, and how much Rust?";
    println!("user:      {question}");
    let outcome = assistant.run(question).on_event(|event| narrate(event.kind)).await?;
    println!("assistant: {}", outcome.answer().unwrap_or_default());
    Ok(())
}

fn report_count(step: &Step<'_>) -> Turn {
    let result = step.messages.last().and_then(|last| last.as_result()?.outcome.as_ref().ok());
    Turn::answer(match result.and_then(|result| result.decode().ok()) {
        Some(Count { files, lines }) => {
            format!("There are {lines} lines of Rust in {files} files.")
        }
        None => "I found no Rust here.".into(),
    })
}

fn narrate(event: EventKind) {
    match event {
        EventKind::Searched { query, found, .. } => {
            println!("search:    {query:?} finds {found:?}")
        }
        EventKind::CallStarted { tool, arguments, .. } => println!("call:      {tool} {arguments}"),
        EventKind::CallEnded { outcome: Ok(output), .. } => println!("result:    {}", output.value),
        EventKind::CallEnded { tool, outcome: Err(error), .. } => {
            println!("refused:   {tool}: {error}")
        }
        _ => {}
    }
}
