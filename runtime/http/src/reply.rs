//! A provider's HTTP reply, by the table in `docs/registry-providers.md`.

use http::{Response, StatusCode, header::CONTENT_TYPE};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright::{CallError, Context, Json, Output, Page, Ran, ToolSpec};
use toolwright_contract::exact;

use crate::{
    client,
    failure::{self, REPLY_BYTES, Verdict, brief},
    protocol,
};

/// A reply of the type [`protocol::ANSWER_TYPE`].
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Answer {
    #[serde(with = "exact")]
    pub result: Json,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<Page>,
    #[serde(default, skip_serializing_if = "Option::is_none", with = "exact::optional")]
    pub server_data: Option<Json>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<toolwright::Part>,
}

pub(crate) async fn read(
    response: Response<reqwest::Body>,
    tool: &ToolSpec,
    cx: &Context,
) -> Result<Output, CallError> {
    let (status, headers) = (response.status(), response.headers());
    let media_type = headers.get(CONTENT_TYPE).and_then(|it| it.to_str().ok()).unwrap_or_default();
    let media_type = media_type.to_ascii_lowercase();
    let (is_answer, is_page) =
        (media_type.starts_with(protocol::ANSWER_TYPE), media_type.contains("html"));
    let (verdict, pause) =
        (failure::verdict(status.as_u16(), headers), failure::retry_after(headers));
    let body = client::body(response, REPLY_BYTES).await.map_err(|error| failure::broken(&error));
    if status.is_success() {
        return failure::within_limits(succeeded(
            status,
            body?.ok_or_else(failure::too_large)?,
            is_answer,
        )?);
    }
    // These statuses say all, even if the body is lost.
    let unstarted = match verdict {
        Verdict::Overloaded(pause) => Some(failure::overloaded(pause)),
        Verdict::TurnedAway => Some(failure::turned_away(format!("HTTP {status}"), Some(cx))),
        _ if status == StatusCode::PRECONDITION_FAILED => Some(CallError::not_admitted(tool)),
        _ => None,
    };
    let body = match (body, &unstarted) {
        (Err(cut), None) => return Err(cut),
        (body, _) => body.ok().flatten().filter(|_| !is_page).unwrap_or_default(),
    };
    let text = String::from_utf8_lossy(&body);
    let reply: Value = serde_json::from_str(&text).unwrap_or_default();
    let own =
        own_error(&reply["error"], verdict).filter(|it| unstarted.is_none() || it.ran == Ran::No);
    if let Some(mut own) = own {
        own.retry_after = pause.or(unstarted.and_then(|it| it.retry_after));
        return Err(own);
    }
    Err(unstarted.unwrap_or_else(|| failed(status, verdict, &reply, &text)))
}

fn succeeded(status: StatusCode, body: Vec<u8>, is_answer: bool) -> Result<Output, CallError> {
    if status == StatusCode::NO_CONTENT {
        return Ok(Output::new(Json::from_text("null")));
    }
    let text = String::from_utf8(body)
        .map_err(|_| CallError::broke_contract("its result is not UTF-8"))?;
    if !is_answer {
        return Ok(Output::new(Json::from_text(text)));
    }
    let answer: Answer = serde_json::from_str(&text).map_err(|_| {
        CallError::broke_contract(
            "its reply lacks a `result`, or has a malformed `page` or `parts`",
        )
    })?;
    let mut output = Output::new(answer.result);
    (output.page, output.server_data, output.parts) =
        (answer.page, answer.server_data, answer.parts);
    Ok(output)
}

/// The provider's own error, if it sent a whole one that its status bears out.
fn own_error(error: &Value, verdict: Verdict) -> Option<CallError> {
    let error = failure::reported(error)?;
    (verdict != Verdict::Unknown || error.ran != Ran::No).then_some(error)
}

fn failed(status: StatusCode, verdict: Verdict, reply: &Value, text: &str) -> CallError {
    let (error, plain) = (&reply["error"], format!("the provider answered HTTP {status}"));
    let said =
        words(reply, text).map_or(plain.clone(), |words| format!("{plain}: {}", brief(&words)));
    let message = error["message"].as_str();
    let ran = Ran::deserialize(&error["ran"]).ok();
    match (verdict, ran) {
        (Verdict::Unknown, Some(Ran::Yes)) if status.is_server_error() => {
            CallError::internal(Ran::Yes).with_detail(said)
        }
        _ if status.is_redirection() => CallError::outcome_unknown(
            "the provider redirected the call, and no redirect is followed",
        ),
        (Verdict::Unknown, _) => CallError::outcome_unknown(plain).with_detail(said),
        (_, Some(Ran::Unknown)) => CallError::outcome_unknown(said),
        // A router says this of a wrong path, and a handler of a missing record.
        _ if status == StatusCode::NOT_FOUND && message.is_none() => {
            CallError::outcome_unknown(format!("{said} (its URL may be wrong)"))
        }
        _ => {
            let mut failed = failure::tool_failed(message.unwrap_or(&said));
            failed.ran = ran.unwrap_or(Ran::Yes);
            failed
        }
    }
}

/// What a service says in the ways that web frameworks do.
pub fn words(reply: &Value, text: &str) -> Option<String> {
    let named = ["/error/message", "/error", "/detail", "/message", "/title"];
    let named = named.into_iter().find_map(|pointer| reply.pointer(pointer)?.as_str());
    Some(named.unwrap_or(text).trim().to_owned()).filter(|words| !words.is_empty())
}
