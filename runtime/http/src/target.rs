//! Where a provider is, and what every request to it carries.

use std::time::Duration;

use reqwest::{Client, Url, header::HeaderMap};
use toolwright::{CallError, Context, Output, ToolSpec, telemetry};

use crate::{failure, protocol::Relayed};

/// For a call whose caller and contract set no time.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// One instance of one version of a toolset.
#[derive(Clone, Debug)]
pub struct Target<C = Client> {
    /// What connects to it.
    pub client: C,
    /// Its base URL.
    pub url: Url,
    /// Its credentials.
    pub headers: HeaderMap,
    /// The version that calls are made under.
    pub version: Option<String>,
    /// The fingerprint of that version's tools.
    pub fingerprint: String,
}

impl<C> Target<C> {
    /// Its credentials, and the trace.
    pub fn headers_for(&self, cx: &Context) -> HeaderMap {
        let relayed = || cx.value::<Relayed>()?.traceparent.clone();
        let trace = telemetry::traceparent().or_else(relayed).and_then(|it| it.parse().ok());
        let mut headers = self.headers.clone();
        headers.extend(
            trace.map(|trace| (http::HeaderName::from_static(telemetry::TRACEPARENT), trace)),
        );
        headers
    }
}

/// How long a call may take from now.
pub fn time_for(tool: &ToolSpec, cx: &Context) -> Duration {
    cx.time_left().into_iter().chain(tool.timeout()).min().unwrap_or(DEFAULT_TIMEOUT)
}

/// The exchange's outcome, or an unknown one once the time is up.
pub async fn answered_within(
    time: Duration,
    exchange: impl Future<Output = Result<Output, CallError>>,
) -> Result<Output, CallError> {
    tokio::time::timeout(time, exchange).await.unwrap_or_else(|_| Err(failure::silence()))
}
