//! Turns a typed handler into a route and its OpenAPI entry, so that the two cannot disagree.
//! Every route made here checks the token and its role before it reads a body.

use std::{sync::Arc, time::Duration};

use axum::{
    RequestPartsExt, Router,
    body::{Body, Bytes},
    extract::{Path, Request},
    http::{
        HeaderMap, Method, StatusCode,
        header::{CONTENT_LENGTH, CONTENT_TYPE, ETAG, IF_NONE_MATCH, USER_AGENT},
    },
    response::{IntoResponse, Response},
    routing::{MethodFilter, get, on},
};
use futures_util::{Stream, StreamExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tokio::time::{Instant, timeout};
use toolwright::Ran;
use toolwright_client::api::{ApiError, Code, Role};

use super::{openapi::Document, reply, route::Route};
use crate::{
    Registry, Session,
    error::{Result, invalid},
};

const BODY_TIMEOUT: Duration = Duration::from_secs(60);
/// How long to go on reading a refused body, so that its sender gets to hear the refusal.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Input<T> {
    pub session: Session,
    pub path: Segments,
    /// From the query of a `GET`, and otherwise from the body.
    pub value: T,
    pub traceparent: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Segments {
    pub name: String,
    pub version: String,
    pub id: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Nothing {}

pub struct Api {
    registry: Registry,
    router: Router,
    document: Document,
}

impl Api {
    pub fn new(registry: &Registry) -> Self {
        Self { registry: registry.clone(), router: Router::new(), document: Document::new() }
    }

    pub fn json<In, Out, Answer>(
        &mut self,
        route: Route,
        handle: impl Fn(Input<In>) -> Answer + Copy + Send + Sync + 'static,
    ) where
        In: DeserializeOwned + JsonSchema + Send + 'static,
        Out: Serialize + JsonSchema + 'static,
        Answer: Future<Output = Result<Out>> + Send + 'static,
    {
        self.document.add_typed::<In, Out>(&route, "application/json");
        self.typed(route, move |input| async move { reply::json(&handle(input).await?) });
    }

    /// A route that answers with server-sent events.
    pub fn events<In, Out, Events, Answer>(
        &mut self,
        route: Route,
        handle: impl Fn(Input<In>) -> Answer + Copy + Send + Sync + 'static,
    ) where
        In: DeserializeOwned + JsonSchema + Send + 'static,
        Out: Serialize + JsonSchema + 'static,
        Events: Stream<Item = Out> + Send + 'static,
        Answer: Future<Output = Result<Events>> + Send + 'static,
    {
        self.document.add_typed::<In, Out>(&route, "text/event-stream");
        self.typed(route, move |input| async move {
            Ok(reply::events("message", handle(input).await?))
        });
    }

    fn typed<In, Answer>(
        &mut self,
        route: Route,
        handle: impl Fn(Input<In>) -> Answer + Copy + Send + Sync + 'static,
    ) where
        In: DeserializeOwned + Send + 'static,
        Answer: Future<Output = Result<Response>> + Send + 'static,
    {
        let (is_conditional, limit) = (route.is_conditional, route.body_limit);
        self.add(route, move |mut session, request| async move {
            let (mut parts, body) = request.into_parts();
            // The first release names no agent, and spells out every filter of a listing.
            session.is_first_release = !parts.headers.contains_key(USER_AGENT)
                && parts.uri.query().is_some_and(|query| query.contains("offline=false"));
            let tag = match is_conditional {
                true => Some([(ETAG, format!("\"{}\"", session.revision().await?))]),
                false => None,
            };
            if tag.as_ref().is_some_and(|[(_, tag)]| is_held(&parts.headers, tag)) {
                return Ok((StatusCode::NOT_MODIFIED, tag, ()).into_response());
            }
            let Path(path) = parts.extract().await.map_err(invalid)?;
            let value = match parts.method {
                Method::GET | Method::HEAD => from_query(parts.uri.query().unwrap_or_default())?,
                _ => {
                    let (closing, reading) =
                        (&session.replica.closing, read(&parts.headers, body, limit));
                    let stopping =
                        || Err(ApiError::new(Code::Unavailable, "this replica is shutting down"));
                    from_json(
                        &closing.run_until_cancelled(reading).await.unwrap_or_else(stopping)?,
                    )?
                }
            };
            let trace = parts.headers.get(toolwright::telemetry::TRACEPARENT);
            let traceparent = trace
                .and_then(|trace| trace.to_str().ok())
                .filter(|trace| trace.len() <= 128)
                .map(Into::into);
            let answer = handle(Input { session, path, value, traceparent }).await?;
            Ok((tag, answer).into_response())
        });
    }

    pub fn other<Answer>(
        &mut self,
        route: Route,
        media_type: &str,
        handle: impl Fn(Session) -> Answer + Send + Sync + 'static,
    ) where
        Answer: Future<Output = Result<Response>> + Send + 'static,
    {
        self.document.add_other(&route, media_type);
        self.add(route, move |session, _| handle(session));
    }

    fn add<Answer>(
        &mut self,
        route: Route,
        handle: impl Fn(Session, Request) -> Answer + Send + Sync + 'static,
    ) where
        Answer: Future<Output = Result<Response>> + Send + 'static,
    {
        let Route { method, path, role, operation, .. } = route;
        let shared = Arc::new((self.registry.clone(), handle));
        let handler = move |request: Request| async move {
            let ((registry, handle), start) = (&*shared, Instant::now());
            let answer = match authorize(registry, request.headers(), role).await {
                Ok(session) => handle(session, request).await,
                Err(refusal) => {
                    discard(request.into_body());
                    // An earlier request of the same call may have run.
                    let is_unsure = refusal.code == Code::Unavailable && path.contains("/calls");
                    Err(if is_unsure { refusal.with_ran(Ran::Unknown) } else { refusal })
                }
            };
            let response = answer.unwrap_or_else(reply::error);
            let (status, took) = (response.status(), start.elapsed());
            registry.0.metrics.answered(operation, status.as_str(), took);
            tracing::debug!(operation, status = status.as_u16(), ?took, "answered");
            response
        };
        let filter = MethodFilter::try_from(method).unwrap_or(MethodFilter::GET);
        self.router = std::mem::take(&mut self.router).route(path, on(filter, handler));
    }

    pub fn finish(mut self) -> Router {
        let route = Route::new(Method::GET, "/v1/openapi.json", Role::Agent, "openapi");
        let route = route.about("Gives this document.");
        self.document.add_other(&route, "application/json");
        let document = Bytes::from(self.document.finish().to_string());
        self.add(route, move |session, _| {
            let reply = ([(CONTENT_TYPE, "application/json")], document.clone()).into_response();
            async move { session.revision().await.map(|_| reply) }
        });
        let no_route = || {
            let message = "there is no such route; `/v1/openapi.json` lists them";
            reply::error(ApiError::new(Code::NotFound, message))
        };
        let registry = self.registry.clone();
        let ready = async move || match registry.0.is_ready().await {
            true => (StatusCode::OK, "ready\n"),
            false => (StatusCode::SERVICE_UNAVAILABLE, "not ready\n"),
        };
        (self.router.route("/healthz", get(async || "alive\n")).route("/readyz", get(ready)))
            .method_not_allowed_fallback(async move || (StatusCode::METHOD_NOT_ALLOWED, no_route()))
            .route("/v1/{*rest}", axum::routing::any(async move || no_route()))
    }
}

pub async fn authorize(registry: &Registry, headers: &HeaderMap, role: Role) -> Result<Session> {
    let Some(secret) = toolwright_http::client::bearer_of(headers) else {
        refuse!(Unauthenticated, "this needs an access token; send `Authorization: Bearer TOKEN`")
    };
    let session = registry.authenticate(secret).await?;
    session.check(&registry.0.cached(), role).map(|_| session)
}

fn is_held(headers: &HeaderMap, tag: &str) -> bool {
    let lists = headers.get_all(IF_NONE_MATCH).iter().filter_map(|value| value.to_str().ok());
    lists.flat_map(|list| list.split(',')).any(|held| held.trim().trim_start_matches("W/") == tag)
}

async fn read(headers: &HeaderMap, body: Body, limit: usize) -> Result<Vec<u8>> {
    let declared = headers.get(CONTENT_LENGTH).and_then(|value| value.to_str().ok()?.parse().ok());
    let (mut chunks, mut whole) = (body.into_data_stream(), Vec::new());
    let give_up = Instant::now() + BODY_TIMEOUT;
    while declared.unwrap_or(whole.len()) <= limit {
        match tokio::time::timeout_at(give_up, chunks.next()).await {
            Ok(Some(Ok(chunk))) => whole.extend_from_slice(&chunk),
            Ok(None) => return Ok(whole),
            _ => refuse!(InvalidRequest, "the body did not arrive whole; send it again"),
        }
    }
    discard(Body::from_stream(chunks));
    refuse!(TooLarge, "the body is past the limit of {} MiB; send less", limit >> 20)
}

fn discard(body: Body) {
    let chunks = body.into_data_stream().take_while(|chunk| std::future::ready(chunk.is_ok()));
    tokio::spawn(timeout(DRAIN_TIMEOUT, chunks.count()));
}

fn from_json<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    let body = if matches!(body.trim_ascii(), b"" | b"null") { b"{}" } else { body };
    // Tracking the path costs time, so it is left for a second reading.
    serde_json::from_slice(body).map_err(|plain| {
        let reader = &mut serde_json::Deserializer::from_slice(body);
        let located = serde_path_to_error::deserialize::<_, T>(reader).err();
        let cause = located.map_or(plain.to_string(), |error| error.to_string());
        let cause = &cause[..cause.floor_char_boundary(1000)];
        invalid(format!("the body cannot be read: {cause}; see `/v1/openapi.json`"))
    })
}

fn from_query<T: DeserializeOwned>(query: &str) -> Result<T> {
    serde_urlencoded::from_str(query)
        .map_err(|cause| invalid(format!("the query cannot be read: {cause}")))
}
