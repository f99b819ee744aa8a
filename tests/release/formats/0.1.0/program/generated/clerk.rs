// @generated as clerk.rs by `cargo xtask gen` from `formats::program_0_1_0::design`. Do not edit.

//! The agent `clerk`.
//!
//! Keeps notes.

use toolwright::registry::Wanted;
use toolwright::{
    Agent, Confirmation, Planner, RegisterError, Run, Runtime, RuntimeBuilder, Use,
};

/// Its name in a runtime.
pub const NAME: &str = "clerk";

/// The ids of the compiled tools that the model finds through search.
pub const DEFERRED: &[&str] = &["notes.find"];

/// What it is told, and which tools it has.
pub fn definition() -> Agent {
    let mut agent = Agent::new(NAME);
    agent.description = String::from("Keeps notes.");
    agent.instructions = String::from("Keep notes.");
    agent.limits.max_tool_calls = 8;
    agent.limits.time_budget = std::time::Duration::from_millis(120000);
    agent.discovery = true;
    agent = agent.uses(Use::toolset(super::notes::NAME).defer(["find"]));
    agent = agent
        .uses(
            Use::toolset(super::wiki::NAME)
                .only(["post"])
                .confirm("post", Confirmation::new(Some("Post {{ text }}?"), None)),
        );
    agent
}

/// A handler or a service for each toolset that it uses and no agent answers.
pub struct Handlers<
    NotesProvider: super::notes::Provider,
    WikiProvider: super::wiki::Provider,
> {
    /// Runs the toolset `notes`.
    pub notes: NotesProvider,
    /// Runs the toolset `wiki`.
    pub wiki: WikiProvider,
}

/// Adds the agent to a runtime that is being set up.
pub fn register<
    NotesProvider: super::notes::Provider,
    WikiProvider: super::wiki::Provider,
>(
    builder: &mut RuntimeBuilder,
    planner: impl Planner,
    handlers: Handlers<NotesProvider, WikiProvider>,
) -> Result<(), RegisterError> {
    let services = [
        super::notes::Provider::into_service(handlers.notes)?,
        super::wiki::Provider::into_service(handlers.wiki)?,
    ];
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
