//! Writes an index of a folder through the MCP filesystem server: `editor FOLDER SERVER_COMMAND...`.
//! A script stands in for the model. The search, the server and the files are real.

use example_app::generated::{editor, filesystem};
use serde_json::json;
use toolwright::{BoxError, EventKind, Runtime, ScriptedPlanner, Step, ToolCall, Turn};
use toolwright_mcp::{Client, Endpoint};

const INDEX: &str = "INDEX.txt";

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let [_, folder, program, arguments @ ..] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: editor FOLDER SERVER_COMMAND...".into());
    };
    if std::path::Path::new(folder).join(INDEX).exists() {
        return Err(format!("{folder} has an {INDEX} already; remove it, or give another").into());
    }
    let server = Client::new(Endpoint::command(program, arguments.iter().chain([folder])));
    let handlers = editor::Handlers { filesystem: server.connect(filesystem::spec()).await? };

    let planner = ScriptedPlanner::new()
        .call(filesystem::Tool::ListDirectory, json!({"path": "."}))
        .then(write_index)
        .answer(format!("The index is in {INDEX}."));
    let mut builder = Runtime::builder();
    editor::register(&mut builder, planner, handlers)?;
    let run = editor::Client::new(&builder.build()?).run("Write an index of this folder.");
    let outcome = run.on_event(|event| narrate(event.kind)).await;
    server.close().await;
    println!("editor:  {}", outcome?.answer().unwrap_or_default());
    Ok(())
}

/// The writing tools are deferred, so it must search for one.
fn write_index(step: &Step<'_>) -> Turn {
    let result = step.messages.last().and_then(|last| last.as_result()?.outcome.as_ref().ok());
    let listing = result.and_then(|it| it.decode::<filesystem::ListDirectoryResult>().ok());
    match (listing, step.catalog.keyword_search("write a file", 1).pop()) {
        (Some(listing), Some(writer)) => {
            let arguments = json!({"path": INDEX, "content": listing.content});
            Turn::calls([ToolCall::new(writer.id().clone(), arguments)])
        }
        _ => Turn::answer("I cannot read this folder."),
    }
}

fn narrate(event: EventKind) {
    if let EventKind::CallEnded { tool, outcome, .. } = event {
        match outcome {
            Ok(output) => println!("call:    {tool} gives {}", output.value),
            Err(error) => println!("failed:  {tool}: {error}"),
        }
    }
}
