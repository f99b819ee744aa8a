//! The web catalog. Its pages are HTML with no script, and `maud` escapes all that goes into them.

mod call;
mod graph;
mod layout;
mod schema;
mod search;
mod sign_in;
mod tool;
mod versions;

use axum::{
    Router,
    extract::DefaultBodyLimit,
    routing::{get, post},
};

use crate::{Registry, limits};

#[derive(Clone)]
struct Site {
    registry: Registry,
    has_tls: bool,
}

pub fn router(registry: &Registry, has_tls: bool) -> Router {
    Router::new()
        .route("/", get(search::page))
        .route("/tool", get(tool::page).post(call::submit))
        .route("/sign-in", post(sign_in::sign_in))
        .route("/sign-out", post(sign_in::sign_out))
        // A form spells a byte in up to three.
        .layer(DefaultBodyLimit::max(3 * limits::BODY_BYTES))
        .with_state(Site { registry: registry.clone(), has_tls })
}
