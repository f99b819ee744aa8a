//! Which headers a runner may set.

use reqwest::header::HeaderMap;
use toolwright_client::api::Runner;
use toolwright_http::client::{self, Unusable};

const OURS: [&str; 8] = [
    "host",
    "connection",
    "content-length",
    "content-type",
    "idempotency-key",
    "te",
    "transfer-encoding",
    "upgrade",
];

/// A runner's headers, or what is wrong with one.
pub fn headers(runner: &Runner) -> Result<HeaderMap, Unusable> {
    let headers = client::headers(runner.headers.iter().map(|(name, it)| (&**name, it.expose())))?;
    let is_ours = |name: &&str| {
        OURS.contains(name) || name.starts_with("toolwright-") || name.starts_with("grpc-")
    };
    match headers.keys().map(|name| name.as_str()).find(is_ours) {
        Some(name) => Err(Unusable(format!("{name:?} is not a header that a runner may set"))),
        None => Ok(headers),
    }
}
