// @generated as shapes.rs by `cargo xtask gen` from `test_design`. Do not edit.

//! The toolset `shapes`.
//!
//! Awkward tools. A description may hold */, "quotes", `ticks`, {braces} and \<tags>.

use std::{collections::BTreeMap, future::Future, sync::Arc};
use toolwright::__private::{self as private, serde::{Deserialize, Serialize}};
use toolwright::serde_json::{Map, Number, Value};
use toolwright::{CallError, Content, Context, Executor, Json, RegisterError, Reply};
use toolwright::{Service, ToolError, ToolId, ToolSpec, ToolsetSpec};

/// The first half of each tool's id.
pub const NAME: &str = "shapes";

/// The declared version.
pub const VERSION: Option<&str> = None;

/// The fingerprint of the tools alone.
pub const TOOLS_FINGERPRINT: &str = "6635a797fd4c7a2d9494ecef1a805e5d0911d18303f77f3dd70e2b5f7f8365b3";

/// The fingerprint of the tools with the toolset's description and tags.
pub const FINGERPRINT: &str = "e959d2d6b1e945c32e4ac1d8448d769650821840c315d98417fc9d41ce0660bc";

pub(super) static COMPILED: private::Compiled = private::Compiled::new(
    include_str!("shapes.json"),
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

type Declared = <::test_design::Design as private::Link<3>>::To;

/// The arguments of `shapes.count`.
pub type CountArgs = <Declared as private::Types<{ private::key("count") }>>::Args;

/// The result of `shapes.count`.
pub type CountResult = <Declared as private::Types<{ private::key("count") }>>::Result;

/// The arguments of `shapes.find`.
pub type FindArgs = <Declared as private::Types<{ private::key("find") }>>::Args;

/// The result of `shapes.find`.
pub type FindResult = <Declared as private::Types<{ private::key("find") }>>::Result;

/// The arguments of `shapes.ship`.
pub type ShipArgs = <Declared as private::Types<{ private::key("ship") }>>::Args;

/// The result of `shapes.ship`.
pub type ShipResult = <Declared as private::Types<{ private::key("ship") }>>::Result;

/// The arguments of `shapes.track`.
pub type TrackArgs = <Declared as private::Types<{ private::key("track") }>>::Args;

/// The result of `shapes.track`.
pub type TrackResult = <Declared as private::Types<{ private::key("track") }>>::Result;

/// The arguments of `shapes.open`.
pub type OpenArgs = <Declared as private::Types<{ private::key("open") }>>::Args;

/// The result of `shapes.open`.
pub type OpenResult = <Declared as private::Types<{ private::key("open") }>>::Result;

/// The arguments of `shapes.type`.
pub type TypeArgs = <Declared as private::Types<{ private::key("type") }>>::Args;

/// The result of `shapes.type`.
pub type TypeResult = <Declared as private::Types<{ private::key("type") }>>::Result;

/// The result of `shapes.get-item`.
pub type GetItemHyphenResult = <Declared as private::Types<
    { private::key("get-item") },
>>::Result;

/// The result of `shapes.get_item`.
pub type GetItemResult = <Declared as private::Types<
    { private::key("get_item") },
>>::Result;

/// The result of `shapes.new`.
pub type NewResult = <Declared as private::Types<{ private::key("new") }>>::Result;

/// The tools' code. Write each method as an `async fn`.
pub trait Handler: Send + Sync + 'static {
    /// Count folders.
    fn count(
        &self,
        cx: &Context,
        args: CountArgs,
    ) -> impl Future<Output = Result<CountResult, ToolError>> + Send;
    /// Find a person.
    fn find(
        &self,
        cx: &Context,
        args: FindArgs,
    ) -> impl Future<Output = Result<FindResult, ToolError>> + Send;
    /// Send a parcel.
    fn ship(
        &self,
        cx: &Context,
        args: ShipArgs,
    ) -> impl Future<Output = Result<ShipResult, ToolError>> + Send;
    /// Track a parcel.
    fn track(
        &self,
        cx: &Context,
        args: TrackArgs,
    ) -> impl Future<Output = Result<TrackResult, ToolError>> + Send;
    /// Take any small numbers.
    fn open(
        &self,
        cx: &Context,
        args: OpenArgs,
    ) -> impl Future<Output = Result<OpenResult, ToolError>> + Send;
    /// A keyword.
    fn type_(
        &self,
        cx: &Context,
        args: TypeArgs,
    ) -> impl Future<Output = Result<TypeResult, ToolError>> + Send;
    /// A hyphen.
    fn get_item_hyphen(
        &self,
        cx: &Context,
    ) -> impl Future<Output = Result<GetItemHyphenResult, ToolError>> + Send;
    /// An underscore.
    fn get_item(
        &self,
        cx: &Context,
    ) -> impl Future<Output = Result<GetItemResult, ToolError>> + Send;
    /// A name that the client has too.
    fn new_(
        &self,
        cx: &Context,
    ) -> impl Future<Output = Result<NewResult, ToolError>> + Send;
}

/// Joins a handler to the contract. It fails if a type has changed since generation.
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
        args: &CountArgs,
    ) -> Result<CountResult, CallError>
    where
        for<'a> CountArgs: Serialize,
        for<'a> CountResult: Deserialize<'a>,
    {
        private::call_plain(&self.0, Tool::Count.spec(), Json::encode(args), cx).await
    }
    /// Find a person.
    pub async fn find(
        &self,
        cx: &Context,
        args: &FindArgs,
    ) -> Result<FindResult, CallError>
    where
        for<'a> FindArgs: Serialize,
        for<'a> FindResult: Deserialize<'a>,
    {
        private::call_plain(&self.0, Tool::Find.spec(), Json::encode(args), cx).await
    }
    /// Send a parcel.
    pub async fn ship(
        &self,
        cx: &Context,
        args: &ShipArgs,
    ) -> Result<ShipResult, CallError>
    where
        for<'a> ShipArgs: Serialize,
        for<'a> ShipResult: Deserialize<'a>,
    {
        private::call_plain(&self.0, Tool::Ship.spec(), Json::encode(args), cx).await
    }
    /// Track a parcel.
    pub async fn track(
        &self,
        cx: &Context,
        args: &TrackArgs,
    ) -> Result<TrackResult, CallError>
    where
        for<'a> TrackArgs: Serialize,
        for<'a> TrackResult: Deserialize<'a>,
    {
        private::call_plain(&self.0, Tool::Track.spec(), Json::encode(args), cx).await
    }
    /// Take any small numbers.
    pub async fn open(
        &self,
        cx: &Context,
        args: &OpenArgs,
    ) -> Result<OpenResult, CallError>
    where
        for<'a> OpenArgs: Serialize,
        for<'a> OpenResult: Deserialize<'a>,
    {
        private::call_plain(&self.0, Tool::Open.spec(), Json::encode(args), cx).await
    }
    /// A keyword.
    pub async fn type_(
        &self,
        cx: &Context,
        args: &TypeArgs,
    ) -> Result<TypeResult, CallError>
    where
        for<'a> TypeArgs: Serialize,
        for<'a> TypeResult: Deserialize<'a>,
    {
        private::call_plain(&self.0, Tool::Type.spec(), Json::encode(args), cx).await
    }
    /// A hyphen.
    pub async fn get_item_hyphen(
        &self,
        cx: &Context,
    ) -> Result<GetItemHyphenResult, CallError>
    where
        for<'a> GetItemHyphenResult: Deserialize<'a>,
    {
        private::call_plain(
                &self.0,
                Tool::GetItemHyphen.spec(),
                Json::encode(&private::NoArgs {}),
                cx,
            )
            .await
    }
    /// An underscore.
    pub async fn get_item(&self, cx: &Context) -> Result<GetItemResult, CallError>
    where
        for<'a> GetItemResult: Deserialize<'a>,
    {
        private::call_plain(
                &self.0,
                Tool::GetItem.spec(),
                Json::encode(&private::NoArgs {}),
                cx,
            )
            .await
    }
    /// A name that the client has too.
    pub async fn new_(&self, cx: &Context) -> Result<NewResult, CallError>
    where
        for<'a> NewResult: Deserialize<'a>,
    {
        private::call_plain(
                &self.0,
                Tool::New.spec(),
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
