//! Where a model is served, and how patiently it is asked. Adapters know no more of HTTP than
//! a [`Post`] and a [`Reply`].

#[cfg(feature = "bedrock")]
mod aws;
mod credentials;
mod failure;
mod send;

use std::{collections::BTreeMap, time::Duration};

use reqwest::{Client, Url};
use serde::Serialize;
use serde_json::value::RawValue;
use toolwright::Usage;
use toolwright_http::client;

use crate::ModelError;

#[cfg(feature = "bedrock")]
pub use aws::AwsKeys;
pub use credentials::Credentials;
pub(crate) use failure::reported;

/// A provider's address and credentials, with time-outs and retries. Clones share connections.
#[derive(Clone, Debug)]
pub struct Endpoint {
    base: Url,
    /// No `/v1` is added to the base.
    is_exact: bool,
    client: Client,
    credentials: Credentials,
    /// Set for Bedrock.
    region: Option<String>,
    timeout: Duration,
    idle_timeout: Duration,
    retries: u32,
    pub(crate) streams: bool,
}

impl Endpoint {
    /// Any server, such as `http://127.0.0.1:11434`. `/v1` is added unless the path has a version.
    pub fn new(base_url: &str, credentials: Credentials) -> Result<Self, ModelError> {
        let is_plain = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && (url.username(), url.password()) == ("", None)
                && (url.query(), url.fragment()) == (None, None)
        };
        // The URL is not quoted, since what is wrong with it may be a password.
        let remedy = "write it as `http(s)://host[:port][/path]`, with no credentials or query";
        let unusable = || ModelError::Invalid(format!("the endpoint's URL is unusable; {remedy}"));
        let base = Url::parse(base_url).ok().filter(is_plain).ok_or_else(unusable)?;
        let client = client::builder_for(&base, None).map_err(|_| unusable())?;
        // A request that is cut off is sent again, and a new connection would cost each turn time.
        let client = client.pool_idle_timeout(Duration::from_secs(90)).build();
        Ok(Self {
            client: client.map_err(failure::unreachable)?,
            base,
            is_exact: false,
            credentials,
            region: None,
            timeout: Duration::from_secs(600),
            idle_timeout: Duration::from_secs(300),
            retries: 2,
            streams: true,
        })
    }

    /// A server whose routes, such as `chat/completions`, are right below this URL.
    pub fn exact(base_url: &str, credentials: Credentials) -> Result<Self, ModelError> {
        Ok(Self { is_exact: true, ..Self::new(base_url, credentials)? })
    }

    /// OpenAI, by `OPENAI_API_KEY` and, if it is set, `OPENAI_BASE_URL`, which includes any `/v1`.
    pub fn openai_from_env() -> Result<Self, ModelError> {
        let url =
            variable("OPENAI_BASE_URL").unwrap_or_else(|_| "https://api.openai.com/v1".into());
        Self::exact(&url, Credentials::key(variable("OPENAI_API_KEY")?))
    }

    /// Anthropic, by `ANTHROPIC_API_KEY` or `ANTHROPIC_AUTH_TOKEN` and, if it is set,
    /// `ANTHROPIC_BASE_URL`, to which `/v1` is always added.
    pub fn anthropic_from_env() -> Result<Self, ModelError> {
        let url =
            variable("ANTHROPIC_BASE_URL").unwrap_or_else(|_| "https://api.anthropic.com".into());
        let key = variable("ANTHROPIC_API_KEY")
            .or_else(|unset| variable("ANTHROPIC_AUTH_TOKEN").or(Err(unset)));
        Self::exact(&format!("{}/v1", url.trim().trim_end_matches('/')), Credentials::key(key?))
    }

    /// Limits one attempt, from sending to the reply's end. 10 minutes by default.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Limits the silence in a reply that has begun. 5 minutes by default.
    #[must_use]
    pub fn idle_timeout(self, idle_timeout: Duration) -> Self {
        Self { idle_timeout, ..self }
    }

    /// How often a transient failure is tried again, as long as no text was shown. 2 by default.
    #[must_use]
    pub fn retries(self, retries: u32) -> Self {
        Self { retries, ..self }
    }

    /// Whether replies are streamed, as they are by default.
    #[must_use]
    pub fn streaming(self, streams: bool) -> Self {
        Self { streams, ..self }
    }

    pub(crate) fn is_bedrock(&self) -> bool {
        self.region.is_some()
    }

    /// Each of `segments` stays one segment, whatever it holds.
    fn url(&self, segments: &[&str]) -> Url {
        let is_version = |segment: &str| {
            segment
                .strip_prefix('v')
                .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        };
        let mut path = self.base.path().trim_end_matches('/').rsplit('/');
        // Anthropic's routes begin with the version, even behind a gateway that has one of its own.
        let has_version = match segments {
            ["messages"] => path.next().is_some_and(is_version),
            _ => path.any(is_version),
        };
        let needs_version = !(self.is_exact || self.is_bedrock() || has_version);
        let mut url = self.base.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(needs_version.then_some("v1")).extend(segments);
        }
        url
    }
}

pub(crate) fn variable(name: &str) -> Result<String, ModelError> {
    let value = std::env::var(name).ok().filter(|value| !value.trim().is_empty());
    value
        .ok_or_else(|| ModelError::Invalid(format!("{name} is not set; set it in the environment")))
}

/// One request.
pub(crate) struct Post<'a> {
    pub path: &'a [&'a str],
    pub headers: &'a [(&'static str, String)],
    pub body: &'a Body,
}

/// A JSON object whose fields are written once, however many rounds send them.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Body(BTreeMap<String, Box<RawValue>>);

impl Body {
    pub fn set(&mut self, key: &str, value: impl Serialize) {
        self.0.insert(key.into(), raw(&value));
    }

    /// Sets an object's fields beside those that it has.
    pub fn merge(&mut self, key: &str, fields: &serde_json::Value) {
        let mut all: serde_json::Map<_, _> =
            self.get(key).and_then(|it| serde_json::from_str(it).ok()).unwrap_or_default();
        all.extend(fields.as_object().cloned().unwrap_or_default());
        self.set(key, all);
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(|value| value.get())
    }
}

pub(crate) fn raw(value: &impl Serialize) -> Box<RawValue> {
    serde_json::value::to_raw_value(value).expect("every map that adapters write has string keys")
}

/// A protocol's reply, read whole or built up from a stream.
pub(crate) trait Reply: Default + Send {
    fn whole(body: &str) -> Result<Self, ModelError>;

    /// Takes one event, gives its text to `show`, and says whether it was the last.
    fn absorb(&mut self, event: &str, show: &mut dyn FnMut(&str)) -> Result<bool, ModelError>;

    /// Whether a stream that ends here, without its last event, has said all.
    fn is_complete(&self) -> bool {
        false
    }

    fn text(&self) -> String;

    fn usage(&self) -> Usage;
}
