//! The two transports in front of a set of [`Tools`].

use std::{sync::Arc, time::Duration};

use axum::{
    body::{Body, Bytes, to_bytes},
    extract::Request,
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use futures_util::TryStreamExt;
use rmcp::{
    ServiceExt,
    service::ServerInitializeError,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::local::LocalSessionManager,
    },
};
use tokio_util::sync::CancellationToken;

use super::{
    handler::{Handler, Shared},
    tools::Tools,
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
}

impl Front {
    /// `announces` says whether listings can change. `closing` ends the open streams.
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
        Self { shared, http: StreamableHttpService::new(handler, sessions.into(), config) }
    }

    /// Answers one HTTP request, whose caller must have been let in already.
    pub async fn respond(&self, tools: Arc<dyn Tools>, request: Request) -> Response {
        let (mut parts, body) = request.into_parts();
        parts.extensions.insert(tools);
        let body = match tokio::time::timeout(BODY_TIMEOUT, to_bytes(body, REQUEST_BYTES)).await {
            Ok(Ok(body)) => exact::wrap(&String::from_utf8_lossy(&body)).into_owned(),
            Ok(Err(_)) => return StatusCode::PAYLOAD_TOO_LARGE.into_response(),
            Err(_) => return StatusCode::REQUEST_TIMEOUT.into_response(),
        };
        let (parts, body) = self.http.handle(Request::from_parts(parts, body)).await.into_parts();
        let is_stream = parts.headers.get(CONTENT_TYPE).is_some_and(|it| it == "text/event-stream");
        // Each piece of a stream is a whole event.
        let body = match is_stream {
            true => Body::from_stream(Body::new(body).into_data_stream().map_ok(unwrapped)),
            false => {
                unwrapped(to_bytes(Body::new(body), usize::MAX).await.unwrap_or_default()).into()
            }
        };
        Response::from_parts(parts, body)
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

fn unwrapped(bytes: Bytes) -> Bytes {
    match str::from_utf8(&bytes).map(exact::unwrap) {
        Ok(std::borrow::Cow::Owned(changed)) => changed.into(),
        _ => bytes,
    }
}
