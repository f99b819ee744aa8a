//! Turns `rmcp`'s responses into what is sent.

use std::{borrow::Cow, time::Duration};

use axum::{
    body::{Body, Bytes, to_bytes},
    http::{HeaderMap, HeaderValue, header::CONTENT_TYPE},
    response::Response,
};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, de::IgnoredAny};

use crate::exact;

/// Proxies commonly cut a request that has had no answer for a minute.
const PATIENCE: Duration = Duration::from_secs(45);

pub(super) fn is_stream(headers: &HeaderMap) -> bool {
    headers.get(CONTENT_TYPE).is_some_and(|it| it == "text/event-stream")
}

/// A stream that has only the answer to a post becomes plain JSON, since the official Python client
/// refuses an event of over 1 MiB.
pub(super) async fn finish(response: Response, is_post: bool) -> Response {
    let (mut parts, body) = response.into_parts();
    if !is_stream(&parts.headers) {
        let whole = to_bytes(body, usize::MAX).await.unwrap_or_default();
        return Response::from_parts(parts, unwrapped(whole).into());
    }
    // Each piece of a stream is a whole event.
    let mut events = body.into_data_stream().map_ok(unwrapped);
    let first = async {
        loop {
            let event = events.next().await?.ok()?;
            if data(&event).is_some() {
                return Some(event);
            }
        }
    };
    let first = match is_post {
        true => tokio::time::timeout(PATIENCE, first).await.ok().flatten(),
        false => None,
    };
    if let Some(answer) = first.as_deref().and_then(data).filter(|data| is_answer(data)) {
        parts.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        return Response::from_parts(parts, answer.to_owned().into());
    }
    Response::from_parts(parts, Body::from_stream(stream::iter(first.map(Ok)).chain(events)))
}

fn data(event: &[u8]) -> Option<&str> {
    let mut lines = str::from_utf8(event).ok()?.lines();
    lines.find_map(|line| line.strip_prefix("data:")).map(str::trim).filter(|it| !it.is_empty())
}

fn is_answer(message: &str) -> bool {
    #[derive(Deserialize)]
    struct Message {
        method: Option<IgnoredAny>,
    }
    serde_json::from_str(message).is_ok_and(|it: Message| it.method.is_none())
}

fn unwrapped(bytes: Bytes) -> Bytes {
    match str::from_utf8(&bytes).map(exact::unwrap) {
        Ok(Cow::Owned(changed)) => changed.into(),
        _ => bytes,
    }
}
