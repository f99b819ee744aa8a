// @generated as desk.rs by `cargo xtask gen` from `test_design`. Do not edit.

//! The toolset `desk`.
//!
//! A service desk.

use std::{collections::BTreeMap, future::Future, sync::Arc};
use toolwright::__private::{self as private, serde::{Deserialize, Serialize}};
use toolwright::serde_json::{Map, Number, Value};
use toolwright::{CallError, Content, Context, Executor, Json, RegisterError, Reply};
use toolwright::{Service, ToolError, ToolId, ToolSpec, ToolsetSpec};

/// The first half of each tool's id.
pub const NAME: &str = "desk";

/// The declared version.
pub const VERSION: Option<&str> = Some("1.0.0");

/// The fingerprint of the tools alone.
pub const TOOLS_FINGERPRINT: &str = "a47b1f68602c8c603d38cd0110807c25a8b7156bb57a2afbf86d6ce954605704";

/// The fingerprint of the tools with the toolset's description and tags.
pub const FINGERPRINT: &str = "773ffd3d0fb21c33395afa441adde8baaff54e67ca6eb15d98fa302023b49003";

pub(super) static COMPILED: private::Compiled = private::Compiled::new(
    include_str!("desk.json"),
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

type Declared = <::test_design::Design as private::Link<8>>::To;

/// The arguments of `desk.refund`.
pub type RefundArgs = <Declared as private::Types<{ private::key("refund") }>>::Args;

/// The result of `desk.refund`.
pub type RefundResult = <Declared as private::Types<{ private::key("refund") }>>::Result;

/// The arguments of `desk.report`.
pub type ReportArgs = <Declared as private::Types<{ private::key("report") }>>::Args;

/// The result of `desk.report`.
pub type ReportResult = <Declared as private::Types<{ private::key("report") }>>::Result;

/// The result of `desk.chart`.
pub type ChartResult = <Declared as private::Types<{ private::key("chart") }>>::Result;

/// The result of `desk.photo`.
pub type PhotoResult = <Declared as private::Types<{ private::key("photo") }>>::Result;

/// The tools' code. Write each method as an `async fn`.
pub trait Handler: Send + Sync + 'static {
    /// Refund an order, and give the cents.
    fn refund(
        &self,
        cx: &Context,
        args: RefundArgs,
    ) -> impl Future<Output = Result<RefundResult, ToolError>> + Send;
    /// Report on a time, and give the call's id.
    fn report(
        &self,
        cx: &Context,
        args: ReportArgs,
    ) -> impl Future<Output = Result<ReportResult, ToolError>> + Send;
    /// Draw a chart, and give its title.
    fn chart(
        &self,
        cx: &Context,
    ) -> impl Future<Output = Result<Reply<ChartResult>, ToolError>> + Send;
    /// Take a photo.
    fn photo(
        &self,
        cx: &Context,
    ) -> impl Future<Output = Result<PhotoResult, ToolError>> + Send;
}

/// Joins a handler to the contract. It fails if a type has changed since generation.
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
        args: &RefundArgs,
    ) -> Result<RefundResult, CallError>
    where
        for<'a> RefundArgs: Serialize,
        for<'a> RefundResult: Deserialize<'a>,
    {
        private::call_plain(&self.0, Tool::Refund.spec(), Json::encode(args), cx).await
    }
    /// Report on a time, and give the call's id.
    pub async fn report(
        &self,
        cx: &Context,
        args: &ReportArgs,
    ) -> Result<ReportResult, CallError>
    where
        for<'a> ReportArgs: Serialize,
        for<'a> ReportResult: Deserialize<'a>,
    {
        private::call_plain(&self.0, Tool::Report.spec(), Json::encode(args), cx).await
    }
    /// Draw a chart, and give its title.
    pub async fn chart(&self, cx: &Context) -> Result<Reply<ChartResult>, CallError>
    where
        for<'a> ChartResult: Deserialize<'a>,
    {
        private::call(&self.0, Tool::Chart.spec(), Json::encode(&private::NoArgs {}), cx)
            .await
    }
    /// Take a photo.
    pub async fn photo(&self, cx: &Context) -> Result<PhotoResult, CallError>
    where
        for<'a> PhotoResult: Deserialize<'a>,
    {
        private::call_plain(
                &self.0,
                Tool::Photo.spec(),
                Json::encode(&private::NoArgs {}),
                cx,
            )
            .await
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("toolset", &NAME).finish_non_exhaustive()
    }
}
