//! The registry as an MCP server. Each call goes through admission under its caller's token.

mod backend;
mod view;

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use axum::{Router, extract::Request, response::Response, routing::any};
use serde::Deserialize;
use tokio_util::sync::CancellationToken;
use toolwright::Labels;
use toolwright_client::{Client, api::ApiError};
use toolwright_mcp::__private::Front;
use view::View;

use crate::{
    Registry,
    error::{Result, invalid},
    http::bearer,
};

/// How long the answers of the last calls have to be sent.
const LAST_ANSWERS: Duration = Duration::from_millis(200);

/// What an MCP client is offered. The default is a search tool and a call tool.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Gateway {
    /// The toolsets whose tools are listed, in place of those two.
    pub toolsets: BTreeSet<String>,
    /// Whether those two are listed all the same.
    pub search: bool,
    /// Labels for every call, besides those that the access token fixes.
    pub labels: Labels,
}

impl Gateway {
    /// Serves a registry on standard input and output, until the MCP client closes them.
    pub async fn serve_stdio(self, registry: Client) -> Result<(), toolwright_mcp::Error> {
        let view = View { backend: registry, settings: self };
        front(CancellationToken::new()).serve_stdio(Arc::new(view)).await
    }
}

fn front(closing: CancellationToken) -> Front {
    Front::new("toolwright", None, true, closing)
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Query {
    toolsets: String,
    search: bool,
}

pub(crate) fn router(registry: &Registry, refusal: fn(ApiError) -> Response) -> Router {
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
        respond(&registry, &front, request).await.unwrap_or_else(refusal)
    };
    Router::new().route("/mcp", any(handle))
}

async fn respond(registry: &Registry, front: &Front, request: Request) -> Result<Response> {
    let Some(secret) = bearer(request.headers()) else {
        refuse!(
            Unauthenticated,
            "the gateway needs an access token; send `Authorization: Bearer TOKEN`"
        )
    };
    let session = registry.authenticate(secret).await?;
    let query: Query = serde_urlencoded::from_str(request.uri().query().unwrap_or_default())
        .map_err(|error| invalid(format!("{error}; write /mcp?toolsets=NAME,NAME&search=true")))?;
    let toolsets = query.toolsets.split(',').filter(|name| !name.is_empty()).map(String::from);
    let settings = build!(Gateway { toolsets: toolsets.collect(), search: query.search });
    Ok(front.respond(Arc::new(View { backend: session, settings }), request).await)
}
