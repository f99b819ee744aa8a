//! A streaming chat about the files in a folder. The conversation survives a restart.

mod planners;

use std::{
    fs,
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::Parser;
use example_app::{Folder, generated::assistant};
use toolwright::{BoxError, EventKind, History, Message, Runtime};
use toolwright_models::{ModelPlanner, from_name};

/// Chat about the files in a folder, a message a line. Without --model, no model is called.
#[derive(Parser)]
struct Args {
    /// Call a real model, such as ollama:qwen3. It may cost money, and is sent what the tools read
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Where the conversation is kept
    #[arg(long, value_name = "FILE", default_value = ".chat.json")]
    history: PathBuf,
    /// The folder that the tools read
    #[arg(long, default_value = ".")]
    folder: PathBuf,
}

#[tokio::main]
async fn main() -> ExitCode {
    chat(Args::parse()).await.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}

async fn chat(args: Args) -> Result<ExitCode, BoxError> {
    let mut builder = Runtime::builder();
    let handlers = assistant::Handlers { files: Folder(args.folder) };
    match args.model {
        Some(name) => {
            let planner = ModelPlanner::new(from_name(&name)?, 4096).keep_recent_turns(20);
            assistant::register(&mut builder, planner, handlers)?;
        }
        None => {
            println!(
                "The planner is scripted, so no model is called. The search and the tools are real."
            );
            println!("It gives your last word to the best hit. Try: count the lines in rs");
            assistant::register(&mut builder, planners::BestHit, handlers)?;
        }
    }
    let assistant = assistant::Client::new(&builder.build()?);
    let mut history = load(&args.history)?;
    // A file that cannot be written should show before a model is paid.
    save(&args.history, &history)?;
    println!("{} earlier messages in {}", history.len(), args.history.display());
    let mut status = ExitCode::SUCCESS;
    while let Some(line) = prompt()? {
        let run = assistant.run(line).history(history).on_event(|event| show(event.kind));
        history = match run.await {
            Ok(outcome) => outcome.messages,
            Err(error) => {
                eprintln!("error: {error}");
                status = ExitCode::FAILURE;
                error.run.messages
            }
        };
        println!();
        save(&args.history, &history)?;
    }
    Ok(status)
}

/// The next line that is not blank.
fn prompt() -> io::Result<Option<String>> {
    print!("> ");
    io::stdout().flush()?;
    io::stdin().lines().find(|line| !line.as_ref().is_ok_and(|it| it.trim().is_empty())).transpose()
}

fn show(event: EventKind) {
    match event {
        EventKind::Text { text, .. } => print!("{text}"),
        EventKind::Searched { query, found, .. } => println!("[search {query:?} finds {found:?}]"),
        EventKind::CallStarted { tool, arguments, .. } => println!("[call {tool} {arguments}]"),
        EventKind::Notice { message, .. } => println!("[{message}]"),
        _ => {}
    }
    io::stdout().flush().ok();
}

fn load(path: &Path) -> Result<Vec<Message>, BoxError> {
    let unusable = |cause: &dyn std::fmt::Display| {
        format!("{} holds no conversation: {cause}; give another --history", path.display()).into()
    };
    match fs::read(path) {
        Ok(bytes) => serde_json::from_slice(&bytes)
            .map(|History(messages)| messages)
            .map_err(|error| unusable(&error)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        Err(error) => Err(unusable(&error)),
    }
}

/// Renames a finished file into place, so that a crash leaves the last conversation whole.
fn save(path: &Path, history: &[Message]) -> Result<(), BoxError> {
    let write = || -> io::Result<fs::File> {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
        file.write_all(&serde_json::to_vec(&History(history.to_vec()))?)?;
        Ok(file.persist(path)?)
    };
    write().map(drop).map_err(|cause| {
        format!("cannot write {}: {}; give another --history", path.display(), cause.kind()).into()
    })
}
