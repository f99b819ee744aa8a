//! Streamable HTTP with headers that can be refreshed, and with failures in our own terms.

use std::{collections::HashMap, net::IpAddr, sync::Arc, time::Duration};

use futures_util::stream::BoxStream;
use reqwest::{
    Url,
    header::{HeaderName, HeaderValue},
};
use rmcp::{
    model::ClientJsonRpcMessage,
    transport::{
        common::client_side_sse::ExponentialBackoff,
        streamable_http_client::{
            SseError, StreamableHttpClient, StreamableHttpClientTransport,
            StreamableHttpClientTransportConfig, StreamableHttpError, StreamableHttpPostResponse,
        },
    },
};
use tokio::sync::Mutex;

use super::endpoint::{Endpoint, Pairs, Refresh};
use crate::Error;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Shorter than servers keep a connection, since one closed under a call leaves its outcome unknown.
const IDLE_TIMEOUT: Duration = Duration::from_millis(1500);
const REQUESTS_IN_FLIGHT: usize = 1024;
const RESUME_ATTEMPTS: usize = 2;

type Headers = HashMap<HeaderName, HeaderValue>;
pub(super) type Failure = StreamableHttpError<Error>;

#[derive(Clone)]
pub(super) struct Http(Arc<Inner>);

struct Inner {
    url: Url,
    client: reqwest::Client,
    fixed: Headers,
    refresh: Option<Refresh>,
    fetched: Mutex<Option<Arc<Headers>>>,
}

impl Http {
    pub fn new(url: &str, endpoint: &Endpoint) -> Result<Self, Error> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| {
            Error::Invalid("the MCP server's URL is not valid; write http(s)://HOST/PATH".into())
        })?;
        Ok(Self(Arc::new(Inner {
            client: endpoint.http.clone().map_or_else(|| client_for(&url), Ok)?,
            url,
            fixed: parse(&endpoint.headers)?,
            refresh: endpoint.refresh.clone(),
            fetched: Mutex::default(),
        })))
    }

    pub fn transport(&self) -> StreamableHttpClientTransport<Self> {
        let mut resume = ExponentialBackoff::default();
        (resume.max_times, resume.base_duration) =
            (Some(RESUME_ATTEMPTS), Duration::from_millis(200));
        let mut config = StreamableHttpClientTransportConfig::with_uri(self.0.url.as_str());
        config.retry_config = Arc::new(resume);
        config.max_concurrent_requests = REQUESTS_IN_FLIGHT;
        // A new session may have other tools, so it must be a new connection.
        config.reinit_on_expired_session = false;
        StreamableHttpClientTransport::with_client(self.clone(), config)
    }

    /// The refreshed headers. Requests that were all refused with `refused` share one refresh.
    async fn fetched(&self, refused: Option<&Arc<Headers>>) -> Result<Arc<Headers>, Error> {
        let Some(refresh) = &self.0.refresh else { return Ok(Arc::default()) };
        let mut held = self.0.fetched.lock().await;
        match held.as_ref().filter(|held| refused.is_none_or(|old| !Arc::ptr_eq(old, held))) {
            Some(held) => Ok(held.clone()),
            None => {
                let fresh = parse(&refresh().await.map_err(Error::Credentials)?)?;
                Ok(held.insert(fresh.into()).clone())
            }
        }
    }

    /// A request that got a 401 has started nothing, so it is sent once more with fresh headers.
    async fn signed<T, R>(&self, own: Headers, send: impl Fn(Headers) -> R) -> Result<T, Failure>
    where
        R: Future<Output = Result<T, StreamableHttpError<reqwest::Error>>>,
    {
        let mut refused = None;
        loop {
            let fetched = self.fetched(refused.as_ref()).await.map_err(Failure::Client)?;
            let all = self.0.fixed.iter().chain(&*fetched).chain(&own);
            let all = all.map(|(name, value)| (name.clone(), value.clone())).collect();
            match send(all).await.map_err(translate) {
                Err(Failure::Client(Error::Unauthorized))
                    if refused.is_none() && self.0.refresh.is_some() =>
                {
                    refused = Some(fetched);
                }
                other => return other,
            }
        }
    }
}

fn client_for(url: &Url) -> Result<reqwest::Client, Error> {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    // A redirect would carry the credentials elsewhere.
    let mut builder = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(CONNECT_TIMEOUT)
        .pool_idle_timeout(IDLE_TIMEOUT);
    if host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()) {
        builder = builder.no_proxy();
    }
    if url.scheme() == "http" {
        builder = builder.tls_certs_only([]);
    }
    builder.build().map_err(|error| Error::Unreachable(error.into()))
}

fn parse(pairs: &Pairs) -> Result<Headers, Error> {
    let header = |(name, value): &(String, String)| {
        // The message does not repeat a bad name, which may be a whole header with its secret.
        let name = HeaderName::try_from(name).map_err(|_| {
            Error::Invalid("a header's name is not valid; use letters, digits and `-`".into())
        })?;
        let mut value = HeaderValue::try_from(value).map_err(|_| {
            Error::Invalid(format!("the header `{name}` has a control character; remove it"))
        })?;
        value.set_sensitive(true);
        Ok((name, value))
    };
    pairs.iter().map(header).collect()
}

fn translate(error: StreamableHttpError<reqwest::Error>) -> Failure {
    use StreamableHttpError as Their;
    let of_status = |status, retry_after: Option<String>| match status {
        401 => Error::Unauthorized,
        403 => Error::Forbidden,
        // A proxy also says 503 when it loses a request half-way, but gives no time to come back.
        429 | 503 if status == 429 || retry_after.is_some() => {
            let seconds = retry_after.and_then(|seconds| seconds.parse().ok());
            Error::Overloaded { retry_after: seconds.map(Duration::from_secs) }
        }
        _ => Error::Status { status },
    };
    let not_mcp = Error::Interrupted("the answer is not MCP");
    Failure::Client(match error {
        Their::ServerDoesNotSupportSse => return Failure::ServerDoesNotSupportSse,
        Their::SessionExpired => return Failure::SessionExpired,
        Their::AuthRequired(_) => Error::Unauthorized,
        Their::InsufficientScope(_) => Error::Forbidden,
        Their::HttpStatus(error) => of_status(error.status, error.retry_after),
        Their::UnexpectedServerResponse(text) => {
            let status = text.strip_prefix("HTTP ").and_then(|rest| rest.get(..3)?.parse().ok());
            status.map_or(not_mcp, |status| of_status(status, None))
        }
        Their::ReservedHeaderConflict(name) => {
            Error::Invalid(format!("the header `{name}` is the protocol's own; leave it out"))
        }
        Their::ResponseBodyTooLarge { .. } => Error::Result("its result is past 16 MiB"),
        Their::Client(error) if error.is_connect() => {
            Error::Unreachable(error.without_url().into())
        }
        Their::Client(error) => match error.status() {
            Some(status) => of_status(status.as_u16(), None),
            None => Error::Interrupted("the connection to the MCP server was cut"),
        },
        _ => not_mcp,
    })
}

impl StreamableHttpClient for Http {
    type Error = Error;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        own: Headers,
    ) -> Result<StreamableHttpPostResponse, Failure> {
        self.signed(own, |all| {
            self.0.client.post_message(uri.clone(), message.clone(), session.clone(), None, all)
        })
        .await
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        _: Option<String>,
        own: Headers,
    ) -> Result<(), Failure> {
        let client = &self.0.client;
        self.signed(own, |all| client.delete_session(uri.clone(), session.clone(), None, all)).await
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _: Option<String>,
        own: Headers,
    ) -> Result<BoxStream<'static, Result<sse_stream::Sse, SseError>>, Failure> {
        self.signed(own, |all| {
            self.0.client.get_stream(uri.clone(), session.clone(), last_event.clone(), None, all)
        })
        .await
    }
}
