//! The `lab` toolset's handler, which logs its calls.

use std::sync::Arc;

use test_design::lab::{Account, Act, Add, Audit, Delete, Deleted, Done, How, Meeting, Scan, Text};
use tokio::sync::watch;
use toolwright::{Context, Page, Reply, ToolError};

use crate::generated::lab;

/// One call that reached the handler.
#[derive(Clone)]
pub struct Call {
    /// The tool's local name.
    pub tool: &'static str,
    /// What the handler was given besides the arguments.
    pub cx: Context,
}

/// Clones share one log.
#[derive(Clone, Default)]
pub struct Lab(Arc<watch::Sender<Vec<Call>>>);

impl Lab {
    /// The calls so far.
    pub fn calls(&self) -> Vec<Call> {
        self.0.borrow().clone()
    }

    /// The tools of the calls so far.
    pub fn tools(&self) -> Vec<&'static str> {
        self.0.borrow().iter().map(|call| call.tool).collect()
    }

    /// Waits until this many calls have begun.
    pub async fn reaches(&self, calls: usize) {
        drop(self.0.subscribe().wait_for(|log| log.len() >= calls).await);
    }

    fn log<T>(&self, tool: &'static str, cx: &Context, result: T) -> Result<T, ToolError> {
        self.0.send_modify(|log| log.push(Call { tool, cx: cx.clone() }));
        Ok(result)
    }
}

async fn behave(how: How) -> Result<Done, ToolError> {
    match how {
        How::Succeed => Ok(Done { count: 1 }),
        How::Refuse => Err(ToolError::shown("no such record")),
        How::Fail => Err(std::io::Error::other("password hunter2 was refused").into()),
        How::Panic => panic!("a panic that the test asked for"),
        How::Hang => std::future::pending().await,
        How::Lie => Ok(Done { count: 2 }),
    }
}

/// Three pages. The query `stuck` never gets past its first cursor.
fn page(Scan { text, cursor }: Scan) -> Reply<Vec<String>> {
    let number =
        cursor.and_then(|cursor| cursor.strip_prefix("cursor-")?.parse().ok()).unwrap_or(1);
    let bounds = match (text.as_str(), number) {
        ("stuck", _) => Page::more(1, "cursor-2"),
        (_, 3) => Page::last(1),
        _ => Page::more(1, format!("cursor-{}", number + 1)),
    };
    Reply::new(vec![format!("{text}{number}")]).with_page(bounds.with_total(3))
}

impl lab::Handler for Lab {
    async fn add(&self, cx: &Context, args: Add) -> Result<u16, ToolError> {
        self.log("add", cx, u16::from(args.first) + u16::from(args.second))
    }

    async fn now(&self, cx: &Context) -> Result<String, ToolError> {
        self.log("now", cx, cx.value::<&str>().map_or("noon", |time| time).into())
    }

    async fn meet(&self, cx: &Context, args: Meeting) -> Result<bool, ToolError> {
        let met = self.log("meet", cx, true);
        self.reaches(args.size).await;
        met
    }

    async fn act(&self, cx: &Context, args: Act) -> Result<Done, ToolError> {
        behave(self.log("act", cx, args.how)?).await
    }

    async fn look(&self, cx: &Context, args: Act) -> Result<Done, ToolError> {
        behave(self.log("look", cx, args.how)?).await
    }

    async fn stall(&self, cx: &Context) -> Result<bool, ToolError> {
        self.log("stall", cx, std::future::pending())?.await
    }

    async fn delete(&self, cx: &Context, args: Delete) -> Result<Deleted, ToolError> {
        self.log("delete", cx, Deleted { id: args.record_id, note: "deleted".into() })
    }

    async fn scan(&self, cx: &Context, args: Scan) -> Result<Reply<Vec<String>>, ToolError> {
        self.log("scan", cx, page(args))
    }

    async fn list(&self, cx: &Context, args: Text) -> Result<Reply<Vec<String>>, ToolError> {
        self.log("list", cx, page(Scan { text: args.text, cursor: None }))
    }

    async fn more(&self, cx: &Context, args: Scan) -> Result<Reply<Vec<String>>, ToolError> {
        self.log("more", cx, page(args))
    }

    async fn top(&self, cx: &Context) -> Result<Reply<Vec<String>>, ToolError> {
        self.log("top", cx, Reply::new(vec!["a".into()]).with_page(Page::narrow(1, "name a city")))
    }

    async fn account(
        &self,
        cx: &Context,
        args: Account,
    ) -> Result<Reply<String, Audit>, ToolError> {
        let place = format!("{} in {}", args.tenant, cx.label("region").unwrap_or_default());
        let audit = Audit { secret: "for the application".into(), score: args.score };
        self.log("account", cx, Reply::new(place).with_server_data(audit))
    }

    async fn finish(&self, cx: &Context, args: Text) -> Result<String, ToolError> {
        self.log("finish", cx, args.text)
    }

    async fn note(&self, cx: &Context, _: Text) -> Result<bool, ToolError> {
        self.log("note", cx, true)
    }
}
