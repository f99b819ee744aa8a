//! Answers and errors as HTTP responses.

use axum::{
    http::{
        StatusCode,
        header::{CONNECTION, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE},
    },
    response::{
        IntoResponse, Response,
        sse::{Event, KeepAlive, Sse},
    },
};
use futures_util::{Stream, StreamExt};
use serde::Serialize;
use toolwright_client::api::{ApiError, Code, ErrorReply};

use crate::error::{Result, internal};

pub fn json(value: &impl Serialize) -> Result<Response> {
    let body = serde_json::to_vec(value).map_err(internal)?;
    Ok(([(CONTENT_TYPE, "application/json")], body).into_response())
}

/// Server-sent events of one name, each a line of JSON.
pub fn events<T: Serialize>(
    name: &'static str,
    items: impl Stream<Item = T> + Send + 'static,
) -> Response {
    // JSON that is kept as it came can have line breaks, though none inside a string.
    let event =
        move |json: String| Event::default().event(name).data(json.replace(['\r', '\n'], " "));
    let events = items.map(move |item| serde_json::to_string(&item).map(event));
    // Without this header, nginx holds events back until its buffer is full.
    ([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default()))
        .into_response()
}

pub fn error(error: ApiError) -> Response {
    let challenge = (error.code == Code::Unauthenticated).then_some([(WWW_AUTHENTICATE, "Bearer")]);
    let pause = error
        .retry_after_ms
        .filter(|ms| *ms > 0)
        .map(|ms| [(RETRY_AFTER, ms.div_ceil(1000).to_string())]);
    // One who has too much in flight does not get to keep the connections either.
    let close = (error.code == Code::Overloaded).then_some([(CONNECTION, "close")]);
    (status(error.code), challenge, pause, close, json(&ErrorReply { error }).unwrap_or_default())
        .into_response()
}

pub fn status(code: Code) -> StatusCode {
    use Code::*;
    match code {
        InvalidRequest => StatusCode::BAD_REQUEST,
        Unauthenticated => StatusCode::UNAUTHORIZED,
        Forbidden | ApprovalRequired | NotPermitted | Denied => StatusCode::FORBIDDEN,
        NotFound | UnknownTool => StatusCode::NOT_FOUND,
        VersionExists | BreakingChange | Taken | VersionMismatch | StaleCursor
        | AdmissionConflict | CallNotAdmitted | CallIdReused | DropsGuard => StatusCode::CONFLICT,
        Offline | CallIdExpired => StatusCode::GONE,
        TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        InvalidContract | BadDependency | AddressNotAllowed | InvalidArguments | MissingLabel
        | ToolFailed => StatusCode::UNPROCESSABLE_ENTITY,
        Timeout => StatusCode::GATEWAY_TIMEOUT,
        Overloaded | LimitReached => StatusCode::TOO_MANY_REQUESTS,
        ProviderUnavailable | ContractViolation | OutcomeUnknown | Cancelled => {
            StatusCode::BAD_GATEWAY
        }
        Down | Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}
