// @generated as orders.rs by `cargo xtask gen` from `example_design`. Do not edit.

//! The toolset `orders`.
//!
//! The signed-in customer's orders.

use std::{collections::BTreeMap, future::Future, sync::Arc};
use toolwright::__private::{self as private, serde::{Deserialize, Serialize}};
use toolwright::serde_json::{Map, Number, Value};
use toolwright::{CallError, Content, Context, Executor, Json, RegisterError, Reply};
use toolwright::{Service, ToolError, ToolId, ToolSpec, ToolsetSpec};

/// The first half of each tool's id.
pub const NAME: &str = "orders";

/// The declared version.
pub const VERSION: Option<&str> = Some("1.0.0");

/// The fingerprint of the tools alone.
pub const TOOLS_FINGERPRINT: &str = "fdcfd0d19f51ccc5f9d228b8ed43223ad18526e2cec5667c73fff13c941c4db7";

/// The fingerprint of the tools with the toolset's description and tags.
pub const FINGERPRINT: &str = "4b73468852d2518173c04442ed8d4caa16ad18b546d5c62d9facbdf1dd13522a";

pub(super) static COMPILED: private::Compiled = private::Compiled::new(
    include_str!("orders.json"),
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
    /// `orders.list`
    List,
    /// `orders.more`
    More,
    /// `orders.refund`
    Refund,
}

impl Tool {
    /// Every tool, in declared order.
    pub const ALL: &'static [Self] = &[Self::List, Self::More, Self::Refund];
    /// Its local name.
    pub const fn name(self) -> &'static str {
        match self {
            Self::List => "list",
            Self::More => "more",
            Self::Refund => "refund",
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
>>::To as private::Link<0>>::To;

/// The arguments of `orders.list`.
pub type ListArgs = <Declared as private::Types<{ private::key("list") }>>::Args;

/// The result of `orders.list`.
pub type ListResult = <Declared as private::Types<{ private::key("list") }>>::Result;

/// The arguments of `orders.more`.
pub type MoreArgs = <Declared as private::Types<{ private::key("more") }>>::Args;

/// The result of `orders.more`.
pub type MoreResult = <Declared as private::Types<{ private::key("more") }>>::Result;

/// The arguments of `orders.refund`.
pub type RefundArgs = <Declared as private::Types<{ private::key("refund") }>>::Args;

/// The result of `orders.refund`.
pub type RefundResult = <Declared as private::Types<{ private::key("refund") }>>::Result;

/// The server-only data of `orders.refund`.
pub type RefundData = <Declared as private::Types<{ private::key("refund") }>>::Data;

/// The tools' code. Write each method as an `async fn`.
pub trait Handler: Send + Sync + 'static {
    /// List the customer's orders, oldest first.
    fn list(
        &self,
        cx: &Context,
        args: ListArgs,
    ) -> impl Future<Output = Result<Reply<ListResult>, ToolError>> + Send;
    /// Get the next page of orders.
    fn more(
        &self,
        cx: &Context,
        args: MoreArgs,
    ) -> impl Future<Output = Result<Reply<MoreResult>, ToolError>> + Send;
    /// Pay money back for an order.
    fn refund(
        &self,
        cx: &Context,
        args: RefundArgs,
    ) -> impl Future<Output = Result<Reply<RefundResult, RefundData>, ToolError>> + Send;
}

/// Joins a handler to the contract. It fails if a type has changed since generation.
pub fn service<H: Handler>(handler: H) -> Result<Service, RegisterError> {
    COMPILED
        .serve(
            handler,
            |handler, call| match call.name() {
                "list" => call.reply(|cx, args| H::list(handler, cx, args)),
                "more" => call.reply(|cx, args| H::more(handler, cx, args)),
                "refund" => call.reply(|cx, args| H::refund(handler, cx, args)),
                _ => call.unknown(),
            },
        )
}

/// What can run this toolset for an agent: a [`Handler`], or a [`Service`] with its contract.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not run the toolset `orders`; implement its `Handler`"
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
    /// List the customer's orders, oldest first.
    pub async fn list(
        &self,
        cx: &Context,
        args: &ListArgs,
    ) -> Result<Reply<ListResult>, CallError>
    where
        for<'a> ListArgs: Serialize,
        for<'a> ListResult: Deserialize<'a>,
    {
        private::call(&self.0, Tool::List.spec(), Json::encode(args), cx).await
    }
    /// Get the next page of orders.
    pub async fn more(
        &self,
        cx: &Context,
        args: &MoreArgs,
    ) -> Result<Reply<MoreResult>, CallError>
    where
        for<'a> MoreArgs: Serialize,
        for<'a> MoreResult: Deserialize<'a>,
    {
        private::call(&self.0, Tool::More.spec(), Json::encode(args), cx).await
    }
    /// Pay money back for an order.
    pub async fn refund(
        &self,
        cx: &Context,
        args: &RefundArgs,
    ) -> Result<Reply<RefundResult, RefundData>, CallError>
    where
        for<'a> RefundArgs: Serialize,
        for<'a> RefundResult: Deserialize<'a>,
        for<'a> RefundData: Deserialize<'a>,
    {
        private::call(&self.0, Tool::Refund.spec(), Json::encode(args), cx).await
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("toolset", &NAME).finish_non_exhaustive()
    }
}
