//! TLS and API keys, through a gate on loopback in front of the real server.

use std::sync::Arc;

use hyper::{Request, body::Incoming, client, server, service::service_fn};
use hyper_util::rt::{TokioExecutor, TokioIo};
use rcgen::{CertifiedKey, KeyPair, generate_simple_self_signed};
use test_durable::{address, unique};
use test_suite::Lab;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{RootCertStore, ServerConfig, pki_types::PrivateKeyDer, server::WebPkiClientVerifier},
};
use toolwright::{BoxError, Runtime};
use toolwright_temporal::Settings;

use crate::runs::{Source, script, with_worker};

const KEY: &str = "key-of-the-test";

fn identity() -> CertifiedKey<KeyPair> {
    generate_simple_self_signed(["127.0.0.1".into()]).unwrap()
}

/// Passes on the requests of the one client that has this certificate and the key. Gives its URL.
async fn gate(own: &CertifiedKey<KeyPair>, client: &CertifiedKey<KeyPair>) -> String {
    let mut known = RootCertStore::empty();
    known.add(client.cert.der().clone()).unwrap();
    let key = PrivateKeyDer::Pkcs8(own.signing_key.serialize_der().into());
    let provider = Arc::new(tokio_rustls::rustls::crypto::aws_lc_rs::default_provider());
    let clients = WebPkiClientVerifier::builder_with_provider(known.into(), provider.clone())
        .build()
        .unwrap();
    let tls = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_client_cert_verifier(clients);
    let mut tls = tls.with_single_cert(vec![own.cert.der().clone()], key).unwrap();
    tls.alpn_protocols = vec![b"h2".into()];
    let (tls, listener) =
        (TlsAcceptor::from(Arc::new(tls)), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let url = format!("https://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(pass_on(tls.clone(), stream));
        }
    });
    url
}

async fn pass_on(tls: TlsAcceptor, stream: TcpStream) -> Result<(), BoxError> {
    let (outside, inside) = (tls.accept(stream).await?, TcpStream::connect(address()).await?);
    let (sender, connection) =
        client::conn::http2::handshake(TokioExecutor::new(), TokioIo::new(inside)).await?;
    tokio::spawn(connection);
    let forward = service_fn(move |mut request: Request<Incoming>| {
        let (mut sender, key) = (sender.clone(), request.headers_mut().remove("authorization"));
        async move {
            key.filter(|key| *key == format!("Bearer {KEY}"))
                .ok_or_else(|| std::io::Error::other("no key"))?;
            sender.send_request(request).await.map_err(std::io::Error::other)
        }
    });
    Ok(server::conn::http2::Builder::new(TokioExecutor::new())
        .serve_connection(TokioIo::new(outside), forward)
        .await?)
}

#[tokio::test]
async fn a_run_works_over_tls_with_a_client_certificate_and_an_api_key() {
    let (server, client) = (identity(), identity());
    let settings = Settings::new(gate(&server, &client).await, unique())
        .client_certificate(client.cert.pem(), client.signing_key.serialize_pem())
        .api_key(KEY);
    let distrustful =
        settings.clone().ca_certificate(identity().cert.pem()).connect().await.unwrap_err();
    assert!(distrustful.to_string().contains("certificate"), "{distrustful}");

    let settings = settings.ca_certificate(server.cert.pem());
    assert!(!format!("{settings:?}").contains(KEY));
    let builder = with_worker(
        Runtime::builder(),
        Source::Compiled,
        script().answer("Done."),
        &Lab::default(),
    );
    let runtime = test_durable::with_worker(builder, settings).await;
    assert_eq!(runtime.run("worker", "Go.").await.unwrap().answer(), Some("Done."));
}

#[tokio::test]
async fn a_key_is_never_sent_in_the_clear() {
    let refused = test_durable::settings("any").api_key(KEY).connect().await.unwrap_err();
    assert!(refused.to_string().contains("need an `https` URL"), "{refused}");
}
