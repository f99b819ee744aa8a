//! JSON-RPC batches, which only the protocol of 2025-03-26 has.

use axum::{
    body::{Body, Bytes, to_bytes},
    http::{HeaderMap, StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use futures_util::{StreamExt, stream};
use serde_json::value::RawValue;

use super::body::is_stream;

const MOST_MESSAGES: usize = 64;

/// The messages of a batch, if the body is one. That protocol has no header for its version.
pub(super) fn split<'a>(headers: &HeaderMap, body: &'a str) -> Option<Vec<&'a str>> {
    let may_batch = headers.get("mcp-protocol-version").is_none_or(|it| it == "2025-03-26");
    let messages: Vec<&RawValue> = serde_json::from_str(body).ok().filter(|_| may_batch)?;
    (1..=MOST_MESSAGES)
        .contains(&messages.len())
        .then(|| messages.iter().map(|it| it.get()).collect())
}

/// One response for all. It is a stream if any of them is.
pub(super) async fn join(mut responses: Vec<Response>) -> Response {
    if responses.iter().all(|it| it.status() != StatusCode::OK) {
        return responses.pop().unwrap_or_default();
    }
    let (mut answers, mut streams) = (Vec::new(), Vec::new());
    for response in responses {
        if is_stream(response.headers()) {
            streams.push(response.into_body().into_data_stream().boxed());
        } else {
            let body = to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
            answers.extend(
                body.starts_with(b"{").then(|| String::from_utf8_lossy(&body).into_owned()),
            );
        }
    }
    if streams.is_empty() {
        return ([(CONTENT_TYPE, "application/json")], format!("[{}]", answers.join(",")))
            .into_response();
    }
    let events = answers.into_iter().map(|answer| Ok(Bytes::from(format!("data: {answer}\n\n"))));
    let events = stream::iter(events).chain(stream::select_all(streams));
    ([(CONTENT_TYPE, "text/event-stream")], Body::from_stream(events)).into_response()
}
