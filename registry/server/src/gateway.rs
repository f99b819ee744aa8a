//! The registry as an MCP server. Each call goes through admission under its caller's token.

use std::time::Duration;

use async_trait::async_trait;
use axum::{Router, extract::Request, response::Response, routing::any};
use futures_util::{StreamExt, stream::BoxStream};
use serde::Deserialize;
use tokio_util::sync::CancellationToken;
use toolwright::{CallError, Context, Json, ToolId, ToolSpec};
use toolwright_client::api::{Call, Role};
use toolwright_gateway::{Answer, Gateway, Latest, Source, Wanted, front, registry};
use toolwright_mcp::front::Front;

use crate::{
    Registry, Session,
    error::{Result, invalid},
    http::{authorize, reply},
    session::read::shown,
};

/// How long the answers of the last calls have to be sent.
const LAST_ANSWERS: Duration = Duration::from_millis(200);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Query {
    toolsets: String,
    search: bool,
}

pub(crate) fn router(registry: &Registry) -> Router {
    let (registry, streams) = (registry.clone(), CancellationToken::new());
    let (closing, calls) = (registry.0.closing.clone(), registry.0.calls.clone());
    let front = front(streams.clone());
    // Open streams would hold up a shutdown, and calls in flight answer on them.
    tokio::spawn(streams.clone().run_until_cancelled_owned(async move {
        closing.cancelled().await;
        calls.wait().await;
        tokio::time::sleep(LAST_ANSWERS).await;
        streams.cancel();
    }));
    let handle = move |request| async move {
        respond(&registry, &front, request).await.unwrap_or_else(reply::error)
    };
    Router::new().route("/mcp", any(handle.clone())).route("/mcp/", any(handle))
}

async fn respond(registry: &Registry, front: &Front, request: Request) -> Result<Response> {
    let session = authorize(registry, request.headers(), Role::Agent).await?;
    let query: Query = serde_urlencoded::from_str(request.uri().query().unwrap_or_default())
        .map_err(|error| invalid(format!("{error}; write /mcp?toolsets=NAME,NAME&search=true")))?;
    let toolsets = query.toolsets.split(',').filter(|name| !name.is_empty()).map(String::from);
    let settings = build!(Gateway { toolsets: toolsets.collect(), search: query.search });
    let owner = format!("{:?} {:?}", session.principal(), session.token.labels);
    Ok(front.respond(settings.over(session), &owner, request).await)
}

#[async_trait]
impl Source for Session {
    async fn latest(&self, toolset: &str, wanted: Wanted<'_>) -> Result<Vec<Latest>, CallError> {
        let catalog = self.catalog(Role::Agent).await?;
        let entry = shown(&catalog, toolset, None)?;
        let is_up = !entry.is_offline() && !entry.record.runner.kind.runs_in_consumer();
        let whole = |outline: &ToolSpec| {
            let is_down = entry.probed_standing(Some(outline.id().name())).is_down();
            let tool =
                self.replica.compiled.tool(&entry.record.token, &entry.contract, outline.id())?;
            Ok(Latest::new(tool, &entry.record.token, is_up && !is_down))
        };
        entry.contract.tools().iter().filter(|tool| wanted(tool.id())).map(whole).collect()
    }

    async fn search(&self, query: &str, limit: usize) -> Result<Vec<ToolId>, CallError> {
        Ok(registry::ids(self.discover(registry::discover(query, limit)).await?))
    }

    async fn call(
        &self,
        tool: &ToolSpec,
        route: &str,
        arguments: Json,
        cx: &Context,
    ) -> Result<Answer, CallError> {
        Ok(registry::answer(self.call(Call::in_context(tool, route, arguments, cx)).await?))
    }

    /// A subscription's first notice names no toolset, which covers what came just before it.
    async fn changes(&self) -> Result<BoxStream<'static, Vec<String>>, CallError> {
        Ok(self.subscribe().await?.map(|change| change.toolsets).boxed())
    }
}
