// @generated as desk.rs by `cargo xtask gen` from `test_design`. Do not edit.

//! The toolset `desk`.
//!
//! A service desk.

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
pub const NAME: &str = "desk";

/// The declared version.
pub const VERSION: Option<&str> = Some("1.0.0");

include!("desk.contract.rs");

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
    /// `desk.refund`
    Refund,
    /// `desk.report`
    Report,
    /// `desk.chart`
    Chart,
    /// `desk.photo`
    Photo,
}

impl Tool {
    /// Every tool, in declared order.
    pub const ALL: &'static [Self] = &[
        Self::Refund,
        Self::Report,
        Self::Chart,
        Self::Photo,
    ];
}

impl Tool {
    /// Its local name.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Refund => "refund",
            Self::Report => "report",
            Self::Chart => "chart",
            Self::Photo => "photo",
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

/// The arguments of `desk.refund`.
pub type RefundArgs = test_design::desk::Refund;

/// The result of `desk.refund`.
pub type RefundResult = u128;

/// The arguments of `desk.report`.
pub type ReportArgs = test_design::desk::Report;

/// The result of `desk.report`.
pub type ReportResult = String;

/// The result of `desk.chart`.
pub type ChartResult = String;

/// The result of `desk.photo`.
pub type PhotoResult = toolwright::Content;

/// The tools' code. Write each method as an `async fn`.
pub trait Handler: Send + Sync + 'static {
    /// Refund an order, and give the cents.
    fn refund(
        &self,
        cx: &Context,
        args: test_design::desk::Refund,
    ) -> impl Future<Output = Result<u128, ToolError>> + Send;
    /// Report on a time, and give the call's id.
    fn report(
        &self,
        cx: &Context,
        args: test_design::desk::Report,
    ) -> impl Future<Output = Result<String, ToolError>> + Send;
    /// Draw a chart, and give its title.
    fn chart(
        &self,
        cx: &Context,
    ) -> impl Future<Output = Result<Reply<String>, ToolError>> + Send;
    /// Take a photo.
    fn photo(
        &self,
        cx: &Context,
    ) -> impl Future<Output = Result<toolwright::Content, ToolError>> + Send;
}

impl<H: Handler> Handler for Arc<H> {
    fn refund(
        &self,
        cx: &Context,
        args: test_design::desk::Refund,
    ) -> impl Future<Output = Result<u128, ToolError>> + Send {
        H::refund(self, cx, args)
    }
    fn report(
        &self,
        cx: &Context,
        args: test_design::desk::Report,
    ) -> impl Future<Output = Result<String, ToolError>> + Send {
        H::report(self, cx, args)
    }
    fn chart(
        &self,
        cx: &Context,
    ) -> impl Future<Output = Result<Reply<String>, ToolError>> + Send {
        H::chart(self, cx)
    }
    fn photo(
        &self,
        cx: &Context,
    ) -> impl Future<Output = Result<toolwright::Content, ToolError>> + Send {
        H::photo(self, cx)
    }
}

/// Joins a handler to the contract.
pub fn service<H: Handler>(handler: H) -> Result<Service, RegisterError> {
    COMPILED
        .serve(
            handler,
            |handler, call| match call.name() {
                "refund" => call.plain(|cx, args| H::refund(handler, cx, args)),
                "report" => call.plain(|cx, args| H::report(handler, cx, args)),
                "chart" => call.reply(|cx, private::NoArgs {}| H::chart(handler, cx)),
                "photo" => call.plain(|cx, private::NoArgs {}| H::photo(handler, cx)),
                _ => call.unknown(),
            },
        )
}

/// What can run this toolset for an agent: a [`Handler`], or a [`Service`] with its contract.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not run the toolset `desk`; implement its `Handler`"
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
    /// Refund an order, and give the cents.
    pub async fn refund(
        &self,
        cx: &Context,
        args: &test_design::desk::Refund,
    ) -> Result<u128, CallError>
    where
        for<'a> test_design::desk::Refund: Serialize,
        for<'a> u128: Deserialize<'a>,
    {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::Refund.spec(), arguments, cx).await
    }
    /// Report on a time, and give the call's id.
    pub async fn report(
        &self,
        cx: &Context,
        args: &test_design::desk::Report,
    ) -> Result<String, CallError>
    where
        for<'a> test_design::desk::Report: Serialize,
        for<'a> String: Deserialize<'a>,
    {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::Report.spec(), arguments, cx).await
    }
    /// Draw a chart, and give its title.
    pub async fn chart(&self, cx: &Context) -> Result<Reply<String>, CallError>
    where
        for<'a> String: Deserialize<'a>,
    {
        let arguments = Json::encode(&private::NoArgs {});
        private::call(&self.0, Tool::Chart.spec(), arguments, cx).await
    }
    /// Take a photo.
    pub async fn photo(&self, cx: &Context) -> Result<toolwright::Content, CallError>
    where
        for<'a> toolwright::Content: Deserialize<'a>,
    {
        let arguments = Json::encode(&private::NoArgs {});
        private::call_plain(&self.0, Tool::Photo.spec(), arguments, cx).await
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("toolset", &NAME).finish_non_exhaustive()
    }
}

type Declared = test_design::desk::Desk;

/// Whether the declaration is still what this module was made from.
pub(super) const FITS: bool = toolwright::__private::fits::<Declared>(&[
    "desk 1.0.0",

    "refund(Refund) -> u128",

    "report(Report) -> String",

    "chart() -> String in a reply",

    "photo() -> toolwright::Content",
]);
