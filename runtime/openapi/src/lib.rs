//! Runs a toolset that `from_openapi` declares against its REST service.
//!
//! ```
//! # fn example(alerts: &toolwright::ToolsetSpec) -> Result<(), toolwright::BoxError> {
//! use toolwright_openapi::Rest;
//!
//! let rest = Rest::new("https://alerts.internal/api/v2")?.header("Authorization", "Bearer KEY")?;
//! let service = toolwright::Service::new(alerts.clone(), rest);
//! # Ok(()) }
//! ```

mod body;
mod reply;
mod request;
mod style;

use std::{fmt, sync::PoisonError};

use toolwright::{
    __private::lock, BoxError, BoxFuture, CallError, Context, ErrorCode, Executor, Json, Output,
    ToolSpec, call::Probe,
};
#[doc(inline)]
pub use toolwright_http::client::Unusable;
use toolwright_http::{
    Http, Target, answered_within, client, credentials::Refreshed, failure, time_for,
};

/// A REST service, as an executor for a `Service` or a generated client. A clone is cheap.
#[derive(Clone)]
pub struct Rest {
    target: Target,
    query: Vec<(String, String)>,
    refreshed: Refreshed,
    is_probed: bool,
}

impl Rest {
    /// The service whose document's paths start at this URL.
    pub fn new(base_url: &str) -> Result<Self, Unusable> {
        let url = client::base_url(base_url)?;
        let client = client::builder_for(&url, None)?
            .build()
            .map_err(|it| Unusable(failure::root_cause(&it)))?;
        let target = Target {
            client,
            url,
            headers: Default::default(),
            version: None,
            fingerprint: String::new(),
        };
        Ok(Self { is_probed: false, ..Self::at(target) })
    }

    /// For a registry, which guards its addresses and names what to probe.
    #[doc(hidden)]
    pub fn at(target: Target) -> Self {
        Self { target, query: Vec::new(), refreshed: Refreshed::default(), is_probed: true }
    }

    /// Adds a header to every request.
    pub fn header(mut self, name: &str, value: &str) -> Result<Self, Unusable> {
        self.target.headers.extend(client::headers([(name, value)])?);
        Ok(self)
    }

    /// Adds a parameter to every query, for a service that takes its key there.
    #[must_use]
    pub fn query(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.query.push((name.into(), value.into()));
        self
    }

    /// Adds headers that expire. `fetch` runs before the first request, and again after a 401.
    #[must_use]
    pub fn refreshed_headers<R>(self, fetch: impl Fn() -> R + Send + Sync + 'static) -> Self
    where
        R: Future<Output = Result<Vec<(String, String)>, BoxError>> + Send + 'static,
    {
        Self { refreshed: Refreshed::new(fetch), ..self }
    }

    async fn send(
        &self,
        tool: &ToolSpec,
        arguments: Json,
        cx: &Context,
    ) -> Result<Output, CallError> {
        let request = request::Request::of(tool, &arguments, &self.target.url, &self.query)?;
        // Credentials go last, so that no argument takes their place.
        let secrets =
            std::sync::Mutex::new(Vec::from_iter(self.query.iter().map(|it| it.1.clone())));
        let send = |fetched: reqwest::header::HeaderMap| {
            let values = fetched
                .values()
                .chain(self.target.headers.values())
                .filter_map(|it| it.to_str().ok());
            lock(&secrets).extend(values.map(String::from));
            let sending = self.target.client.request(request.method.clone(), request.url.clone());
            let sending =
                sending.headers(request.headers.clone()).headers(self.target.headers_for(cx));
            request
                .body
                .iter()
                .fold(sending.headers(fetched), |it, body| it.body(body.clone()))
                .send()
        };
        let sent = self.refreshed.send(send).await.map_err(|cause| {
            let message = "the service's credentials cannot be had just now; try again later";
            CallError::refused(ErrorCode::Unavailable, message).with_detail(cause)
        })?;
        reply::read(
            sent.map_err(|error| failure::broken(&error.without_url()))?,
            &request.method,
            tool,
            &secrets.into_inner().unwrap_or_else(PoisonError::into_inner),
            cx,
        )
        .await
    }
}

impl Executor for Rest {
    fn execute<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Output, CallError>> {
        Box::pin(answered_within(time_for(tool, cx), self.send(tool, arguments, cx)))
    }

    /// Nobody is asked to approve a call that cannot be made into a request.
    fn rehearse<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        _: &'a Context,
    ) -> BoxFuture<'a, Result<Json, CallError>> {
        Box::pin(async move {
            request::Request::of(tool, &arguments, &self.target.url, &[]).map(|_| arguments)
        })
    }

    fn probe(&self) -> BoxFuture<'_, Probe> {
        Box::pin(async {
            if self.is_probed {
                Http(self.target.clone()).probe().await
            } else {
                Probe::NothingToProbe
            }
        })
    }
}

/// Its headers and its query may hold secrets.
impl fmt::Debug for Rest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Rest").field(&self.target.url.as_str()).finish()
    }
}
