//! The provider's side of the HTTP protocol.

use std::{
    sync::Arc,
    time::{Duration, Instant, UNIX_EPOCH},
};

use axum::{
    body::{Body, to_bytes},
    extract::{Path, State},
    http::{
        HeaderMap, StatusCode,
        header::{AUTHORIZATION, CONTENT_TYPE, RETRY_AFTER},
    },
    response::{IntoResponse, Response},
};
use tokio::{sync::TryAcquireError, time::timeout};
use toolwright::{
    __private::{release, run_unreleased, telemetry},
    CallError, Cancellation, Context, ErrorCode, Json, Labels, Output, Ran, Service, ToolError,
    ToolSpec,
};
use tracing::Instrument;

use super::{Caller, Provider, hash};
use crate::{
    api::{Answer, ErrorReply, Timestamp},
    protocol,
};

/// Twice the registry's limit, which leaves room for what it fills in.
const BODY_BYTES: usize = 2 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(10);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
/// How long a handler may take to wind down after its deadline.
const GRACE: Duration = Duration::from_secs(1);

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

impl Provider {
    /// The name that goes with the request's key, which is none for the registry.
    fn authorize(&self, headers: &HeaderMap) -> Result<Option<&str>, StatusCode> {
        let key = text(headers, AUTHORIZATION.as_str()).and_then(|it| it.strip_prefix("Bearer "));
        let key = key.filter(|key| !key.trim().is_empty()).map(hash);
        let known = self.keys.iter().find(|(ours, _)| Some(ours) == key.as_ref());
        known.map(|(_, name)| name.as_deref()).ok_or(StatusCode::UNAUTHORIZED)
    }

    /// Of those with the fingerprint, the one of the version, or else the last added.
    fn serving(&self, toolset: &str, headers: &HeaderMap) -> Option<&Service> {
        let (fingerprint, version) =
            (text(headers, protocol::FINGERPRINT), text(headers, protocol::VERSION));
        let fitting = self.services.iter().filter(|service| {
            let spec = service.spec();
            spec.name() == toolset && fingerprint.is_none_or(|it| it == spec.fingerprints().tools)
        });
        fitting.max_by_key(|service| service.spec().version() == version)
    }
}

pub async fn probe(
    State(provider): State<Arc<Provider>>,
    Path(toolset): Path<String>,
    headers: HeaderMap,
) -> Result<(), StatusCode> {
    provider.authorize(&headers)?;
    provider.serving(&toolset, &headers).ok_or(StatusCode::NOT_FOUND)?;
    if provider.room.is_closed() { Err(StatusCode::SERVICE_UNAVAILABLE) } else { Ok(()) }
}

pub async fn call(
    State(provider): State<Arc<Provider>>,
    Path((toolset, name)): Path<(String, String)>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, StatusCode> {
    let caller = provider.authorize(&headers)?;
    // Read before any other refusal, which would otherwise cut the connection under its sender.
    let body = timeout(BODY_TIMEOUT, to_bytes(body, BODY_BYTES)).await.ok().and_then(Result::ok);
    let body = body.ok_or(StatusCode::PAYLOAD_TOO_LARGE)?;
    let arguments = str::from_utf8(&body).map_err(|_| StatusCode::UNSUPPORTED_MEDIA_TYPE)?;
    let service = provider.serving(&toolset, &headers).ok_or(StatusCode::PRECONDITION_FAILED)?;
    let tool = service.spec().tool(&name).ok_or(StatusCode::PRECONDITION_FAILED)?.clone();
    let in_flight = provider.calls.token();
    let room = match provider.room.clone().try_acquire_owned() {
        Ok(room) => room,
        Err(TryAcquireError::NoPermits) => return Err(StatusCode::TOO_MANY_REQUESTS),
        Err(TryAcquireError::Closed) => {
            return Ok((StatusCode::SERVICE_UNAVAILABLE, [(RETRY_AFTER, "0")]).into_response());
        }
    };
    let (cx, within) = context(&tool, &headers, caller);
    let (service, arguments) = (service.clone(), Json::from_text(arguments));
    let trace = text(&headers, telemetry::TRACEPARENT);
    let span = telemetry::tool(tool.id(), cx.call_id(), &arguments, trace);
    let is_registry = caller.is_none();
    let work = async move {
        let _held = (room, in_flight);
        let output = run(&service, &tool, arguments, &cx, within).await?;
        // The registry holds a result to its contract itself, and counts each violation.
        if is_registry { Ok(output) } else { release(&tool, output) }
    };
    // A task of its own, so that neither a panic nor a caller that hangs up cuts anything short.
    let outcome = tokio::spawn(work.instrument(span.clone())).await;
    let outcome = outcome.unwrap_or_else(|panic| Err(ToolError::outcome_unknown(panic).into()));
    telemetry::tool_ended(&span, outcome.as_ref().map(|it| &it.value).map_err(|it| &it.code));
    Ok(reply(outcome))
}

fn context(tool: &ToolSpec, headers: &HeaderMap, caller: Option<&str>) -> (Context, Duration) {
    let deadline = text(headers, protocol::DEADLINE).and_then(|it| it.parse::<Timestamp>().ok());
    let now = UNIX_EPOCH.elapsed().unwrap_or_default();
    let left = deadline.map(|at| Duration::from_millis(at.as_millis()).saturating_sub(now));
    let within = left.or(tool.timeout()).unwrap_or(DEFAULT_TIMEOUT);
    let name = caller.or(text(headers, protocol::CALLER)).unwrap_or_default();
    let mut cx = Context::new()
        .with_value(Caller { name: name.into() })
        .with_cancellation(Cancellation::new());
    if let Some(deadline) = Instant::now().checked_add(within) {
        cx = cx.with_deadline(deadline);
    }
    if let Some(id) = text(headers, protocol::CALL_ID) {
        cx = cx.with_call_id(id);
    }
    if caller.is_none() || text(headers, protocol::APPROVED) == Some("true") {
        cx = cx.with_approval(tool.id().clone());
    }
    let labels = text(headers, protocol::LABELS).and_then(|it| serde_urlencoded::from_str(it).ok());
    let labels: Labels = labels.unwrap_or_default();
    (labels.into_iter().fold(cx, |cx, (name, value)| cx.with_label(name, value)), within)
}

async fn run(
    service: &Service,
    tool: &ToolSpec,
    arguments: Json,
    cx: &Context,
    within: Duration,
) -> Result<Output, CallError> {
    let mut running = std::pin::pin!(run_unreleased(service, tool, arguments, cx));
    if let Ok(outcome) = timeout(within, &mut running).await {
        return outcome;
    }
    cx.cancellation().cancel();
    let late = |_| Err(ToolError::outcome_unknown("the handler was past its deadline").into());
    timeout(GRACE, running).await.unwrap_or_else(late)
}

fn reply(outcome: Result<Output, CallError>) -> Response {
    const JSON: &str = "application/json";
    let (status, content_type, body) = match outcome {
        Ok(Output { value, page: None, server_data: None, .. }) => {
            (StatusCode::OK, JSON, Ok(value.to_string()))
        }
        Ok(output) => {
            (StatusCode::OK, protocol::ANSWER_TYPE, serde_json::to_string(&Answer::from(output)))
        }
        Err(mut error) => {
            tracing::warn!(code = ?error.code, cause = error.detail, "call failed");
            let status = match (error.code, error.ran) {
                (ErrorCode::ToolFailed, Ran::Yes) | (_, Ran::No) => {
                    StatusCode::UNPROCESSABLE_ENTITY
                }
                _ => StatusCode::INTERNAL_SERVER_ERROR,
            };
            // A registry reads only `ran`, and `yes` would let a model simply repeat the call.
            if error.code == ErrorCode::ContractViolation {
                error.ran = Ran::Unknown;
            }
            (status, JSON, serde_json::to_string(&ErrorReply { error: error.into() }))
        }
    };
    let body = body.map_err(|_| StatusCode::INTERNAL_SERVER_ERROR);
    body.map(|body| (status, [(CONTENT_TYPE, content_type)], body)).into_response()
}
