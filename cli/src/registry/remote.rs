//! The options that name a registry, and running a command against it.

use std::{io::Write, path::PathBuf, process::ExitCode};

use toolwright_client::{
    Client,
    api::{ApiError, Code, ErrorReply},
};

use super::report::Report;
use crate::{error::Error, files::read_text};

#[derive(clap::Args)]
pub struct Remote<T: clap::Args> {
    #[command(flatten)]
    pub args: T,
    /// The registry's URL, or TOOLWRIGHT_URL [default: http://127.0.0.1:7700]. The access token comes from TOOLWRIGHT_TOKEN
    #[arg(long, global = true)]
    pub url: Option<String>,
    /// Trust only the certificate authorities in this PEM file
    #[arg(long, global = true, env = "TOOLWRIGHT_CA", value_name = "FILE")]
    ca: Option<PathBuf>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl<T: clap::Args> Remote<T> {
    pub fn run(
        self,
        out: &mut dyn Write,
        command: impl AsyncFnOnce(T, &Client, &mut Report<'_>) -> Result<(), Error>,
    ) -> Result<ExitCode, Error> {
        let mut report = Report { out, is_json: self.json };
        let done = (self.connect())
            .and_then(|client| crate::runtime::block_on(command(self.args, &client, &mut report)));
        if let (Err(Error::Registry(error)), true) = (&done, self.json) {
            let error = match error {
                toolwright_client::Error::Api(error) => error.clone(),
                other => ApiError::new(Code::Unavailable, other).with_ran(other.ran()),
            };
            report.json(&ErrorReply { error })?;
        }
        done.map(|()| ExitCode::SUCCESS)
    }

    fn connect(&self) -> Result<Client, Error> {
        let token = std::env::var("TOOLWRIGHT_TOKEN").unwrap_or_default();
        if token.trim().is_empty() {
            let message = "set TOOLWRIGHT_TOKEN to an access token; `serve` wrote the first one \
                           to `admin.token`";
            return Err(ApiError::new(Code::Unauthenticated, message).into());
        }
        let url = self.url.clone().or(std::env::var("TOOLWRIGHT_URL").ok());
        let url = url.as_deref().unwrap_or("http://127.0.0.1:7700");
        let client = match &self.ca {
            Some(path) => Client::with_ca(url, &token, read_text(path)?.as_bytes()),
            None => Client::new(url, &token),
        };
        client.map_err(|error| Error::Misuse(error.to_string()))
    }
}
