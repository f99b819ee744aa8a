//! Sign-ins. Each is a row of the store under the hash of its cookie, so it ends on all replicas.

use std::{collections::BTreeMap, net::IpAddr, sync::Arc};

use axum::{
    Form,
    extract::{FromRequestParts, State},
    http::{HeaderMap, StatusCode, header, request::Parts},
    response::{AppendHeaders, IntoResponse, Redirect, Response},
};
use maud::{Markup, html};
use serde::{Deserialize, Serialize};
use toolwright_client::api::{ApiError, Code, Role, Timestamp};

use super::layout::{self, Asked, Failure, Page, sentence, url};
use crate::{
    Session,
    catalog::Catalog,
    error::{Result, internal},
    http::Front,
    rows::TokenRow,
    secrets::{random_hex, sha256},
};

const COOKIE: &str = "toolwright";
/// Holds what a sign-in at the identity provider started with.
const PENDING: &str = "toolwright-pending";
const LIFETIME: u64 = 12 * 60 * 60 * 1000;

/// This is a stored type.
#[derive(Serialize, Deserialize)]
struct SignedIn {
    hash: Option<String>,
    token: TokenRow,
    /// What a form must have in order to change anything.
    key: String,
    /// Any server on the same host gets the cookie too, so pages must not show the key.
    shares_host: bool,
}

pub struct Visitor {
    pub session: Session,
    /// As far as the visitor may see it.
    pub catalog: Arc<Catalog>,
    pub now: u64,
    pub base_url: String,
    key: String,
    may_see_key: bool,
}

impl Visitor {
    /// Goes into each form that changes something. Where a page must not show the key, a script
    /// fills it in, or the visitor gives a token.
    pub fn proof(&self) -> Markup {
        html! {
            @if self.may_see_key { input type="hidden" name="key" value=(self.key); }
            @else { label { "Your access token, once more" input type="password" name="key" data-start=(&self.key[..6]) required; } }
        }
    }

    pub async fn check(&mut self, fields: &BTreeMap<String, String>) -> Result<()> {
        let given = fields.get("key").map_or("", |key| key.trim());
        let is_same = |other: Session| {
            other.principal() == self.session.principal() && other.role() >= self.session.role()
        };
        self.may_see_key = sha256(given) == sha256(&self.key)
            || Session::of_secret(&self.session.replica, given).await.is_ok_and(is_same);
        if !self.may_see_key {
            refuse!(
                Forbidden,
                "this form is not from a page of this sign-in, or its token is not yours; open the page again"
            )
        }
        Ok(())
    }
}

fn cookie<'a>(headers: &'a HeaderMap, wanted: &str) -> Option<&'a str> {
    let lines = headers.get_all(header::COOKIE).iter().filter_map(|line| line.to_str().ok());
    let mut cookies =
        lines.flat_map(|line| line.split(';')).filter_map(|one| one.trim().split_once('='));
    cookies.find(|(name, _)| *name == wanted).map(|(_, value)| value)
}

fn row(cookie: &str) -> String {
    format!("web/{}", sha256(cookie))
}

impl FromRequestParts<Front> for Visitor {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, site: &Front) -> Result<Self, Response> {
        let wanted = parts.uri.path_and_query().map_or("/", |wanted| wanted.as_str());
        let cookie = cookie(&parts.headers, COOKIE).ok_or_else(|| form(site, wanted, None))?;
        visitor(site, cookie, &parts.headers).await.map_err(|error| refusal(site, wanted, error))
    }
}

async fn visitor(site: &Front, cookie: &str, headers: &HeaderMap) -> Result<Visitor> {
    let replica = &site.registry.0;
    let Ok(SignedIn { hash, token, key, shares_host }) =
        serde_json::from_str(&replica.store.lease(&row(cookie), "", 0).await?.holder)
    else {
        refuse!(Unauthenticated, "your sign-in has ended")
    };
    let session = match hash {
        Some(hash) => Session::of_hash(replica, hash).await?,
        None => Session::of_token(replica, token.into()),
    };
    let (catalog, now) = (session.catalog(Role::Agent).await?, replica.settings.clock.now());
    Ok(Visitor {
        session,
        catalog,
        now,
        base_url: site.base_url(headers),
        key,
        may_see_key: !shares_host,
    })
}

fn refusal(site: &Front, next: &str, error: ApiError) -> Response {
    match error.code {
        Code::Unauthenticated => form(site, next, Some(&error.message)),
        _ => Failure(error).into_response(),
    }
}

fn form(site: &Front, next: &str, problem: Option<&str>) -> Response {
    let body = html! {
        h1 { "Sign in" }
        @if let Some(problem) = problem { p.problem role="alert" { (sentence(problem)) } }
        @if site.registry.0.issuer.is_some() { p { a.button #sso href=(url("/sign-in/start", &[("next", next)])) { "Sign in with your company account" } } }
        form.fields method="post" action="/sign-in" {
            input type="hidden" name="next" value=(next);
            label { "Access token" input type="password" name="token" required autofocus; }
            button { "Sign in" }
        }
        p.quiet { "An admin makes one with " code { "toolwright token create NAME --role agent" } "." }
    };
    (StatusCode::UNAUTHORIZED, layout::page("Sign in", None, body)).into_response()
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Sent {
    token: String,
    next: String,
    code: String,
    state: String,
}

pub async fn page(State(site): State<Front>) -> Response {
    (StatusCode::OK, form(&site, "/", None)).into_response()
}

/// Another site must not sign a visitor in or out.
fn check_origin(headers: &HeaderMap) -> Result<()> {
    if headers.get("sec-fetch-site").is_some_and(|it| it != "same-origin" && it != "none") {
        refuse!(Forbidden, "this form is not from a page of this registry")
    }
    Ok(())
}

pub async fn sign_in(
    State(site): State<Front>,
    headers: HeaderMap,
    Form(sent): Form<Sent>,
) -> Page {
    check_origin(&headers)?;
    match site.registry.authenticate(sent.token.trim()).await {
        Ok(session) => begin(&site, &headers, &session, &sent.next).await,
        Err(error) => Ok(refusal(&site, &sent.next, error)),
    }
}

fn callback_url(site: &Front, headers: &HeaderMap) -> String {
    site.base_url(headers) + "/sign-in/callback"
}

pub async fn start(
    State(site): State<Front>,
    headers: HeaderMap,
    Asked(sent): Asked<Sent>,
) -> Page {
    let Some(issuer) = &site.registry.0.issuer else { return Err(layout::no_page().await) };
    let (secret, next) = (
        random_hex::<32>(),
        percent_encoding::utf8_percent_encode(&sent.next, percent_encoding::NON_ALPHANUMERIC),
    );
    let there = issuer.authorization_url(&callback_url(&site, &headers), &secret).await?;
    Ok(with_cookies(&site, &headers, [(PENDING, &format!("{secret}.{next}"), 600)], there.as_str()))
}

pub async fn callback(
    State(site): State<Front>,
    headers: HeaderMap,
    Asked(sent): Asked<Sent>,
) -> Page {
    let pending = cookie(&headers, PENDING)
        .and_then(|it| it.split_once('.'))
        .filter(|_| !sent.code.is_empty());
    let (Some(issuer), Some((secret, next))) = (&site.registry.0.issuer, pending) else {
        return Ok(form(
            &site,
            "/",
            Some("the sign-in was turned down or took too long; try again"),
        ));
    };
    let next = percent_encoding::percent_decode_str(next).decode_utf8_lossy();
    match issuer.redeem(&callback_url(&site, &headers), secret, &sent.state, &sent.code).await {
        Ok(mut token) => {
            // An ID token lasts minutes, and only says when the sign-in took place.
            token.expires_at =
                Some(Timestamp::from_millis(site.registry.0.settings.clock.now() + LIFETIME / 12));
            begin(&site, &headers, &Session::of_token(&site.registry.0, token), &next).await
        }
        Err(error) => Ok(refusal(&site, &next, error)),
    }
}

async fn begin(site: &Front, headers: &HeaderMap, session: &Session, next: &str) -> Page {
    let is_ours = next.starts_with('/')
        && !next.starts_with("/sign-")
        && next[1..].starts_with(|it: char| it == '?' || it.is_ascii_lowercase());
    let next = if is_ours && next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'#') {
        next
    } else {
        "/"
    };
    let host = reqwest::Url::parse(&site.base_url(headers))
        .ok()
        .and_then(|it| it.host_str().map(String::from))
        .unwrap_or_default();
    let shares_host =
        !host.contains('.') || host.parse::<IpAddr>().is_ok() || host.starts_with('[');
    let (cookie, key) = (random_hex::<24>(), random_hex::<24>());
    let next = if shares_host { format!("{next}#key={key}") } else { next.into() };
    let signed_in = SignedIn {
        hash: session.hash.as_deref().map(Into::into),
        token: (&*session.token).into(),
        key,
        shares_host,
    };
    let signed_in = serde_json::to_string(&signed_in).map_err(internal)?;
    site.registry
        .0
        .store
        .lease(&row(&cookie), &signed_in, LIFETIME)
        .await
        .map_err(ApiError::from)?;
    Ok(with_cookies(site, headers, [(COOKIE, &cookie, LIFETIME / 1000), (PENDING, "", 0)], &next))
}

pub async fn sign_out(State(site): State<Front>, headers: HeaderMap) -> Page {
    check_origin(&headers)?;
    if let Some(row) = cookie(&headers, COOKIE).map(row) {
        let store = &site.registry.0.store;
        let held = store.lease(&row, "", 0).await.map_err(ApiError::from)?;
        store.lease(&row, &held.holder, 0).await.map_err(ApiError::from)?;
    }
    Ok(with_cookies(&site, &headers, [(COOKIE, "", 0)], "/"))
}

fn with_cookies<const N: usize>(
    site: &Front,
    headers: &HeaderMap,
    cookies: [(&str, &str, u64); N],
    next: &str,
) -> Response {
    let secure = if site.base_url(headers).starts_with("https") { "; Secure" } else { "" };
    let set = |(name, value, seconds)| {
        (
            header::SET_COOKIE,
            format!("{name}={value}; Max-Age={seconds}; Path=/; HttpOnly; SameSite=Lax{secure}"),
        )
    };
    (AppendHeaders(cookies.map(set)), Redirect::to(next)).into_response()
}
