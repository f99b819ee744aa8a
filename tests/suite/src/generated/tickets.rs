// @generated as tickets.rs by `cargo xtask gen` from `test_design`. Do not edit.

//! The toolset `tickets`.

use std::future::Future;
use std::sync::Arc;
use toolwright::{
    CallError,
    Content,
    Context,
    Executor,
    Json,
    RegisterError,
    Service,
    ToolError,
    ToolId,
    ToolSpec,
    ToolsetSpec,
    __private as private,
};

/// The first half of each tool's id.
pub const NAME: &str = "tickets";

/// The declared version.
pub const VERSION: Option<&str> = None;

include!("tickets.contract.rs");

pub(super) static COMPILED: private::Compiled = private::Compiled::new(
    CONTRACT,
    FINGERPRINT,
    None,
);

/// The checked contract, with its validators.
pub fn spec() -> &'static ToolsetSpec {
    COMPILED.spec()
}

/// The full contract, as a fresh value.
pub fn contract() -> toolwright::contract::Toolset {
    spec().to_contract()
}

/// The tools' ids. Each converts into a [`ToolId`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(clippy::enum_variant_names)]
pub enum Tool {
    /// `tickets.find`
    Find,
}

impl Tool {
    /// Every tool, in declared order.
    pub const ALL: &'static [Self] = &[
        Self::Find,
    ];
}

impl Tool {
    /// Its local name.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Find => "find",
        }
    }
    /// Its checked contract.
    pub fn spec(self) -> &'static ToolSpec {
        &spec().tools()[self as usize]
    }
}

impl From<Tool> for ToolId {
    fn from(tool: Tool) -> Self {
        Self::new(NAME, tool.name())
    }
}

/// The arguments of `tickets.find`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct FindArgs {
    /// The field "number".
    pub number: i64,
}

impl FindArgs {
    /// A value with only the required fields, in the order of their names.
    pub fn new(number: i64) -> Self {
        Self { number }
    }
}

/// The result of `tickets.find`.
pub type FindResult = Content;

/// The tools' code. Write each method as an `async fn`.
pub trait Handler: Send + Sync + 'static {
    /// Find a ticket.
    fn find(
        &self,
        cx: &Context,
        args: FindArgs,
    ) -> impl Future<Output = Result<FindResult, ToolError>> + Send;
}

impl<H: Handler> Handler for Arc<H> {
    fn find(
        &self,
        cx: &Context,
        args: FindArgs,
    ) -> impl Future<Output = Result<FindResult, ToolError>> + Send {
        H::find(self, cx, args)
    }
}

/// Joins a handler to the contract.
pub fn service<H: Handler>(handler: H) -> Result<Service, RegisterError> {
    COMPILED
        .serve(
            handler,
            |handler, call| match call.name() {
                "find" => call.plain(|cx, args| H::find(handler, cx, args)),
                _ => call.unknown(),
            },
        )
}

/// What can run this toolset for an agent: a [`Handler`], or a [`Service`] with its contract.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not run the toolset `tickets`; implement its `Handler`"
)]
pub trait Provider {
    /// The service that runs it.
    fn into_service(self) -> Result<Service, RegisterError>;
}

impl<H: Handler> Provider for H {
    fn into_service(self) -> Result<Service, RegisterError> {
        service(self)
    }
}

impl Provider for Service {
    fn into_service(self) -> Result<Service, RegisterError> {
        COMPILED.accept(self)
    }
}

/// Calls the tools with types, and validates both ways.
#[derive(Clone)]
pub struct Client(Arc<dyn Executor>);

impl Client {
    /// A client that sends its calls to `executor`, such as a [`Service`].
    pub fn new(executor: impl Executor) -> Self {
        Self(Arc::new(executor))
    }
    /// Find a ticket.
    pub async fn find(
        &self,
        cx: &Context,
        args: &FindArgs,
    ) -> Result<FindResult, CallError> {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::Find.spec(), arguments, cx).await
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("toolset", &NAME).finish_non_exhaustive()
    }
}

type Declared = test_design::sources::Tickets;

/// Whether the declaration is still what this module was made from.
pub(super) const FITS: bool = toolwright::__private::fits::<Declared>(&[
    "tickets",

    "find db351ba8076f8540",
]);
