// @generated as reader.rs by `cargo xtask gen` from `test_design`. Do not edit.

//! The agent `reader`.
//!
//! Has two tools called `find`.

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
pub const NAME: &str = "reader";

/// The ids of the compiled tools that the model finds through search.
pub const DEFERRED: &[&str] = &[
    "wiki.get-item",
    "tickets.find",
];

/// What it is told, and which tools it has.
pub fn definition() -> Agent {
    private::definition::<Declared>()
}

/// A handler or a service for each toolset that it uses and no agent answers.
pub struct Handlers<
    WikiProvider: super::wiki::Provider,
    TicketsProvider: super::tickets::Provider,
> {
    /// Runs the toolset `wiki`.
    pub wiki: WikiProvider,
    /// Runs the toolset `tickets`.
    pub tickets: TicketsProvider,
}

/// Adds the agent to a runtime that is being set up.
pub fn register<
    WikiProvider: super::wiki::Provider,
    TicketsProvider: super::tickets::Provider,
>(
    builder: &mut RuntimeBuilder,
    planner: impl Planner,
    handlers: Handlers<WikiProvider, TicketsProvider>,
) -> Result<(), RegisterError> {
    let services = [
        super::wiki::Provider::into_service(handlers.wiki)?,
        super::tickets::Provider::into_service(handlers.tickets)?,
    ];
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
}

impl std::ops::Deref for Client {
    type Target = toolwright::AgentClient;
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

type Declared = test_design::sources::Reader;

/// Whether the declaration is still what this module was made from.
pub(super) const FITS: bool = toolwright::__private::fits::<Declared>(&[
    "reader",

    "use Wiki",

    "Deferred(get-item)",

    "use Tickets",

    "Deferred()",
]);
