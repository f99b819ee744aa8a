//! Where an MCP server is, and the credentials that it needs.

use std::{ffi::OsString, fmt, sync::Arc};

use futures_util::FutureExt;
use toolwright::{BoxError, BoxFuture};

use super::child::Child;
use crate::Error;

pub(super) type Pairs = Vec<(String, String)>;
pub(super) type Refresh =
    Arc<dyn Fn() -> BoxFuture<'static, Result<Pairs, BoxError>> + Send + Sync>;

/// A URL or a command that serves MCP, with its credentials.
#[derive(Clone)]
pub struct Endpoint {
    pub(super) place: Place,
    pub(super) headers: Pairs,
    pub(super) refresh: Option<Refresh>,
    pub(super) http: Option<reqwest::Client>,
    env: Vec<(OsString, OsString)>,
}

#[derive(Clone)]
pub(super) enum Place {
    Url(String),
    Command(OsString, Vec<OsString>),
}

impl Endpoint {
    /// A server that speaks streamable HTTP.
    pub fn url(url: impl Into<String>) -> Self {
        Self::at(Place::Url(url.into()))
    }

    /// A server that runs as a child process and speaks on its standard input and output.
    pub fn command(
        program: impl Into<OsString>,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        Self::at(Place::Command(program.into(), arguments.into_iter().map(Into::into).collect()))
    }

    fn at(place: Place) -> Self {
        Self { place, headers: Vec::new(), refresh: None, http: None, env: Vec::new() }
    }

    /// Adds a header to every request to a URL.
    #[must_use]
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Adds headers that expire. `fetch` runs before the first request, and again after a 401.
    #[must_use]
    pub fn refreshed_headers<F, R>(self, fetch: F) -> Self
    where
        F: Fn() -> R + Send + Sync + 'static,
        R: Future<Output = Result<Vec<(String, String)>, BoxError>> + Send + 'static,
    {
        Self { refresh: Some(Arc::new(move || fetch().boxed())), ..self }
    }

    /// Sets an environment variable for a command. Of this process's own it inherits only a few,
    /// such as `PATH` and `HOME`.
    #[must_use]
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// Hands a command one of this process's environment variables, if that is set.
    #[must_use]
    pub fn inherit_env(mut self, name: impl Into<OsString>) -> Self {
        let name = name.into();
        self.env.extend(std::env::var_os(&name).map(|value| (name, value)));
        self
    }

    /// Connects through this client, which is how the registry guards its addresses.
    #[doc(hidden)]
    #[must_use]
    pub fn through(self, http: reqwest::Client) -> Self {
        Self { http: Some(http), ..self }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let has_headers = !self.headers.is_empty() || self.refresh.is_some();
        let misfit = match self.place {
            Place::Url(_) if !self.env.is_empty() => "a URL takes no environment; use a header",
            Place::Command(..) if has_headers => "a command takes no headers; use its environment",
            _ => return Ok(()),
        };
        Err(Error::Invalid(misfit.into()))
    }

    pub(super) fn spawn(&self, program: &OsString, arguments: &[OsString]) -> Result<Child, Error> {
        Child::spawn(program, arguments, &self.env)
            .map_err(|source| Error::Spawn { program: program.display().to_string(), source })
    }
}

/// Paths, queries and arguments may hold secrets too.
impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = match &self.place {
            Place::Url(url) => {
                reqwest::Url::parse(url).ok().and_then(|url| url.host_str().map(String::from))
            }
            Place::Command(program, _) => Some(program.display().to_string()),
        };
        f.debug_tuple("Endpoint").field(&place.unwrap_or_default()).finish()
    }
}
