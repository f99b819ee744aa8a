//! The two transports in front of a set of [`Tools`].

use std::{sync::Arc, time::Duration};

use axum::{body::Body, extract::Request, response::Response};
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
use crate::Error;

/// The registry's limit for a call.
const REQUEST_BYTES: usize = 1 << 20;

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
            .with_max_request_body_bytes(REQUEST_BYTES)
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
    pub async fn respond(&self, tools: Arc<dyn Tools>, mut request: Request) -> Response {
        request.extensions_mut().insert(tools);
        self.http.handle(request).await.map(Body::new)
    }

    /// Serves standard input and output until the client closes them.
    pub async fn serve_stdio(&self, tools: Arc<dyn Tools>) -> Result<(), Error> {
        match Handler::new(self.shared.clone(), Some(tools)).serve(rmcp::transport::stdio()).await {
            Ok(running) => {
                running.waiting().await.map(drop).map_err(|error| Error::Serve(error.to_string()))
            }
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(_) => Err(Error::Serve("the handshake failed; connect with an MCP client".into())),
        }
    }
}
