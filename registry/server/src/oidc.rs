//! Tokens of the company's identity provider, and signing in there.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use jsonwebtoken::{AlgorithmFamily, DecodingKey, Validation, jwk::Jwk};
use reqwest::{RequestBuilder, Url, header::CONTENT_TYPE};
use serde_json::Value;
use sha2::{Digest, Sha256};
use toolwright::__private::lock;
use toolwright_client::api::{ApiError, Code, Role, Secret, Timestamp, Token};
use toolwright_http::{client, failure::root_cause};

use crate::error::{Result, StartError};

/// A key that the provider has withdrawn is trusted for this long at most.
const KEYS_LIFETIME: Duration = Duration::from_secs(5 * 60);
/// Tokens with unknown keys must not make us hammer the provider.
const KEYS_PAUSE: Duration = Duration::from_secs(1);
const TIMEOUT: Duration = Duration::from_secs(10);

/// An OpenID Connect provider, and how its claims are read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Oidc {
    /// Its URL, exactly as its tokens have it.
    pub issuer: String,
    /// What a token for this registry has as its audience.
    pub audience: String,
    /// The client that the web pages sign in as. The audience by default.
    pub client_id: String,
    /// That client's secret, unless it is a public one.
    pub client_secret: Option<Secret>,
    /// The scopes that the web pages ask for. `openid` by default.
    pub scopes: String,
    /// The claim that names the principal. `sub` by default.
    pub principal_claim: String,
    /// The claim that lists its groups. `groups` by default. Dots lead into nested claims.
    pub groups_claim: String,
    /// The claim that lists its roles. `roles` by default.
    pub roles_claim: String,
    /// Groups or roles there, each with the role that it gives here. Anyone else is an agent.
    pub roles: BTreeMap<String, Role>,
    /// Labels, each with the claim that fixes it.
    pub labels: BTreeMap<String, String>,
}

impl Oidc {
    /// The defaults, for this provider and audience.
    pub fn new(issuer: impl Into<String>, audience: impl Into<String>) -> Self {
        let audience = audience.into();
        Self {
            issuer: issuer.into(),
            client_id: audience.clone(),
            audience,
            client_secret: None,
            scopes: "openid".into(),
            principal_claim: "sub".into(),
            groups_claim: "groups".into(),
            roles_claim: "roles".into(),
            roles: BTreeMap::new(),
            labels: BTreeMap::new(),
        }
    }

    fn token(&self, claims: &Value) -> Result<Token> {
        let claim = |name: &str| {
            claims.get(name).unwrap_or_else(|| name.split('.').fold(claims, |at, key| &at[key]))
        };
        let text =
            |it: &Value| it.as_str().map(String::from).or(it.as_i64().map(|it| it.to_string()));
        let list = |name: &str| match claim(name) {
            Value::Array(all) => all.iter().filter_map(text).collect(),
            one => Vec::from_iter(text(one)),
        };
        let is_unverified = self.principal_claim == "email" && claims["email_verified"] == false;
        let principal =
            text(claim(&self.principal_claim)).filter(|it| is_principal(it) && !is_unverified);
        let principal = principal
            .ok_or_else(|| refused(format!("its `{}` names no principal", self.principal_claim)))?;
        let (groups, roles) = (list(&self.groups_claim), list(&self.roles_claim));
        let role = groups.iter().chain(&roles).filter_map(|it| self.roles.get(it)).max();
        let labels = self
            .labels
            .iter()
            .filter_map(|(label, name)| Some((label.clone(), text(claim(name))?)));
        let expires_at =
            claims["exp"].as_f64().map(|it| Timestamp::from_millis((it * 1000.0) as u64));
        let (role, labels) = (role.copied().unwrap_or_default(), labels.collect());
        Ok(build!(Token { principal, role, groups, labels, expires_at }))
    }
}

/// A principal's name travels in headers.
pub fn is_principal(name: &str) -> bool {
    (1..=128).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_graphic())
}

fn refused(why: impl std::fmt::Display) -> ApiError {
    ApiError::new(
        Code::Unauthenticated,
        format!("the token is not valid here: {why}; sign in again"),
    )
}

struct Published {
    metadata: Value,
    keys: Vec<(Jwk, DecodingKey)>,
    fetched: Instant,
}

pub(crate) struct Issuer {
    pub settings: Oidc,
    audiences: Vec<String>,
    http: reqwest::Client,
    published: Mutex<Option<Arc<Published>>>,
    /// When it was last asked.
    asking: tokio::sync::Mutex<Option<Instant>>,
}

impl Issuer {
    pub fn new(
        settings: Oidc,
        public_url: Option<&str>,
        ca: Option<&[u8]>,
    ) -> Result<Self, StartError> {
        let fault = |cause: &dyn std::fmt::Display| StartError::Oidc(cause.to_string());
        let url = client::base_url(&settings.issuer).map_err(|it| fault(&it))?;
        if url.scheme() != "https" && !client::is_loopback(url.host_str().unwrap_or_default()) {
            return Err(fault(&"its keys would cross the network in the clear; give an https URL"));
        }
        let roots = reqwest::Certificate::from_pem_bundle(ca.unwrap_or_default())
            .map_err(|it| fault(&it))?;
        let builder = client::builder_for(&url, None).map_err(|it| fault(&it))?;
        let http =
            builder.tls_certs_merge(roots).timeout(TIMEOUT).build().map_err(|it| fault(&it))?;
        let resources = public_url
            .into_iter()
            .flat_map(|url| ["", "/mcp"].map(|path| url.trim_end_matches('/').to_owned() + path));
        let audiences = resources.chain([settings.audience.clone()]).collect();
        Ok(Self {
            settings,
            audiences,
            http,
            published: Mutex::default(),
            asking: Default::default(),
        })
    }

    pub async fn authenticate(&self, token: &str) -> Result<Token> {
        self.settings.token(&self.verify(token, &self.audiences).await?)
    }

    /// Where to send a browser. `secret` stays in its cookie, and stands for the PKCE verifier.
    pub async fn authorization_url(&self, back: &str, secret: &str) -> Result<Url> {
        let published = self.published(|_| true).await?;
        let mut url = endpoint(&published.metadata, "authorization_endpoint")?;
        let (challenge, Oidc { client_id, scopes, .. }) = (challenge(secret), &self.settings);
        url.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("client_id", client_id),
            ("redirect_uri", back),
            ("scope", scopes),
            ("state", &challenge),
            ("nonce", &challenge),
            ("code_challenge", &challenge),
            ("code_challenge_method", "S256"),
        ]);
        Ok(url)
    }

    /// Who has come back with this code.
    pub async fn redeem(&self, back: &str, secret: &str, state: &str, code: &str) -> Result<Token> {
        if state != challenge(secret) {
            return Err(refused("the sign-in did not start in this browser"));
        }
        let (published, Oidc { client_id, client_secret, .. }) =
            (self.published(|_| true).await?, &self.settings);
        let form = [
            ("grant_type", "authorization_code"),
            ("code", code),
            ("redirect_uri", back),
            ("client_id", client_id),
            ("code_verifier", secret),
        ];
        let mut request = self.http.post(endpoint(&published.metadata, "token_endpoint")?);
        if let Some(secret) = client_secret {
            let encoded = |text| {
                percent_encoding::utf8_percent_encode(text, percent_encoding::NON_ALPHANUMERIC)
            };
            request = request.basic_auth(encoded(client_id), Some(encoded(secret.expose())));
        }
        let request = request.header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        let tokens =
            fetch(request.body(serde_urlencoded::to_string(form).unwrap_or_default())).await?;
        let id_token = tokens["id_token"].as_str().unwrap_or_default();
        let mut claims = self.verify(id_token, std::slice::from_ref(client_id)).await?;
        if claims["nonce"] != state {
            return Err(refused("it belongs to another sign-in"));
        }
        // Many providers give groups only at their user-info endpoint.
        if let (Ok(url), Some(access)) =
            (endpoint(&published.metadata, "userinfo_endpoint"), tokens["access_token"].as_str())
            && let Ok(Value::Object(more)) = fetch(self.http.get(url).bearer_auth(access)).await
            && more.get("sub") == claims.get("sub")
        {
            claims
                .as_object_mut()
                .into_iter()
                .for_each(|all| *all = more.clone().into_iter().chain(all.clone()).collect());
        }
        self.settings.token(&claims)
    }

    async fn verify(&self, token: &str, audiences: &[String]) -> Result<Value> {
        let header =
            jsonwebtoken::decode_header(token).map_err(|_| refused("it is not a signed JWT"))?;
        let fits = |(jwk, key): &&(Jwk, DecodingKey)| {
            let is_stated = jwk
                .common
                .key_algorithm
                .is_none_or(|it| it.to_string() == format!("{:?}", header.alg));
            let is_named = header.kid.is_none() || jwk.common.key_id == header.kid;
            is_named && is_stated && key.family() != AlgorithmFamily::Hmac
        };
        let published = self.published(|known| known.keys.iter().any(|key| fits(&key))).await?;
        let mut rules = Validation::new(header.alg);
        (rules.leeway, rules.validate_nbf) = (5, true);
        rules.set_issuer(&[&self.settings.issuer]);
        rules.set_audience(audiences);
        rules.set_required_spec_claims(&["exp", "iss", "aud"]);
        let verdicts = published
            .keys
            .iter()
            .filter(fits)
            .map(|(_, key)| jsonwebtoken::decode(token, key, &rules));
        match verdicts.reduce(Result::or) {
            Some(verdict) => verdict.map(|it| it.claims).map_err(refused),
            None => Err(refused("the identity provider has no such key or algorithm")),
        }
    }

    /// What the provider publishes, fetched again if it is old or does not `suffice`.
    async fn published(&self, suffices: impl Fn(&Published) -> bool) -> Result<Arc<Published>> {
        let fresh =
            || lock(&self.published).clone().filter(|it| it.fetched.elapsed() < KEYS_LIFETIME);
        if let Some(known) = fresh().filter(|known| suffices(known)) {
            return Ok(known);
        }
        let (since, mut asked) = (Instant::now(), self.asking.lock().await);
        if asked.is_none_or(|asked| asked < since) {
            tokio::time::sleep(
                asked.map_or(Duration::ZERO, |it| KEYS_PAUSE.saturating_sub(it.elapsed())),
            )
            .await;
            let fetched = self.fetch().await;
            *asked = Some(Instant::now());
            *lock(&self.published) = Some(fetched?.into());
        }
        fresh().ok_or_else(|| away("it has just failed"))
    }

    async fn fetch(&self) -> Result<Published> {
        let issuer = &self.settings.issuer;
        let url = format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/'));
        let metadata = fetch(self.http.get(url)).await?;
        if metadata["issuer"] != **issuer {
            return Err(away(format!(
                "it calls itself {}, and --oidc-issuer must say the same",
                metadata["issuer"]
            )));
        }
        let set = fetch(self.http.get(endpoint(&metadata, "jwks_uri")?)).await?;
        let usable = |key: &Value| {
            let jwk: Jwk =
                serde::Deserialize::deserialize(key).ok().filter(|_| key["use"] != "enc")?;
            DecodingKey::from_jwk(&jwk).ok().map(|key| (jwk, key))
        };
        let keys = set["keys"].as_array().into_iter().flatten().filter_map(usable).collect();
        Ok(Published { metadata, keys, fetched: Instant::now() })
    }
}

fn challenge(secret: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(secret))
}

fn away(cause: impl std::fmt::Display) -> ApiError {
    ApiError::new(Code::Unavailable, format!("the identity provider cannot be used: {cause}"))
}

fn endpoint(metadata: &Value, name: &str) -> Result<Url> {
    let url = metadata[name].as_str().and_then(|url| url.parse().ok());
    url.ok_or_else(|| away(format!("it publishes no `{name}`")))
}

async fn fetch(request: RequestBuilder) -> Result<Value> {
    let response = request.send().await.map_err(|error| away(root_cause(&error)))?;
    let status = response.status();
    let body = client::body(response, 1 << 20).await.ok().flatten().filter(|_| status.is_success());
    body.and_then(|body| serde_json::from_slice(&body).ok())
        .ok_or_else(|| away(format!("it answered HTTP {status}")))
}
