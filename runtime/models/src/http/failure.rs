//! Reads providers' errors, and decides which are worth another try, and when.

use std::{
    error::Error,
    time::{Duration, SystemTime},
};

use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::{ModelError, ProviderError};

/// A provider that asks for longer is not waited for.
const MAX_WAIT: Duration = Duration::from_secs(120);
const MAX_MESSAGE_BYTES: usize = 1_000;

const TRANSIENT_CODES: [&str; 13] = [
    "api_error",
    "internalServerException",
    "modelStreamErrorException",
    "modelTimeoutException",
    "overloaded_error",
    "rate_limit_error",
    "rate_limit_exceeded",
    "server_error",
    "server_is_overloaded",
    "serviceUnavailableException",
    "slow_down",
    "throttlingException",
    "timeout_error",
];
/// These come as a 429 too, but waiting does not help.
const QUOTA_CODES: [&str; 2] = ["credit_balance_exhausted", "insufficient_quota"];

/// An error body or event of any provider, flat or nested under `error`.
pub(crate) fn reported(body: &Value) -> ProviderError {
    let error = body.get("error").filter(|error| !error.is_null()).unwrap_or(body);
    let first = |keys: [&str; 2]| keys.into_iter().find_map(|key| error[key].as_str());
    let code = first(["code", "type"]).unwrap_or_default();
    let message = match first(["message", "Message"]).or(error.as_str()) {
        Some("") => "no reason given".into(),
        Some(message) => message.into(),
        // A gateway or a local server may have a form of its own.
        None => error.to_string(),
    };
    // Gateways put the status that they got inside a reply that has begun as a success.
    let number = |key| error[key].as_u64().or_else(|| error[key].as_str()?.parse().ok());
    let status = number("code").or(number("status")).and_then(|it| u16::try_from(it).ok());
    let status = status.filter(|status| (400..600).contains(status));
    ProviderError {
        is_transient: may_pass(status, code, &message),
        status,
        code: code.into(),
        message,
        ..ProviderError::default()
    }
}

fn may_pass(status: Option<u16>, code: &str, message: &str) -> bool {
    // llama.cpp and Ollama answer 500 to an image that their model cannot take.
    let is_lasting =
        QUOTA_CODES.contains(&code) || (status == Some(500) && message.contains("image"));
    let is_passing =
        status.map_or(TRANSIENT_CODES.contains(&code), |it| matches!(it, 408 | 409 | 429 | 500..));
    is_passing && !is_lasting
}

/// A reply whose status is not a success.
pub(super) fn refused(status: u16, headers: &HeaderMap, body: &str) -> ProviderError {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let mut error = reported(&serde_json::from_str(body).unwrap_or_else(|_| body.trim().into()));
    if let Some(kind) = header("x-amzn-errortype").filter(|_| error.code.is_empty()) {
        error.code = kind.split(':').next().unwrap_or(kind).into();
    }
    let seconds = |name: &str, scale: f64| {
        Duration::try_from_secs_f64(header(name)?.trim().parse::<f64>().ok()? * scale).ok()
    };
    let until_date = || {
        let date = httpdate::parse_http_date(header("retry-after")?).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    };
    let is_transient = may_pass(Some(status), &error.code, &error.message);
    ProviderError {
        status: Some(status),
        request_id: ["x-request-id", "request-id", "x-amzn-requestid"]
            .into_iter()
            .find_map(header)
            .map(Into::into),
        retry_after: seconds("retry-after-ms", 1e-3)
            .or(seconds("retry-after", 1.0))
            .or_else(until_date),
        is_transient: header("x-should-retry")
            .and_then(|it| it.parse().ok())
            .unwrap_or(is_transient),
        ..error
    }
}

pub(super) fn unreachable(error: reqwest::Error) -> ModelError {
    let causes = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source());
    ModelError::Unreachable(causes.map(ToString::to_string).collect::<Vec<_>>().join(": "))
}

/// How long to wait before trying again, if at all, after `retried` retries.
pub(super) fn wait(error: &ModelError, retried: u32) -> Option<Duration> {
    let asked = match error {
        ModelError::Provider(error) => error.retry_after,
        _ => None,
    };
    let backoff = Duration::from_millis(500 << retried.min(4)).mul_f64(1.0 - fastrand::f64() / 4.0);
    Some(asked.unwrap_or(backoff)).filter(|wait| error.is_transient() && *wait <= MAX_WAIT)
}

/// Servers quote the key that they refuse, and gateways answer with whole pages.
pub(super) fn redact(mut error: ModelError, secrets: &[String]) -> ModelError {
    let texts = match &mut error {
        ModelError::Provider(error) => {
            [&mut error.code, &mut error.message].into_iter().chain(&mut error.request_id).collect()
        }
        ModelError::Unreachable(text) | ModelError::Malformed(text) => vec![text],
        _ => Vec::new(),
    };
    for text in texts {
        for secret in secrets.iter().filter(|secret| !secret.is_empty()) {
            *text = text.replace(secret, "[redacted]");
        }
        *text = text.replace(char::is_control, " ");
        text.truncate(text.floor_char_boundary(MAX_MESSAGE_BYTES));
    }
    error
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait_after(status: u16, header: (&'static str, &str), body: &str) -> Option<Duration> {
        let headers =
            HeaderMap::from_iter([(header.0.parse().unwrap(), header.1.parse().unwrap())]);
        wait(&refused(status, &headers, body).into(), 0)
    }

    #[test]
    fn waits_as_long_as_the_provider_asks() {
        let millis = |n| Some(Duration::from_millis(n));
        assert_eq!(wait_after(429, ("retry-after", "7"), ""), millis(7_000));
        assert_eq!(wait_after(529, ("retry-after-ms", "250"), ""), millis(250));
        assert_eq!(
            wait_after(503, ("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT"), ""),
            millis(0)
        );
        for nonsense in ["-1", "NaN", "soon"] {
            let backoff = wait_after(429, ("retry-after", nonsense), "");
            assert!((millis(375)..=millis(500)).contains(&backoff));
        }
    }

    #[test]
    fn an_error_of_any_form_keeps_its_reason() {
        for (body, reason) in [
            (r#"{"detail":"No such model"}"#, r#"{"detail":"No such model"}"#),
            (r#"[{"error":"No such model"}]"#, r#"[{"error":"No such model"}]"#),
            ("<p>\n\u{1b}[2J", "<p>  [2J"),
            ("", "no reason given"),
        ] {
            let error = redact(refused(404, &HeaderMap::new(), body).into(), &[]);
            assert!(error.to_string().contains(&format!("404: {reason};")), "{error}");
        }
    }

    #[test]
    fn does_not_wait_in_vain() {
        assert_eq!(wait_after(429, ("retry-after", "121"), ""), None);
        assert_eq!(wait_after(400, ("retry-after", "1"), ""), None);
        assert_eq!(wait_after(500, ("x-should-retry", "false"), ""), None);
        let no_quota = r#"{"error": {"code": "insufficient_quota"}}"#;
        assert_eq!(wait_after(429, ("retry-after", "1"), no_quota), None);
    }
}
