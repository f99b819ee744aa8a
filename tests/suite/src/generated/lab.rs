// @generated as lab.rs by `cargo xtask gen` from `test_design`. Do not edit.

//! The toolset `lab`.
//!
//! Tools to test a runtime with.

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
pub const NAME: &str = "lab";

/// The declared version.
pub const VERSION: Option<&str> = Some("1.0.0");

include!("lab.contract.rs");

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
    /// `lab.add`
    Add,
    /// `lab.now`
    Now,
    /// `lab.meet`
    Meet,
    /// `lab.act`
    Act,
    /// `lab.look`
    Look,
    /// `lab.stall`
    Stall,
    /// `lab.delete`
    Delete,
    /// `lab.scan`
    Scan,
    /// `lab.list`
    List,
    /// `lab.more`
    More,
    /// `lab.top`
    Top,
    /// `lab.account`
    Account,
    /// `lab.finish`
    Finish,
    /// `lab.note`
    Note,
}

impl Tool {
    /// Every tool, in declared order.
    pub const ALL: &'static [Self] = &[
        Self::Add,
        Self::Now,
        Self::Meet,
        Self::Act,
        Self::Look,
        Self::Stall,
        Self::Delete,
        Self::Scan,
        Self::List,
        Self::More,
        Self::Top,
        Self::Account,
        Self::Finish,
        Self::Note,
    ];
}

impl Tool {
    /// Its local name.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::Now => "now",
            Self::Meet => "meet",
            Self::Act => "act",
            Self::Look => "look",
            Self::Stall => "stall",
            Self::Delete => "delete",
            Self::Scan => "scan",
            Self::List => "list",
            Self::More => "more",
            Self::Top => "top",
            Self::Account => "account",
            Self::Finish => "finish",
            Self::Note => "note",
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

/// The arguments of `lab.add`.
pub type AddArgs = test_design::lab::Add;

/// The result of `lab.add`.
pub type AddResult = u16;

/// The result of `lab.now`.
pub type NowResult = String;

/// The arguments of `lab.meet`.
pub type MeetArgs = test_design::lab::Meeting;

/// The result of `lab.meet`.
pub type MeetResult = bool;

/// The arguments of `lab.act`.
pub type ActArgs = test_design::lab::Act;

/// The result of `lab.act`.
pub type ActResult = test_design::lab::Done;

/// The arguments of `lab.look`.
pub type LookArgs = test_design::lab::Act;

/// The result of `lab.look`.
pub type LookResult = test_design::lab::Done;

/// The result of `lab.stall`.
pub type StallResult = bool;

/// The arguments of `lab.delete`.
pub type DeleteArgs = test_design::lab::Delete;

/// The result of `lab.delete`.
pub type DeleteResult = test_design::lab::Deleted;

/// The arguments of `lab.scan`.
pub type ScanArgs = test_design::lab::Scan;

/// The result of `lab.scan`.
pub type ScanResult = Vec<String>;

/// The arguments of `lab.list`.
pub type ListArgs = test_design::lab::Text;

/// The result of `lab.list`.
pub type ListResult = Vec<String>;

/// The arguments of `lab.more`.
pub type MoreArgs = test_design::lab::Scan;

/// The result of `lab.more`.
pub type MoreResult = Vec<String>;

/// The result of `lab.top`.
pub type TopResult = Vec<String>;

/// The arguments of `lab.account`.
pub type AccountArgs = test_design::lab::Account;

/// The result of `lab.account`.
pub type AccountResult = String;

/// The server-only data of `lab.account`.
pub type AccountData = test_design::lab::Audit;

/// The arguments of `lab.finish`.
pub type FinishArgs = test_design::lab::Text;

/// The result of `lab.finish`.
pub type FinishResult = String;

/// The arguments of `lab.note`.
pub type NoteArgs = test_design::lab::Text;

/// The result of `lab.note`.
pub type NoteResult = bool;

/// The tools' code. Write each method as an `async fn`.
pub trait Handler: Send + Sync + 'static {
    /// Add two numbers.
    fn add(
        &self,
        cx: &Context,
        args: test_design::lab::Add,
    ) -> impl Future<Output = Result<u16, ToolError>> + Send;
    /// Tell the time.
    fn now(
        &self,
        cx: &Context,
    ) -> impl Future<Output = Result<String, ToolError>> + Send;
    /// Return once this many calls have been made.
    fn meet(
        &self,
        cx: &Context,
        args: test_design::lab::Meeting,
    ) -> impl Future<Output = Result<bool, ToolError>> + Send;
    /// Change something.
    fn act(
        &self,
        cx: &Context,
        args: test_design::lab::Act,
    ) -> impl Future<Output = Result<test_design::lab::Done, ToolError>> + Send;
    /// Change nothing.
    fn look(
        &self,
        cx: &Context,
        args: test_design::lab::Act,
    ) -> impl Future<Output = Result<test_design::lab::Done, ToolError>> + Send;
    /// Never return.
    fn stall(
        &self,
        cx: &Context,
    ) -> impl Future<Output = Result<bool, ToolError>> + Send;
    /// Delete a record.
    fn delete(
        &self,
        cx: &Context,
        args: test_design::lab::Delete,
    ) -> impl Future<Output = Result<test_design::lab::Deleted, ToolError>> + Send;
    /// Give three pages, each on a further call.
    fn scan(
        &self,
        cx: &Context,
        args: test_design::lab::Scan,
    ) -> impl Future<Output = Result<Reply<Vec<String>>, ToolError>> + Send;
    /// Give the first of three pages.
    fn list(
        &self,
        cx: &Context,
        args: test_design::lab::Text,
    ) -> impl Future<Output = Result<Reply<Vec<String>>, ToolError>> + Send;
    /// Give a later page.
    fn more(
        &self,
        cx: &Context,
        args: test_design::lab::Scan,
    ) -> impl Future<Output = Result<Reply<Vec<String>>, ToolError>> + Send;
    /// Give a page that is cut short.
    fn top(
        &self,
        cx: &Context,
    ) -> impl Future<Output = Result<Reply<Vec<String>>, ToolError>> + Send;
    /// Name the tenant and the region.
    fn account(
        &self,
        cx: &Context,
        args: test_design::lab::Account,
    ) -> impl Future<
        Output = Result<Reply<String, test_design::lab::Audit>, ToolError>,
    > + Send;
    /// End the run.
    fn finish(
        &self,
        cx: &Context,
        args: test_design::lab::Text,
    ) -> impl Future<Output = Result<String, ToolError>> + Send;
    /// Keep a note.
    fn note(
        &self,
        cx: &Context,
        args: test_design::lab::Text,
    ) -> impl Future<Output = Result<bool, ToolError>> + Send;
}

impl<H: Handler> Handler for Arc<H> {
    fn add(
        &self,
        cx: &Context,
        args: test_design::lab::Add,
    ) -> impl Future<Output = Result<u16, ToolError>> + Send {
        H::add(self, cx, args)
    }
    fn now(
        &self,
        cx: &Context,
    ) -> impl Future<Output = Result<String, ToolError>> + Send {
        H::now(self, cx)
    }
    fn meet(
        &self,
        cx: &Context,
        args: test_design::lab::Meeting,
    ) -> impl Future<Output = Result<bool, ToolError>> + Send {
        H::meet(self, cx, args)
    }
    fn act(
        &self,
        cx: &Context,
        args: test_design::lab::Act,
    ) -> impl Future<Output = Result<test_design::lab::Done, ToolError>> + Send {
        H::act(self, cx, args)
    }
    fn look(
        &self,
        cx: &Context,
        args: test_design::lab::Act,
    ) -> impl Future<Output = Result<test_design::lab::Done, ToolError>> + Send {
        H::look(self, cx, args)
    }
    fn stall(
        &self,
        cx: &Context,
    ) -> impl Future<Output = Result<bool, ToolError>> + Send {
        H::stall(self, cx)
    }
    fn delete(
        &self,
        cx: &Context,
        args: test_design::lab::Delete,
    ) -> impl Future<Output = Result<test_design::lab::Deleted, ToolError>> + Send {
        H::delete(self, cx, args)
    }
    fn scan(
        &self,
        cx: &Context,
        args: test_design::lab::Scan,
    ) -> impl Future<Output = Result<Reply<Vec<String>>, ToolError>> + Send {
        H::scan(self, cx, args)
    }
    fn list(
        &self,
        cx: &Context,
        args: test_design::lab::Text,
    ) -> impl Future<Output = Result<Reply<Vec<String>>, ToolError>> + Send {
        H::list(self, cx, args)
    }
    fn more(
        &self,
        cx: &Context,
        args: test_design::lab::Scan,
    ) -> impl Future<Output = Result<Reply<Vec<String>>, ToolError>> + Send {
        H::more(self, cx, args)
    }
    fn top(
        &self,
        cx: &Context,
    ) -> impl Future<Output = Result<Reply<Vec<String>>, ToolError>> + Send {
        H::top(self, cx)
    }
    fn account(
        &self,
        cx: &Context,
        args: test_design::lab::Account,
    ) -> impl Future<
        Output = Result<Reply<String, test_design::lab::Audit>, ToolError>,
    > + Send {
        H::account(self, cx, args)
    }
    fn finish(
        &self,
        cx: &Context,
        args: test_design::lab::Text,
    ) -> impl Future<Output = Result<String, ToolError>> + Send {
        H::finish(self, cx, args)
    }
    fn note(
        &self,
        cx: &Context,
        args: test_design::lab::Text,
    ) -> impl Future<Output = Result<bool, ToolError>> + Send {
        H::note(self, cx, args)
    }
}

/// Joins a handler to the contract.
pub fn service<H: Handler>(handler: H) -> Result<Service, RegisterError> {
    COMPILED
        .serve(
            handler,
            |handler, call| match call.name() {
                "add" => call.plain(|cx, args| H::add(handler, cx, args)),
                "now" => call.plain(|cx, private::NoArgs {}| H::now(handler, cx)),
                "meet" => call.plain(|cx, args| H::meet(handler, cx, args)),
                "act" => call.plain(|cx, args| H::act(handler, cx, args)),
                "look" => call.plain(|cx, args| H::look(handler, cx, args)),
                "stall" => call.plain(|cx, private::NoArgs {}| H::stall(handler, cx)),
                "delete" => call.plain(|cx, args| H::delete(handler, cx, args)),
                "scan" => call.reply(|cx, args| H::scan(handler, cx, args)),
                "list" => call.reply(|cx, args| H::list(handler, cx, args)),
                "more" => call.reply(|cx, args| H::more(handler, cx, args)),
                "top" => call.reply(|cx, private::NoArgs {}| H::top(handler, cx)),
                "account" => call.reply(|cx, args| H::account(handler, cx, args)),
                "finish" => call.plain(|cx, args| H::finish(handler, cx, args)),
                "note" => call.plain(|cx, args| H::note(handler, cx, args)),
                _ => call.unknown(),
            },
        )
}

/// What can run this toolset for an agent: a [`Handler`], or a [`Service`] with its contract.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not run the toolset `lab`; implement its `Handler`"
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
    /// Add two numbers.
    pub async fn add(
        &self,
        cx: &Context,
        args: &test_design::lab::Add,
    ) -> Result<u16, CallError>
    where
        for<'a> test_design::lab::Add: Serialize,
        for<'a> u16: Deserialize<'a>,
    {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::Add.spec(), arguments, cx).await
    }
    /// Tell the time.
    pub async fn now(&self, cx: &Context) -> Result<String, CallError>
    where
        for<'a> String: Deserialize<'a>,
    {
        let arguments = Json::encode(&private::NoArgs {});
        private::call_plain(&self.0, Tool::Now.spec(), arguments, cx).await
    }
    /// Return once this many calls have been made.
    pub async fn meet(
        &self,
        cx: &Context,
        args: &test_design::lab::Meeting,
    ) -> Result<bool, CallError>
    where
        for<'a> test_design::lab::Meeting: Serialize,
        for<'a> bool: Deserialize<'a>,
    {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::Meet.spec(), arguments, cx).await
    }
    /// Change something.
    pub async fn act(
        &self,
        cx: &Context,
        args: &test_design::lab::Act,
    ) -> Result<test_design::lab::Done, CallError>
    where
        for<'a> test_design::lab::Act: Serialize,
        for<'a> test_design::lab::Done: Deserialize<'a>,
    {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::Act.spec(), arguments, cx).await
    }
    /// Change nothing.
    pub async fn look(
        &self,
        cx: &Context,
        args: &test_design::lab::Act,
    ) -> Result<test_design::lab::Done, CallError>
    where
        for<'a> test_design::lab::Act: Serialize,
        for<'a> test_design::lab::Done: Deserialize<'a>,
    {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::Look.spec(), arguments, cx).await
    }
    /// Never return.
    pub async fn stall(&self, cx: &Context) -> Result<bool, CallError>
    where
        for<'a> bool: Deserialize<'a>,
    {
        let arguments = Json::encode(&private::NoArgs {});
        private::call_plain(&self.0, Tool::Stall.spec(), arguments, cx).await
    }
    /// Delete a record.
    pub async fn delete(
        &self,
        cx: &Context,
        args: &test_design::lab::Delete,
    ) -> Result<test_design::lab::Deleted, CallError>
    where
        for<'a> test_design::lab::Delete: Serialize,
        for<'a> test_design::lab::Deleted: Deserialize<'a>,
    {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::Delete.spec(), arguments, cx).await
    }
    /// Give three pages, each on a further call.
    pub async fn scan(
        &self,
        cx: &Context,
        args: &test_design::lab::Scan,
    ) -> Result<Reply<Vec<String>>, CallError>
    where
        for<'a> test_design::lab::Scan: Serialize,
        for<'a> Vec<String>: Deserialize<'a>,
    {
        let arguments = Json::encode(args);
        private::call(&self.0, Tool::Scan.spec(), arguments, cx).await
    }
    /// Give the first of three pages.
    pub async fn list(
        &self,
        cx: &Context,
        args: &test_design::lab::Text,
    ) -> Result<Reply<Vec<String>>, CallError>
    where
        for<'a> test_design::lab::Text: Serialize,
        for<'a> Vec<String>: Deserialize<'a>,
    {
        let arguments = Json::encode(args);
        private::call(&self.0, Tool::List.spec(), arguments, cx).await
    }
    /// Give a later page.
    pub async fn more(
        &self,
        cx: &Context,
        args: &test_design::lab::Scan,
    ) -> Result<Reply<Vec<String>>, CallError>
    where
        for<'a> test_design::lab::Scan: Serialize,
        for<'a> Vec<String>: Deserialize<'a>,
    {
        let arguments = Json::encode(args);
        private::call(&self.0, Tool::More.spec(), arguments, cx).await
    }
    /// Give a page that is cut short.
    pub async fn top(&self, cx: &Context) -> Result<Reply<Vec<String>>, CallError>
    where
        for<'a> Vec<String>: Deserialize<'a>,
    {
        let arguments = Json::encode(&private::NoArgs {});
        private::call(&self.0, Tool::Top.spec(), arguments, cx).await
    }
    /// Name the tenant and the region.
    pub async fn account(
        &self,
        cx: &Context,
        args: &test_design::lab::Account,
    ) -> Result<Reply<String, test_design::lab::Audit>, CallError>
    where
        for<'a> test_design::lab::Account: Serialize,
        for<'a> String: Deserialize<'a>,
        for<'a> test_design::lab::Audit: Deserialize<'a>,
    {
        let arguments = Json::encode(args);
        private::call(&self.0, Tool::Account.spec(), arguments, cx).await
    }
    /// End the run.
    pub async fn finish(
        &self,
        cx: &Context,
        args: &test_design::lab::Text,
    ) -> Result<String, CallError>
    where
        for<'a> test_design::lab::Text: Serialize,
        for<'a> String: Deserialize<'a>,
    {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::Finish.spec(), arguments, cx).await
    }
    /// Keep a note.
    pub async fn note(
        &self,
        cx: &Context,
        args: &test_design::lab::Text,
    ) -> Result<bool, CallError>
    where
        for<'a> test_design::lab::Text: Serialize,
        for<'a> bool: Deserialize<'a>,
    {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::Note.spec(), arguments, cx).await
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("toolset", &NAME).finish_non_exhaustive()
    }
}

type Declared = test_design::lab::Lab;

/// Whether the declaration is still what this module was made from.
pub(super) const FITS: bool = toolwright::__private::fits::<Declared>(&[
    "lab 1.0.0",

    "add(Add) -> u16",

    "now() -> String",

    "meet(Meeting) -> bool",

    "act(Act) -> Done",

    "look(Act) -> Done",

    "stall() -> bool",

    "delete(Delete) -> Deleted",

    "scan(Scan) -> Vec<String> in a reply",

    "list(Text) -> Vec<String> in a reply",

    "more(Scan) -> Vec<String> in a reply, continued",

    "top() -> Vec<String> in a reply",

    "account(Account) -> String in a reply with Audit",

    "finish(Text) -> String",

    "note(Text) -> bool",
]);
