//! What every HTTP client of this crate has in common.

use std::{net::IpAddr, time::Duration};

use reqwest::{Certificate, ClientBuilder, Url, header::HeaderValue};
use toolwright_contract::names;

use crate::Error;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);

pub fn invalid(cause: impl ToString) -> Error {
    Error::Invalid(cause.to_string())
}

pub fn url(text: &str) -> Result<Url, Error> {
    names::check_url(text).map_err(invalid)?;
    Url::parse(text).map_err(invalid)
}

pub fn bearer(token: &str) -> Result<HeaderValue, Error> {
    let mut value = HeaderValue::try_from(format!("Bearer {}", token.trim()))
        .map_err(|_| invalid("the access token has characters that no token has"))?;
    value.set_sensitive(true);
    Ok(value)
}

/// With `ca_pem`, only its authorities are trusted.
pub fn builder(base: &Url, ca_pem: Option<&[u8]>) -> Result<ClientBuilder, Error> {
    let mut builder = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .pool_idle_timeout(Duration::from_secs(20));
    if let Some(pem) = ca_pem {
        let found = Certificate::from_pem_bundle(pem).ok().filter(|found| !found.is_empty());
        let unusable = || invalid("the CA file holds no certificate; give one in PEM");
        builder = builder.tls_certs_only(found.ok_or_else(unusable)?);
    } else if base.scheme() == "http" {
        // Plain HTTP needs no authorities, and loading the system's takes time.
        builder = builder.tls_certs_only([]);
    }
    let host = base.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let is_local = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    Ok(if is_local { builder.no_proxy() } else { builder })
}
