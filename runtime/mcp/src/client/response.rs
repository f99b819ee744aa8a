//! Reads a server's HTTP responses.

use std::io;

use futures_util::{StreamExt, TryStreamExt};
use reqwest::{
    Response, StatusCode,
    header::{CONTENT_TYPE, LOCATION},
};
use rmcp::{
    model::{RequestId, ServerJsonRpcMessage},
    transport::{
        common::client_side_sse::BoxedSseResponse,
        streamable_http_client::StreamableHttpPostResponse as Posted,
    },
};
use serde_json::{Value, json};
use sse_stream::SseStream;
use toolwright::Ran;
use toolwright_http::{
    client,
    failure::{self, Verdict},
};

use crate::{
    Error,
    exact::{self, MESSAGE_BYTES},
};

pub(super) const SESSION: &str = "mcp-session-id";
pub(super) const TOO_LARGE: Error = Error::Result("its result is past 32 MiB");
/// With status 400, how servers made from the TypeScript SDK's examples refuse a session.
const NO_SESSION: i32 = -32000;
const NOT_MCP: Error = Error::Interrupted("the answer is not MCP");

pub(super) fn broken(error: reqwest::Error) -> Error {
    match error.is_connect() {
        true => Error::Unreachable(error.without_url().into()),
        false => Error::Interrupted("the connection to the MCP server was cut"),
    }
}

fn header(response: &Response, name: impl AsRef<str>) -> Option<&str> {
    response.headers().get(name.as_ref())?.to_str().ok()
}

pub(super) fn of_status(response: &Response) -> Error {
    let status = response.status();
    let place = header(response, LOCATION).and_then(|place| response.url().join(place).ok());
    match (status.as_u16(), failure::verdict(status.as_u16(), response.headers()), place) {
        (401, ..) => Error::Unauthorized,
        (403, ..) => Error::Forbidden,
        (_, Verdict::Overloaded(retry_after), _) => Error::Overloaded { retry_after },
        (300..=399, _, Some(to)) if to.origin() == response.url().origin() => {
            Error::Redirect { to: to.path().into() }
        }
        (300..=399, _, Some(to)) => {
            Error::Redirect { to: to.origin().ascii_serialization() + to.path() }
        }
        (status, ..) => Error::Status { status },
    }
}

/// `asked` is the id of the request that was posted, if it was one.
pub(super) async fn to_post(response: Response, asked: Option<RequestId>) -> Result<Posted, Error> {
    let (status, session) = (response.status(), header(&response, SESSION).map(String::from));
    let media_type = header(&response, CONTENT_TYPE).unwrap_or_default().to_ascii_lowercase();
    let refusal = match (!status.is_success()).then(|| of_status(&response)) {
        None if asked.is_none()
            || matches!(status, StatusCode::ACCEPTED | StatusCode::NO_CONTENT) =>
        {
            return Ok(Posted::Accepted);
        }
        None if media_type.starts_with("text/event-stream") => {
            return Ok(Posted::Sse(events(response, asked), session));
        }
        Some(refusal) if !matches!(refusal, Error::Status { .. }) => return Err(refusal),
        refusal => refusal,
    };
    let body = client::body(response, MESSAGE_BYTES).await.map_err(broken);
    let message = body.and_then(|body| {
        let body = body.ok_or(TOO_LARGE)?;
        serde_json::from_str(&exact::wrap(&String::from_utf8_lossy(&body))).map_err(|_| NOT_MCP)
    });
    match (message, refusal) {
        // The server has not got as far as the request, or has lost it. So has the session ended.
        (Ok(ServerJsonRpcMessage::Error(it)), refusal)
            if it.id != asked || (status == 400 && it.error.code.0 == NO_SESSION) =>
        {
            let words = failure::brief(&it.error.message).into();
            let is_unstarted = refusal.is_some_and(|refusal| refusal.ran() == Ran::No);
            Err(if is_unstarted { Error::Unusable(words) } else { Error::Doubtful(words) })
        }
        // An error that is a tool's own comes under a success, or under a 400 or a 500.
        (Ok(ServerJsonRpcMessage::Error(_)), Some(refusal @ Error::Status { status }))
            if !matches!(status, 400 | 500) =>
        {
            Err(refusal)
        }
        (Ok(message @ ServerJsonRpcMessage::Error(_)), _) | (Ok(message), None) => {
            Ok(Posted::Json(message, session))
        }
        (_, Some(refusal)) | (Err(refusal), None) => Err(refusal),
    }
}

/// On the stream that answers a request, an error without an id is that request's.
pub(super) fn events(response: Response, asked: Option<RequestId>) -> BoxedSseResponse {
    let mut unended = 0;
    let chunks = response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(|error| io::Error::other(error.without_url()))?;
        let ends_event = chunk.windows(2).any(|pair| matches!(pair, b"\n\n" | b"\n\r" | b"\r\r"));
        unended = if ends_event { 0 } else { unended + chunk.len() };
        if unended > MESSAGE_BYTES { Err(io::Error::other(TOO_LARGE)) } else { Ok(chunk) }
    });
    let events = SseStream::from_bytes_stream(chunks).map_ok(move |mut event| {
        event.data = event.data.map(|data| {
            let data = exact::wrap(&data);
            asked.as_ref().and_then(|id| as_answer_to(&data, id)).unwrap_or_else(|| data.into())
        });
        event
    });
    events.boxed()
}

fn as_answer_to(message: &str, id: &RequestId) -> Option<String> {
    let mut message: Value =
        serde_json::from_str(Some(message).filter(|it| it.contains("\"error\""))?).ok()?;
    let is_stray = message["error"].is_object() && message["id"].is_null();
    is_stray.then(|| {
        message["id"] = json!(id);
        message.to_string()
    })
}
