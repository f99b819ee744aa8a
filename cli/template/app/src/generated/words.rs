// @generated as words.rs by `cargo xtask gen` from `design`. Do not edit.

//! The toolset `words`.
//!
//! Facts about text.

use std::{collections::BTreeMap, future::Future, sync::Arc};
use toolwright::__private::{self as private, serde::{Deserialize, Serialize}};
use toolwright::serde_json::{Map, Number, Value};
use toolwright::{CallError, Content, Context, Executor, Json, RegisterError, Reply};
use toolwright::{Service, ToolError, ToolId, ToolSpec, ToolsetSpec};

/// The first half of each tool's id.
pub const NAME: &str = "words";

/// The declared version.
pub const VERSION: Option<&str> = Some("1.0.0");

/// The fingerprint of the tools alone.
pub const TOOLS_FINGERPRINT: &str = "2a48b4fb76e3c16a423c7db945f355344051cbbf40f4e382d634fe59e8d74f95";

/// The fingerprint of the tools with the toolset's description and tags.
pub const FINGERPRINT: &str = "af712d243a9223d63262467226fca73de4f2898d1200734fc31b7e516a76a88c";

pub(super) static COMPILED: private::Compiled = private::Compiled::new(
    include_str!("words.json"),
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
    /// `words.count`
    Count,
}

impl Tool {
    /// Every tool, in declared order.
    pub const ALL: &'static [Self] = &[Self::Count];
    /// Its local name.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Count => "count",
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

type Declared = <<::design::Design as private::Link<0>>::To as private::Link<0>>::To;

/// The arguments of `words.count`.
pub type CountArgs = <Declared as private::Types<{ private::key("count") }>>::Args;

/// The result of `words.count`.
pub type CountResult = <Declared as private::Types<{ private::key("count") }>>::Result;

/// The tools' code. Write each method as an `async fn`.
pub trait Handler: Send + Sync + 'static {
    /// Count the words of a text.
    fn count(
        &self,
        cx: &Context,
        args: CountArgs,
    ) -> impl Future<Output = Result<CountResult, ToolError>> + Send;
}

/// Joins a handler to the contract. It fails if a type has changed since generation.
pub fn service<H: Handler>(handler: H) -> Result<Service, RegisterError> {
    COMPILED
        .serve(
            handler,
            |handler, call| match call.name() {
                "count" => call.plain(|cx, args| H::count(handler, cx, args)),
                _ => call.unknown(),
            },
        )
}

/// What can run this toolset for an agent: a [`Handler`], or a [`Service`] with its contract.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not run the toolset `words`; implement its `Handler`"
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
    /// Count the words of a text.
    pub async fn count(
        &self,
        cx: &Context,
        args: &CountArgs,
    ) -> Result<CountResult, CallError>
    where
        for<'a> CountArgs: Serialize,
        for<'a> CountResult: Deserialize<'a>,
    {
        private::call_plain(&self.0, Tool::Count.spec(), Json::encode(args), cx).await
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("toolset", &NAME).finish_non_exhaustive()
    }
}
