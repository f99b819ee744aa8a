//! The broker's client, with nothing between a request and hyper's pool. It knows no proxy or
//! redirect, and sends nothing twice.

use std::{sync::Arc, time::Duration};

use http::{HeaderValue, Request, Response, Uri, header::ACCEPT};
use hyper_rustls::{HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::{
    client::legacy::{
        Client,
        connect::{HttpConnector, dns::Name},
    },
    rt::{TokioExecutor, TokioIo, TokioTimer},
};
use reqwest::{
    Body,
    dns::{Addrs, Resolve},
};
use rustls::{
    ClientConfig,
    crypto::{CryptoProvider, aws_lc_rs},
    pki_types::{CertificateDer, pem::PemObject},
};
use tokio::net::TcpStream;
use toolwright::BoxError;
use tower::{timeout::Timeout, util::BoxCloneSyncService};

use crate::{
    client::{IDLE_TIMEOUT, SILENCE},
    endpoint::Wire,
    failure::Unsent,
};

const KEEPALIVE: Duration = Duration::from_secs(15);

type Resolver = BoxCloneSyncService<Name, Addrs, BoxError>;
type Connector = BoxCloneSyncService<Uri, MaybeHttpsStream<TokioIo<TcpStream>>, BoxError>;

/// Clones share their connections.
#[derive(Clone, Debug)]
pub struct Lean(Arc<Client<Connector, String>>);

impl Lean {
    /// It connects where `resolver` says, and trusts the system's authorities and those in `ca_pem`.
    pub fn new(
        resolver: Arc<dyn Resolve>,
        ca_pem: &[u8],
        connect_timeout: Duration,
    ) -> Result<Self, BoxError> {
        let resolve = tower::service_fn(move |name: Name| {
            let resolving = name.as_str().parse().map(|name| resolver.resolve(name));
            async { resolving?.await }
        });
        let mut tcp = HttpConnector::new_with_resolver(Resolver::new(resolve));
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_keepalive(Some(KEEPALIVE));
        // This one is shared out among a name's addresses. The outer one takes in the handshake.
        tcp.set_connect_timeout(Some(connect_timeout));
        let https = HttpsConnectorBuilder::new().with_tls_config(tls(ca_pem)?).https_or_http();
        let connector =
            Timeout::new(https.enable_all_versions().wrap_connector(tcp), connect_timeout);
        let mut builder = Client::builder(TokioExecutor::new());
        builder.timer(TokioTimer::new()).pool_timer(TokioTimer::new());
        builder.http2_keep_alive_interval(SILENCE).http2_keep_alive_timeout(SILENCE);
        Ok(Self(builder.pool_idle_timeout(IDLE_TIMEOUT).build(Connector::new(connector)).into()))
    }
}

fn tls(ca_pem: &[u8]) -> Result<ClientConfig, BoxError> {
    let provider = CryptoProvider::get_default().cloned();
    let provider = provider.unwrap_or_else(|| aws_lc_rs::default_provider().into());
    let roots = CertificateDer::pem_slice_iter(ca_pem).collect::<Result<Vec<_>, _>>()?;
    let verifier =
        rustls_platform_verifier::Verifier::new_with_extra_roots(roots, provider.clone())?;
    let builder =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    // rustls calls every verifier but its own dangerous, the platform's too.
    Ok(builder
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth())
}

impl Wire for Lean {
    async fn send(&self, mut request: Request<String>) -> Result<Response<Body>, BoxError> {
        request.headers_mut().entry(ACCEPT).or_insert(HeaderValue::from_static("*/*"));
        match self.0.request(request).await {
            Ok(response) => Ok(response.map(Body::wrap)),
            Err(error) if error.is_connect() => Err(Unsent(error.into()).into()),
            Err(error) => Err(error.into()),
        }
    }
}
