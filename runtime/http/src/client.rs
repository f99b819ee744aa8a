//! The settings that every HTTP client has, and what goes into its requests.

use std::{net::IpAddr, time::Duration};

use http_body_util::BodyExt;
use reqwest::{
    Body, Certificate, ClientBuilder, Url,
    header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue},
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Shorter than servers keep a connection, since one closed under a call leaves its outcome unknown.
pub(crate) const IDLE_TIMEOUT: Duration = Duration::from_millis(1500);

/// An HTTP/2 connection outlives a call that times out. So one that is silent for this long is pinged,
/// and closed after as long again. gRPC servers punish such pings.
pub const SILENCE: Duration = Duration::from_secs(20);

/// A setting that no request can be made with. It never repeats a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unusable(pub String);

/// A client that sends nothing twice and follows no redirect, which would carry its credentials
/// elsewhere.
pub fn builder() -> ClientBuilder {
    reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(CONNECT_TIMEOUT)
        .pool_idle_timeout(IDLE_TIMEOUT)
}

/// The same for one server. With `ca_pem`, only its authorities are trusted.
pub fn builder_for(url: &Url, ca_pem: Option<&[u8]>) -> Result<ClientBuilder, Unusable> {
    let mut builder = builder();
    if let Some(pem) = ca_pem {
        builder = builder.tls_certs_only(authorities(pem)?);
    } else if url.scheme() == "http" {
        // Plain HTTP needs no authorities. Loading the system's takes time, and there may be none.
        builder = builder.tls_certs_only([]);
    }
    Ok(if is_loopback(url.host_str().unwrap_or_default()) { builder.no_proxy() } else { builder })
}

/// The certificates in a CA file, which must have one.
pub fn authorities(pem: &[u8]) -> Result<Vec<Certificate>, Unusable> {
    let found = Certificate::from_pem_bundle(pem).ok().filter(|found| !found.is_empty());
    found.ok_or_else(|| Unusable("the CA file holds no certificate; give one in PEM".into()))
}

/// Whether a URL's host is this machine.
pub fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|ip: IpAddr| ip.is_loopback())
}

/// A base URL, which may hold no credentials and no query.
pub fn base_url(text: &str) -> Result<Url, Unusable> {
    toolwright_contract::names::check_url(text).map_err(|error| Unusable(error.to_string()))?;
    Url::parse(text).map_err(|error| Unusable(error.to_string()))
}

/// `base` with more segments, each of which stays one whatever it holds.
pub fn below<'a>(base: &Url, segments: impl IntoIterator<Item = &'a str>) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    // Browsers leave these as they are, and strict servers refuse them.
    if url.path().contains(['[', ']', '^', '|']) {
        let path = url.path().replace('[', "%5B").replace(']', "%5D");
        url.set_path(&path.replace('^', "%5E").replace('|', "%7C"));
    }
    url
}

/// Headers whose values are kept out of logs.
pub fn headers<'a>(
    pairs: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Result<HeaderMap, Unusable> {
    let mut headers = HeaderMap::new();
    for (name, value) in pairs {
        // A bad name is not repeated, since it may be a whole header with its secret.
        let name = HeaderName::try_from(name).map_err(|_| {
            Unusable("a header's name is not valid; use letters, digits and `-`".into())
        })?;
        let mut value = HeaderValue::try_from(value).map_err(|_| {
            Unusable(format!(
                "the header `{name}` has a line break, or a character that is not printable ASCII; remove it"
            ))
        })?;
        value.set_sensitive(true);
        headers
            .try_insert(name, value)
            .map_err(|_| Unusable("there are too many headers".into()))?;
    }
    Ok(headers)
}

/// The header that sends a bearer token.
pub fn bearer(token: &str) -> Result<HeaderMap, Unusable> {
    headers([(AUTHORIZATION.as_str(), &*format!("Bearer {}", token.trim()))])
        .map_err(|_| Unusable("the access token has characters that no token has".into()))
}

/// The bearer token that a request carries.
pub fn bearer_of(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    Some(token.trim()).filter(|token| scheme.eq_ignore_ascii_case("bearer") && !token.is_empty())
}

/// A reply's body, or none if it is longer than `most` bytes.
pub async fn body(
    response: impl Into<http::Response<Body>>,
    most: usize,
) -> reqwest::Result<Option<Vec<u8>>> {
    let (mut frames, mut body) = (response.into().into_body(), Vec::new());
    while let Some(frame) = frames.frame().await {
        let chunk = frame?.into_data().unwrap_or_default();
        if body.len() + chunk.len() > most {
            return Ok(None);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Some(body))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_segment_has_only_what_every_server_takes() {
        let url = super::below(&"http://[::1]/a/".parse().unwrap(), ["b/[c]|^%"]);
        assert_eq!(url.as_str(), "http://[::1]/a/b%2F%5Bc%5D%7C%5E%25");
    }
}
