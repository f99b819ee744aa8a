// @generated as notes.rs by `cargo xtask gen` from `formats::program_0_1_0::design`. Do not edit.

//! The toolset `notes`.
//!
//! Notes.

use std::{collections::BTreeMap, future::Future, sync::Arc};
use toolwright::__private::{self as private, serde::{Deserialize, Serialize}};
use toolwright::serde_json::{Map, Number, Value};
use toolwright::{CallError, Content, Context, Executor, Json, RegisterError, Reply};
use toolwright::{Service, ToolError, ToolId, ToolSpec, ToolsetSpec};

/// The first half of each tool's id.
pub const NAME: &str = "notes";

/// The declared version.
pub const VERSION: Option<&str> = Some("1.0.0");

/// The fingerprint of the tools alone.
pub const TOOLS_FINGERPRINT: &str = "4c924ca427e8e37defe262b7eb3075f92199295b586d628b3f6c565fd931a07d";

/// The fingerprint of the tools with the toolset's description and tags.
pub const FINGERPRINT: &str = "4171a9c26bb31d8a4c289c6f985f4f1e626c45d6a97180561d976cc66ed4fc3e";

/// The registry that its provider publishes it to.
pub const PUBLISH_TO: toolwright::registry::Settings = super::company::SETTINGS;

pub(super) static COMPILED: private::Compiled = private::Compiled::new(
    include_str!("notes.json"),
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
    /// `notes.latest`
    Latest,
    /// `notes.find`
    Find,
}

impl Tool {
    /// Every tool, in declared order.
    pub const ALL: &'static [Self] = &[Self::Latest, Self::Find];
    /// Its local name.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Latest => "latest",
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

type Declared = <<crate::program_0_1_0::design::Design as private::Link<
    0,
>>::To as private::Link<0>>::To;

/// The result of `notes.latest`.
pub type LatestResult = <Declared as private::Types<{ private::key("latest") }>>::Result;

/// The arguments of `notes.find`.
pub type FindArgs = <Declared as private::Types<{ private::key("find") }>>::Args;

/// The result of `notes.find`.
pub type FindResult = <Declared as private::Types<{ private::key("find") }>>::Result;

/// The server-only data of `notes.find`.
pub type FindData = <Declared as private::Types<{ private::key("find") }>>::Data;

/// The tools' code. Write each method as an `async fn`.
pub trait Handler: Send + Sync + 'static {
    /// Give the latest note.
    fn latest(
        &self,
        cx: &Context,
    ) -> impl Future<Output = Result<LatestResult, ToolError>> + Send;
    /// Find notes.
    fn find(
        &self,
        cx: &Context,
        args: FindArgs,
    ) -> impl Future<Output = Result<Reply<FindResult, FindData>, ToolError>> + Send;
}

/// Joins a handler to the contract. It fails if a type has changed since generation.
pub fn service<H: Handler>(handler: H) -> Result<Service, RegisterError> {
    COMPILED
        .serve(
            handler,
            |handler, call| match call.name() {
                "latest" => call.plain(|cx, private::NoArgs {}| H::latest(handler, cx)),
                "find" => call.reply(|cx, args| H::find(handler, cx, args)),
                _ => call.unknown(),
            },
        )
}

/// What can run this toolset for an agent: a [`Handler`], or a [`Service`] with its contract.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not run the toolset `notes`; implement its `Handler`"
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
    /// Give the latest note.
    pub async fn latest(&self, cx: &Context) -> Result<LatestResult, CallError>
    where
        for<'a> LatestResult: Deserialize<'a>,
    {
        private::call_plain(
                &self.0,
                Tool::Latest.spec(),
                Json::encode(&private::NoArgs {}),
                cx,
            )
            .await
    }
    /// Find notes.
    pub async fn find(
        &self,
        cx: &Context,
        args: &FindArgs,
    ) -> Result<Reply<FindResult, FindData>, CallError>
    where
        for<'a> FindArgs: Serialize,
        for<'a> FindResult: Deserialize<'a>,
        for<'a> FindData: Deserialize<'a>,
    {
        private::call(&self.0, Tool::Find.spec(), Json::encode(args), cx).await
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("toolset", &NAME).finish_non_exhaustive()
    }
}
