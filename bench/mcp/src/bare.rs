//! A proxy on rmcp that checks and stores nothing.

use std::sync::Arc;

use rmcp::{
    ErrorData, Peer, RoleClient, RoleServer, ServerHandler, ServiceExt,
    model::{CallToolRequestParams, CallToolResponse},
    service::RequestContext,
    transport::{
        StreamableHttpClientTransport, StreamableHttpService,
        streamable_http_client::StreamableHttpClientTransportConfig,
        streamable_http_server::session::local::LocalSessionManager,
    },
};

use crate::Result;

#[derive(Clone)]
struct Proxy(Peer<RoleClient>);

impl ServerHandler for Proxy {
    async fn call_tool(
        &self,
        mut request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<CallToolResponse, ErrorData> {
        request.meta = None;
        self.0
            .call_tool_once(request)
            .await
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))
    }
}

pub async fn router(upstream: &str) -> Result<axum::Router> {
    let config = StreamableHttpClientTransportConfig::with_uri(upstream);
    let client =
        ().serve(StreamableHttpClientTransport::with_client(crate::load::client()?, config))
            .await?;
    let proxy = move || Ok(Proxy(client.peer().clone()));
    let service = StreamableHttpService::new(
        proxy,
        Arc::new(LocalSessionManager::default()),
        Default::default(),
    );
    Ok(axum::Router::new().fallback_service(service))
}
