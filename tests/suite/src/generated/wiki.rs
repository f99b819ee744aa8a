// @generated as wiki.rs by `cargo xtask gen` from `test_design`. Do not edit.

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
pub const TOOLS_FINGERPRINT: &str = "79be19d42f14fa4c70312618fb7a8f644ee1e14f8a243d8b168aee173a389afb";

/// The fingerprint of the tools with the toolset's description and tags.
pub const FINGERPRINT: &str = "7a9bef3ecfe6f246d4e459845492c5ce6316df00456ce10df9b6c6e11c924bdd";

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
    /// `wiki.find`
    Find,
    /// `wiki.get-item`
    GetItemX45dcbb6d,
    /// `wiki.get_item`
    GetItem,
}

impl Tool {
    /// Every tool, in declared order.
    pub const ALL: &'static [Self] = &[
        Self::Find,
        Self::GetItemX45dcbb6d,
        Self::GetItem,
    ];
    /// Its local name.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Find => "find",
            Self::GetItemX45dcbb6d => "get-item",
            Self::GetItem => "get_item",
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

/// The arguments of `wiki.find`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(crate = "toolwright::__private::serde")]
pub struct FindArgs {
    /// The field "either".
    #[serde(
        default,
        skip_serializing_if = "Option::is_none",
        deserialize_with = "private::present"
    )]
    pub either: Option<Value>,
    /// The field "limit".
    #[serde(
        default,
        skip_serializing_if = "Option::is_none",
        deserialize_with = "private::present"
    )]
    pub limit: Option<Option<i64>>,
    /// The field "pageTitle".
    #[serde(rename = "pageTitle")]
    pub page_title: String,
    /// The field "tree".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tree: Option<FindNode>,
    /// The field "type".
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    pub type_: Option<FindType>,
    /// Fields that the schema allows and does not name.
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

impl FindArgs {
    /// A value with only the required fields.
    pub fn new(page_title: impl Into<String>) -> Self {
        Self {
            either: None,
            limit: None,
            page_title: page_title.into(),
            tree: None,
            type_: None,
            other: Map::new(),
        }
    }
}

/// An object in a tool's schema.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(crate = "toolwright::__private::serde")]
pub struct FindNode {
    /// The field "next".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next: Option<Box<FindNode>>,
    /// Fields that the schema allows and does not name.
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

impl FindNode {
    /// A value with only the required fields.
    pub fn new() -> Self {
        Self {
            next: None,
            other: Map::new(),
        }
    }
}

/// One of a fixed set of words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(crate = "toolwright::__private::serde")]
pub enum FindType {
    /// "a-b"
    #[serde(rename = "a-b")]
    ABX4644883,
    /// "a_b"
    #[serde(rename = "a_b")]
    AB,
    /// "1"
    #[serde(rename = "1")]
    N1,
}

/// The result of `wiki.find`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(crate = "toolwright::__private::serde")]
pub struct FindResult {
    /// The field "echo".
    pub echo: Value,
    /// Fields that the schema allows and does not name.
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

impl FindResult {
    /// A value with only the required fields.
    pub fn new(echo: Value) -> Self {
        Self { echo, other: Map::new() }
    }
}

/// The arguments of `wiki.get-item`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(crate = "toolwright::__private::serde")]
pub struct GetItemX45dcbb6dArgs {
    /// Fields that the schema allows and does not name.
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

impl GetItemX45dcbb6dArgs {
    /// A value with only the required fields.
    pub fn new() -> Self {
        Self { other: Map::new() }
    }
}

/// The result of `wiki.get-item`.
pub type GetItemX45dcbb6dResult = Content;

/// The arguments of `wiki.get_item`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(crate = "toolwright::__private::serde")]
pub struct GetItemArgs {
    /// The field "id".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<i64>,
    /// Fields that the schema allows and does not name.
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

impl GetItemArgs {
    /// A value with only the required fields.
    pub fn new() -> Self {
        Self {
            id: None,
            other: Map::new(),
        }
    }
}

/// The result of `wiki.get_item`.
pub type GetItemResult = Content;

/// The tools' code. Write each method as an `async fn`.
pub trait Handler: Send + Sync + 'static {
    /// Find a page.
    ///
    /// indented, so not a doc test
    /// \`\`\`
    /// fenced
    /// \`\`\`
    fn find(
        &self,
        cx: &Context,
        args: FindArgs,
    ) -> impl Future<Output = Result<FindResult, ToolError>> + Send;
    /// The tool `get-item`.
    fn get_item_x45dcbb6d(
        &self,
        cx: &Context,
        args: GetItemX45dcbb6dArgs,
    ) -> impl Future<Output = Result<GetItemX45dcbb6dResult, ToolError>> + Send;
    /// A bare map.
    fn get_item(
        &self,
        cx: &Context,
        args: GetItemArgs,
    ) -> impl Future<Output = Result<GetItemResult, ToolError>> + Send;
}

/// Joins a handler to the contract. It fails if a type has changed since generation.
pub fn service<H: Handler>(handler: H) -> Result<Service, RegisterError> {
    COMPILED
        .serve(
            handler,
            |handler, call| match call.name() {
                "find" => call.plain(|cx, args| H::find(handler, cx, args)),
                "get-item" => {
                    call.plain(|cx, args| H::get_item_x45dcbb6d(handler, cx, args))
                }
                "get_item" => call.plain(|cx, args| H::get_item(handler, cx, args)),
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
    /// Find a page.
    ///
    /// indented, so not a doc test
    /// \`\`\`
    /// fenced
    /// \`\`\`
    pub async fn find(
        &self,
        cx: &Context,
        args: &FindArgs,
    ) -> Result<FindResult, CallError> {
        private::call_plain(&self.0, Tool::Find.spec(), Json::encode(args), cx).await
    }
    /// The tool `get-item`.
    pub async fn get_item_x45dcbb6d(
        &self,
        cx: &Context,
        args: &GetItemX45dcbb6dArgs,
    ) -> Result<GetItemX45dcbb6dResult, CallError> {
        private::call_plain(
                &self.0,
                Tool::GetItemX45dcbb6d.spec(),
                Json::encode(args),
                cx,
            )
            .await
    }
    /// A bare map.
    pub async fn get_item(
        &self,
        cx: &Context,
        args: &GetItemArgs,
    ) -> Result<GetItemResult, CallError> {
        private::call_plain(&self.0, Tool::GetItem.spec(), Json::encode(args), cx).await
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("toolset", &NAME).finish_non_exhaustive()
    }
}
