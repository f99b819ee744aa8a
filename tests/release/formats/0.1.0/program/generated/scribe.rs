// @generated as scribe.rs by `cargo xtask gen` from `formats::program_0_1_0::design`. Do not edit.

//! The agent `scribe`.
//!
//! Answers for others.

use toolwright::registry::Wanted;
use toolwright::{
    Agent, Confirmation, Planner, RegisterError, Run, Runtime, RuntimeBuilder, Use,
};

/// Its name in a runtime.
pub const NAME: &str = "scribe";

/// The ids of the compiled tools that the model finds through search.
pub const DEFERRED: &[&str] = &[];

/// What it is told, and which tools it has.
pub fn definition() -> Agent {
    let mut agent = Agent::new(NAME);
    agent.description = String::from("Answers for others.");
    agent.instructions = String::from("");
    agent = agent
        .uses(
            Use::registry(
                    super::company::NAME,
                    Wanted::Pin("orders".into(), "^1".into()),
                )
                .defer_all()
                .confirm_all(),
        );
    agent = agent.exports(super::drafts::spec().clone());
    agent
}

/// Adds the agent to a runtime that is being set up.
pub fn register(
    builder: &mut RuntimeBuilder,
    planner: impl Planner,
) -> Result<(), RegisterError> {
    super::drafts::COMPILED.verify()?;
    let services = [];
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
    /// Calls the toolset `drafts`, which this agent answers.
    pub fn drafts(&self) -> super::drafts::Client {
        super::drafts::Client::new(self.0.exported(NAME))
    }
}
