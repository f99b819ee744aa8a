//! Streamable HTTP with headers that can be refreshed, and with failures in our own terms.

use std::{collections::HashMap, sync::Arc, time::Duration};

use reqwest::{
    Method, Response, StatusCode, Url,
    header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue},
};
use rmcp::{
    model::ClientJsonRpcMessage,
    transport::{
        common::client_side_sse::{BoxedSseResponse, ExponentialBackoff},
        streamable_http_client::{
            StreamableHttpClient, StreamableHttpClientTransport,
            StreamableHttpClientTransportConfig, StreamableHttpError, StreamableHttpPostResponse,
        },
    },
};
use toolwright_http::{client, credentials::Refreshed};

use super::{
    endpoint::{Endpoint, Pairs},
    response::{self, SESSION},
};
use crate::{Error, exact};

const REQUESTS_IN_FLIGHT: usize = 1024;
const RESUME_ATTEMPTS: usize = 2;
const LAST_EVENT: &str = "last-event-id";

type Headers = HashMap<HeaderName, HeaderValue>;
pub(super) type Failure = StreamableHttpError<Error>;

#[derive(Clone)]
pub(super) struct Http(Arc<Inner>);

struct Inner {
    url: Url,
    client: reqwest::Client,
    fixed: HeaderMap,
    refreshed: Refreshed,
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
            refreshed: endpoint.refreshed.clone(),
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

    async fn send(
        &self,
        method: Method,
        own: Headers,
        named: &[(&'static str, Option<&str>)],
        body: Option<String>,
    ) -> Result<Response, Error> {
        let send = |fetched| {
            let mut request = (self.0.client.request(method.clone(), self.0.url.clone()))
                .headers(self.0.fixed.clone())
                .headers(fetched)
                .headers(own.clone().into_iter().collect())
                .header(ACCEPT, "application/json, text/event-stream");
            for (name, value) in named.iter().filter_map(|(name, value)| Some((*name, (*value)?))) {
                request = request.header(name, value);
            }
            if let Some(body) = &body {
                request = request.header(CONTENT_TYPE, "application/json").body(body.clone());
            }
            request.send()
        };
        let sent = self.0.refreshed.send(send).await;
        sent.map_err(|cause| cause.downcast().map_or_else(Error::Credentials, |own| *own))?
            .map_err(response::broken)
    }
}

fn client_for(url: &Url) -> Result<reqwest::Client, Error> {
    let builder = client::builder_for(url, None).map_err(|error| Error::Invalid(error.0))?;
    builder.build().map_err(|error| Error::Unreachable(error.into()))
}

fn parse(pairs: &Pairs) -> Result<HeaderMap, Error> {
    let headers = client::headers(pairs.iter().map(|(name, value)| (&**name, &**value)));
    let headers = headers.map_err(|error| Error::Invalid(error.0))?;
    match [ACCEPT.as_str(), SESSION, LAST_EVENT].into_iter().find(|it| headers.contains_key(*it)) {
        Some(name) => {
            Err(Error::Invalid(format!("the header `{name}` is the protocol's own; leave it out")))
        }
        None => Ok(headers),
    }
}

impl StreamableHttpClient for Http {
    type Error = Error;

    async fn post_message(
        &self,
        _: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        own: Headers,
    ) -> Result<StreamableHttpPostResponse, Failure> {
        let body = exact::unwrap(&serde_json::to_string(&message)?).into_owned();
        let sent = self.send(Method::POST, own, &[(SESSION, session.as_deref())], Some(body)).await;
        let asked = match message {
            ClientJsonRpcMessage::Request(request) => Some(request.id),
            _ => None,
        };
        response::to_post(sent.map_err(Failure::Client)?, asked).await.map_err(Failure::Client)
    }

    async fn delete_session(
        &self,
        _: Arc<str>,
        session: Arc<str>,
        _: Option<String>,
        own: Headers,
    ) -> Result<(), Failure> {
        let sent = self.send(Method::DELETE, own, &[(SESSION, Some(&session))], None).await;
        sent.map(drop).map_err(Failure::Client)
    }

    async fn get_stream(
        &self,
        _: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _: Option<String>,
        own: Headers,
    ) -> Result<BoxedSseResponse, Failure> {
        let named = [(SESSION, session.as_deref()), (LAST_EVENT, last_event.as_deref())];
        let response = self.send(Method::GET, own, &named, None).await.map_err(Failure::Client)?;
        match response.status() {
            StatusCode::METHOD_NOT_ALLOWED => Err(Failure::ServerDoesNotSupportSse),
            status if status.is_success() => Ok(response::events(response, None)),
            _ => Err(Failure::Client(response::of_status(&response))),
        }
    }
}
