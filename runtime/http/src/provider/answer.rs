//! From a request to a call, and from its outcome to a reply.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use axum::{
    body::{Body, to_bytes},
    extract::{Path, State},
    http::{
        HeaderMap, StatusCode,
        header::{CONTENT_TYPE, RETRY_AFTER},
    },
    response::{IntoResponse, Response},
};
use serde_json::json;
use tokio::{sync::TryAcquireError, time::timeout};
use toolwright::{
    CallError, Context, ErrorCode, Executor, Json, Output, Ran, ToolSpec,
    call::{Call, Probe},
    telemetry,
};

use super::host::{Host, text};
use crate::{protocol, reply::Answer, target::time_for};

/// Twice the registry's limit, which leaves room for what it fills in.
const BODY_BYTES: usize = 2 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(10);

pub async fn probe(
    State(host): State<Arc<Host>>,
    Path(toolset): Path<String>,
    headers: HeaderMap,
) -> Result<(), StatusCode> {
    host.authorize(&headers)?;
    let service = host.serving(&toolset, &headers).ok_or(StatusCode::NOT_FOUND)?;
    let is_down = host.room.is_closed() || matches!(service.probe().await, Probe::Fail(_));
    if is_down { Err(StatusCode::SERVICE_UNAVAILABLE) } else { Ok(()) }
}

pub async fn call(
    State(host): State<Arc<Host>>,
    Path((toolset, name)): Path<(String, String)>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, StatusCode> {
    let caller = host.authorize(&headers)?;
    // Read before any other refusal, which would otherwise cut the connection under its sender.
    let body = timeout(BODY_TIMEOUT, to_bytes(body, BODY_BYTES)).await.ok().and_then(Result::ok);
    let body = body.ok_or(StatusCode::PAYLOAD_TOO_LARGE)?;
    let arguments = str::from_utf8(&body).map_err(|_| StatusCode::UNSUPPORTED_MEDIA_TYPE)?;
    let service = host.serving(&toolset, &headers).ok_or(StatusCode::PRECONDITION_FAILED)?;
    let tool = service.spec().tool(&name).ok_or(StatusCode::PRECONDITION_FAILED)?;
    let in_flight = host.calls.token();
    let room = match host.room.clone().try_acquire_owned() {
        Ok(room) => room,
        Err(TryAcquireError::NoPermits) => return Err(StatusCode::TOO_MANY_REQUESTS),
        Err(TryAcquireError::Closed) => {
            return Ok((StatusCode::SERVICE_UNAVAILABLE, [(RETRY_AFTER, "0")]).into_response());
        }
    };
    let call = Call::new(tool, Json::from_text(arguments), context(tool, &headers, caller));
    let is_approved = call.context().is_approved(tool.id());
    let (call, path) =
        (call.in_trace(text(&headers, telemetry::TRACEPARENT)), service.path().clone());
    // A task of its own, so that a caller that hangs up cuts nothing short.
    let outcome = tokio::spawn(async move { (path.call(call).await, room, in_flight).0 }).await;
    let mut outcome = outcome.unwrap_or_else(|_| Err(CallError::internal(Ran::Unknown)));
    if let Some(error) = outcome.as_mut().err().filter(|it| is_approved && it.question.is_some()) {
        error.message = "a layer of the provider changed the arguments after their approval; \
                         its owner must move that layer to where the question is asked"
            .into();
    }
    Ok(reply(outcome))
}

fn context(tool: &ToolSpec, headers: &HeaderMap, caller: Option<&str>) -> Context {
    let labels = text(headers, protocol::LABELS).and_then(|it| serde_urlencoded::from_str(it).ok());
    let mut cx = Context::new()
        .with_caller(caller.or(text(headers, protocol::CALLER)).unwrap_or_default())
        .with_labels(labels.unwrap_or_default());
    if let Some(Ok(deadline)) = text(headers, protocol::DEADLINE).map(humantime::parse_rfc3339) {
        cx = cx.with_timeout(deadline.duration_since(SystemTime::now()).unwrap_or_default());
    }
    if let Some(id) = text(headers, protocol::CALL_ID) {
        cx = cx.with_call_id(id);
    }
    // A registry sends no call that lacks the approval that its contract asks for.
    let is_vouched_for = caller.is_none()
        && tool.contract().confirmation.as_ref().is_some_and(|it| it.when.is_none());
    if is_vouched_for || text(headers, protocol::APPROVED) == Some("true") {
        cx = cx.with_approval(tool.id().clone());
    }
    let within = time_for(tool, &cx);
    cx.with_timeout(within)
}

fn reply(outcome: Result<Output, CallError>) -> Response {
    let (content_type, body) = match outcome {
        Ok(Output { value, page: None, server_data: None, parts, .. }) if parts.is_empty() => {
            ("application/json", Ok(value.to_string()))
        }
        Ok(Output { value: result, page, server_data, parts, .. }) => (
            protocol::ANSWER_TYPE,
            serde_json::to_string(&Answer { result, page, server_data, parts }),
        ),
        Err(error) => return refusal(error),
    };
    let body = body.map_err(|_| StatusCode::INTERNAL_SERVER_ERROR);
    body.map(|body| ([(CONTENT_TYPE, content_type)], body)).into_response()
}

fn refusal(mut error: CallError) -> Response {
    let status = match (error.code, error.ran) {
        (ErrorCode::ToolFailed, Ran::Yes) | (_, Ran::No) => StatusCode::UNPROCESSABLE_ENTITY,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    };
    // To a reader that knows no codes, `yes` would let a model simply repeat the call.
    if error.code == ErrorCode::ContractViolation {
        error.ran = Ran::Unknown;
    }
    let pause = error.retry_after.map(|it| [(RETRY_AFTER, it.as_secs_f64().ceil().to_string())]);
    let body = json!({"error": error.for_model()}).to_string();
    (status, pause, [(CONTENT_TYPE, "application/json")], body).into_response()
}
