// @generated as returns.rs by `cargo xtask gen` from `example_design`. Do not edit.

//! The toolset `returns`.
//!
//! Rulings on the returns policy.

use std::{collections::BTreeMap, future::Future, sync::Arc};
use toolwright::__private::{self as private, serde::{Deserialize, Serialize}};
use toolwright::serde_json::{Map, Number, Value};
use toolwright::{CallError, Content, Context, Executor, Json, RegisterError, Reply};
use toolwright::{Service, ToolError, ToolId, ToolSpec, ToolsetSpec};

/// The first half of each tool's id.
pub const NAME: &str = "returns";

/// The declared version.
pub const VERSION: Option<&str> = None;

/// The fingerprint of the tools alone.
pub const TOOLS_FINGERPRINT: &str = "5b64e7ae5ddfee2d542447502134e867526870f0d1e7a89ea28be2b1294837ad";

/// The fingerprint of the tools with the toolset's description and tags.
pub const FINGERPRINT: &str = "a3986b0b4b9a649bf268412057e8c9a1b57459f34dfa71b3cf211ffdeb716b2b";

pub(super) static COMPILED: private::Compiled = private::Compiled::new(
    include_str!("returns.json"),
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
    /// `returns.assess`
    Assess,
}

impl Tool {
    /// Every tool, in declared order.
    pub const ALL: &'static [Self] = &[Self::Assess];
    /// Its local name.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Assess => "assess",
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

type Declared = <<::example_design::Design as private::Link<
    2,
>>::To as private::Link<1>>::To;

/// The arguments of `returns.assess`.
pub type AssessArgs = <Declared as private::Types<{ private::key("assess") }>>::Args;

/// The result of `returns.assess`.
pub type AssessResult = <Declared as private::Types<{ private::key("assess") }>>::Result;

/// The tools' code. Write each method as an `async fn`.
pub trait Handler: Send + Sync + 'static {
    /// Decide how much of an order is owed back.
    fn assess(
        &self,
        cx: &Context,
        args: AssessArgs,
    ) -> impl Future<Output = Result<AssessResult, ToolError>> + Send;
}

/// Joins a handler to the contract. It fails if a type has changed since generation.
pub fn service<H: Handler>(handler: H) -> Result<Service, RegisterError> {
    COMPILED
        .serve(
            handler,
            |handler, call| match call.name() {
                "assess" => call.plain(|cx, args| H::assess(handler, cx, args)),
                _ => call.unknown(),
            },
        )
}

/// What can run this toolset for an agent: a [`Handler`], or a [`Service`] with its contract.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not run the toolset `returns`; implement its `Handler`"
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
    /// Decide how much of an order is owed back.
    pub async fn assess(
        &self,
        cx: &Context,
        args: &AssessArgs,
    ) -> Result<AssessResult, CallError>
    where
        for<'a> AssessArgs: Serialize,
        for<'a> AssessResult: Deserialize<'a>,
    {
        private::call_plain(&self.0, Tool::Assess.spec(), Json::encode(args), cx).await
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("toolset", &NAME).finish_non_exhaustive()
    }
}
