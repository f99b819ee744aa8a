// @generated as records.rs by `cargo xtask gen` from `test_design`. Do not edit.

//! The toolset `records`.

use std::future::Future;
use std::sync::Arc;
use toolwright::{
    CallError,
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
use toolwright::__private::serde::{Deserialize, Serialize};

/// The first half of each tool's id.
pub const NAME: &str = "records";

/// The declared version.
pub const VERSION: Option<&str> = None;

include!("records.contract.rs");

pub(super) static COMPILED: private::Compiled = private::Compiled::new(
    CONTRACT,
    FINGERPRINT,
    Some(<Declared as private::Declared>::declaration),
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
    /// `records.search`
    Search,
}

impl Tool {
    /// Every tool, in declared order.
    pub const ALL: &'static [Self] = &[
        Self::Search,
    ];
}

impl Tool {
    /// Its local name.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Search => "search",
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

/// The arguments of `records.search`.
pub type SearchArgs = test_design::typical::Search;

/// The result of `records.search`.
pub type SearchResult = test_design::typical::Hits;

/// The tools' code. Write each method as an `async fn`.
pub trait Handler: Send + Sync + 'static {
    /// Search records by text.
    fn search(
        &self,
        cx: &Context,
        args: test_design::typical::Search,
    ) -> impl Future<Output = Result<test_design::typical::Hits, ToolError>> + Send;
}

impl<H: Handler> Handler for Arc<H> {
    fn search(
        &self,
        cx: &Context,
        args: test_design::typical::Search,
    ) -> impl Future<Output = Result<test_design::typical::Hits, ToolError>> + Send {
        H::search(self, cx, args)
    }
}

/// Joins a handler to the contract.
pub fn service<H: Handler>(handler: H) -> Result<Service, RegisterError> {
    COMPILED
        .serve(
            handler,
            |handler, call| match call.name() {
                "search" => call.plain(|cx, args| H::search(handler, cx, args)),
                _ => call.unknown(),
            },
        )
}

/// What can run this toolset for an agent: a [`Handler`], or a [`Service`] with its contract.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not run the toolset `records`; implement its `Handler`"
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
    /// Search records by text.
    pub async fn search(
        &self,
        cx: &Context,
        args: &test_design::typical::Search,
    ) -> Result<test_design::typical::Hits, CallError>
    where
        for<'a> test_design::typical::Search: Serialize,
        for<'a> test_design::typical::Hits: Deserialize<'a>,
    {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::Search.spec(), arguments, cx).await
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("toolset", &NAME).finish_non_exhaustive()
    }
}

type Declared = test_design::typical::Records;

/// Whether the declaration is still what this module was made from.
pub(super) const FITS: bool = toolwright::__private::fits::<Declared>(&[
    "records",

    "search(Search) -> Hits",
]);
