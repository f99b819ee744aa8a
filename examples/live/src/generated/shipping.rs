// @generated as shipping.rs by `cargo xtask gen` from `live_design`. Do not edit.

//! The toolset `shipping`.
//!
//! Parcels on their way.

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
use toolwright::registry::Settings;

/// The first half of each tool's id.
pub const NAME: &str = "shipping";

/// The declared version.
pub const VERSION: Option<&str> = Some("1.0.0");

include!("shipping.contract.rs");

/// The registry that its provider publishes it to.
pub const PUBLISH_TO: Settings = super::company::SETTINGS;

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
    /// `shipping.track`
    Track,
}

impl Tool {
    /// Every tool, in declared order.
    pub const ALL: &'static [Self] = &[
        Self::Track,
    ];
}

impl Tool {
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

/// The arguments of `shipping.track`.
pub type TrackArgs = live_design::Parcel;

/// The result of `shipping.track`.
pub type TrackResult = live_design::Whereabouts;

/// The tools' code. Write each method as an `async fn`.
pub trait Handler: Send + Sync + 'static {
    /// Find out where a parcel is.
    fn track(
        &self,
        cx: &Context,
        args: live_design::Parcel,
    ) -> impl Future<Output = Result<live_design::Whereabouts, ToolError>> + Send;
}

impl<H: Handler> Handler for Arc<H> {
    fn track(
        &self,
        cx: &Context,
        args: live_design::Parcel,
    ) -> impl Future<Output = Result<live_design::Whereabouts, ToolError>> + Send {
        H::track(self, cx, args)
    }
}

/// Joins a handler to the contract.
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
        args: &live_design::Parcel,
    ) -> Result<live_design::Whereabouts, CallError>
    where
        for<'a> live_design::Parcel: Serialize,
        for<'a> live_design::Whereabouts: Deserialize<'a>,
    {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::Track.spec(), arguments, cx).await
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("toolset", &NAME).finish_non_exhaustive()
    }
}

type Declared = live_design::Shipping;

/// Whether the declaration is still what this module was made from.
pub(super) const FITS: bool = toolwright::__private::fits::<Declared>(&[
    "shipping 1.0.0 Company",

    "track(Parcel) -> Whereabouts",
]);
