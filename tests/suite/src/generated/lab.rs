// @generated as lab.rs by `cargo xtask gen` from `test_design`. Do not edit.

//! The toolset `lab`.
//!
//! Tools to test a runtime with.

use std::{collections::BTreeMap, future::Future, sync::Arc};
use toolwright::__private::{self as private, serde::{Deserialize, Serialize}};
use toolwright::serde_json::{Map, Number, Value};
use toolwright::{CallError, Content, Context, Executor, Json, RegisterError, Reply};
use toolwright::{Service, ToolError, ToolId, ToolSpec, ToolsetSpec};

/// The first half of each tool's id.
pub const NAME: &str = "lab";

/// The declared version.
pub const VERSION: Option<&str> = Some("1.0.0");

/// The fingerprint of the tools alone.
pub const TOOLS_FINGERPRINT: &str = "1978679fd261e69192dfdc48adb78219efb83ae6eee8e32c9a46fca456cf3744";

/// The fingerprint of the tools with the toolset's description and tags.
pub const FINGERPRINT: &str = "f87487845365210f3d8552365edad583254c024703072cf9627314b2eba99da1";

pub(super) static COMPILED: private::Compiled = private::Compiled::new(
    include_str!("lab.json"),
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

type Declared = <<::test_design::Design as private::Link<
    0,
>>::To as private::Link<0>>::To;

/// The arguments of `lab.add`.
pub type AddArgs = <Declared as private::Types<{ private::key("add") }>>::Args;

/// The result of `lab.add`.
pub type AddResult = <Declared as private::Types<{ private::key("add") }>>::Result;

/// The result of `lab.now`.
pub type NowResult = <Declared as private::Types<{ private::key("now") }>>::Result;

/// The arguments of `lab.meet`.
pub type MeetArgs = <Declared as private::Types<{ private::key("meet") }>>::Args;

/// The result of `lab.meet`.
pub type MeetResult = <Declared as private::Types<{ private::key("meet") }>>::Result;

/// The arguments of `lab.act`.
pub type ActArgs = <Declared as private::Types<{ private::key("act") }>>::Args;

/// The result of `lab.act`.
pub type ActResult = <Declared as private::Types<{ private::key("act") }>>::Result;

/// The arguments of `lab.look`.
pub type LookArgs = <Declared as private::Types<{ private::key("look") }>>::Args;

/// The result of `lab.look`.
pub type LookResult = <Declared as private::Types<{ private::key("look") }>>::Result;

/// The result of `lab.stall`.
pub type StallResult = <Declared as private::Types<{ private::key("stall") }>>::Result;

/// The arguments of `lab.delete`.
pub type DeleteArgs = <Declared as private::Types<{ private::key("delete") }>>::Args;

/// The result of `lab.delete`.
pub type DeleteResult = <Declared as private::Types<{ private::key("delete") }>>::Result;

/// The arguments of `lab.scan`.
pub type ScanArgs = <Declared as private::Types<{ private::key("scan") }>>::Args;

/// The result of `lab.scan`.
pub type ScanResult = <Declared as private::Types<{ private::key("scan") }>>::Result;

/// The arguments of `lab.list`.
pub type ListArgs = <Declared as private::Types<{ private::key("list") }>>::Args;

/// The result of `lab.list`.
pub type ListResult = <Declared as private::Types<{ private::key("list") }>>::Result;

/// The arguments of `lab.more`.
pub type MoreArgs = <Declared as private::Types<{ private::key("more") }>>::Args;

/// The result of `lab.more`.
pub type MoreResult = <Declared as private::Types<{ private::key("more") }>>::Result;

/// The result of `lab.top`.
pub type TopResult = <Declared as private::Types<{ private::key("top") }>>::Result;

/// The arguments of `lab.account`.
pub type AccountArgs = <Declared as private::Types<{ private::key("account") }>>::Args;

/// The result of `lab.account`.
pub type AccountResult = <Declared as private::Types<
    { private::key("account") },
>>::Result;

/// The server-only data of `lab.account`.
pub type AccountData = <Declared as private::Types<{ private::key("account") }>>::Data;

/// The arguments of `lab.finish`.
pub type FinishArgs = <Declared as private::Types<{ private::key("finish") }>>::Args;

/// The result of `lab.finish`.
pub type FinishResult = <Declared as private::Types<{ private::key("finish") }>>::Result;

/// The arguments of `lab.note`.
pub type NoteArgs = <Declared as private::Types<{ private::key("note") }>>::Args;

/// The result of `lab.note`.
pub type NoteResult = <Declared as private::Types<{ private::key("note") }>>::Result;

/// The tools' code. Write each method as an `async fn`.
pub trait Handler: Send + Sync + 'static {
    /// Add two numbers.
    fn add(
        &self,
        cx: &Context,
        args: AddArgs,
    ) -> impl Future<Output = Result<AddResult, ToolError>> + Send;
    /// Tell the time.
    fn now(
        &self,
        cx: &Context,
    ) -> impl Future<Output = Result<NowResult, ToolError>> + Send;
    /// Return once this many calls have been made.
    fn meet(
        &self,
        cx: &Context,
        args: MeetArgs,
    ) -> impl Future<Output = Result<MeetResult, ToolError>> + Send;
    /// Change something.
    fn act(
        &self,
        cx: &Context,
        args: ActArgs,
    ) -> impl Future<Output = Result<ActResult, ToolError>> + Send;
    /// Change nothing.
    fn look(
        &self,
        cx: &Context,
        args: LookArgs,
    ) -> impl Future<Output = Result<LookResult, ToolError>> + Send;
    /// Never return.
    fn stall(
        &self,
        cx: &Context,
    ) -> impl Future<Output = Result<StallResult, ToolError>> + Send;
    /// Delete a record.
    fn delete(
        &self,
        cx: &Context,
        args: DeleteArgs,
    ) -> impl Future<Output = Result<DeleteResult, ToolError>> + Send;
    /// Give three pages, each on a further call.
    fn scan(
        &self,
        cx: &Context,
        args: ScanArgs,
    ) -> impl Future<Output = Result<Reply<ScanResult>, ToolError>> + Send;
    /// Give the first of three pages.
    fn list(
        &self,
        cx: &Context,
        args: ListArgs,
    ) -> impl Future<Output = Result<Reply<ListResult>, ToolError>> + Send;
    /// Give a later page.
    fn more(
        &self,
        cx: &Context,
        args: MoreArgs,
    ) -> impl Future<Output = Result<Reply<MoreResult>, ToolError>> + Send;
    /// Give a page that is cut short.
    fn top(
        &self,
        cx: &Context,
    ) -> impl Future<Output = Result<Reply<TopResult>, ToolError>> + Send;
    /// Name the tenant and the region.
    fn account(
        &self,
        cx: &Context,
        args: AccountArgs,
    ) -> impl Future<
        Output = Result<Reply<AccountResult, AccountData>, ToolError>,
    > + Send;
    /// End the run.
    fn finish(
        &self,
        cx: &Context,
        args: FinishArgs,
    ) -> impl Future<Output = Result<FinishResult, ToolError>> + Send;
    /// Keep a note.
    fn note(
        &self,
        cx: &Context,
        args: NoteArgs,
    ) -> impl Future<Output = Result<NoteResult, ToolError>> + Send;
}

/// Joins a handler to the contract. It fails if a type has changed since generation.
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
    pub async fn add(&self, cx: &Context, args: &AddArgs) -> Result<AddResult, CallError>
    where
        for<'a> AddArgs: Serialize,
        for<'a> AddResult: Deserialize<'a>,
    {
        private::call_plain(&self.0, Tool::Add.spec(), Json::encode(args), cx).await
    }
    /// Tell the time.
    pub async fn now(&self, cx: &Context) -> Result<NowResult, CallError>
    where
        for<'a> NowResult: Deserialize<'a>,
    {
        private::call_plain(
                &self.0,
                Tool::Now.spec(),
                Json::encode(&private::NoArgs {}),
                cx,
            )
            .await
    }
    /// Return once this many calls have been made.
    pub async fn meet(
        &self,
        cx: &Context,
        args: &MeetArgs,
    ) -> Result<MeetResult, CallError>
    where
        for<'a> MeetArgs: Serialize,
        for<'a> MeetResult: Deserialize<'a>,
    {
        private::call_plain(&self.0, Tool::Meet.spec(), Json::encode(args), cx).await
    }
    /// Change something.
    pub async fn act(&self, cx: &Context, args: &ActArgs) -> Result<ActResult, CallError>
    where
        for<'a> ActArgs: Serialize,
        for<'a> ActResult: Deserialize<'a>,
    {
        private::call_plain(&self.0, Tool::Act.spec(), Json::encode(args), cx).await
    }
    /// Change nothing.
    pub async fn look(
        &self,
        cx: &Context,
        args: &LookArgs,
    ) -> Result<LookResult, CallError>
    where
        for<'a> LookArgs: Serialize,
        for<'a> LookResult: Deserialize<'a>,
    {
        private::call_plain(&self.0, Tool::Look.spec(), Json::encode(args), cx).await
    }
    /// Never return.
    pub async fn stall(&self, cx: &Context) -> Result<StallResult, CallError>
    where
        for<'a> StallResult: Deserialize<'a>,
    {
        private::call_plain(
                &self.0,
                Tool::Stall.spec(),
                Json::encode(&private::NoArgs {}),
                cx,
            )
            .await
    }
    /// Delete a record.
    pub async fn delete(
        &self,
        cx: &Context,
        args: &DeleteArgs,
    ) -> Result<DeleteResult, CallError>
    where
        for<'a> DeleteArgs: Serialize,
        for<'a> DeleteResult: Deserialize<'a>,
    {
        private::call_plain(&self.0, Tool::Delete.spec(), Json::encode(args), cx).await
    }
    /// Give three pages, each on a further call.
    pub async fn scan(
        &self,
        cx: &Context,
        args: &ScanArgs,
    ) -> Result<Reply<ScanResult>, CallError>
    where
        for<'a> ScanArgs: Serialize,
        for<'a> ScanResult: Deserialize<'a>,
    {
        private::call(&self.0, Tool::Scan.spec(), Json::encode(args), cx).await
    }
    /// Give the first of three pages.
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
    /// Give a later page.
    pub async fn more(
        &self,
        cx: &Context,
        args: &MoreArgs,
    ) -> Result<Reply<MoreResult>, CallError>
    where
        for<'a> MoreArgs: Serialize,
        for<'a> MoreResult: Deserialize<'a>,
    {
        private::call(&self.0, Tool::More.spec(), Json::encode(args), cx).await
    }
    /// Give a page that is cut short.
    pub async fn top(&self, cx: &Context) -> Result<Reply<TopResult>, CallError>
    where
        for<'a> TopResult: Deserialize<'a>,
    {
        private::call(&self.0, Tool::Top.spec(), Json::encode(&private::NoArgs {}), cx)
            .await
    }
    /// Name the tenant and the region.
    pub async fn account(
        &self,
        cx: &Context,
        args: &AccountArgs,
    ) -> Result<Reply<AccountResult, AccountData>, CallError>
    where
        for<'a> AccountArgs: Serialize,
        for<'a> AccountResult: Deserialize<'a>,
        for<'a> AccountData: Deserialize<'a>,
    {
        private::call(&self.0, Tool::Account.spec(), Json::encode(args), cx).await
    }
    /// End the run.
    pub async fn finish(
        &self,
        cx: &Context,
        args: &FinishArgs,
    ) -> Result<FinishResult, CallError>
    where
        for<'a> FinishArgs: Serialize,
        for<'a> FinishResult: Deserialize<'a>,
    {
        private::call_plain(&self.0, Tool::Finish.spec(), Json::encode(args), cx).await
    }
    /// Keep a note.
    pub async fn note(
        &self,
        cx: &Context,
        args: &NoteArgs,
    ) -> Result<NoteResult, CallError>
    where
        for<'a> NoteArgs: Serialize,
        for<'a> NoteResult: Deserialize<'a>,
    {
        private::call_plain(&self.0, Tool::Note.spec(), Json::encode(args), cx).await
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("toolset", &NAME).finish_non_exhaustive()
    }
}
