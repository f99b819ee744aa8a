//! What all pages share.

use axum::{
    extract::FromRequestParts,
    http::{header, request::Parts},
    response::{Html, IntoResponse, Response},
};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde::de::DeserializeOwned;
use toolwright_client::api::{ApiError, Code, Role, Timestamp};

use crate::Session;

const HEADERS: [(header::HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; frame-ancestors 'none'",
    ),
    (header::CACHE_CONTROL, "no-store"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
];
pub const PAGE_SIZE: usize = 50;

pub type Page = Result<Response, Failure>;

pub fn page(title: &str, session: Option<&Session>, body: Markup) -> Response {
    let whole = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (title) " · Toolwright" }
                style { (PreEscaped(include_str!("style.css"))) }
                script src="/site.js" defer {}
            }
            body {
                a.skip href="#main" { "Skip to the content" }
                header {
                    a.brand href="/" { "Toolwright" }
                    @if let Some(session) = session {
                        nav aria-label="Main" {
                            @for name in ["Tools", "Toolsets", "Status", "Usage", "Admin"] {
                                @if name != "Admin" || session.role() == Role::Admin {
                                    a href={ "/" (name.to_lowercase()) } aria-current=[(name == title).then_some("page")] { (name) }
                                }
                            }
                        }
                        form method="post" action="/sign-out" {
                            span.quiet { (session.principal()) " (" (session.role()) ")" }
                            button.plain { "Sign out" }
                        }
                    }
                }
                main #main { (body) }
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
        let body = html! {
            h1 { "That did not work" }
            p.problem role="alert" { (sentence(&self.0.to_string())) }
            p { a href="/tools" { "Search the catalog" } }
        };
        (crate::http::reply::status(self.0.code), page("Error", None, body)).into_response()
    }
}

pub async fn no_page() -> Failure {
    ApiError::new(Code::NotFound, "there is no such page").into()
}

/// A page's query. One that cannot be read gives a page too.
pub struct Asked<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Asked<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Failure> {
        let asked = serde_urlencoded::from_str(parts.uri.query().unwrap_or_default());
        Ok(Self(
            asked.map_err(|cause| {
                crate::error::invalid(format!("this link is not whole: {cause}"))
            })?,
        ))
    }
}

/// A message with a capital and a full stop, and with what it has in backticks as code.
pub fn sentence(message: &str) -> Markup {
    let is_word = message
        .split(' ')
        .next()
        .is_some_and(|it| it.bytes().all(|byte| byte.is_ascii_lowercase()));
    let (first, rest) = message.split_at(usize::from(is_word && !message.is_empty()));
    html! {
        (first.to_uppercase())
        @for (at, part) in rest.split('`').enumerate() { @if at % 2 == 1 { code { (part) } } @else { (part) } }
        @if !message.ends_with(['.', '?', '!']) { "." }
    }
}

/// A health or a status.
pub fn badge(state: impl std::fmt::Display) -> Markup {
    html! { span.badge.(state) { (state) } }
}

/// Names go in the query, where no character of theirs means anything.
pub fn url(path: &str, query: &[(&str, &str)]) -> String {
    let given: Vec<_> = query.iter().filter(|(_, value)| !value.is_empty()).collect();
    format!("{path}?{}", serde_urlencoded::to_string(given).unwrap_or_default())
}

pub fn tool_url(toolset: &str, name: &str, version: &str) -> String {
    url("/tool", &[("toolset", toolset), ("name", name), ("version", version)])
}

pub fn toolset_link(name: &str, version: &str) -> Markup {
    html! { a href=(url("/toolset", &[("name", name), ("version", version)])) { (name) @if !version.is_empty() { " " (version) } } }
}

pub fn shortened(text: &str, most: usize) -> String {
    text.char_indices()
        .nth(most)
        .map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

pub fn counted(count: usize, noun: &str) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{} {noun}{}", groups.join(","), if count == 1 { "" } else { "s" })
}

/// Such as "3 hours ago" or "in 30 days", with the exact time at hand.
pub fn when(time: Timestamp, now: u64) -> Markup {
    let span = match (time.as_millis().abs_diff(now) as usize + 30_000) / 60_000 {
        0 => None,
        minutes @ ..120 => Some(counted(minutes, "minute")),
        minutes @ ..2880 => Some(counted((minutes + 30) / 60, "hour")),
        minutes => Some(counted((minutes + 720) / 1440, "day")),
    };
    let words = span
        .map(|it| if time.as_millis() > now { format!("in {it}") } else { format!("{it} ago") });
    html! { time datetime=(time) title=(time) { (words.unwrap_or("just now".into())) } }
}

/// The items of one page, and links to the others. A page past the end is the last.
pub fn paged<T>(items: &[T], asked: usize, link: impl Fn(&str) -> String) -> (&[T], Markup) {
    let last = items.len().div_ceil(PAGE_SIZE).max(1);
    let here = asked.clamp(1, last);
    let is_near = |page: usize| page == 1 || page == last || page.abs_diff(here) <= 2;
    let links = html! {
        @if last > 1 {
            nav.pages aria-label="Pages" {
                @for page in 1..=last {
                    @if page == here { strong aria-current="page" { (page) } }
                    @else if is_near(page) { a href=(link(&page.to_string())) { (page) } }
                    @else if is_near(page - 1) { span { "…" } }
                }
                @if here < last { a rel="next" href=(link(&(here + 1).to_string())) { "Next" } }
            }
        }
    };
    (items.chunks(PAGE_SIZE).nth(here - 1).unwrap_or_default(), links)
}

/// It scrolls by itself where the screen is narrow.
pub fn table(headings: &[&str], rows: Markup) -> Markup {
    html! { div.table tabindex="0" { table { thead { tr { @for heading in headings { th { (heading) } } } } tbody { (rows) } } } }
}
