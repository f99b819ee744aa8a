//! From a service's response to a call's outcome.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use reqwest::{
    Method, Response, StatusCode,
    header::{CONTENT_TYPE, LOCATION},
};
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use toolwright::{CallError, Content, Context, Json, Output, Part, ToolSpec};
use toolwright_http::{
    client,
    failure::{self, REPLY_BYTES, Verdict, brief},
    words,
};

/// `secrets` are masked where an error repeats them.
pub async fn read(
    response: Response,
    method: &Method,
    tool: &ToolSpec,
    secrets: &[String],
    cx: &Context,
) -> Result<Output, CallError> {
    let (status, verdict) =
        (response.status(), failure::verdict(response.status().as_u16(), response.headers()));
    let content_type = response.headers().get(CONTENT_TYPE).and_then(|it| it.to_str().ok());
    let content_type = content_type.unwrap_or_default().to_lowercase();
    let location = response
        .headers()
        .get(LOCATION)
        .and_then(|it| it.to_str().ok())
        .map(|it| masked(it, secrets));
    // It is not followed, since it may lead anywhere. A 307 or 308 asks for a write again.
    let is_answer =
        status == StatusCode::SEE_OTHER || (status == StatusCode::FOUND && method.is_safe());
    if let Some(location) = location.filter(|_| is_answer) {
        let pointer = json!({"status": status.as_u16(), "location": location});
        return succeeded(tool, "application/json", pointer.to_string().into());
    }
    let body = client::body(response, REPLY_BYTES)
        .await
        .map_err(|error| failure::broken(&error.without_url()));
    if status.is_success() {
        return failure::within_limits(succeeded(
            tool,
            &content_type,
            body?.ok_or_else(failure::too_large)?,
        )?);
    }
    let body = body.ok().flatten().filter(|_| !content_type.contains("html")).unwrap_or_default();
    let (text, plain) = (
        masked(&decoded(&body, &content_type).0, secrets),
        format!("the service answered HTTP {status}"),
    );
    let reply: Value = text.parse().unwrap_or_default();
    // A list of faulty fields says more than the headline beside it.
    let has_more =
        ["errors", "details"].iter().any(|key| !reply[key].is_null() && reply[key] != json!([]));
    let said = words(if has_more { &Value::Null } else { &reply }, &text);
    let said =
        said.map_or(plain.clone(), |words| format!("{plain}: {}", brief(&masked(&words, secrets))));
    Err(match verdict {
        Verdict::Overloaded(pause) if status.is_client_error() || method.is_idempotent() => {
            failure::overloaded(pause)
        }
        _ if matches!(status.as_u16(), 401 | 403) => {
            failure::turned_away(format!("HTTP {status}"), Some(cx)).with_detail(said)
        }
        Verdict::Other | Verdict::TurnedAway => failure::tool_failed(&said),
        // Nothing can have changed, so nothing is in doubt.
        _ if method.is_safe() && !matches!(status.as_u16(), 408 | 504) => {
            failure::tool_failed(&plain).with_detail(said)
        }
        _ => CallError::outcome_unknown(plain).with_detail(said),
    })
}

/// A header's value counts without its scheme too, such as `Bearer`.
fn masked(text: &str, secrets: &[String]) -> String {
    let values = secrets.iter().filter_map(|it| it.rsplit(' ').next()).filter(|it| it.len() > 3);
    values.fold(text.into(), |text, it| {
        text.replace(it, "***").replace(&crate::style::encoded(it).to_string(), "***")
    })
}

/// In the character set that the service names, or else as UTF-8. Also says whether all of it was that.
fn decoded<'a>(body: &'a [u8], content_type: &str) -> (Cow<'a, str>, bool) {
    let named = content_type.split_once("charset=").and_then(|(_, rest)| rest.split(';').next());
    let encoding = named.and_then(|label| Encoding::for_label(label.trim_matches('"').as_bytes()));
    let (text, _, is_faulty) = encoding.unwrap_or(UTF_8).decode(body);
    (text, !is_faulty)
}

fn succeeded(tool: &ToolSpec, content_type: &str, body: Vec<u8>) -> Result<Output, CallError> {
    let media_type = content_type.split(';').next().unwrap_or_default().trim();
    let is_text = media_type.is_empty()
        || media_type.starts_with("text/")
        || ["json", "xml", "yaml"].iter().any(|it| media_type.ends_with(it));
    // Some services call all that they send a stream of bytes.
    let is_mislabelled = media_type == "application/octet-stream"
        && !tool.contract().returns_content()
        && serde_json::from_slice::<IgnoredAny>(&body).is_ok();
    let decoded = (is_text || is_mislabelled).then(|| decoded(&body, content_type));
    let text = decoded.as_ref().filter(|(_, is_whole)| *is_whole).map(|(text, _)| &**text);
    let part = || match text {
        Some(text) => Part::text(text),
        None if media_type.starts_with("image/") => Part::image(media_type, &body),
        None => Part::document(
            tool.id().name(),
            if media_type.is_empty() { "application/octet-stream" } else { media_type },
            &body,
        ),
    };
    let is_json = |text: &str| serde_json::from_str::<IgnoredAny>(text).is_ok();
    Ok(match text {
        _ if tool.contract().returns_content() => Output::new(json!(Content::from(part())).into()),
        _ if body.trim_ascii().is_empty() => Output::new(Value::Null.into()),
        Some(text)
            if is_json(text)
                && (media_type.ends_with("json") || text.trim_start().starts_with(['{', '['])) =>
        {
            if let Some(fault) = toolwright_contract::text::key_fault(text) {
                return Err(CallError::broke_contract(fault));
            }
            Output::new(Json::from_text(text.trim()))
        }
        Some(text)
            if tool.contract().promises_nothing()
                || tool.check_result(&json!(text).into()).is_ok() =>
        {
            Output::new(json!(text).into())
        }
        // Such as the sign-in page of a proxy.
        Some(_) => {
            return Err(CallError::broke_contract("its result is not JSON, as its document says"));
        }
        None if media_type.ends_with("json")
            || (is_text && !tool.contract().promises_nothing()) =>
        {
            return Err(CallError::broke_contract(
                "its result is not text in UTF-8, or in a character set that it names",
            ));
        }
        None => Output::new(Value::Null.into()).with_part(part()),
    })
}
