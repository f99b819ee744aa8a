//! Where an MCP server is, and the credentials that it needs.

use std::{ffi::OsString, fmt, path::PathBuf};

use toolwright::{BoxError, Labels};
use toolwright_http::{credentials::Refreshed, protocol};

use super::child::Child;
use crate::Error;

pub(super) type Pairs = Vec<(String, String)>;

/// A URL or a command that serves MCP, with its credentials.
#[derive(Clone)]
pub struct Endpoint {
    pub(super) place: Place,
    pub(super) headers: Pairs,
    pub(super) refreshed: Refreshed,
    pub(super) relays: bool,
    folder: Option<PathBuf>,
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
        Self {
            place,
            headers: Vec::new(),
            refreshed: Refreshed::default(),
            relays: false,
            folder: None,
            http: None,
            env: Vec::new(),
        }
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
        Self { refreshed: Refreshed::new(fetch), ..self }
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

    /// Sets the folder that a command runs in.
    #[must_use]
    pub fn current_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    /// Tells the server that its questions can be passed on to a person.
    #[doc(hidden)]
    #[must_use]
    pub fn relaying(self) -> Self {
        Self { relays: true, ..self }
    }

    /// Tells the server who calls.
    pub(super) fn for_caller(self, name: &str, labels: &Labels) -> Self {
        let labels = serde_urlencoded::to_string(labels).unwrap_or_default();
        match self.place {
            Place::Url(_) => self.header(protocol::CALLER, name).header(protocol::LABELS, labels),
            Place::Command(..) => {
                self.env("TOOLWRIGHT_CALLER", name).env("TOOLWRIGHT_LABELS", labels)
            }
        }
    }

    /// Connects through this client, which is how the registry guards its addresses.
    #[doc(hidden)]
    #[must_use]
    pub fn through(self, http: reqwest::Client) -> Self {
        Self { http: Some(http), ..self }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let has_headers = !self.headers.is_empty() || self.refreshed.is_set();
        let misfit = match self.place {
            Place::Url(_) if !self.env.is_empty() => "a URL takes no environment; use a header",
            Place::Command(..) if has_headers => "a command takes no headers; use its environment",
            _ => return Ok(()),
        };
        Err(Error::Invalid(misfit.into()))
    }

    pub(super) fn spawn(&self, program: &OsString, arguments: &[OsString]) -> Result<Child, Error> {
        Child::spawn(program, arguments, &self.env, self.folder.as_deref())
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
