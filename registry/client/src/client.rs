//! One method for each route of the API.

use std::time::Duration;

use futures_util::{Stream, StreamExt, stream};
use reqwest::{
    ClientBuilder, Method, RequestBuilder, Response, StatusCode, Url,
    header::{CONTENT_TYPE, HeaderMap, IF_NONE_MATCH},
};
use serde::{Serialize, de::DeserializeOwned};
use sse_stream::SseStream;
use toolwright::telemetry;
use toolwright_http::client;

use crate::{Error, api::*};

/// Short, since another replica or instance may be there to try.
pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// A request that is cut off can be sent again, so connections may idle longer than a provider's.
const IDLE_TIMEOUT: Duration = Duration::from_secs(20);
/// For all but calls, which the registry bounds, and subscriptions.
const TIMEOUT: Duration = Duration::from_secs(120);
/// The registry sends a comment every 15 seconds, so a longer silence is a dead connection.
const LONGEST_SILENCE: Duration = Duration::from_secs(50);
/// How often a listing starts over when the catalog changes under it.
const LISTING_ATTEMPTS: usize = 5;

/// A registry's API under one access token. A clone is cheap and shares its connections.
#[derive(Clone, Debug)]
pub struct Client {
    http: reqwest::Client,
    listening: reqwest::Client,
    base: Url,
    authorization: HeaderMap,
}

impl Client {
    /// A client that trusts the system's certificate authorities.
    pub fn new(url: &str, token: &str) -> Result<Self, Error> {
        Self::build(url, token, None)
    }

    /// A client that trusts only the authorities in this PEM text.
    pub fn with_ca(url: &str, token: &str, ca_pem: &[u8]) -> Result<Self, Error> {
        Self::build(url, token, Some(ca_pem))
    }

    pub(crate) fn build(url: &str, token: &str, ca_pem: Option<&[u8]>) -> Result<Self, Error> {
        let (base, authorization) = (client::base_url(url)?, client::bearer(token)?);
        let build = |silence: Option<Duration>| {
            // A registry knows the first release by its sending none.
            let agent = concat!("toolwright/", env!("CARGO_PKG_VERSION"));
            let builder = client::builder_for(&base, ca_pem)?.user_agent(agent);
            let builder = builder.connect_timeout(CONNECT_TIMEOUT).pool_idle_timeout(IDLE_TIMEOUT);
            silence
                .into_iter()
                .fold(builder, ClientBuilder::read_timeout)
                .build()
                .map_err(Error::of_transport)
        };
        Ok(Self {
            http: build(None)?,
            listening: build(Some(LONGEST_SILENCE))?,
            base,
            authorization,
        })
    }

    /// Publishes a version, or edits how one runs.
    pub async fn publish(&self, request: &Publish) -> Result<Published, Error> {
        self.send(Method::POST, &["toolsets"], request).await
    }

    /// Takes, renews or gives up an instance's lease on a version.
    pub async fn lease(&self, name: &str, version: &str, lease: &Lease) -> Result<Leased, Error> {
        self.send(Method::PUT, &["toolsets", name, version, "lease"], lease).await
    }

    /// One page of registrations, by name and then newest first.
    pub async fn list_page(&self, query: &ListQuery) -> Result<Paged<Summary>, Error> {
        self.get(&["toolsets"], query).await
    }

    /// Every page of a listing, as one.
    pub async fn list(&self, query: &ListQuery) -> Result<Paged<Summary>, Error> {
        self.complete(query, self.list_page(query).await?).await
    }

    /// Like [`list`](Self::list), or none if the catalog is still at `revision`.
    pub async fn list_if_changed(
        &self,
        query: &ListQuery,
        revision: &str,
    ) -> Result<Option<Paged<Summary>>, Error> {
        let request = self.query(&["toolsets"], query)?;
        let response = succeed(request.header(IF_NONE_MATCH, format!("\"{revision}\""))).await?;
        if response.status() == StatusCode::NOT_MODIFIED {
            return Ok(None);
        }
        self.complete(query, decode(response).await?).await.map(Some)
    }

    async fn complete(
        &self,
        query: &ListQuery,
        mut all: Paged<Summary>,
    ) -> Result<Paged<Summary>, Error> {
        let (mut query, mut attempts) = (query.clone(), 1);
        while let Some(cursor) = all.next_cursor.take() {
            query.cursor = Some(cursor);
            match self.list_page(&query).await {
                Ok(page) => {
                    all.items.extend(page.items);
                    all.next_cursor = page.next_cursor;
                }
                Err(e) if e.code() == Some(Code::StaleCursor) && attempts < LISTING_ATTEMPTS => {
                    (query.cursor, attempts) = (None, attempts + 1);
                    all = self.list_page(&query).await?;
                }
                Err(error) => return Err(error),
            }
        }
        Ok(all)
    }

    /// The contract and the registration token to call a toolset with.
    pub async fn resolve(&self, name: &str, want: &Want) -> Result<Registration, Error> {
        self.get(&["toolsets", name], want).await
    }

    /// One version, or else the latest, whatever its status and health.
    pub async fn show(&self, name: &str, version: Option<&str>) -> Result<Registration, Error> {
        self.get(&["toolsets", name, version.unwrap_or("latest")], &()).await
    }

    /// Deprecates a version or one of its tools.
    pub async fn deprecate(
        &self,
        name: &str,
        version: &str,
        request: &Deprecate,
    ) -> Result<Summary, Error> {
        self.send(Method::POST, &["toolsets", name, version, "deprecate"], request).await
    }

    /// Who depends on a version, and who called it lately.
    pub async fn impact(&self, name: &str, version: &str) -> Result<Impact, Error> {
        self.get(&["toolsets", name, version, "impact"], &()).await
    }

    /// Takes a version offline now, for good.
    pub async fn take_offline(&self, name: &str, version: &str) -> Result<Summary, Error> {
        self.take_offline_with(name, version, false.into()).await
    }

    /// The same, even if an older version that lacks a guard then becomes the latest.
    pub async fn take_offline_with(
        &self,
        name: &str,
        version: &str,
        consent: Consent,
    ) -> Result<Summary, Error> {
        self.send(Method::POST, &["toolsets", name, version, "offline"], &consent).await
    }

    /// Erases a version. Its number is never used again.
    pub async fn purge(
        &self,
        name: &str,
        version: &str,
        consent: Consent,
    ) -> Result<Summary, Error> {
        self.send(Method::POST, &["toolsets", name, version, "purge"], &consent).await
    }

    /// Hands every version of a toolset to another principal.
    pub async fn transfer(&self, name: &str, owner: &str) -> Result<Summary, Error> {
        self.send(Method::PUT, &["owners", name], &Transfer { owner: owner.into() }).await
    }

    /// Says what publishing would do and whom it would reach, and changes nothing.
    pub async fn preview(&self, request: &Publish) -> Result<Preview, Error> {
        self.send(Method::POST, &["previews"], request).await
    }

    /// How the tools of one toolset, or of all, have drifted.
    pub async fn drift(&self, name: Option<&str>) -> Result<Findings, Error> {
        self.get(&["drift"], &Only { name: name.map(Into::into) }).await
    }

    /// A version's contract file, with the output schemas that have been learned.
    pub async fn learned(&self, name: &str, version: &str) -> Result<serde_json::Value, Error> {
        self.get(&["toolsets", name, version, "shapes"], &()).await
    }

    /// Takes the new shape of one tool's results, or of all, for right. Gives what that settled.
    pub async fn accept_shapes(
        &self,
        name: &str,
        version: &str,
        tool: Option<&str>,
    ) -> Result<Findings, Error> {
        let only = Only { name: tool.map(Into::into) };
        self.send(Method::POST, &["toolsets", name, version, "shapes"], &only).await
    }

    /// Passes a request for resources or prompts to a toolset's MCP server.
    #[doc(hidden)]
    pub async fn relay(&self, name: &str, request: &Relayed) -> Result<serde_json::Value, Error> {
        self.send(Method::POST, &["relays", name], request).await
    }

    /// Puts on record an attempt to call a tool that the caller could not find.
    #[doc(hidden)]
    pub async fn missed(&self, tool: &toolwright::ToolId) {
        drop(self.call(&Call::new(tool.to_string(), "", serde_json::json!({}))).await);
    }

    /// One page of the call log.
    pub async fn calls(&self, query: &CallQuery) -> Result<CallPage, Error> {
        self.get(&["calls"], query).await
    }

    /// Whether a principal may call a tool, and why.
    pub async fn access(&self, query: &AccessQuery) -> Result<AccessVerdict, Error> {
        self.send(Method::POST, &["access"], query).await
    }

    /// Writes a backup of the registry. One that is cut short lacks its last line.
    pub async fn backup(&self, to: &mut impl std::io::Write) -> Result<(), Error> {
        let mut response = succeed(self.request(Method::GET, &["backup"])).await?;
        while let Some(chunk) = response.chunk().await.map_err(Error::of_transport)? {
            to.write_all(&chunk)
                .map_err(|cause| invalid(format!("cannot write the backup: {cause}")))?;
        }
        Ok(())
    }

    /// The deprecated versions, in the order in which they go offline.
    pub async fn sunsets(&self) -> Result<Vec<Summary>, Error> {
        self.get(&["sunsets"], &()).await
    }

    /// One page of tools, the best first.
    pub async fn discover(&self, request: &Discover) -> Result<Paged<Found>, Error> {
        self.send(Method::POST, &["discover"], request).await
    }

    /// Checks arguments, and calls nothing.
    pub async fn validate(&self, request: &Validate) -> Result<Validation, Error> {
        self.send(Method::POST, &["validate"], request).await
    }

    /// Calls a tool.
    pub async fn call(&self, call: &Call) -> Result<Answer, Error> {
        decode(succeed(self.json(Method::POST, &["calls"], call)?).await?).await
    }

    /// Calls a tool, and gives its progress and questions as they come. Dropping the stream cancels
    /// the questions, and not the call.
    pub async fn stream(
        &self,
        call: &Call,
    ) -> Result<impl Stream<Item = Result<CallEvent, Error>> + Send + Unpin + use<>, Error> {
        let request =
            self.json(Method::POST, &["calls", "stream"], call)?.build().map_err(invalid)?;
        Ok(events(succeed(RequestBuilder::from_parts(self.listening.clone(), request)).await?))
    }

    /// Answers a streamed call's question, or cancels the call.
    pub async fn reply(&self, call_id: &str, reply: &CallReply) -> Result<(), Error> {
        self.send(Method::POST, &["calls", call_id, "reply"], reply).await
    }

    /// The outcome of an earlier call of this principal, once there is one.
    pub async fn outcome(&self, call_id: &str) -> Result<Answer, Error> {
        decode(succeed(self.request(Method::GET, &["calls", call_id])).await?).await
    }

    /// The catalog's revision now, and then each change. It ends when the connection does.
    pub async fn subscribe(
        &self,
    ) -> Result<impl Stream<Item = Result<Change, Error>> + Send + Unpin + use<>, Error> {
        let request = self.listening.get(self.url(&["events"]));
        Ok(events(succeed(request.headers(self.authorization.clone())).await?))
    }

    /// The rules that the admin has set.
    pub async fn policy(&self) -> Result<Policy, Error> {
        self.get(&["policy"], &()).await
    }

    /// Replaces those rules. A policy that drops one is refused.
    pub async fn set_policy(&self, policy: &Policy) -> Result<Policy, Error> {
        self.send(Method::PUT, &["policy"], policy).await
    }

    /// Replaces those rules, even if that drops some.
    pub async fn force_policy(&self, policy: &Policy) -> Result<Policy, Error> {
        self.send(Method::PUT, &["policy", "force"], policy).await
    }

    /// Makes an access token.
    pub async fn create_token(&self, request: &NewToken) -> Result<IssuedToken, Error> {
        self.send(Method::POST, &["tokens"], request).await
    }

    /// Every access token, revoked ones included.
    pub async fn tokens(&self) -> Result<Vec<Token>, Error> {
        self.get(&["tokens"], &()).await
    }

    /// Revokes an access token, on every replica at once.
    pub async fn revoke_token(&self, id: &str) -> Result<Token, Error> {
        self.send(Method::DELETE, &["tokens", id], &()).await
    }

    /// Up to 1,000 entries of the audit log, after the one numbered `after`.
    pub async fn audit(&self, after: u64) -> Result<Vec<AuditEntry>, Error> {
        self.get(&["audit"], &AuditQuery { after }).await
    }

    fn url(&self, path: &[&str]) -> Url {
        client::below(&self.base, ["v1"].iter().chain(path).copied())
    }

    fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let request = self.http.request(method, self.url(path)).headers(self.authorization.clone());
        telemetry::traceparent()
            .into_iter()
            .fold(request, |request, trace| request.header(telemetry::TRACEPARENT, trace))
    }

    fn query(&self, path: &[&str], query: &impl Serialize) -> Result<RequestBuilder, Error> {
        let (mut url, query) = (self.url(path), serde_urlencoded::to_string(query));
        url.set_query(Some(&*query.map_err(invalid)?).filter(|query| !query.is_empty()));
        Ok(self.http.get(url).headers(self.authorization.clone()).timeout(TIMEOUT))
    }

    fn json(
        &self,
        method: Method,
        path: &[&str],
        body: &impl Serialize,
    ) -> Result<RequestBuilder, Error> {
        let body = serde_json::to_vec(body)
            .map_err(|error| invalid(format!("the request holds broken JSON: {error}")))?;
        Ok(self.request(method, path).header(CONTENT_TYPE, "application/json").body(body))
    }

    async fn get<T: DeserializeOwned>(
        &self,
        path: &[&str],
        query: &impl Serialize,
    ) -> Result<T, Error> {
        decode(succeed(self.query(path, query)?).await?).await
    }

    async fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &[&str],
        body: &impl Serialize,
    ) -> Result<T, Error> {
        decode(succeed(self.json(method, path, body)?.timeout(TIMEOUT)).await?).await
    }
}

fn invalid(cause: impl ToString) -> Error {
    Error::Invalid(cause.to_string())
}

async fn succeed(request: RequestBuilder) -> Result<Response, Error> {
    let response = request.send().await.map_err(Error::of_transport)?;
    let status = response.status();
    if status.is_success() || status == StatusCode::NOT_MODIFIED {
        return Ok(response);
    }
    Err(match decode::<ErrorReply>(response).await {
        Ok(reply) => reply.error.into(),
        // A proxy in front of a registry that is down.
        Err(_) if status.is_server_error() => Error::Interrupted(format!("HTTP {status}")),
        Err(_) => Error::Unexpected(format!("HTTP {status}")),
    })
}

async fn decode<T: DeserializeOwned>(response: Response) -> Result<T, Error> {
    parse(&response.bytes().await.map_err(Error::of_transport)?)
}

fn events<T: DeserializeOwned + Send>(
    response: Response,
) -> impl Stream<Item = Result<T, Error>> + Send + Unpin {
    Box::pin(SseStream::new(reqwest::Body::from(response)).flat_map(|event| {
        stream::iter(match event {
            Ok(event) => event.data.map(|data| parse(data.as_bytes())),
            Err(error) => Some(Err(Error::Interrupted(error.to_string()))),
        })
    }))
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Error> {
    serde_json::from_slice(body).map_err(|error| Error::Unexpected(error.to_string()))
}
