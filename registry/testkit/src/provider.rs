use std::sync::{Arc, Mutex};

use axum::{
    Router,
    body::Bytes,
    http::{HeaderMap, Method, Uri},
    response::{IntoResponse, Response},
};
use futures_util::{FutureExt, future::BoxFuture};
use tokio::{net::TcpListener, task::JoinHandle};

/// A request that a provider received.
#[derive(Clone, Debug)]
pub struct Seen {
    /// Its path.
    pub path: String,
    /// Its query.
    pub query: String,
    /// Its headers.
    pub headers: HeaderMap,
    /// Its body.
    pub body: Bytes,
    /// Whether it is a probe, and not a call.
    pub is_probe: bool,
}

impl Seen {
    /// A header's value, which must be there.
    pub fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }
}

type Handler = Arc<dyn Fn(Seen) -> BoxFuture<'static, Response> + Send + Sync>;

#[derive(Default)]
struct State {
    seen: Vec<Seen>,
    handler: Option<Handler>,
}

/// An HTTP/1 and HTTP/2 server that notes each request. By default it answers
/// `{"state":"shipped"}` to all.
pub struct Provider {
    /// Its base URL.
    pub url: String,
    state: Arc<Mutex<State>>,
    server: JoinHandle<()>,
}

impl Provider {
    /// Starts one on a free port.
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let handle = move |method: Method, uri: Uri, headers, body| {
            let is_probe = method == Method::GET || uri.path().starts_with("/grpc.health");
            let seen = Seen {
                path: uri.path().into(),
                query: uri.query().unwrap_or_default().into(),
                headers,
                body,
                is_probe,
            };
            let mut state = shared.lock().unwrap();
            state.seen.push(seen.clone());
            match &state.handler {
                Some(handler) => handler(seen),
                None => async { r#"{"state":"shipped"}"#.into_response() }.boxed(),
            }
        };
        let serving = axum::serve(
            listener,
            Router::new().fallback(handle).layer(axum::extract::DefaultBodyLimit::disable()),
        );
        Self { url, state, server: tokio::spawn(async { serving.await.unwrap() }) }
    }

    /// Answers with this from now on.
    pub fn handle<F>(&self, handler: impl Fn(Seen) -> F + Send + Sync + 'static)
    where
        F: Future<Output: IntoResponse> + Send + 'static,
    {
        let boxed = move |seen| handler(seen).map(IntoResponse::into_response).boxed();
        self.state.lock().unwrap().handler = Some(Arc::new(boxed));
    }

    /// Answers with this one reply from now on.
    pub fn reply(&self, reply: impl IntoResponse + Clone + Send + Sync + 'static) {
        self.handle(move |_| std::future::ready(reply.clone()));
    }

    /// The calls so far.
    pub fn calls(&self) -> Vec<Seen> {
        self.state.lock().unwrap().seen.iter().filter(|seen| !seen.is_probe).cloned().collect()
    }

    /// How many probes there have been.
    pub fn probes(&self) -> usize {
        self.state.lock().unwrap().seen.iter().filter(|seen| seen.is_probe).count()
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        self.server.abort();
    }
}
