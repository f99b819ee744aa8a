// @generated as shapes.rs by `cargo xtask gen` from `test_design`. Do not edit.

//! The toolset `shapes`.
//!
//! Awkward tools. A description may hold */, "quotes", `ticks`, {braces} and \<tags>.

use std::future::Future;
use std::sync::Arc;
use toolwright::{
    CallError,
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
use toolwright::__private::serde::{Deserialize, Serialize};

/// The first half of each tool's id.
pub const NAME: &str = "shapes";

/// The declared version.
pub const VERSION: Option<&str> = None;

include!("shapes.contract.rs");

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
    /// `shapes.count`
    Count,
    /// `shapes.find`
    Find,
    /// `shapes.ship`
    Ship,
    /// `shapes.track`
    Track,
    /// `shapes.open`
    Open,
    /// `shapes.type`
    Type,
    /// `shapes.get-item`
    GetItemHyphen,
    /// `shapes.get_item`
    GetItem,
    /// `shapes.new`
    New,
}

impl Tool {
    /// Every tool, in declared order.
    pub const ALL: &'static [Self] = &[
        Self::Count,
        Self::Find,
        Self::Ship,
        Self::Track,
        Self::Open,
        Self::Type,
        Self::GetItemHyphen,
        Self::GetItem,
        Self::New,
    ];
}

impl Tool {
    /// Its local name.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Count => "count",
            Self::Find => "find",
            Self::Ship => "ship",
            Self::Track => "track",
            Self::Open => "open",
            Self::Type => "type",
            Self::GetItemHyphen => "get-item",
            Self::GetItem => "get_item",
            Self::New => "new",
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

/// The arguments of `shapes.count`.
pub type CountArgs = test_design::shapes::Folder;

/// The result of `shapes.count`.
pub type CountResult = usize;

/// The arguments of `shapes.find`.
pub type FindArgs = test_design::shapes::Find;

/// The result of `shapes.find`.
pub type FindResult = String;

/// The arguments of `shapes.ship`.
pub type ShipArgs = test_design::shapes::Ship;

/// The result of `shapes.ship`.
pub type ShipResult = test_design::shapes::Shipment;

/// The arguments of `shapes.track`.
pub type TrackArgs = test_design::shapes::Track;

/// The result of `shapes.track`.
pub type TrackResult = String;

/// The arguments of `shapes.open`.
pub type OpenArgs = test_design::shapes::Open;

/// The result of `shapes.open`.
pub type OpenResult = std::collections::HashMap<String, u8>;

/// The arguments of `shapes.type`.
pub type TypeArgs = <Declared as private::Types<
    { private::key("type") + super::CURRENT },
>>::Args;

/// The result of `shapes.type`.
pub type TypeResult = u8;

/// The result of `shapes.get-item`.
pub type GetItemHyphenResult = String;

/// The result of `shapes.get_item`.
pub type GetItemResult = String;

/// The result of `shapes.new`.
pub type NewResult = String;

/// The tools' code. Write each method as an `async fn`.
pub trait Handler: Send + Sync + 'static {
    /// Count folders.
    fn count(
        &self,
        cx: &Context,
        args: test_design::shapes::Folder,
    ) -> impl Future<Output = Result<usize, ToolError>> + Send;
    /// Find a person.
    fn find(
        &self,
        cx: &Context,
        args: test_design::shapes::Find,
    ) -> impl Future<Output = Result<String, ToolError>> + Send;
    /// Send a parcel.
    fn ship(
        &self,
        cx: &Context,
        args: test_design::shapes::Ship,
    ) -> impl Future<Output = Result<test_design::shapes::Shipment, ToolError>> + Send;
    /// Track a parcel.
    fn track(
        &self,
        cx: &Context,
        args: test_design::shapes::Track,
    ) -> impl Future<Output = Result<String, ToolError>> + Send;
    /// Take any small numbers.
    fn open(
        &self,
        cx: &Context,
        args: test_design::shapes::Open,
    ) -> impl Future<
        Output = Result<std::collections::HashMap<String, u8>, ToolError>,
    > + Send;
    /// A keyword.
    fn type_(
        &self,
        cx: &Context,
        args: TypeArgs,
    ) -> impl Future<Output = Result<u8, ToolError>> + Send;
    /// A hyphen.
    fn get_item_hyphen(
        &self,
        cx: &Context,
    ) -> impl Future<Output = Result<String, ToolError>> + Send;
    /// An underscore.
    fn get_item(
        &self,
        cx: &Context,
    ) -> impl Future<Output = Result<String, ToolError>> + Send;
    /// A name that the client has too.
    fn new_(
        &self,
        cx: &Context,
    ) -> impl Future<Output = Result<String, ToolError>> + Send;
}

impl<H: Handler> Handler for Arc<H> {
    fn count(
        &self,
        cx: &Context,
        args: test_design::shapes::Folder,
    ) -> impl Future<Output = Result<usize, ToolError>> + Send {
        H::count(self, cx, args)
    }
    fn find(
        &self,
        cx: &Context,
        args: test_design::shapes::Find,
    ) -> impl Future<Output = Result<String, ToolError>> + Send {
        H::find(self, cx, args)
    }
    fn ship(
        &self,
        cx: &Context,
        args: test_design::shapes::Ship,
    ) -> impl Future<Output = Result<test_design::shapes::Shipment, ToolError>> + Send {
        H::ship(self, cx, args)
    }
    fn track(
        &self,
        cx: &Context,
        args: test_design::shapes::Track,
    ) -> impl Future<Output = Result<String, ToolError>> + Send {
        H::track(self, cx, args)
    }
    fn open(
        &self,
        cx: &Context,
        args: test_design::shapes::Open,
    ) -> impl Future<
        Output = Result<std::collections::HashMap<String, u8>, ToolError>,
    > + Send {
        H::open(self, cx, args)
    }
    fn type_(
        &self,
        cx: &Context,
        args: TypeArgs,
    ) -> impl Future<Output = Result<u8, ToolError>> + Send {
        H::type_(self, cx, args)
    }
    fn get_item_hyphen(
        &self,
        cx: &Context,
    ) -> impl Future<Output = Result<String, ToolError>> + Send {
        H::get_item_hyphen(self, cx)
    }
    fn get_item(
        &self,
        cx: &Context,
    ) -> impl Future<Output = Result<String, ToolError>> + Send {
        H::get_item(self, cx)
    }
    fn new_(
        &self,
        cx: &Context,
    ) -> impl Future<Output = Result<String, ToolError>> + Send {
        H::new_(self, cx)
    }
}

/// Joins a handler to the contract.
pub fn service<H: Handler>(handler: H) -> Result<Service, RegisterError> {
    COMPILED
        .serve(
            handler,
            |handler, call| match call.name() {
                "count" => call.plain(|cx, args| H::count(handler, cx, args)),
                "find" => call.plain(|cx, args| H::find(handler, cx, args)),
                "ship" => call.plain(|cx, args| H::ship(handler, cx, args)),
                "track" => call.plain(|cx, args| H::track(handler, cx, args)),
                "open" => call.plain(|cx, args| H::open(handler, cx, args)),
                "type" => call.plain(|cx, args| H::type_(handler, cx, args)),
                "get-item" => {
                    call.plain(|cx, private::NoArgs {}| H::get_item_hyphen(handler, cx))
                }
                "get_item" => {
                    call.plain(|cx, private::NoArgs {}| H::get_item(handler, cx))
                }
                "new" => call.plain(|cx, private::NoArgs {}| H::new_(handler, cx)),
                _ => call.unknown(),
            },
        )
}

/// What can run this toolset for an agent: a [`Handler`], or a [`Service`] with its contract.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not run the toolset `shapes`; implement its `Handler`"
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
    /// Count folders.
    pub async fn count(
        &self,
        cx: &Context,
        args: &test_design::shapes::Folder,
    ) -> Result<usize, CallError>
    where
        for<'a> test_design::shapes::Folder: Serialize,
        for<'a> usize: Deserialize<'a>,
    {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::Count.spec(), arguments, cx).await
    }
    /// Find a person.
    pub async fn find(
        &self,
        cx: &Context,
        args: &test_design::shapes::Find,
    ) -> Result<String, CallError>
    where
        for<'a> test_design::shapes::Find: Serialize,
        for<'a> String: Deserialize<'a>,
    {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::Find.spec(), arguments, cx).await
    }
    /// Send a parcel.
    pub async fn ship(
        &self,
        cx: &Context,
        args: &test_design::shapes::Ship,
    ) -> Result<test_design::shapes::Shipment, CallError>
    where
        for<'a> test_design::shapes::Ship: Serialize,
        for<'a> test_design::shapes::Shipment: Deserialize<'a>,
    {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::Ship.spec(), arguments, cx).await
    }
    /// Track a parcel.
    pub async fn track(
        &self,
        cx: &Context,
        args: &test_design::shapes::Track,
    ) -> Result<String, CallError>
    where
        for<'a> test_design::shapes::Track: Serialize,
        for<'a> String: Deserialize<'a>,
    {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::Track.spec(), arguments, cx).await
    }
    /// Take any small numbers.
    pub async fn open(
        &self,
        cx: &Context,
        args: &test_design::shapes::Open,
    ) -> Result<std::collections::HashMap<String, u8>, CallError>
    where
        for<'a> test_design::shapes::Open: Serialize,
        for<'a> std::collections::HashMap<String, u8>: Deserialize<'a>,
    {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::Open.spec(), arguments, cx).await
    }
    /// A keyword.
    pub async fn type_(&self, cx: &Context, args: &TypeArgs) -> Result<u8, CallError>
    where
        for<'a> TypeArgs: Serialize,
        for<'a> u8: Deserialize<'a>,
    {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::Type.spec(), arguments, cx).await
    }
    /// A hyphen.
    pub async fn get_item_hyphen(&self, cx: &Context) -> Result<String, CallError>
    where
        for<'a> String: Deserialize<'a>,
    {
        let arguments = Json::encode(&private::NoArgs {});
        private::call_plain(&self.0, Tool::GetItemHyphen.spec(), arguments, cx).await
    }
    /// An underscore.
    pub async fn get_item(&self, cx: &Context) -> Result<String, CallError>
    where
        for<'a> String: Deserialize<'a>,
    {
        let arguments = Json::encode(&private::NoArgs {});
        private::call_plain(&self.0, Tool::GetItem.spec(), arguments, cx).await
    }
    /// A name that the client has too.
    pub async fn new_(&self, cx: &Context) -> Result<String, CallError>
    where
        for<'a> String: Deserialize<'a>,
    {
        let arguments = Json::encode(&private::NoArgs {});
        private::call_plain(&self.0, Tool::New.spec(), arguments, cx).await
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("toolset", &NAME).finish_non_exhaustive()
    }
}

type Declared = test_design::shapes::Shapes;

/// Whether the declaration is still what this module was made from.
pub(super) const FITS: bool = toolwright::__private::fits::<Declared>(&[
    "shapes",

    "count(Folder) -> usize",

    "find(Find) -> String",

    "ship(Ship) -> Shipment",

    "track(Track) -> String",

    "open(Open) -> HashMap<String,u8>",

    "type(hidden::Served) -> u8",

    "get_item_hyphen() -> String as get-item",

    "get_item() -> String",

    "new() -> String",
]);
