// @generated as files.rs by `cargo xtask gen` from `example_design`. Do not edit.

//! The toolset `files`.
//!
//! The text files in one folder.

use std::{collections::BTreeMap, future::Future, sync::Arc};
use toolwright::__private::{self as private, serde::{Deserialize, Serialize}};
use toolwright::serde_json::{Map, Number, Value};
use toolwright::{CallError, Content, Context, Executor, Json, RegisterError, Reply};
use toolwright::{Service, ToolError, ToolId, ToolSpec, ToolsetSpec};

/// The first half of each tool's id.
pub const NAME: &str = "files";

/// The declared version.
pub const VERSION: Option<&str> = Some("1.0.0");

/// The fingerprint of the tools alone.
pub const TOOLS_FINGERPRINT: &str = "4c2aa6be73555b3ca4c7aba6134f9ebf6e70d5680a61d14f11803abd41ca7d49";

/// The fingerprint of the tools with the toolset's description and tags.
pub const FINGERPRINT: &str = "f33561d1ee417c9afd8d9da8d072e88ac3fc1ee2561422dcf295ea272f9a5ed5";

pub(super) static COMPILED: private::Compiled = private::Compiled::new(
    include_str!("files.json"),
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
    /// `files.list`
    List,
    /// `files.find_text`
    FindText,
    /// `files.count_lines`
    CountLines,
}

impl Tool {
    /// Every tool, in declared order.
    pub const ALL: &'static [Self] = &[Self::List, Self::FindText, Self::CountLines];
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

type Declared = <<::example_design::Design as private::Link<
    1,
>>::To as private::Link<0>>::To;

/// The arguments of `files.list`.
pub type ListArgs = <Declared as private::Types<{ private::key("list") }>>::Args;

/// The result of `files.list`.
pub type ListResult = <Declared as private::Types<{ private::key("list") }>>::Result;

/// The arguments of `files.find_text`.
pub type FindTextArgs = <Declared as private::Types<
    { private::key("find_text") },
>>::Args;

/// The result of `files.find_text`.
pub type FindTextResult = <Declared as private::Types<
    { private::key("find_text") },
>>::Result;

/// The arguments of `files.count_lines`.
pub type CountLinesArgs = <Declared as private::Types<
    { private::key("count_lines") },
>>::Args;

/// The result of `files.count_lines`.
pub type CountLinesResult = <Declared as private::Types<
    { private::key("count_lines") },
>>::Result;

/// The tools' code. Write each method as an `async fn`.
pub trait Handler: Send + Sync + 'static {
    /// List the paths of the files of one kind.
    fn list(
        &self,
        cx: &Context,
        args: ListArgs,
    ) -> impl Future<Output = Result<Reply<ListResult>, ToolError>> + Send;
    /// Find the lines that contain some text.
    fn find_text(
        &self,
        cx: &Context,
        args: FindTextArgs,
    ) -> impl Future<Output = Result<Reply<FindTextResult>, ToolError>> + Send;
    /// Count the files of one kind, and their lines.
    fn count_lines(
        &self,
        cx: &Context,
        args: CountLinesArgs,
    ) -> impl Future<Output = Result<CountLinesResult, ToolError>> + Send;
}

/// Joins a handler to the contract. It fails if a type has changed since generation.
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
        args: &ListArgs,
    ) -> Result<Reply<ListResult>, CallError>
    where
        for<'a> ListArgs: Serialize,
        for<'a> ListResult: Deserialize<'a>,
    {
        private::call(&self.0, Tool::List.spec(), Json::encode(args), cx).await
    }
    /// Find the lines that contain some text.
    pub async fn find_text(
        &self,
        cx: &Context,
        args: &FindTextArgs,
    ) -> Result<Reply<FindTextResult>, CallError>
    where
        for<'a> FindTextArgs: Serialize,
        for<'a> FindTextResult: Deserialize<'a>,
    {
        private::call(&self.0, Tool::FindText.spec(), Json::encode(args), cx).await
    }
    /// Count the files of one kind, and their lines.
    pub async fn count_lines(
        &self,
        cx: &Context,
        args: &CountLinesArgs,
    ) -> Result<CountLinesResult, CallError>
    where
        for<'a> CountLinesArgs: Serialize,
        for<'a> CountLinesResult: Deserialize<'a>,
    {
        private::call_plain(&self.0, Tool::CountLines.spec(), Json::encode(args), cx)
            .await
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("toolset", &NAME).finish_non_exhaustive()
    }
}
