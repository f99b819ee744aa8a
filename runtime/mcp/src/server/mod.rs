//! Offering a toolset to MCP clients.

mod approval;
mod front;
mod handler;
mod local;
mod paging;
pub(crate) mod tools;
mod wire;

use std::{fmt, net::IpAddr, sync::Arc, time::Duration};

use axum::{
    Router,
    extract::Request,
    http::{
        HeaderMap, HeaderValue, StatusCode, Uri,
        header::{AUTHORIZATION, HOST, ORIGIN, WWW_AUTHENTICATE},
    },
    response::IntoResponse,
    routing::any,
    serve::ListenerExt,
};
pub use front::Front;
use local::Local;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use toolwright::{BoxFuture, Labels, Service};

use crate::Error;

/// A client may hold a stream open for ever, so stopping cannot wait for all.
const GRACE: Duration = Duration::from_secs(10);

type Authenticate = Arc<dyn Fn(String) -> BoxFuture<'static, Option<Labels>> + Send + Sync>;

/// A toolset as an MCP server, with the validation that it has in a run.
#[derive(Clone)]
pub struct Server {
    local: Local,
    authenticate: Option<Authenticate>,
}

impl Server {
    /// A server of these tools, under their local names.
    pub fn new(service: Service) -> Self {
        Self { local: Local { service, labels: Labels::new() }, authenticate: None }
    }

    /// Sets a label on every call. A client can set none.
    #[must_use]
    pub fn label(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.local.labels.insert(name.into(), value.into());
        self
    }

    /// Requires a bearer token over HTTP. `check` gives its caller's labels, or none for a 401.
    #[must_use]
    pub fn bearer<F, R>(self, check: F) -> Self
    where
        F: Fn(String) -> R + Send + Sync + 'static,
        R: Future<Output = Option<Labels>> + Send + 'static,
    {
        Self { authenticate: Some(Arc::new(move |token| Box::pin(check(token)))), ..self }
    }

    /// Serves standard input and output until the client closes them.
    pub async fn serve_stdio(self) -> Result<(), Error> {
        self.front(CancellationToken::new()).serve_stdio(Arc::new(self.local)).await
    }

    /// Serves streamable HTTP at `/mcp`, until `stop`, and then gives open requests ten seconds to
    /// end. Without [`bearer`](Self::bearer) it serves loopback only.
    pub async fn serve_http(self, listener: TcpListener, stop: impl Future) -> Result<(), Error> {
        let fault = |error: std::io::Error| Error::Serve(error.to_string());
        if self.authenticate.is_none() && !listener.local_addr().map_err(fault)?.ip().is_loopback()
        {
            let why = "anyone could call it; listen on loopback, or check tokens with `bearer`";
            return Err(Error::Serve(why.into()));
        }
        let closing = CancellationToken::new();
        let (front, _closes) = (self.front(closing.clone()), closing.clone().drop_guard());
        let respond = move |request: Request| async move {
            match self.let_in(request.headers()).await {
                Ok(local) => front.respond(Arc::new(local), request).await,
                Err(status @ StatusCode::UNAUTHORIZED) => {
                    (status, [(WWW_AUTHENTICATE, "Bearer")]).into_response()
                }
                Err(status) => status.into_response(),
            }
        };
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let serving = axum::serve(listener, Router::new().route("/mcp", any(respond)));
        let draining = closing.child_token();
        let serving = serving.with_graceful_shutdown(draining.clone().cancelled_owned());
        let overdue = async {
            stop.await;
            draining.cancel();
            tokio::time::sleep(GRACE).await;
        };
        tokio::select! {
            served = serving => served.map_err(fault),
            () = overdue => Ok(()),
        }
    }

    fn front(&self, closing: CancellationToken) -> Front {
        let spec = self.local.service.spec();
        Front::new(spec.name(), spec.version(), false, closing)
    }

    async fn let_in(&self, headers: &HeaderMap) -> Result<Local, StatusCode> {
        let mut local = self.local.clone();
        let Some(check) = &self.authenticate else {
            // Or a web page could reach the tools through its visitor's browser.
            let mut named = headers.get_all(HOST).iter().chain(headers.get_all(ORIGIN));
            return if named.all(is_loopback) { Ok(local) } else { Err(StatusCode::FORBIDDEN) };
        };
        let given = headers.get(AUTHORIZATION).and_then(|it| it.to_str().ok()?.split_once(' '));
        let given = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let token = given.ok_or(StatusCode::UNAUTHORIZED)?.1.trim().to_owned();
        local.labels.extend(check(token).await.ok_or(StatusCode::UNAUTHORIZED)?);
        Ok(local)
    }
}

fn is_loopback(place: &HeaderValue) -> bool {
    let uri = Uri::try_from(place.as_bytes()).unwrap_or_default();
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Server").field(&self.local.service).finish()
    }
}
