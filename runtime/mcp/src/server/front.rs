//! The two transports in front of a set of [`Tools`].

use std::{sync::Arc, time::Duration};

use axum::{
    body::{Body, to_bytes},
    extract::Request,
    http::{
        HeaderValue, StatusCode, Uri,
        header::{ACCEPT, HOST, ORIGIN},
        request::Parts,
    },
    response::{IntoResponse, Response},
};
use futures_util::future::join_all;
use rmcp::{
    ServiceExt,
    service::ServerInitializeError,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService,
        session::{SessionManager, local::LocalSessionManager},
    },
};
use tokio_util::sync::CancellationToken;

use super::{
    batch, body,
    handler::{Handler, MIRRORED, Shared},
    sessions::Sessions,
    tools::{Offer, Tools},
    wire,
};
use crate::{Error, exact};

/// The registry's limit for a call.
const REQUEST_BYTES: usize = 1 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(60);

/// A server that is given its tools with each request, or with its one client.
#[derive(Clone)]
pub struct Front {
    shared: Arc<Shared>,
    http: StreamableHttpService<Handler, LocalSessionManager>,
    sessions: Sessions,
    manager: Arc<LocalSessionManager>,
    origins: Arc<[String]>,
}

impl Front {
    /// `announces` says that it stands in front of other servers, whose listings can change and
    /// who may have resources and prompts. `closing` ends the open streams.
    pub fn new(
        name: &str,
        version: Option<&str>,
        announces: bool,
        closing: CancellationToken,
    ) -> Self {
        let shared = Shared::new(name, version, announces);
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_json_response(true)
            .with_max_request_body_bytes(exact::MESSAGE_BYTES)
            .with_sse_retry(None)
            .with_cancellation_token(closing);
        // Answers kept for a client to resume would take memory in step with the rate of calls.
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.completed_cache_ttl = Duration::ZERO;
        sessions.session_config.sse_retry = None;
        let ours = shared.clone();
        let handler = move || Ok(Handler::new(ours.clone(), None));
        let manager = Arc::new(sessions);
        let http = StreamableHttpService::new(handler, manager.clone(), config);
        Self { shared, http, manager, sessions: Sessions::default(), origins: Arc::default() }
    }

    /// What it tells each client about its use. Only the first text counts.
    #[must_use]
    pub fn instructing(self, text: &str) -> Self {
        self.shared.instructions.get_or_init(|| text.into());
        self
    }

    /// Lets web pages of these origins call, besides those of the server's own.
    #[must_use]
    pub fn allowing(self, origins: &[String]) -> Self {
        Self { origins: origins.into(), ..self }
    }

    /// Answers one HTTP request, whose caller must have been let in already. A session answers
    /// only the `owner` that opened it.
    pub async fn respond(&self, tools: Arc<dyn Tools>, owner: &str, request: Request) -> Response {
        let (mut parts, body) = request.into_parts();
        if !self.takes_origin(&parts) {
            return (StatusCode::FORBIDDEN, "web pages of that origin may not call this server")
                .into_response();
        }
        if !self.sessions.admit(&parts.headers, owner, parts.method == axum::http::Method::DELETE) {
            return (StatusCode::NOT_FOUND, "there is no such session; open a new one")
                .into_response();
        }
        if parts.headers.get(ACCEPT).is_none_or(|it| it.to_str().is_ok_and(|it| it.contains("*/*")))
        {
            parts
                .headers
                .insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        }
        let body = match tokio::time::timeout(BODY_TIMEOUT, to_bytes(body, REQUEST_BYTES)).await {
            Ok(Ok(body)) => exact::wrap(&String::from_utf8_lossy(&body)).into_owned(),
            Ok(Err(_)) => return StatusCode::PAYLOAD_TOO_LARGE.into_response(),
            Err(_) => return StatusCode::REQUEST_TIMEOUT.into_response(),
        };
        let mirrored = mirrored(&*tools, &parts).await;
        parts.extensions.insert(tools);
        let response = match batch::split(&parts.headers, &body) {
            None => MIRRORED.scope(mirrored, self.answer(parts, body)).await,
            Some(messages) => {
                let answers = messages.into_iter().map(|it| self.answer(parts.clone(), it.into()));
                batch::join(join_all(answers).await).await
            }
        };
        if let Some(oldest) = self.sessions.open(response.headers(), owner) {
            drop(self.manager.close_session(&oldest.into()).await);
        }
        response
    }

    fn takes_origin(&self, request: &Parts) -> bool {
        let own = request.headers.get(HOST).and_then(|host| host.to_str().ok());
        let own = own.or(request.uri.authority().map(|it| it.as_str())).unwrap_or_default();
        request.headers.get_all(ORIGIN).iter().all(|origin| {
            let place =
                origin.to_str().unwrap_or_default().split_once("://").map(|(_, place)| place);
            place.is_some_and(|place| {
                place.eq_ignore_ascii_case(own) || (is_loopback(place) && is_loopback(own))
            }) || self.origins.iter().any(|allowed| origin == allowed)
        })
    }

    async fn answer(&self, parts: Parts, message: String) -> Response {
        let is_post = parts.method == axum::http::Method::POST;
        let response = self.http.handle(Request::from_parts(parts, message)).await;
        body::finish(response.map(Body::new), is_post).await
    }

    /// Serves standard input and output until the client closes them.
    pub async fn serve_stdio(&self, tools: Arc<dyn Tools>) -> Result<(), Error> {
        let (from, to) = rmcp::transport::stdio();
        match Handler::new(self.shared.clone(), Some(tools)).serve(exact::lines(from, to)).await {
            Ok(running) => {
                running.waiting().await.map(drop).map_err(|error| Error::Serve(error.to_string()))
            }
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(_) => Err(Error::Serve("the handshake failed; connect with an MCP client".into())),
        }
    }
}

/// Whether a host, with or without a port, is this machine.
pub(super) fn is_loopback(place: &str) -> bool {
    toolwright_http::client::is_loopback(
        Uri::try_from(place).unwrap_or_default().host().unwrap_or_default(),
    )
}

async fn mirrored(tools: &dyn Tools, request: &Parts) -> Option<rmcp::model::Tool> {
    let name = request.headers.get("mcp-name")?.to_str().ok()?;
    let (tool, mut is_mirrored) = (tools.listed(name).await?, false);
    toolwright_contract::schema::walk(tool.model_schema(), &mut |at| {
        is_mirrored |= at.get("x-mcp-header").is_some()
    });
    is_mirrored.then(|| wire::tool(Offer { name: name.into(), tool }))
}
