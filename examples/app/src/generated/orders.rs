// @generated as orders.rs by `cargo xtask gen` from `example_design`. Do not edit.

//! The toolset `orders`.
//!
//! The signed-in customer's orders.

use std::future::Future;
use std::sync::Arc;
use toolwright::{
    CallError,
    Context,
    Executor,
    Json,
    RegisterError,
    Reply,
    Service,
    ToolError,
    ToolId,
    ToolSpec,
    ToolsetSpec,
    __private as private,
};
use toolwright::__private::serde::{Deserialize, Serialize};

/// The first half of each tool's id.
pub const NAME: &str = "orders";

/// The declared version.
pub const VERSION: Option<&str> = Some("1.0.0");

include!("orders.contract.rs");

pub(super) static COMPILED: private::Compiled = private::Compiled::new(
    CONTRACT,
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
#[allow(clippy::enum_variant_names)]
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
    pub const ALL: &'static [Self] = &[
        Self::List,
        Self::More,
        Self::Refund,
    ];
}

impl Tool {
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

/// The arguments of `orders.list`.
pub type ListArgs = example_design::support::Customer;

/// The result of `orders.list`.
pub type ListResult = Vec<example_design::support::Order>;

/// The arguments of `orders.more`.
pub type MoreArgs = example_design::support::Listing;

/// The result of `orders.more`.
pub type MoreResult = Vec<example_design::support::Order>;

/// The arguments of `orders.refund`.
pub type RefundArgs = example_design::support::Refund;

/// The result of `orders.refund`.
pub type RefundResult = example_design::support::Refunded;

/// The server-only data of `orders.refund`.
pub type RefundData = example_design::support::Receipt;

/// The tools' code. Write each method as an `async fn`.
pub trait Handler: Send + Sync + 'static {
    /// List the customer's orders, oldest first.
    fn list(
        &self,
        cx: &Context,
        args: example_design::support::Customer,
    ) -> impl Future<
        Output = Result<Reply<Vec<example_design::support::Order>>, ToolError>,
    > + Send;
    /// Get the next page of orders.
    fn more(
        &self,
        cx: &Context,
        args: example_design::support::Listing,
    ) -> impl Future<
        Output = Result<Reply<Vec<example_design::support::Order>>, ToolError>,
    > + Send;
    /// Pay money back for an order.
    fn refund(
        &self,
        cx: &Context,
        args: example_design::support::Refund,
    ) -> impl Future<
        Output = Result<
            Reply<example_design::support::Refunded, example_design::support::Receipt>,
            ToolError,
        >,
    > + Send;
}

impl<H: Handler> Handler for Arc<H> {
    fn list(
        &self,
        cx: &Context,
        args: example_design::support::Customer,
    ) -> impl Future<
        Output = Result<Reply<Vec<example_design::support::Order>>, ToolError>,
    > + Send {
        H::list(self, cx, args)
    }
    fn more(
        &self,
        cx: &Context,
        args: example_design::support::Listing,
    ) -> impl Future<
        Output = Result<Reply<Vec<example_design::support::Order>>, ToolError>,
    > + Send {
        H::more(self, cx, args)
    }
    fn refund(
        &self,
        cx: &Context,
        args: example_design::support::Refund,
    ) -> impl Future<
        Output = Result<
            Reply<example_design::support::Refunded, example_design::support::Receipt>,
            ToolError,
        >,
    > + Send {
        H::refund(self, cx, args)
    }
}

/// Joins a handler to the contract.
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
        args: &example_design::support::Customer,
    ) -> Result<Reply<Vec<example_design::support::Order>>, CallError>
    where
        for<'a> example_design::support::Customer: Serialize,
        for<'a> Vec<example_design::support::Order>: Deserialize<'a>,
    {
        let arguments = Json::encode(args);
        private::call(&self.0, Tool::List.spec(), arguments, cx).await
    }
    /// Get the next page of orders.
    pub async fn more(
        &self,
        cx: &Context,
        args: &example_design::support::Listing,
    ) -> Result<Reply<Vec<example_design::support::Order>>, CallError>
    where
        for<'a> example_design::support::Listing: Serialize,
        for<'a> Vec<example_design::support::Order>: Deserialize<'a>,
    {
        let arguments = Json::encode(args);
        private::call(&self.0, Tool::More.spec(), arguments, cx).await
    }
    /// Pay money back for an order.
    pub async fn refund(
        &self,
        cx: &Context,
        args: &example_design::support::Refund,
    ) -> Result<
        Reply<example_design::support::Refunded, example_design::support::Receipt>,
        CallError,
    >
    where
        for<'a> example_design::support::Refund: Serialize,
        for<'a> example_design::support::Refunded: Deserialize<'a>,
        for<'a> example_design::support::Receipt: Deserialize<'a>,
    {
        let arguments = Json::encode(args);
        private::call(&self.0, Tool::Refund.spec(), arguments, cx).await
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("toolset", &NAME).finish_non_exhaustive()
    }
}

type Declared = example_design::support::Orders;

/// Whether the declaration is still what this module was made from.
pub(super) const FITS: bool = toolwright::__private::fits::<Declared>(&[
    "orders 1.0.0",

    "list(Customer) -> Vec<Order> in a reply",

    "more(Listing) -> Vec<Order> in a reply, continued",

    "refund(Refund) -> Refunded in a reply with Receipt",
]);
