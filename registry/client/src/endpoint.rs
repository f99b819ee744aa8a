//! Calls a provider over HTTP, with no registry between.

use std::time::{Duration, Instant, UNIX_EPOCH};

use reqwest::{
    RequestBuilder, Response, Url,
    header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue, RETRY_AFTER},
};
use serde_json::Value;
use toolwright::{
    __private::telemetry, BoxFuture, CallError, Context, ErrorCode, Executor, Json, Output, Ran,
    ToolSpec, ToolsetSpec,
};

use crate::{
    Error,
    api::{Answer, ErrorReply, Timestamp},
    protocol, transport,
};

const RESULT_BYTES: usize = 4 << 20;
const MESSAGE_BYTES: usize = 4096;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
/// Shorter than servers keep a connection, since one closed under a call leaves its outcome unknown.
const IDLE_TIMEOUT: Duration = Duration::from_millis(1500);

/// A provider's base URL for one toolset, as an executor for its generated client.
#[derive(Clone, Debug)]
pub struct Endpoint {
    http: reqwest::Client,
    base: Url,
    contract: ToolsetSpec,
    authorization: Option<HeaderValue>,
}

impl Endpoint {
    /// An endpoint that serves `contract`, with the key that its provider takes, if it needs one.
    pub fn new(url: &str, contract: &ToolsetSpec, key: Option<&str>) -> Result<Self, Error> {
        Self::build(url, contract, key, None)
    }

    /// The same, trusting only the authorities in this PEM text.
    pub fn with_ca(
        url: &str,
        contract: &ToolsetSpec,
        key: Option<&str>,
        ca_pem: &[u8],
    ) -> Result<Self, Error> {
        Self::build(url, contract, key, Some(ca_pem))
    }

    pub(crate) fn build(
        url: &str,
        contract: &ToolsetSpec,
        key: Option<&str>,
        ca_pem: Option<&[u8]>,
    ) -> Result<Self, Error> {
        let (base, authorization) = (transport::url(url)?, key.map(transport::bearer).transpose()?);
        let http = transport::builder(&base, ca_pem)?.pool_idle_timeout(IDLE_TIMEOUT).build();
        let (http, contract) = (http.map_err(Error::of_transport)?, contract.clone());
        Ok(Self { http, base, contract, authorization })
    }

    fn request(&self, tool: &ToolSpec, cx: &Context) -> RequestBuilder {
        let mut url = self.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().push(tool.id().name());
        }
        let left = cx.deadline().map(|at| at.saturating_duration_since(Instant::now()));
        let within = left.or(tool.timeout()).unwrap_or(DEFAULT_TIMEOUT);
        let deadline = UNIX_EPOCH.elapsed().unwrap_or_default().saturating_add(within).as_millis();
        let deadline = Timestamp::from_millis(deadline.try_into().unwrap_or(u64::MAX));
        let labels = serde_urlencoded::to_string(cx.labels()).ok().filter(|it| !it.is_empty());
        let optional = [
            (protocol::VERSION, self.contract.version().map(String::from)),
            (protocol::LABELS, labels),
            (protocol::APPROVED, cx.is_approved(tool.id()).then(|| "true".into())),
            (telemetry::TRACEPARENT, telemetry::traceparent()),
        ];
        let request = (self.http.post(url).timeout(within))
            .headers(self.authorization.iter().map(|it| (AUTHORIZATION, it.clone())).collect())
            .header(CONTENT_TYPE, "application/json")
            .header(protocol::CALL_ID, cx.call_id())
            .header(protocol::IDEMPOTENCY_KEY, cx.call_id())
            .header(protocol::FINGERPRINT, &self.contract.fingerprints().tools)
            .header(protocol::DEADLINE, deadline.to_string());
        let present = optional.into_iter().filter_map(|(name, value)| Some((name, value?)));
        present.fold(request, |request, (name, value)| request.header(name, value))
    }
}

impl Executor for Endpoint {
    fn execute<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Output, CallError>> {
        Box::pin(async move {
            if !self.contract.has(tool) {
                return Err(CallError::not_admitted(tool));
            }
            if toolwright_contract::has_repeated_key(&arguments) {
                let message = "an object in the arguments has a key twice; give it once";
                return Err(CallError::new(ErrorCode::InvalidArguments, Ran::No, message));
            }
            let response = self.request(tool, cx).body(arguments.to_string()).send().await;
            read(tool, response.map_err(broken)?).await
        })
    }
}

async fn read(tool: &ToolSpec, mut response: Response) -> Result<Output, CallError> {
    let (status, headers) = (response.status(), response.headers());
    let content_type = headers.get(CONTENT_TYPE).map_or(&[][..], HeaderValue::as_bytes);
    let is_answer = content_type.starts_with(protocol::ANSWER_TYPE.as_bytes());
    let not_started = |code, message| Err(CallError::new(code, Ran::No, message));
    match status.as_u16() {
        204 => return Ok(Output::new(Json::from_text("null"))),
        412 => return Err(CallError::not_admitted(tool)),
        code if code == 429 || (code == 503 && headers.contains_key(RETRY_AFTER)) => {
            return not_started(
                ErrorCode::Overloaded,
                "the provider is overloaded; try again later",
            );
        }
        401 | 403 | 405 | 413 | 415 => {
            let message = "the provider turned the call away; the application must check its key";
            return not_started(ErrorCode::NotPermitted, message)
                .map_err(|e| e.with_detail(status));
        }
        _ => {}
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(broken)? {
        body.extend_from_slice(&chunk);
        if body.len() > RESULT_BYTES {
            return Err(violation("its result is past the limit of 4 MiB"));
        }
    }
    if !status.is_success() {
        return Err(failure(status, &body));
    }
    let text = String::from_utf8(body).map_err(|_| violation("its result is not UTF-8"))?;
    let text = Json::from_text(text);
    if toolwright_contract::has_repeated_key(&text) {
        return Err(violation("an object in its result has a key twice"));
    }
    match is_answer {
        true => text.decode::<Answer>().map(Into::into),
        false => Ok(Output::new(text)),
    }
    .map_err(|_| violation("its reply lacks a `result`, or has a malformed `page`"))
}

fn failure(status: reqwest::StatusCode, body: &[u8]) -> CallError {
    if let Ok(ErrorReply { error }) = serde_json::from_slice(body) {
        return error.into();
    }
    let reply: Value = serde_json::from_slice(body).unwrap_or_default();
    let (error, plain) = (&reply["error"], format!("the provider answered HTTP {status}"));
    if status.is_client_error() {
        let message = error["message"].as_str().unwrap_or(&plain);
        let message = &message[..message.floor_char_boundary(MESSAGE_BYTES)];
        CallError::new(ErrorCode::ToolFailed, Ran::Yes, message)
    } else if status.is_server_error() && error["ran"] == "yes" {
        toolwright::ToolError::internal(plain).into()
    } else {
        toolwright::ToolError::outcome_unknown(plain).into()
    }
}

fn violation(how: &str) -> CallError {
    let message = format!("the tool ran, but {how}; its provider must mend that");
    CallError::new(ErrorCode::ContractViolation, Ran::Yes, message)
}

fn broken(error: reqwest::Error) -> CallError {
    if error.is_connect() || error.is_builder() {
        let message = "the provider cannot be reached; try again later";
        return CallError::new(ErrorCode::Unavailable, Ran::No, message).with_detail(error);
    }
    toolwright::ToolError::outcome_unknown(error).into()
}
