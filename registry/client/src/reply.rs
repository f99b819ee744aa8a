//! Reads a provider's HTTP reply, for a registry and a direct consumer alike.

use std::time::Duration;

use reqwest::{
    Response, StatusCode,
    header::{CONTENT_TYPE, RETRY_AFTER},
};
use serde_json::Value;
use toolwright::{Json, Output, Ran};
use toolwright_contract::has_repeated_key;

use crate::{
    api::{Answer, ApiError, ErrorReply},
    protocol,
};

/// The limit on a result.
pub const RESULT_BYTES: usize = 4 << 20;
/// How a result breaks that limit.
pub const TOO_LARGE: &str = "its result is past the limit of 4 MiB";
const MESSAGE_BYTES: usize = 4096;

/// Why a reply has no result.
#[derive(Debug)]
pub enum Fault {
    /// Not started. The provider may have said when to come back.
    Overloaded(Option<Duration>),
    /// Not started, since the provider serves another contract.
    OtherContract,
    /// Not started, since the provider does not take the request.
    TurnedAway(StatusCode),
    /// The tool ran, and this is wrong with its result.
    Violation(&'static str),
    /// The connection was cut during the reply.
    Cut(reqwest::Error),
    /// What the status means, and the provider's own error if it sent a whole one.
    Failed(Failed, Option<ApiError>),
}

/// What an error's status means.
#[derive(Debug)]
pub enum Failed {
    /// The tool failed, with a message for the model.
    Tool(String),
    /// The tool failed, for a reason that the provider keeps.
    Internal(String),
    /// Nobody can tell whether it ran.
    Unknown(String),
}

/// Follows the table in `docs/registry-providers.md`.
pub async fn read(response: Response) -> Result<Output, Fault> {
    let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
    let is_answer = header(CONTENT_TYPE).is_some_and(|t| t.starts_with(protocol::ANSWER_TYPE));
    let retry_after = header(RETRY_AFTER).map(|s| s.parse().ok().map(Duration::from_secs));
    let status = response.status();
    match status.as_u16() {
        204 => Ok(Output::new(Json::from_text("null"))),
        200..=299 => {
            let text = String::from_utf8(body(response).await?);
            let text = text.map_err(|_| Fault::Violation("its result is not UTF-8"))?;
            match is_answer {
                true => serde_json::from_str::<Answer>(&text).map(Output::from).map_err(|_| {
                    Fault::Violation("its reply lacks a `result`, or has a malformed `page`")
                }),
                false => Ok(Output::new(Json::from_text(text))),
            }
        }
        429 => Err(Fault::Overloaded(retry_after.flatten())),
        // A proxy also says 503 when it loses a request half-way, but gives no time to come back.
        503 if retry_after.is_some() => Err(Fault::Overloaded(retry_after.flatten())),
        412 => Err(Fault::OtherContract),
        401 | 403 | 405 | 413 | 415 => Err(Fault::TurnedAway(status)),
        300..=399 => {
            let cause = "the provider redirected the call, and no redirect is followed";
            Err(Fault::Failed(Failed::Unknown(cause.into()), None))
        }
        _ => match body(response).await {
            Err(cut @ Fault::Cut(_)) => Err(cut),
            body => Err(failed(status, &body.unwrap_or_default())),
        },
    }
}

fn failed(status: StatusCode, body: &[u8]) -> Fault {
    let reply: Value = serde_json::from_slice(body).unwrap_or_default();
    let (error, plain) = (&reply["error"], format!("the provider answered HTTP {status}"));
    let meaning = if status.is_client_error() {
        Failed::Tool(brief(error["message"].as_str().unwrap_or(&plain)).into())
    } else if error["ran"] == "yes" {
        Failed::Internal(plain)
    } else {
        Failed::Unknown(plain)
    };
    let own = serde_json::from_value(reply).ok().map(|ErrorReply { mut error }| {
        error.message = brief(&error.message).into();
        error
    });
    // After a 5xx, a claim that nothing ran would invite a second run.
    Fault::Failed(meaning, own.filter(|error| status.is_client_error() || error.ran != Ran::No))
}

/// Says what is wrong if readers of the output could disagree on what it holds.
pub fn check_keys(output: &Output) -> Result<(), &'static str> {
    match [&output.value].into_iter().chain(&output.server_data).any(has_repeated_key) {
        true => Err("an object in its result has a key twice"),
        false => Ok(()),
    }
}

/// As much of a provider's message as is passed on.
pub fn brief(message: &str) -> &str {
    &message[..message.floor_char_boundary(MESSAGE_BYTES)]
}

async fn body(mut response: Response) -> Result<Vec<u8>, Fault> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(Fault::Cut)? {
        if body.len() + chunk.len() > RESULT_BYTES {
            return Err(Fault::Violation(TOO_LARGE));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}
