// @generated as researcher.rs by `cargo xtask gen` from `test_design`. Do not edit.

//! The agent `researcher`.
//!
//! Answers for others.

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
pub const NAME: &str = "researcher";

/// The ids of the compiled tools that the model finds through search.
pub const DEFERRED: &[&str] = &[];

/// What it is told, and which tools it has.
pub fn definition() -> Agent {
    private::definition::<Declared>()
}

/// A handler or a service for each toolset that it uses and no agent answers.
pub struct Handlers<LabProvider: super::lab::Provider> {
    /// Runs the toolset `lab`.
    pub lab: LabProvider,
}

/// Adds the agent to a runtime that is being set up.
pub fn register<LabProvider: super::lab::Provider>(
    builder: &mut RuntimeBuilder,
    planner: impl Planner,
    handlers: Handlers<LabProvider>,
) -> Result<(), RegisterError> {
    super::research::COMPILED.verify()?;
    let services = [super::lab::Provider::into_service(handlers.lab)?];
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
    /// Calls the toolset `research`, which this agent answers.
    pub fn research(&self) -> super::research::Client {
        super::research::Client::new(self.0.runtime().exported(NAME))
    }
}

impl std::ops::Deref for Client {
    type Target = toolwright::AgentClient;
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

type Declared = test_design::lab::Researcher;

/// Whether the declaration is still what this module was made from.
pub(super) const FITS: bool = toolwright::__private::fits::<Declared>(&[
    "researcher",

    "use Lab",

    "Only(add)",

    "Only(act)",

    "Only(look)",

    "Only(delete)",

    "Only(account)",

    "export Research",
]);
