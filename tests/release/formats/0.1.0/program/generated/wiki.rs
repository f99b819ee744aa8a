// @generated as wiki.rs by `cargo xtask gen` from `formats::program_0_1_0::design`. Do not edit.

//! The toolset `wiki`.

use std::{collections::BTreeMap, future::Future, sync::Arc};
use toolwright::__private::{self as private, serde::{Deserialize, Serialize}};
use toolwright::serde_json::{Map, Number, Value};
use toolwright::{CallError, Content, Context, Executor, Json, RegisterError, Reply};
use toolwright::{Service, ToolError, ToolId, ToolSpec, ToolsetSpec};

/// The first half of each tool's id.
pub const NAME: &str = "wiki";

/// The declared version.
pub const VERSION: Option<&str> = None;

/// The fingerprint of the tools alone.
pub const TOOLS_FINGERPRINT: &str = "0bfaa2d3f7884140295f80518f1de189f586737c4dc6da7cda34a21ed68a6015";

/// The fingerprint of the tools with the toolset's description and tags.
pub const FINGERPRINT: &str = "65a4cf3635aad0b95013eb5db1806138f8b32ea86e4192150103193b848e52e7";

pub(super) static COMPILED: private::Compiled = private::Compiled::new(
    include_str!("wiki.json"),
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
    /// `wiki.post`
    Post,
}

impl Tool {
    /// Every tool, in declared order.
    pub const ALL: &'static [Self] = &[Self::Post];
    /// Its local name.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Post => "post",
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

/// The arguments of `wiki.post`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(crate = "toolwright::__private::serde")]
pub struct PostArgs {
    /// The field "parent".
    #[serde(
        default,
        skip_serializing_if = "Option::is_none",
        deserialize_with = "private::present"
    )]
    pub parent: Option<Option<i64>>,
    /// The field "state".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<PostState>,
    /// The field "text".
    pub text: String,
    /// Fields that the schema allows and does not name.
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

impl PostArgs {
    /// A value with only the required fields.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            parent: None,
            state: None,
            text: text.into(),
            other: Map::new(),
        }
    }
}

/// One of a fixed set of words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(crate = "toolwright::__private::serde")]
pub enum PostState {
    /// "draft"
    #[serde(rename = "draft")]
    Draft,
    /// "final"
    #[serde(rename = "final")]
    Final,
}

/// The result of `wiki.post`.
pub type PostResult = Content;

/// The tools' code. Write each method as an `async fn`.
pub trait Handler: Send + Sync + 'static {
    /// Post a page.
    fn post(
        &self,
        cx: &Context,
        args: PostArgs,
    ) -> impl Future<Output = Result<PostResult, ToolError>> + Send;
}

/// Joins a handler to the contract. It fails if a type has changed since generation.
pub fn service<H: Handler>(handler: H) -> Result<Service, RegisterError> {
    COMPILED
        .serve(
            handler,
            |handler, call| match call.name() {
                "post" => call.plain(|cx, args| H::post(handler, cx, args)),
                _ => call.unknown(),
            },
        )
}

/// What can run this toolset for an agent: a [`Handler`], or a [`Service`] with its contract.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not run the toolset `wiki`; implement its `Handler`"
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
    /// Post a page.
    pub async fn post(
        &self,
        cx: &Context,
        args: &PostArgs,
    ) -> Result<PostResult, CallError> {
        private::call_plain(&self.0, Tool::Post.spec(), Json::encode(args), cx).await
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("toolset", &NAME).finish_non_exhaustive()
    }
}
