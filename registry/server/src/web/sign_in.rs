//! A pass made from the access token, kept in a cookie that no script reads and no other site sends.

use axum::{
    Form,
    extract::{FromRequestParts, State},
    http::{HeaderMap, StatusCode, header, request::Parts},
    response::{IntoResponse, Redirect, Response},
};
use maud::{Markup, html};
use serde::Deserialize;
use toolwright_client::api::Code;

use super::{
    Site,
    layout::{self, Failure},
};
use crate::{
    Session,
    error::Result,
    secrets::{pass, sha256},
};

const COOKIE: &str = "toolwright";

pub struct Visitor {
    pub session: Session,
    /// Goes into each form. A browser sends the cookie with a form from another port, but not this.
    proof: String,
}

impl Visitor {
    pub fn proof(&self) -> Markup {
        html! { input type="hidden" name="proof" value=(self.proof); }
    }

    pub fn check(&self, proof: &str) -> Result<()> {
        if proof != self.proof {
            refuse!(Forbidden, "this form is not from a page of this sign-in; open the page again")
        }
        Ok(())
    }
}

fn cookie(headers: &HeaderMap) -> Option<&str> {
    let lines = headers.get_all(header::COOKIE).iter().filter_map(|line| line.to_str().ok());
    let mut cookies =
        lines.flat_map(|line| line.split(';')).filter_map(|one| one.trim().split_once('='));
    cookies.find(|(name, _)| *name == COOKIE).map(|(_, value)| value)
}

impl FromRequestParts<Site> for Visitor {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, site: &Site) -> Result<Self, Response> {
        let wanted = parts.uri.path_and_query().map_or("/", |wanted| wanted.as_str());
        let pass = cookie(&parts.headers).ok_or_else(|| form(wanted, None))?;
        let session = admit(site, pass, wanted).await?;
        Ok(Self { session, proof: sha256(&format!("form of {pass}")) })
    }
}

async fn admit(site: &Site, pass: &str, next: &str) -> Result<Session, Response> {
    Session::of_pass(&site.registry.0, pass).await.map_err(|error| match error.code {
        Code::Unauthenticated => form(next, Some(&error.message)),
        _ => Failure(error).into_response(),
    })
}

fn form(next: &str, problem: Option<&str>) -> Response {
    let body = html! {
        h1 { "Sign in" }
        @if let Some(problem) = problem { p.problem role="alert" { (problem) } }
        form.fields method="post" action="/sign-in" {
            input type="hidden" name="next" value=(next);
            label { "Access token" input type="password" name="token" required autofocus; }
            button { "Sign in" }
        }
        p.quiet { "An admin makes one with " code { "toolwright token create NAME --role agent" } "." }
    };
    (StatusCode::UNAUTHORIZED, layout::page("Sign in", None, body)).into_response()
}

#[derive(Deserialize)]
pub struct SignIn {
    token: String,
    next: String,
}

pub async fn sign_in(State(site): State<Site>, Form(sent): Form<SignIn>) -> Response {
    let is_ours = ["/?", "/tool?"].iter().any(|page| sent.next.starts_with(page));
    let next = if is_ours && sent.next.bytes().all(|byte| byte.is_ascii_graphic()) {
        &sent.next
    } else {
        "/"
    };
    let pass = pass(sent.token.trim());
    match admit(&site, &pass, next).await {
        Ok(_) => set_cookie(&site, &pass, next),
        Err(refusal) => refusal,
    }
}

pub async fn sign_out(State(site): State<Site>) -> Response {
    set_cookie(&site, "; Max-Age=0", "/")
}

fn set_cookie(site: &Site, value: &str, next: &str) -> Response {
    let secure = if site.has_tls { "; Secure" } else { "" };
    let cookie = format!("{COOKIE}={value}; Path=/; HttpOnly; SameSite=Strict{secure}");
    ([(header::SET_COOKIE, cookie)], Redirect::to(next)).into_response()
}
