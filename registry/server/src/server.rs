//! Accepts connections, with or without TLS, and shuts down gracefully.

use std::{
    fmt,
    pin::pin,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use axum::{
    Router,
    extract::{Request, State},
    middleware::map_request_with_state,
};
use futures_util::{
    StreamExt,
    stream::{self, FuturesUnordered},
};
use http_body_util::BodyExt;
use hyper::{
    body::Body,
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpListener,
    sync::Notify,
    time::{sleep, timeout},
};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig,
        crypto::aws_lc_rs,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use toolwright::__private::lock;

use crate::{Registry, StartError, gateway, http, web};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a connection may take to send a request's headers, idle time included.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);

/// A connection that has had no request in hand for this long gives way to others, and to a stop.
const IDLE: Duration = Duration::from_millis(300);

/// A certificate to serve with.
#[derive(Clone)]
pub struct Tls(TlsAcceptor);

impl Tls {
    /// From a certificate chain and its private key.
    pub fn from_pem(chain: &[u8], key: &[u8]) -> Result<Self, StartError> {
        let build = || -> Result<_, Box<dyn std::error::Error>> {
            let chain = CertificateDer::pem_slice_iter(chain).collect::<Result<_, _>>()?;
            let key = PrivateKeyDer::from_pem_slice(key).map_err(|_| "there is no private key")?;
            let builder = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into());
            let builder = builder.with_safe_default_protocol_versions()?.with_no_client_auth();
            Ok(builder.with_single_cert(chain, key)?)
        };
        let config = build().map_err(|cause| StartError::Tls(cause.to_string()))?;
        Ok(Self(Arc::new(config).into()))
    }
}

impl fmt::Debug for Tls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Tls")
    }
}

impl Registry {
    /// Serves the API until `stop`, and then lets requests and calls finish, up to the grace time.
    /// Gives whether they all did.
    pub async fn serve(&self, listener: TcpListener, tls: Option<Tls>, stop: impl Future) -> bool {
        let front = http::Front { registry: self.clone(), has_tls: tls.is_some() };
        let hurry = map_request_with_state(self.0.closing.clone(), hurried);
        let others = web::router(&front).merge(gateway::router(&front)).layer(hurry);
        let router = http::router(&front).merge(others);
        let (connections, mut stop) = (TaskTracker::new(), pin!(stop));
        let crowded = Arc::new(Notify::new());
        let accept = async || {
            while connections.len() >= self.0.room.connections {
                crowded.notify_waiters();
                sleep(Duration::from_millis(5)).await;
            }
            listener.accept().await
        };
        loop {
            let accepted = tokio::select! {
                accepted = accept() => accepted,
                _ = &mut stop => break,
                () = self.0.closing.cancelled() => break,
            };
            let Ok((stream, _)) = accepted.inspect_err(|e| tracing::warn!(%e, "cannot accept"))
            else {
                sleep(Duration::from_millis(100)).await;
                continue;
            };
            drop(stream.set_nodelay(true));
            let (router, tls, closing) = (router.clone(), tls.clone(), self.0.closing.clone());
            let crowded = crowded.clone();
            connections.spawn(async move {
                let Some(Tls(tls)) = tls else {
                    return converse(stream, router, closing, &crowded).await;
                };
                let handshake = timeout(HANDSHAKE_TIMEOUT, tls.accept(stream));
                if let Some(Ok(Ok(stream))) = closing.run_until_cancelled(handshake).await {
                    converse(stream, router, closing, &crowded).await;
                }
            });
        }
        drop(listener);
        connections.close();
        let answered = timeout(self.0.settings.shutdown_grace, connections.wait());
        let (called, answered) = tokio::join!(self.shut_down(), answered);
        self.put_away().await;
        called && answered.is_ok()
    }
}

/// A body that stalls must not hold up a stop.
async fn hurried(State(closing): State<CancellationToken>, request: Request) -> Request {
    let next = async |(mut chunks, closing): (axum::body::BodyDataStream, CancellationToken)| {
        let stopped = async {
            closing.cancelled().await;
            sleep(IDLE).await;
        };
        let chunk = tokio::select! {
            chunk = chunks.next() => chunk?,
            () = stopped => Err(axum::Error::new("this replica is shutting down")),
        };
        Some((chunk, (chunks, closing)))
    };
    request.map(|body| {
        axum::body::Body::from_stream(
            stream::unfold((body.into_data_stream(), closing), next).fuse(),
        )
    })
}

/// How many requests a connection has in hand, and until when it counts as busy anyway.
#[derive(Clone)]
struct Activity(Arc<Mutex<(usize, Instant)>>);

/// A request in hand, with the bytes of its answer.
struct Busy(Activity, u64);

impl Activity {
    fn is_idle(&self) -> bool {
        let (requests, until) = *lock(&self.0);
        requests == 0 && Instant::now() > until
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        // The answer may still be on its way, at no less than 100 kB a second.
        let sending = Duration::from_micros(self.1 * 10);
        let mut activity = lock(&self.0.0);
        *activity = (activity.0 - 1, Instant::now() + IDLE + sending);
    }
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    router: Router,
    closing: CancellationToken,
    crowded: &Notify,
) {
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
    let (activity, router) =
        (Activity(Mutex::new((0, Instant::now() + IDLE)).into()), TowerToHyperService::new(router));
    let service = service_fn(|request| {
        lock(&activity.0).0 += 1;
        let (mut busy, answer) = (Busy(activity.clone(), 0), router.call(request));
        async move {
            answer.await.map(|response| {
                busy.1 = response.body().size_hint().lower();
                response.map(|body| body.map_err(move |error| (&busy, error).1))
            })
        }
    });
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
    let given_up = async {
        loop {
            crowded.notified().await;
            if activity.is_idle() {
                return;
            }
        }
    };
    // In a set, these are polled only when they are woken. Each poll takes a lock that all
    // connections share.
    let mut ending = FuturesUnordered::from_iter([closing.run_until_cancelled(given_up)]);
    // A broken connection is its client's to report.
    tokio::select! {
        biased;
        _ = connection.as_mut() => return,
        given_up = ending.next() => if given_up.flatten().is_some() { return },
    }
    connection.as_mut().graceful_shutdown();
    while timeout(IDLE / 4, connection.as_mut()).await.is_err() && !activity.is_idle() {}
}
