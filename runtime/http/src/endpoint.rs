//! Calls a provider over HTTP.

use std::time::{Duration, SystemTime};

use http::{HeaderMap, Method, Request, Response, header::CONTENT_TYPE, request::Builder};
use reqwest::{Body, Client, Url};
use toolwright::{
    BoxError, BoxFuture, CallError, Context, Executor, Json, Output, ToolSpec, call::Probe,
};

use crate::{
    client::below,
    failure::{self, Unsent},
    protocol::{self, Relayed},
    reply,
    target::{Target, answered_within, time_for},
};

/// RFC 3339 ends with the year 9999.
const LONGEST_WAIT: Duration = Duration::from_secs(100 * 366 * 24 * 60 * 60);

/// What sends a request.
pub trait Wire: Send + Sync + 'static {
    fn send(
        &self,
        request: Request<String>,
    ) -> impl Future<Output = Result<Response<Body>, BoxError>> + Send;
}

impl Wire for Client {
    async fn send(&self, request: Request<String>) -> Result<Response<Body>, BoxError> {
        Ok(self.execute(request.try_into()?).await?.into())
    }
}

/// Runs calls by `POST URL/<tool>`. Its probe is `GET URL`.
#[derive(Clone, Debug)]
pub struct Http<W = Client>(pub Target<W>);

fn request(method: Method, url: &Url, headers: HeaderMap) -> Builder {
    let mut request = Request::builder().method(method).uri(url.as_str());
    if let Some(own) = request.headers_mut() {
        *own = headers;
    }
    request
}

impl<W: Wire> Http<W> {
    async fn send(&self, request: Builder, body: String) -> Result<Response<Body>, BoxError> {
        self.0.client.send(request.body(body).map_err(|error| Unsent(error.into()))?).await
    }

    fn call(&self, tool: &ToolSpec, cx: &Context, within: Duration) -> Builder {
        let Target { url, version, fingerprint, .. } = &self.0;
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
        let request =
            request(Method::POST, &below(url, [tool.id().name()]), self.0.headers_for(cx));
        let present = headers.into_iter().filter_map(|(name, value)| Some((name, value?)));
        present
            .fold(request, |request, (name, value)| request.header(name, value))
            .header(CONTENT_TYPE, "application/json")
    }
}

impl<W: Wire> Executor for Http<W> {
    fn execute<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Output, CallError>> {
        let within = time_for(tool, cx);
        Box::pin(answered_within(within, async move {
            let response = self.send(self.call(tool, cx, within), arguments.to_string()).await;
            reply::read(response.map_err(|error| failure::broken(&*error))?, tool, cx).await
        }))
    }

    fn probe(&self) -> BoxFuture<'_, Probe> {
        let Target { url, headers, .. } = &self.0;
        Box::pin(async {
            match self.send(request(Method::GET, url, headers.clone()), String::new()).await {
                Ok(response) if response.status().is_success() => Probe::Pass,
                Ok(response) => Probe::Fail(format!("HTTP {}", response.status())),
                Err(error) => failure::probed(&*error),
            }
        })
    }
}
