// @generated as wiki.rs by `cargo xtask gen` from `test_design`. Do not edit.

//! The toolset `wiki`.

use std::future::Future;
use std::sync::Arc;
use toolwright::{
    CallError,
    Content,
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
use toolwright::serde_json::{Map, Value};

/// The first half of each tool's id.
pub const NAME: &str = "wiki";

/// The declared version.
pub const VERSION: Option<&str> = None;

include!("wiki.contract.rs");

pub(super) static COMPILED: private::Compiled = private::Compiled::new(
    CONTRACT,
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
#[allow(clippy::enum_variant_names)]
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
}

impl Tool {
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
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct FindArgs {
    /// The field "pageTitle".
    #[json(rename = "pageTitle")]
    pub page_title: String,
    /// The field "type".
    #[json(rename = "type", optional)]
    pub type_: Option<FindType>,
    /// The field "limit".
    #[json(keeps_null)]
    pub limit: Option<Option<i64>>,
    /// The field "either".
    #[json(optional)]
    pub either: Option<FindEither>,
    /// The field "tree".
    #[json(optional)]
    pub tree: Option<Node>,
    /// Fields that the schema allows and does not name.
    #[json(rest)]
    pub other: Map<String, Value>,
}

impl FindArgs {
    /// A value with only the required fields, in the order of their names.
    pub fn new(page_title: impl Into<String>) -> Self {
        Self {
            page_title: page_title.into(),
            type_: None,
            limit: None,
            either: None,
            tree: None,
            other: Map::new(),
        }
    }
}

/// One of a fixed set of words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, private::Imported)]
pub enum FindType {
    /// "a-b"
    #[json(rename = "a-b")]
    ABX4644883,
    /// "a_b"
    #[json(rename = "a_b")]
    AB,
    /// "1"
    #[json(rename = "1")]
    N1,
}

/// One of several forms.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub enum FindEither {
    /// The form `String`.
    String(String),
    /// The form `Array`.
    Array(Vec<Value>),
}

/// An object in a tool's schema.
///
/// From the definition `Node`.
#[derive(Clone, Debug, Default, PartialEq, private::Imported)]
pub struct Node {
    /// The field "next".
    #[json(optional)]
    pub next: Option<Box<Node>>,
    /// Fields that the schema allows and does not name.
    #[json(rest)]
    pub other: Map<String, Value>,
}

impl Node {
    /// A value with only the required fields, in the order of their names.
    pub fn new() -> Self {
        Self {
            next: None,
            other: Map::new(),
        }
    }
}

/// The result of `wiki.find`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct FindResult {
    /// The field "echo".
    pub echo: Value,
    /// Fields that the schema allows and does not name.
    #[json(rest)]
    pub other: Map<String, Value>,
}

impl FindResult {
    /// A value with only the required fields, in the order of their names.
    pub fn new(echo: Value) -> Self {
        Self { echo, other: Map::new() }
    }
}

/// The arguments of `wiki.get-item`.
#[derive(Clone, Debug, Default, PartialEq, private::Imported)]
pub struct GetItemX45dcbb6dArgs {
    /// Fields that the schema allows and does not name.
    #[json(rest)]
    pub other: Map<String, Value>,
}

impl GetItemX45dcbb6dArgs {
    /// A value with only the required fields, in the order of their names.
    pub fn new() -> Self {
        Self { other: Map::new() }
    }
}

/// The result of `wiki.get-item`.
pub type GetItemX45dcbb6dResult = Content;

/// The arguments of `wiki.get_item`.
#[derive(Clone, Debug, Default, PartialEq, private::Imported)]
pub struct GetItemArgs {
    /// The field "id".
    #[json(optional)]
    pub id: Option<i64>,
    /// Fields that the schema allows and does not name.
    #[json(rest)]
    pub other: Map<String, Value>,
}

impl GetItemArgs {
    /// A value with only the required fields, in the order of their names.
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

impl<H: Handler> Handler for Arc<H> {
    fn find(
        &self,
        cx: &Context,
        args: FindArgs,
    ) -> impl Future<Output = Result<FindResult, ToolError>> + Send {
        H::find(self, cx, args)
    }
    fn get_item_x45dcbb6d(
        &self,
        cx: &Context,
        args: GetItemX45dcbb6dArgs,
    ) -> impl Future<Output = Result<GetItemX45dcbb6dResult, ToolError>> + Send {
        H::get_item_x45dcbb6d(self, cx, args)
    }
    fn get_item(
        &self,
        cx: &Context,
        args: GetItemArgs,
    ) -> impl Future<Output = Result<GetItemResult, ToolError>> + Send {
        H::get_item(self, cx, args)
    }
}

/// Joins a handler to the contract.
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
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::Find.spec(), arguments, cx).await
    }
    /// The tool `get-item`.
    pub async fn get_item_x45dcbb6d(
        &self,
        cx: &Context,
        args: &GetItemX45dcbb6dArgs,
    ) -> Result<GetItemX45dcbb6dResult, CallError> {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::GetItemX45dcbb6d.spec(), arguments, cx).await
    }
    /// A bare map.
    pub async fn get_item(
        &self,
        cx: &Context,
        args: &GetItemArgs,
    ) -> Result<GetItemResult, CallError> {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::GetItem.spec(), arguments, cx).await
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("toolset", &NAME).finish_non_exhaustive()
    }
}

type Declared = test_design::sources::Wiki;

/// Whether the declaration is still what this module was made from.
pub(super) const FITS: bool = toolwright::__private::fits::<Declared>(&[
    "wiki",

    "find 258edee88d7ebf70",

    "get-item 35250818217371fc",

    "get_item ea0900780afb3186",
]);
