//! An MCP server behind a door that only a registry has the key to, with a session for each caller.

use std::sync::Arc;

use axum::{
    Router,
    extract::Request,
    http::{HeaderMap, StatusCode},
    response::IntoResponse,
};
use serde_json::Value;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use toolwright::{CallError, Context, Executor, Json, ToolSpec, ToolsetSpec, async_trait};
use toolwright_contract::fingerprint;
use toolwright_http::{client::bearer_of, protocol};
use toolwright_mcp::{
    Client, Pool,
    front::{Answer, Offer, Resolved, Target, Tools},
    relay::LONGEST_CALL,
};

/// One server as it is offered.
#[derive(Clone)]
pub struct Hosted {
    /// Its sessions.
    pub pool: Pool,
    /// Its tools when it was started.
    pub contract: ToolsetSpec,
    /// Whether all callers share one session.
    pub is_stateless: bool,
}

struct Door(Hosted, Context);

impl Hosted {
    /// Answers those who send `key`, until `closing`.
    pub async fn serve(
        self,
        listener: TcpListener,
        key: &str,
        closing: CancellationToken,
    ) -> std::io::Result<()> {
        // Compared as hashes, so that the time taken tells nothing of the key.
        let digest = |key: &str| fingerprint::of_json(&key.into());
        let (front, key) =
            (crate::front(closing.clone()).instructing(self.contract.instructions()), digest(key));
        let respond = move |request: Request| async move {
            if bearer_of(request.headers()).map(digest) != Some(key) {
                return StatusCode::UNAUTHORIZED.into_response();
            }
            let cx = caller(request.headers());
            let owner = format!("{:?} {:?}", cx.caller(), cx.labels());
            front.respond(Arc::new(Door(self, cx)), &owner, request).await
        };
        let listener =
            axum::serve::ListenerExt::tap_io(listener, |stream| drop(stream.set_nodelay(true)));
        axum::serve(listener, Router::new().fallback(respond))
            .with_graceful_shutdown(closing.cancelled_owned())
            .await
    }
}

fn caller(headers: &HeaderMap) -> Context {
    let text = |name| headers.get(name).and_then(|it| it.to_str().ok());
    let labels =
        serde_urlencoded::from_str(text(protocol::LABELS).unwrap_or_default()).unwrap_or_default();
    text(protocol::CALLER)
        .into_iter()
        .fold(Context::new().with_labels(labels), Context::with_caller)
}

impl Door {
    fn session(&self) -> Result<Client, CallError> {
        if self.0.is_stateless { Ok(self.0.pool.shared()) } else { self.0.pool.of(&self.1) }
    }
}

#[async_trait]
impl Tools for Door {
    /// As they are now, so that the registry's probe sees drift.
    async fn list(&self) -> Result<Vec<Offer>, CallError> {
        let live = self.0.pool.shared().import(self.0.contract.name()).await?.accepted;
        Ok(live
            .tools()
            .iter()
            .map(|tool| Offer { name: tool.id().name().into(), tool: tool.clone() })
            .collect())
    }

    async fn listed(&self, name: &str) -> Option<ToolSpec> {
        self.0.contract.tool(name).cloned()
    }

    async fn resolve(&self, name: &str, arguments: Json) -> Result<Option<Resolved>, CallError> {
        let target =
            |tool| Resolved::Call(Target { tool, route: String::new(), arguments, repeats: false });
        Ok(self.listed(name).await.map(target))
    }

    fn context(&self) -> Context {
        self.1.clone().with_timeout(LONGEST_CALL)
    }

    async fn run(
        &self,
        target: &Target,
        arguments: Json,
        cx: Context,
    ) -> Result<Answer, CallError> {
        Ok(Answer {
            is_relayed: true,
            ..self.session()?.execute(&target.tool, arguments, &cx).await?.into()
        })
    }

    fn name_beside(&self, _: &Target, name: &str) -> String {
        name.into()
    }

    async fn relay(&self, method: &str, params: Value) -> Result<Value, CallError> {
        if !self.0.pool.shared().offers(method).await {
            return Ok(Value::Null);
        }
        Ok(self.session()?.relay(method, params).await?)
    }
}
