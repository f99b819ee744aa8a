//! What all pages share.

use axum::{
    http::header,
    response::{Html, IntoResponse, Response},
};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use toolwright_client::api::ApiError;

use super::sign_in::Visitor;

const HEADERS: [(header::HeaderName, &str); 3] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; frame-ancestors 'none'",
    ),
    (header::CACHE_CONTROL, "no-store"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
];

pub fn page(title: &str, visitor: Option<&Visitor>, body: Markup) -> Response {
    let whole = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (title) " · Toolwright" }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header {
                    a.brand href="/" { "Toolwright" }
                    @if let Some(Visitor { session, .. }) = visitor {
                        form method="post" action="/sign-out" {
                            span.quiet { (session.principal()) " (" (session.role()) ")" }
                            button.plain { "Sign out" }
                        }
                    }
                }
                main { (body) }
            }
        }
    };
    (HEADERS, Html(whole.into_string())).into_response()
}

/// A refusal as a page.
pub struct Failure(pub ApiError);

impl From<ApiError> for Failure {
    fn from(error: ApiError) -> Self {
        Self(error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let body =
            html! { p.problem role="alert" { (self.0) } p { a href="/" { "Search the catalog" } } };
        (crate::http::reply::status(self.0.code), page("Error", None, body)).into_response()
    }
}

/// A health or a status.
pub fn badge(state: impl std::fmt::Display) -> Markup {
    html! { span.badge.(state) { (state) } }
}

/// Names go in the query, where no character of theirs means anything.
pub fn tool_url(toolset: &str, name: &str, version: &str) -> String {
    let query = [("toolset", toolset), ("name", name), ("version", version)];
    format!("/tool?{}", serde_urlencoded::to_string(query).unwrap_or_default())
}

pub fn shortened(text: &str, most: usize) -> String {
    text.char_indices()
        .nth(most)
        .map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}
