//! The web catalog. Its pages work without a script, and `maud` escapes all that goes into them.

mod admin;
mod attempt;
mod browse;
mod call;
mod graph;
mod home;
mod layout;
mod schema;
mod sign_in;
mod snippets;
mod tool;
mod toolset;
mod usage;
mod versions;

use axum::{
    Router,
    extract::DefaultBodyLimit,
    http::header::CONTENT_TYPE,
    routing::{get, post},
};

use crate::{http::Front, limits};

pub fn router(front: &Front) -> Router {
    let script = async || ([(CONTENT_TYPE, "text/javascript")], include_str!("site.js"));
    Router::new()
        .route("/", get(home::page))
        .route("/status", get(home::status))
        .route("/tools", get(browse::tools))
        .route("/toolsets", get(browse::toolsets))
        .route("/toolset", get(toolset::page))
        .route("/compare", get(versions::page))
        .route("/tool", get(tool::page).post(call::submit))
        .route("/usage", get(usage::page))
        .route("/admin", get(admin::page).post(admin::switch))
        .route("/sign-in", get(sign_in::page).post(sign_in::sign_in))
        .route("/sign-in/start", get(sign_in::start))
        .route("/sign-in/callback", get(sign_in::callback))
        .route("/sign-out", post(sign_in::sign_out))
        .route("/site.js", get(script))
        .fallback(layout::no_page)
        .method_not_allowed_fallback(layout::no_page)
        // A form spells a byte in up to three.
        .layer(DefaultBodyLimit::max(6 * limits::BODY_BYTES))
        .with_state(front.clone())
}
