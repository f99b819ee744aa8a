//! The registry as an MCP server. Each call goes through admission under its caller's token.

use std::time::Duration;

use async_trait::async_trait;
use axum::{
    Router,
    extract::{Request, State},
    http::{HeaderMap, StatusCode, Uri, header::WWW_AUTHENTICATE},
    response::Response,
    routing::{any, get},
};
use futures_util::{StreamExt, stream::BoxStream};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;
use toolwright::{CallError, Context, Json, Labels, ToolId, ToolSpec};
use toolwright_client::api::{Call, Code, Kind, Role};
use toolwright_gateway::{Answer, Callers, Gateway, Hits, Latest, Source, Wanted, front, registry};

use crate::{
    Session,
    broker::choose,
    catalog::{Entry, shown},
    error::{Result, invalid},
    http::{Front, authorize, reply},
};

/// How long the answers of the last calls have to be sent.
const LAST_ANSWERS: Duration = Duration::from_millis(200);
const METADATA: &str = "/.well-known/oauth-protected-resource";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Query {
    toolsets: String,
    search: bool,
}

pub(crate) fn router(site: &Front) -> Router {
    let (replica, streams) = (&site.registry.0, CancellationToken::new());
    let (closing, calls) = (replica.closing.clone(), replica.calls.clone());
    let (front, callers) = (front(streams.clone()), Callers::default());
    // Open streams would hold up a shutdown, and calls in flight answer on them.
    tokio::spawn(streams.clone().run_until_cancelled_owned(async move {
        closing.cancelled().await;
        calls.wait().await;
        tokio::time::sleep(LAST_ANSWERS).await;
        streams.cancel();
    }));
    let handle = move |State(site): State<Front>, request: Request| async move {
        match offer(&site, &callers, request.headers(), request.uri()).await {
            Ok((tools, owner)) => front.respond(tools, &owner, request).await,
            Err(refusal) => challenge(&site, request.headers(), reply::error(refusal)),
        }
    };
    Router::new()
        .route("/mcp", any(handle.clone()))
        .route("/mcp/", any(handle))
        .route(METADATA, get(metadata))
        .route(&format!("{METADATA}/mcp"), get(metadata))
        .with_state(site.clone())
}

/// Tells a client where to find out how to sign in.
fn challenge(site: &Front, request: &HeaderMap, mut refusal: Response) -> Response {
    if refusal.status() == StatusCode::UNAUTHORIZED && site.registry.0.issuer.is_some() {
        let fault =
            if request.contains_key("authorization") { r#"error="invalid_token", "# } else { "" };
        let header = format!(
            r#"Bearer {fault}resource_metadata="{}{METADATA}/mcp""#,
            site.base_url(request)
        );
        // Clients read only one such header, so the plain challenge must go.
        if let Ok(header) = header.parse() {
            refusal.headers_mut().insert(WWW_AUTHENTICATE, header);
        }
    }
    refusal
}

async fn metadata(State(site): State<Front>, request: HeaderMap) -> Result<Response, StatusCode> {
    let issuer = &site.registry.0.issuer.as_ref().ok_or(StatusCode::NOT_FOUND)?.settings.issuer;
    let resource = format!("{}/mcp", site.base_url(&request));
    let metadata = json!({"resource": resource, "authorization_servers": [issuer], "bearer_methods_supported": ["header"], "resource_name": "Toolwright"});
    reply::json(&metadata).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
}

async fn offer(
    site: &Front,
    callers: &Callers,
    headers: &HeaderMap,
    uri: &Uri,
) -> Result<(std::sync::Arc<dyn toolwright_mcp::front::Tools>, String)> {
    let session = authorize(&site.registry, headers, Role::Agent).await?;
    let query: Query = serde_urlencoded::from_str(uri.query().unwrap_or_default())
        .map_err(|error| invalid(format!("{error}; write /mcp?toolsets=NAME,NAME&search=true")))?;
    let toolsets = query.toolsets.split(',').filter(|name| !name.is_empty()).map(String::from);
    let quiet = Some(session.replica.settings.call_timeout);
    let settings =
        build!(Gateway { toolsets: toolsets.collect(), search: query.search, call_timeout: quiet });
    let owner = session.identity();
    let conversation =
        headers.get("mcp-session-id").and_then(|it| it.to_str().ok()).unwrap_or_default();
    Ok((settings.over(session, callers.of(&owner), conversation), owner))
}

impl Session {
    /// A server's resources and prompts are open to one who may call all its tools.
    pub(crate) async fn relay(
        &self,
        toolset: &str,
        method: &str,
        params: Value,
        labels: Labels,
    ) -> Result<Value> {
        let catalog = self.catalog(Role::Agent).await?;
        let (entry, labels) = (shown(&catalog, toolset, None)?, self.labels(labels)?);
        let instance = choose(entry, "", 0, &[]).filter(|_| self.may_relay(entry, &labels));
        let Some(url) = instance.map(|it| &it.url) else {
            refuse!(NotFound, "`{toolset}` offers you no resources or prompts just now")
        };
        let _share = self
            .replica
            .providers
            .take(toolset, 1)
            .ok_or_else(|| crate::shares::overloaded("its server has"))?;
        let (runners, cx) =
            (&self.replica.runners, self.context(labels, self.replica.settings.call_timeout));
        // Most servers have none, and then no session is opened for the caller.
        let probed = runners.session(&entry.record, url, &Context::new())?;
        let server = if probed.offers(method).await {
            runners.session(&entry.record, url, &cx)?
        } else {
            probed
        };
        Ok(server.relay(method, params).await.map_err(CallError::from)?)
    }

    fn may_relay(&self, entry: &Entry, labels: &Labels) -> bool {
        let whole = self.replica.cached();
        let published = whole.find(&entry.record.name, &entry.record.version);
        let mut needed = entry.contract.tools().iter().flat_map(|tool| tool.contract().labels());
        entry.record.runner.kind == Kind::Mcp
            && !entry.is_offline()
            && published.is_some_and(|it| it.contract.tools().len() == entry.contract.tools().len())
            && needed.all(|name| labels.contains_key(name))
    }
}

#[async_trait]
impl Source for Session {
    async fn latest(&self, toolset: &str, wanted: Wanted<'_>) -> Result<Vec<Latest>, CallError> {
        let catalog = self.catalog(Role::Agent).await?;
        let entry = shown(&catalog, toolset, None)?;
        let is_up = !entry.is_offline() && !entry.record.runner.kind.runs_in_consumer();
        let whole = |outline: &ToolSpec| {
            let is_down = entry.probed_standing(Some(outline.id().name())).is_down();
            let tool = self.replica.compiled.tool(entry.token(), &entry.contract, outline.id())?;
            let mut latest = Latest::new(tool, entry.token(), is_up && !is_down);
            (latest.version, latest.instructions) =
                (Some(entry.record.version.clone()), entry.contract.instructions.clone());
            Ok(latest)
        };
        entry.contract.tools().iter().filter(|tool| wanted(tool.id())).map(whole).collect()
    }

    async fn search(&self, query: &str, limit: usize) -> Result<Hits, CallError> {
        Ok(registry::hits(self.discover(registry::discover(query, limit)).await?))
    }

    async fn call(
        &self,
        tool: &ToolSpec,
        route: &str,
        arguments: Json,
        cx: &Context,
    ) -> Result<Answer, CallError> {
        let mut call = Call::in_context(tool, route, arguments, cx);
        call.local = Some(cx.clone());
        let is_mcp = self.is_to_mcp(&call);
        Ok(registry::answer(self.call(call).await?, is_mcp))
    }

    /// A subscription's first notice names no toolset, which covers what came just before it.
    async fn changes(&self) -> Result<BoxStream<'static, Vec<String>>, CallError> {
        Ok(self.subscribe().await?.map(|change| change.toolsets).boxed())
    }

    async fn missed(&self, tool: &ToolId) {
        self.log(
            &Call::new(tool.to_string(), "", json!({})),
            Some(Code::UnknownTool),
            Duration::ZERO,
        );
    }

    async fn servers(&self) -> Result<Vec<String>, CallError> {
        let catalog = self.catalog(Role::Agent).await?;
        let is_server = |it: &&std::sync::Arc<Entry>| {
            it.record.runner.kind == Kind::Mcp && catalog.is_latest(it)
        };
        Ok(catalog.live().filter(is_server).map(|it| it.record.name.clone()).collect())
    }

    async fn relay(
        &self,
        server: &str,
        method: &str,
        params: Value,
        cx: &Context,
    ) -> Result<Value, CallError> {
        Ok(Session::relay(self, server, method, params, cx.labels().clone()).await?)
    }
}
