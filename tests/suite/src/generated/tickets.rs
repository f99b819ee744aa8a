// @generated as tickets.rs by `cargo xtask gen` from `test_design`. Do not edit.

//! The toolset `tickets`.

use std::{collections::BTreeMap, future::Future, sync::Arc};
use toolwright::__private::{self as private, serde::{Deserialize, Serialize}};
use toolwright::serde_json::{Map, Number, Value};
use toolwright::{CallError, Content, Context, Executor, Json, RegisterError, Reply};
use toolwright::{Service, ToolError, ToolId, ToolSpec, ToolsetSpec};

/// The first half of each tool's id.
pub const NAME: &str = "tickets";

/// The declared version.
pub const VERSION: Option<&str> = None;

/// The fingerprint of the tools alone.
pub const TOOLS_FINGERPRINT: &str = "2e31093590833c1498912ddbc8e1e9e1d9104bd9875cd4ef932bbef495dab4b8";

/// The fingerprint of the tools with the toolset's description and tags.
pub const FINGERPRINT: &str = "631c8555554e74255ea064680f3f6e156b6d90acc4c9be479a8a5d10d24c5caa";

pub(super) static COMPILED: private::Compiled = private::Compiled::new(
    include_str!("tickets.json"),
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
pub enum Tool {
    /// `tickets.find`
    Find,
}

impl Tool {
    /// Every tool, in declared order.
    pub const ALL: &'static [Self] = &[Self::Find];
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(crate = "toolwright::__private::serde")]
pub struct FindArgs {
    /// The field "number".
    pub number: i64,
}

impl FindArgs {
    /// A value with only the required fields.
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

/// Joins a handler to the contract. It fails if a type has changed since generation.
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
        private::call_plain(&self.0, Tool::Find.spec(), Json::encode(args), cx).await
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("toolset", &NAME).finish_non_exhaustive()
    }
}
