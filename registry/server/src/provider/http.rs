//! The `http` kind.

use std::time::Duration;

use reqwest::{
    Client, Response, Url,
    header::{CONTENT_TYPE, HeaderMap, RETRY_AFTER},
};
use serde_json::Value;
use toolwright::{Json, Output, Ran};
use toolwright_client::{
    api::{Answer, ApiError, Code},
    protocol,
};

use super::*;

pub async fn call(
    client: &Client,
    mut url: Url,
    headers: HeaderMap,
    call: &Delivery<'_>,
) -> Result<Output, Failure> {
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.pop_if_empty().push(call.tool.id().name());
    }
    let mut request = (client.post(url).headers(headers))
        .header(CONTENT_TYPE, "application/json")
        .header(protocol::CALL_ID, call.call_id)
        .header(protocol::CALLER, call.caller)
        .header(protocol::IDEMPOTENCY_KEY, format!("{}:{}", call.caller, call.call_id))
        .header(protocol::VERSION, &call.record.version)
        .header(protocol::FINGERPRINT, &call.record.fingerprint)
        .header(protocol::DEADLINE, call.deadline.to_string());
    if !call.labels.is_empty() {
        let labels = serde_urlencoded::to_string(call.labels).map_err(unavailable)?;
        request = request.header(protocol::LABELS, labels);
    }
    let response = request.body(call.arguments.as_str().to_owned()).send().await;
    read(response.map_err(|error| broken(&error))?).await
}

async fn read(response: Response) -> Result<Output, Failure> {
    let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
    let is_answer = header(CONTENT_TYPE).is_some_and(|t| t.starts_with(protocol::ANSWER_TYPE));
    let retry_after = header(RETRY_AFTER).map(|s| s.parse().ok().map(Duration::from_secs));
    let status = response.status();
    match status.as_u16() {
        200..=299 => {
            let text = String::from_utf8(body(response).await?);
            let text = text.map_err(|_| violation("its result is not UTF-8"))?;
            match is_answer {
                true => serde_json::from_str::<Answer>(&text).map(Output::from).map_err(|_| {
                    violation("its reply lacks a `result`, or has a malformed `page`")
                }),
                false if status == 204 => Ok(Output::new(Json::from_text("null"))),
                false => Ok(Output::new(Json::from_text(text))),
            }
        }
        429 => Err(overloaded(retry_after.flatten())),
        // A proxy also says 503 when it loses a request half-way, but gives no time to come back.
        503 if retry_after.is_some() => Err(overloaded(retry_after.flatten())),
        412 => Err(other_contract()),
        401 | 403 | 405 | 413 | 415 => Err(turned_away(format!("HTTP {status}"))),
        300..=399 => Err(unknown("the provider redirected the call, and no redirect is followed")),
        code => {
            let reply = body(response).await.unwrap_or_default();
            let reply: Value = serde_json::from_slice(&reply).unwrap_or_default();
            let (error, plain) = (&reply["error"], format!("the provider answered HTTP {status}"));
            Err(match code {
                400..=499 => tool_failed(error["message"].as_str().unwrap_or(&plain)),
                _ if error["ran"] == "yes" => {
                    let message = "the tool failed with an internal error";
                    Failure::Final(ApiError::new(Code::Internal, message).with_ran(Ran::Yes))
                }
                _ => unknown(plain),
            })
        }
    }
}

async fn body(mut response: Response) -> Result<Vec<u8>, Failure> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| broken(&error))? {
        if body.len() + chunk.len() > limits::RESULT_BYTES {
            return Err(too_large());
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

pub async fn probe(client: &Client, url: Url, headers: HeaderMap) -> Finding {
    match client.get(url).headers(headers).send().await {
        Ok(response) if response.status().is_success() => Finding::Pass,
        Ok(response) => Finding::Fail(format!("HTTP {}", response.status())),
        Err(error) => judge(&error),
    }
}
