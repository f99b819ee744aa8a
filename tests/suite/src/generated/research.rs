// @generated as research.rs by `cargo xtask gen` from `test_design`. Do not edit.

//! The toolset `research`.
//!
//! What the researcher answers.

use std::{collections::BTreeMap, future::Future, sync::Arc};
use toolwright::__private::{self as private, serde::{Deserialize, Serialize}};
use toolwright::serde_json::{Map, Number, Value};
use toolwright::{CallError, Content, Context, Executor, Json, RegisterError, Reply};
use toolwright::{Service, ToolError, ToolId, ToolSpec, ToolsetSpec};

/// The first half of each tool's id.
pub const NAME: &str = "research";

/// The declared version.
pub const VERSION: Option<&str> = None;

/// The fingerprint of the tools alone.
pub const TOOLS_FINGERPRINT: &str = "245e88db2c536dd74c9c959d862b67f78eb72696a3f3ac1bb446dc4c8fe26caa";

/// The fingerprint of the tools with the toolset's description and tags.
pub const FINGERPRINT: &str = "278446d3da813fd916ae42aa566a091f5f2c97a381e203d252f155f768f8489b";

pub(super) static COMPILED: private::Compiled = private::Compiled::new(
    include_str!("research.json"),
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
    /// `research.investigate`
    Investigate,
}

impl Tool {
    /// Every tool, in declared order.
    pub const ALL: &'static [Self] = &[Self::Investigate];
    /// Its local name.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Investigate => "investigate",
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

type Declared = <<::test_design::Design as private::Link<
    1,
>>::To as private::Link<0>>::To;

/// The arguments of `research.investigate`.
pub type InvestigateArgs = <Declared as private::Types<
    { private::key("investigate") },
>>::Args;

/// The result of `research.investigate`.
pub type InvestigateResult = <Declared as private::Types<
    { private::key("investigate") },
>>::Result;

/// The tools' code. Write each method as an `async fn`.
pub trait Handler: Send + Sync + 'static {
    /// Look into a topic.
    fn investigate(
        &self,
        cx: &Context,
        args: InvestigateArgs,
    ) -> impl Future<Output = Result<InvestigateResult, ToolError>> + Send;
}

/// Joins a handler to the contract. It fails if a type has changed since generation.
pub fn service<H: Handler>(handler: H) -> Result<Service, RegisterError> {
    COMPILED
        .serve(
            handler,
            |handler, call| match call.name() {
                "investigate" => call.plain(|cx, args| H::investigate(handler, cx, args)),
                _ => call.unknown(),
            },
        )
}

/// What can run this toolset for an agent: a [`Handler`], or a [`Service`] with its contract.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not run the toolset `research`; implement its `Handler`"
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
    /// Look into a topic.
    pub async fn investigate(
        &self,
        cx: &Context,
        args: &InvestigateArgs,
    ) -> Result<InvestigateResult, CallError>
    where
        for<'a> InvestigateArgs: Serialize,
        for<'a> InvestigateResult: Deserialize<'a>,
    {
        private::call_plain(&self.0, Tool::Investigate.spec(), Json::encode(args), cx)
            .await
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("toolset", &NAME).finish_non_exhaustive()
    }
}
