//! Ties each session to the caller that opened it, with no table to keep.

use axum::http::{HeaderMap, HeaderValue};
use serde_json::json;
use toolwright_contract::fingerprint;
use uuid::Uuid;

const SESSION: &str = "mcp-session-id";

/// A client gets its session's id with a seal that holds for it alone.
#[derive(Clone, Copy)]
pub(super) struct Seals(Uuid);

impl Seals {
    pub fn new() -> Self {
        Self(Uuid::new_v4())
    }

    fn sealed(self, id: &str, owner: &str) -> String {
        let seal = fingerprint::of_json(&json!([self.0.to_string(), id, owner]));
        format!("{id}.{}", &seal[..32])
    }

    /// Takes the seal off a request's session id. None if the session is not this owner's.
    pub fn open(self, headers: &mut HeaderMap, owner: &str) -> Option<()> {
        let Some(given) = headers.remove(SESSION) else { return Some(()) };
        let (id, _) = given.to_str().ok()?.rsplit_once('.')?;
        (given == self.sealed(id, owner)).then_some(())?;
        headers.insert(SESSION, id.parse().ok()?);
        Some(())
    }

    pub fn close(self, headers: &mut HeaderMap, owner: &str) {
        let sealed =
            |id: HeaderValue| self.sealed(id.to_str().ok()?, owner).parse::<HeaderValue>().ok();
        if let Some(id) = headers.remove(SESSION).and_then(sealed) {
            headers.insert(SESSION, id);
        }
    }
}
