// @generated as assistant.rs by `cargo xtask gen` from `example_design`. Do not edit.

//! The agent `assistant`.
//!
//! Answers questions about a folder.

use toolwright::registry::Wanted;
use toolwright::{
    Agent, Confirmation, Planner, RegisterError, Run, Runtime, RuntimeBuilder, Use,
};

/// Its name in a runtime.
pub const NAME: &str = "assistant";

/// The ids of the compiled tools that the model finds through search.
pub const DEFERRED: &[&str] = &["files.find_text", "files.count_lines"];

/// What it is told, and which tools it has.
pub fn definition() -> Agent {
    let mut agent = Agent::new(NAME);
    agent.description = String::from("Answers questions about a folder.");
    agent.instructions = String::from("Answer from the files. Say so when you cannot.");
    agent.limits.max_tool_calls = 8;
    agent.limits.time_budget = std::time::Duration::from_millis(120000);
    agent = agent
        .uses(Use::toolset(super::files::NAME).defer(["find_text", "count_lines"]));
    agent
}

/// A handler or a service for each toolset that it uses and no agent answers.
pub struct Handlers<FilesProvider: super::files::Provider> {
    /// Runs the toolset `files`.
    pub files: FilesProvider,
}

/// Adds the agent to a runtime that is being set up.
pub fn register<FilesProvider: super::files::Provider>(
    builder: &mut RuntimeBuilder,
    planner: impl Planner,
    handlers: Handlers<FilesProvider>,
) -> Result<(), RegisterError> {
    let services = [super::files::Provider::into_service(handlers.files)?];
    builder.register(definition(), planner, services)
}

/// Starts runs of this agent.
#[derive(Clone, Debug)]
pub struct Client(Runtime);

impl Client {
    /// A client for a runtime that the agent is registered in.
    pub fn new(runtime: &Runtime) -> Self {
        Self(runtime.clone())
    }
    /// A run on a user's message. Await it to run it.
    pub fn run(&self, message: impl Into<String>) -> Run {
        self.0.run(NAME, message)
    }
}
