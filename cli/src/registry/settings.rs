//! What `serve` is told, on the command line or in a file.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use serde::{Deserialize, Deserializer};
use toolwright_contract::names::parse_duration;

use crate::{error::Error, files::read_text};

/// Each is a flag, and a key of the same name in the settings file.
#[derive(clap::Args, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct Options {
    /// The address to listen on [default: 127.0.0.1:7700]
    #[arg(long, value_name = "ADDR")]
    pub listen: Option<String>,
    /// The folder for SQLite [default: toolwright-data]
    #[arg(long, value_name = "DIR", conflicts_with = "redis")]
    pub data: Option<PathBuf>,
    /// The Redis that replicas share
    #[arg(long, value_name = "URL")]
    pub redis: Option<String>,
    /// Where providers may be, in place of loopback; can be repeated
    #[arg(long, value_name = "HOST|CIDR", value_delimiter = ',')]
    pub allow: Vec<String>,
    /// The certificate chain to serve TLS with, in PEM
    #[arg(long, value_name = "FILE")]
    pub tls_cert: Option<PathBuf>,
    /// Its private key, in PEM
    #[arg(long, value_name = "FILE")]
    pub tls_key: Option<PathBuf>,
    /// Further certificate authorities to trust for providers, in PEM
    #[arg(long, value_name = "FILE")]
    pub provider_ca: Option<PathBuf>,
    /// How long a call may take if its tool does not say [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    #[serde(deserialize_with = "duration")]
    pub call_timeout: Option<Duration>,
    /// How long a call's record is kept [default: 24h]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    #[serde(deserialize_with = "duration")]
    pub call_retention: Option<Duration>,
    /// How long shutting down waits for calls [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    #[serde(deserialize_with = "duration")]
    pub shutdown_grace: Option<Duration>,
    /// The least level to log: error, warn, info or debug [default: info]
    #[arg(long, value_name = "LEVEL")]
    pub log: Option<String>,
}

fn duration<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Duration>, D::Error> {
    parse_duration(&String::deserialize(from)?).map(Some).map_err(serde::de::Error::custom)
}

impl Options {
    /// Fills in from a TOML file what the flags leave open. Its paths start at its own folder.
    pub fn over_file(self, path: &Path) -> Result<Self, Error> {
        let text = read_text(path)?;
        let file: Self = toml::from_str(&text).map_err(|error| {
            // The line itself is not shown, since it may hold Redis's password.
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            Error::bad_file(path, format!("line {line}: {}; the file is TOML", error.message()))
        })?;
        if file.data.is_some() && file.redis.is_some() {
            return Err(Error::bad_file(path, "it has both `data` and `redis`; keep one"));
        }
        let beside = |found: Option<PathBuf>| Some(path.parent()?.join(found?));
        let (data, redis) = match (self.data, self.redis) {
            (None, None) => (beside(file.data), file.redis),
            flags => flags,
        };
        Ok(Self {
            listen: self.listen.or(file.listen),
            data,
            redis,
            allow: if self.allow.is_empty() { file.allow } else { self.allow },
            tls_cert: self.tls_cert.or(beside(file.tls_cert)),
            tls_key: self.tls_key.or(beside(file.tls_key)),
            provider_ca: self.provider_ca.or(beside(file.provider_ca)),
            call_timeout: self.call_timeout.or(file.call_timeout),
            call_retention: self.call_retention.or(file.call_retention),
            shutdown_grace: self.shutdown_grace.or(file.shutdown_grace),
            log: self.log.or(file.log),
        })
    }
}
