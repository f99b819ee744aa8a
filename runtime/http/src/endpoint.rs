//! Calls a provider over HTTP.

use std::time::{Duration, SystemTime};

use reqwest::{RequestBuilder, header::CONTENT_TYPE};
use toolwright::{BoxFuture, CallError, Context, Executor, Json, Output, ToolSpec, call::Probe};

use crate::{
    client::below,
    failure,
    protocol::{self, Relayed},
    reply,
    target::{Target, answered_within, time_for},
};

/// RFC 3339 ends with the year 9999.
const LONGEST_WAIT: Duration = Duration::from_secs(100 * 366 * 24 * 60 * 60);

/// Runs calls by `POST URL/<tool>`. Its probe is `GET URL`.
#[derive(Clone, Debug)]
pub struct Http(pub Target);

impl Http {
    fn request(&self, tool: &ToolSpec, cx: &Context, within: Duration) -> RequestBuilder {
        let Target { client, url, version, fingerprint, .. } = &self.0;
        let deadline =
            humantime::format_rfc3339_millis(SystemTime::now() + within.min(LONGEST_WAIT));
        let caller = cx.value::<Relayed>().and(cx.caller()).map(|caller| &caller.name);
        let id = cx.call_id();
        let headers = [
            (protocol::CALL_ID, Some(id.into())),
            (protocol::CALLER, caller.cloned()),
            (
                protocol::IDEMPOTENCY_KEY,
                Some(caller.map_or(id.into(), |name| format!("{name}:{id}"))),
            ),
            (protocol::VERSION, version.clone()),
            (protocol::FINGERPRINT, Some(fingerprint.clone())),
            (protocol::DEADLINE, Some(deadline.to_string())),
            (
                protocol::LABELS,
                serde_urlencoded::to_string(cx.labels()).ok().filter(|it| !it.is_empty()),
            ),
            (protocol::APPROVED, cx.is_approved(tool.id()).then(|| "true".into())),
        ];
        let request = client.post(below(url, [tool.id().name()])).headers(self.0.headers_for(cx));
        let present = headers.into_iter().filter_map(|(name, value)| Some((name, value?)));
        present
            .fold(request, |request, (name, value)| request.header(name, value))
            .header(CONTENT_TYPE, "application/json")
    }
}

impl Executor for Http {
    fn execute<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Output, CallError>> {
        let within = time_for(tool, cx);
        Box::pin(answered_within(within, async move {
            let response = self.request(tool, cx, within).body(arguments.to_string()).send().await;
            reply::read(response.map_err(|error| failure::broken(&error))?, tool, cx).await
        }))
    }

    fn probe(&self) -> BoxFuture<'_, Probe> {
        let Target { client, url, headers, .. } = &self.0;
        Box::pin(async {
            match client.get(url.clone()).headers(headers.clone()).send().await {
                Ok(response) if response.status().is_success() => Probe::Pass,
                Ok(response) => Probe::Fail(format!("HTTP {}", response.status())),
                Err(error) => failure::probed(&error),
            }
        })
    }
}
