//! Accepts connections, with or without TLS, and shuts down gracefully.

use std::{fmt, pin::pin, sync::Arc, time::Duration};

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpListener,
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

use crate::{Registry, StartError, gateway, http, web};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a connection may take to send a request's headers, idle time included.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);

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
        let router = http::router(self).merge(web::router(self, tls.is_some()));
        let router = router.merge(gateway::router(self));
        let (connections, mut stop) = (TaskTracker::new(), pin!(stop));
        loop {
            let accepted = tokio::select! {
                accepted = listener.accept() => accepted,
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
            connections.spawn(async move {
                let Some(Tls(tls)) = tls else { return converse(stream, router, closing).await };
                let handshake = timeout(HANDSHAKE_TIMEOUT, tls.accept(stream));
                if let Some(Ok(Ok(stream))) = closing.run_until_cancelled(handshake).await {
                    converse(stream, router, closing).await;
                }
            });
        }
        drop(listener);
        connections.close();
        let answered = timeout(self.0.settings.shutdown_grace, connections.wait());
        let (called, answered) = tokio::join!(self.shut_down(), answered);
        called && answered.is_ok()
    }
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    router: Router,
    closing: CancellationToken,
) {
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
    let service = TowerToHyperService::new(router);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
    if closing.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        // A broken connection is its client's to report.
        drop(connection.await);
    }
}
