//! Calls a provider over HTTP, with no registry between.

use std::time::{Duration, Instant, UNIX_EPOCH};

use reqwest::{
    RequestBuilder, Url,
    header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue},
};

use toolwright::{
    __private::telemetry, BoxFuture, CallError, Context, ErrorCode, Executor, Json, Output, Ran,
    ToolError, ToolSpec, ToolsetSpec,
};

use crate::{
    Error,
    api::Timestamp,
    protocol,
    reply::{self, Failed, Fault},
    transport,
};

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
            let output = reply::read(response.map_err(broken)?).await;
            let output = output.map_err(|fault| error(tool, fault))?;
            reply::check_keys(&output).map_err(violation)?;
            Ok(output)
        })
    }
}

fn error(tool: &ToolSpec, fault: Fault) -> CallError {
    match fault {
        Fault::Overloaded(_) => {
            let message = "the provider is overloaded; try again later";
            CallError::new(ErrorCode::Overloaded, Ran::No, message)
        }
        Fault::OtherContract => CallError::not_admitted(tool),
        Fault::TurnedAway(status) => {
            let message = "the provider turned the call away; the application must check its key";
            CallError::new(ErrorCode::NotPermitted, Ran::No, message).with_detail(status)
        }
        Fault::Violation(how) => violation(how),
        Fault::Cut(error) => broken(error),
        // With no registry between, the provider's own gates decide.
        Fault::Failed(_, Some(error)) => error.into(),
        Fault::Failed(Failed::Tool(message), _) => {
            CallError::new(ErrorCode::ToolFailed, Ran::Yes, message)
        }
        Fault::Failed(Failed::Internal(cause), _) => ToolError::internal(cause).into(),
        Fault::Failed(Failed::Unknown(cause), _) => ToolError::outcome_unknown(cause).into(),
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
    ToolError::outcome_unknown(error).into()
}
