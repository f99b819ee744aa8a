//! Offering a toolset to MCP clients.

mod approval;
mod batch;
mod body;
mod front;
mod handle;
mod handler;
mod local;
mod running;
mod sessions;
pub(crate) mod tools;
mod wire;

use std::{fmt, sync::Arc, time::Duration};

use axum::{
    Router,
    extract::Request,
    http::{
        HeaderMap, StatusCode,
        header::{HOST, WWW_AUTHENTICATE},
    },
    response::IntoResponse,
    routing::any,
    serve::ListenerExt,
};
pub use front::Front;
use local::Local;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use toolwright::{BoxFuture, Context, Labels, Layer, Service, call::Layers};
use toolwright_http::client;

use crate::Error;

/// A client may hold a stream open for ever, so stopping cannot wait for all.
const GRACE: Duration = Duration::from_secs(10);

type Authenticate = Arc<dyn Fn(String) -> BoxFuture<'static, Option<Context>> + Send + Sync>;

/// A toolset as an MCP server, with the validation that it has in a run.
#[derive(Clone)]
pub struct Server {
    service: Service,
    layers: Layers,
    labels: Labels,
    origins: Vec<String>,
    authenticate: Option<Authenticate>,
}

impl Server {
    /// A server of these tools, under their local names.
    pub fn new(service: Service) -> Self {
        Self {
            service,
            layers: Layers::default(),
            labels: Labels::new(),
            origins: Vec::new(),
            authenticate: None,
        }
    }

    /// Wraps every call in a layer, inside those that were added before it and outside the service's own.
    #[must_use]
    pub fn layer(self, layer: impl Layer) -> Self {
        Self { layers: self.layers.with(layer), ..self }
    }

    /// Sets a label on every call. A client can set none.
    #[must_use]
    pub fn label(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.labels.insert(name.into(), value.into());
        self
    }

    /// Lets web pages of an origin such as `https://chat.example` call. Other sites' are refused.
    #[must_use]
    pub fn allow_origin(mut self, origin: impl Into<String>) -> Self {
        self.origins.push(origin.into());
        self
    }

    /// Requires a bearer token over HTTP. `check` gives its caller's labels, or none for a 401.
    #[must_use]
    pub fn bearer<F, R>(self, check: F) -> Self
    where
        F: Fn(String) -> R + Send + Sync + 'static,
        R: Future<Output = Option<Labels>> + Send + 'static,
    {
        self.authenticate(move |token| {
            let checking = check(token);
            async { Some(Context::new().with_labels(checking.await?)) }
        })
    }

    /// Like [`bearer`](Self::bearer), but `check` gives the context of that caller's calls, which
    /// can also say who it is.
    #[must_use]
    pub fn authenticate<F, R>(self, check: F) -> Self
    where
        F: Fn(String) -> R + Send + Sync + 'static,
        R: Future<Output = Option<Context>> + Send + 'static,
    {
        Self { authenticate: Some(Arc::new(move |token| Box::pin(check(token)))), ..self }
    }

    /// Serves standard input and output until the client closes them.
    pub async fn serve_stdio(self) -> Result<(), Error> {
        self.front(CancellationToken::new()).serve_stdio(Arc::new(self.local(Context::new()))).await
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
                Ok(local) => {
                    // Without a name for the caller, its token stands for it.
                    let owner = local
                        .cx
                        .caller()
                        .map(|it| &*it.name)
                        .or(client::bearer_of(request.headers()));
                    let owner = format!("{owner:?} {:?}", local.cx.labels());
                    front.respond(Arc::new(local), &owner, request).await
                }
                Err(status @ StatusCode::UNAUTHORIZED) => {
                    (status, [(WWW_AUTHENTICATE, "Bearer")]).into_response()
                }
                Err(status) => status.into_response(),
            }
        };
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let serving = axum::serve(
            listener,
            Router::new().route("/mcp", any(respond.clone())).route("/mcp/", any(respond)),
        );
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
        let spec = self.service.spec();
        Front::new(spec.name(), spec.version(), false, closing).allowing(&self.origins)
    }

    /// The caller's own labels go before the server's.
    fn local(&self, caller: Context) -> Local {
        let own = caller.labels().clone();
        let cx = caller.with_labels(self.labels.clone()).with_labels(own);
        Local { service: self.service.clone().inside(&self.layers), cx }
    }

    async fn let_in(&self, headers: &HeaderMap) -> Result<Local, StatusCode> {
        let Some(check) = &self.authenticate else {
            // Or a web page could reach the tools through its visitor's browser.
            return headers
                .get_all(HOST)
                .iter()
                .all(|host| host.to_str().is_ok_and(front::is_loopback))
                .then(|| self.local(Context::new()))
                .ok_or(StatusCode::FORBIDDEN);
        };
        let token = client::bearer_of(headers).ok_or(StatusCode::UNAUTHORIZED)?;
        Ok(self.local(check(token.into()).await.ok_or(StatusCode::UNAUTHORIZED)?))
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Server").field(&self.service).finish()
    }
}
