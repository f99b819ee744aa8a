use toolwright::serde_json::json;
use toolwright::{EventKind, Failure, ScriptedPlanner, ToolError, agent};

pub struct Words;

/// Facts about text.
#[toolwright::tools("words", version = "1.0.0")]
impl Words {
    /// Count the words of a text.
    async fn count(&self, text: String) -> Result<usize, ToolError> {
        Ok(text.split_whitespace().count())
    }
}

agent! {
    pub Editor = "editor" {
        instructions: "Measure texts with your tools.",
        use Words { Deferred("count") }
    }
}

#[tokio::main]
async fn main() -> Result<(), Failure> {
    // This script stands in for a model.
    let planner = ScriptedPlanner::new()
        .search_and_call("count words", json!({"text": "to be or not"}))
        .answer("Done.");
    let editor = Editor::start(planner, Words)?;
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
