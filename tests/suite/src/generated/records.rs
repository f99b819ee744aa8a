// @generated as records.rs by `cargo xtask gen` from `test_design`. Do not edit.

//! The toolset `records`.

use std::{collections::BTreeMap, future::Future, sync::Arc};
use toolwright::__private::{self as private, serde::{Deserialize, Serialize}};
use toolwright::serde_json::{Map, Number, Value};
use toolwright::{CallError, Content, Context, Executor, Json, RegisterError, Reply};
use toolwright::{Service, ToolError, ToolId, ToolSpec, ToolsetSpec};

/// The first half of each tool's id.
pub const NAME: &str = "records";

/// The declared version.
pub const VERSION: Option<&str> = None;

/// The fingerprint of the tools alone.
pub const TOOLS_FINGERPRINT: &str = "dfa0afc398f0d560f0c56efa9f53b16183a19299a62f4c48b8d1561d20eba5f0";

/// The fingerprint of the tools with the toolset's description and tags.
pub const FINGERPRINT: &str = "c5d2fc1e8b0f1410bba8dd0ccc4044db21b4fc736e8af6fd72a996334f0bc472";

pub(super) static COMPILED: private::Compiled = private::Compiled::new(
    include_str!("records.json"),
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
pub enum Tool {
    /// `records.search`
    Search,
}

impl Tool {
    /// Every tool, in declared order.
    pub const ALL: &'static [Self] = &[Self::Search];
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

type Declared = <::test_design::Design as private::Link<7>>::To;

/// The arguments of `records.search`.
pub type SearchArgs = <Declared as private::Types<{ private::key("search") }>>::Args;

/// The result of `records.search`.
pub type SearchResult = <Declared as private::Types<{ private::key("search") }>>::Result;

/// The tools' code. Write each method as an `async fn`.
pub trait Handler: Send + Sync + 'static {
    /// Search records by text.
    fn search(
        &self,
        cx: &Context,
        args: SearchArgs,
    ) -> impl Future<Output = Result<SearchResult, ToolError>> + Send;
}

/// Joins a handler to the contract. It fails if a type has changed since generation.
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
        args: &SearchArgs,
    ) -> Result<SearchResult, CallError>
    where
        for<'a> SearchArgs: Serialize,
        for<'a> SearchResult: Deserialize<'a>,
    {
        private::call_plain(&self.0, Tool::Search.spec(), Json::encode(args), cx).await
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("toolset", &NAME).finish_non_exhaustive()
    }
}
