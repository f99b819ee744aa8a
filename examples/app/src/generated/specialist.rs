// @generated as specialist.rs by `cargo xtask gen` from `example_design`. Do not edit.

//! The agent `specialist`.
//!
//! Knows the returns policy.

use toolwright::{
    Agent,
    Planner,
    RegisterError,
    Run,
    Runtime,
    RuntimeBuilder,
    __private as private,
};

/// Its name in a runtime.
pub const NAME: &str = "specialist";

/// The ids of the compiled tools that the model finds through search.
pub const DEFERRED: &[&str] = &[];

/// What it is told, and which tools it has.
pub fn definition() -> Agent {
    private::definition::<Declared>()
}

/// Adds the agent to a runtime that is being set up.
pub fn register(
    builder: &mut RuntimeBuilder,
    planner: impl Planner,
) -> Result<(), RegisterError> {
    super::returns::COMPILED.verify()?;
    let services = [];
    builder.register(definition(), planner, services)
}

/// Starts runs and sessions of this agent.
#[derive(Clone, Debug)]
pub struct Client(toolwright::AgentClient);

impl Client {
    /// A client for a runtime that the agent is registered in.
    pub fn new(runtime: &Runtime) -> Self {
        Self(toolwright::AgentClient::new(runtime, NAME))
    }
    /// A run on a user's message. Await it to run it.
    pub fn run(&self, message: impl Into<String>) -> Run {
        self.0.run(message)
    }
    /// Calls the toolset `returns`, which this agent answers.
    pub fn returns(&self) -> super::returns::Client {
        super::returns::Client::new(self.0.runtime().exported(NAME))
    }
}

impl std::ops::Deref for Client {
    type Target = toolwright::AgentClient;
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

type Declared = example_design::support::Specialist;

/// Whether the declaration is still what this module was made from.
pub(super) const FITS: bool = toolwright::__private::fits::<Declared>(&[
    "specialist",

    "export Returns",
]);
