// @generated as shipping.rs by `cargo xtask gen` from `live_design`. Do not edit.

//! The toolset `shipping`.
//!
//! Parcels on their way.

use std::{collections::BTreeMap, future::Future, sync::Arc};
use toolwright::__private::{self as private, serde::{Deserialize, Serialize}};
use toolwright::serde_json::{Map, Number, Value};
use toolwright::{CallError, Content, Context, Executor, Json, RegisterError, Reply};
use toolwright::{Service, ToolError, ToolId, ToolSpec, ToolsetSpec};

/// The first half of each tool's id.
pub const NAME: &str = "shipping";

/// The declared version.
pub const VERSION: Option<&str> = Some("1.0.0");

/// The fingerprint of the tools alone.
pub const TOOLS_FINGERPRINT: &str = "22a41273233e2b04e6cf354db9fb26fce68e7b029830315539f501010518bf5e";

/// The fingerprint of the tools with the toolset's description and tags.
pub const FINGERPRINT: &str = "a10968deb3a18dd6e5bf4372288633cc3323ea799f34437bcdff4df3b7693d64";

/// The registry that its provider publishes it to.
pub const PUBLISH_TO: toolwright::registry::Settings = super::company::SETTINGS;

pub(super) static COMPILED: private::Compiled = private::Compiled::new(
    include_str!("shipping.json"),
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
    /// `shipping.track`
    Track,
}

impl Tool {
    /// Every tool, in declared order.
    pub const ALL: &'static [Self] = &[Self::Track];
    /// Its local name.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Track => "track",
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

type Declared = <::live_design::Design as private::Link<2>>::To;

/// The arguments of `shipping.track`.
pub type TrackArgs = <Declared as private::Types<{ private::key("track") }>>::Args;

/// The result of `shipping.track`.
pub type TrackResult = <Declared as private::Types<{ private::key("track") }>>::Result;

/// The tools' code. Write each method as an `async fn`.
pub trait Handler: Send + Sync + 'static {
    /// Find out where a parcel is.
    fn track(
        &self,
        cx: &Context,
        args: TrackArgs,
    ) -> impl Future<Output = Result<TrackResult, ToolError>> + Send;
}

/// Joins a handler to the contract. It fails if a type has changed since generation.
pub fn service<H: Handler>(handler: H) -> Result<Service, RegisterError> {
    COMPILED
        .serve(
            handler,
            |handler, call| match call.name() {
                "track" => call.plain(|cx, args| H::track(handler, cx, args)),
                _ => call.unknown(),
            },
        )
}

/// What can run this toolset for an agent: a [`Handler`], or a [`Service`] with its contract.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not run the toolset `shipping`; implement its `Handler`"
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
    /// Find out where a parcel is.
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
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("toolset", &NAME).finish_non_exhaustive()
    }
}
