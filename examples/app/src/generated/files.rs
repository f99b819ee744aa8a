// @generated as files.rs by `cargo xtask gen` from `example_design`. Do not edit.

//! The toolset `files`.
//!
//! The text files in one folder.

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
pub const NAME: &str = "files";

/// The declared version.
pub const VERSION: Option<&str> = Some("1.0.0");

include!("files.contract.rs");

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
    /// `files.list`
    List,
    /// `files.find_text`
    FindText,
    /// `files.count_lines`
    CountLines,
}

impl Tool {
    /// Every tool, in declared order.
    pub const ALL: &'static [Self] = &[
        Self::List,
        Self::FindText,
        Self::CountLines,
    ];
}

impl Tool {
    /// Its local name.
    pub const fn name(self) -> &'static str {
        match self {
            Self::List => "list",
            Self::FindText => "find_text",
            Self::CountLines => "count_lines",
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

/// The arguments of `files.list`.
pub type ListArgs = example_design::files::Kind;

/// The result of `files.list`.
pub type ListResult = Vec<String>;

/// The arguments of `files.find_text`.
pub type FindTextArgs = example_design::files::Find;

/// The result of `files.find_text`.
pub type FindTextResult = Vec<example_design::files::Match>;

/// The arguments of `files.count_lines`.
pub type CountLinesArgs = example_design::files::Kind;

/// The result of `files.count_lines`.
pub type CountLinesResult = example_design::files::Count;

/// The tools' code. Write each method as an `async fn`.
pub trait Handler: Send + Sync + 'static {
    /// List the paths of the files of one kind.
    fn list(
        &self,
        cx: &Context,
        args: example_design::files::Kind,
    ) -> impl Future<Output = Result<Reply<Vec<String>>, ToolError>> + Send;
    /// Find the lines that contain some text.
    fn find_text(
        &self,
        cx: &Context,
        args: example_design::files::Find,
    ) -> impl Future<
        Output = Result<Reply<Vec<example_design::files::Match>>, ToolError>,
    > + Send;
    /// Count the files of one kind, and their lines.
    fn count_lines(
        &self,
        cx: &Context,
        args: example_design::files::Kind,
    ) -> impl Future<Output = Result<example_design::files::Count, ToolError>> + Send;
}

impl<H: Handler> Handler for Arc<H> {
    fn list(
        &self,
        cx: &Context,
        args: example_design::files::Kind,
    ) -> impl Future<Output = Result<Reply<Vec<String>>, ToolError>> + Send {
        H::list(self, cx, args)
    }
    fn find_text(
        &self,
        cx: &Context,
        args: example_design::files::Find,
    ) -> impl Future<
        Output = Result<Reply<Vec<example_design::files::Match>>, ToolError>,
    > + Send {
        H::find_text(self, cx, args)
    }
    fn count_lines(
        &self,
        cx: &Context,
        args: example_design::files::Kind,
    ) -> impl Future<Output = Result<example_design::files::Count, ToolError>> + Send {
        H::count_lines(self, cx, args)
    }
}

/// Joins a handler to the contract.
pub fn service<H: Handler>(handler: H) -> Result<Service, RegisterError> {
    COMPILED
        .serve(
            handler,
            |handler, call| match call.name() {
                "list" => call.reply(|cx, args| H::list(handler, cx, args)),
                "find_text" => call.reply(|cx, args| H::find_text(handler, cx, args)),
                "count_lines" => call.plain(|cx, args| H::count_lines(handler, cx, args)),
                _ => call.unknown(),
            },
        )
}

/// What can run this toolset for an agent: a [`Handler`], or a [`Service`] with its contract.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not run the toolset `files`; implement its `Handler`"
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
    /// List the paths of the files of one kind.
    pub async fn list(
        &self,
        cx: &Context,
        args: &example_design::files::Kind,
    ) -> Result<Reply<Vec<String>>, CallError>
    where
        for<'a> example_design::files::Kind: Serialize,
        for<'a> Vec<String>: Deserialize<'a>,
    {
        let arguments = Json::encode(args);
        private::call(&self.0, Tool::List.spec(), arguments, cx).await
    }
    /// Find the lines that contain some text.
    pub async fn find_text(
        &self,
        cx: &Context,
        args: &example_design::files::Find,
    ) -> Result<Reply<Vec<example_design::files::Match>>, CallError>
    where
        for<'a> example_design::files::Find: Serialize,
        for<'a> Vec<example_design::files::Match>: Deserialize<'a>,
    {
        let arguments = Json::encode(args);
        private::call(&self.0, Tool::FindText.spec(), arguments, cx).await
    }
    /// Count the files of one kind, and their lines.
    pub async fn count_lines(
        &self,
        cx: &Context,
        args: &example_design::files::Kind,
    ) -> Result<example_design::files::Count, CallError>
    where
        for<'a> example_design::files::Kind: Serialize,
        for<'a> example_design::files::Count: Deserialize<'a>,
    {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::CountLines.spec(), arguments, cx).await
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("toolset", &NAME).finish_non_exhaustive()
    }
}

type Declared = example_design::files::Files;

/// Whether the declaration is still what this module was made from.
pub(super) const FITS: bool = toolwright::__private::fits::<Declared>(&[
    "files 1.0.0",

    "list(Kind) -> Vec<String> in a reply",

    "find_text(Find) -> Vec<Match> in a reply",

    "count_lines(Kind) -> Count",
]);
