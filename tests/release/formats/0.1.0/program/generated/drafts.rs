// @generated as drafts.rs by `cargo xtask gen` from `formats::program_0_1_0::design`. Do not edit.

//! The toolset `drafts`.
//!
//! What the scribe answers.

use std::{collections::BTreeMap, future::Future, sync::Arc};
use toolwright::__private::{self as private, serde::{Deserialize, Serialize}};
use toolwright::serde_json::{Map, Number, Value};
use toolwright::{CallError, Content, Context, Executor, Json, RegisterError, Reply};
use toolwright::{Service, ToolError, ToolId, ToolSpec, ToolsetSpec};

/// The first half of each tool's id.
pub const NAME: &str = "drafts";

/// The declared version.
pub const VERSION: Option<&str> = None;

/// The fingerprint of the tools alone.
pub const TOOLS_FINGERPRINT: &str = "0cf44905b089b04446ac69b088ebbb0541bb20199fb6c1f0e5612ce20f98d40d";

/// The fingerprint of the tools with the toolset's description and tags.
pub const FINGERPRINT: &str = "8257416b996c7457515c8763464cfaead91accf26c71a689e7e29584225a7b0a";

pub(super) static COMPILED: private::Compiled = private::Compiled::new(
    include_str!("drafts.json"),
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
    /// `drafts.polish`
    Polish,
}

impl Tool {
    /// Every tool, in declared order.
    pub const ALL: &'static [Self] = &[Self::Polish];
    /// Its local name.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Polish => "polish",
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

type Declared = <<crate::program_0_1_0::design::Design as private::Link<
    1,
>>::To as private::Link<1>>::To;

/// The arguments of `drafts.polish`.
pub type PolishArgs = <Declared as private::Types<{ private::key("polish") }>>::Args;

/// The result of `drafts.polish`.
pub type PolishResult = <Declared as private::Types<{ private::key("polish") }>>::Result;

/// The tools' code. Write each method as an `async fn`.
pub trait Handler: Send + Sync + 'static {
    /// Word a note better.
    fn polish(
        &self,
        cx: &Context,
        args: PolishArgs,
    ) -> impl Future<Output = Result<PolishResult, ToolError>> + Send;
}

/// Joins a handler to the contract. It fails if a type has changed since generation.
pub fn service<H: Handler>(handler: H) -> Result<Service, RegisterError> {
    COMPILED
        .serve(
            handler,
            |handler, call| match call.name() {
                "polish" => call.plain(|cx, args| H::polish(handler, cx, args)),
                _ => call.unknown(),
            },
        )
}

/// What can run this toolset for an agent: a [`Handler`], or a [`Service`] with its contract.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not run the toolset `drafts`; implement its `Handler`"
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
    /// Word a note better.
    pub async fn polish(
        &self,
        cx: &Context,
        args: &PolishArgs,
    ) -> Result<PolishResult, CallError>
    where
        for<'a> PolishArgs: Serialize,
        for<'a> PolishResult: Deserialize<'a>,
    {
        private::call_plain(&self.0, Tool::Polish.spec(), Json::encode(args), cx).await
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("toolset", &NAME).finish_non_exhaustive()
    }
}
