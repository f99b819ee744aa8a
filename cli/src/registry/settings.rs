//! What `serve` is told, on the command line or in a file.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use serde::{Deserialize, Deserializer};
use toolwright_contract::names::parse_duration;
use toolwright_registry::{Allowed, Keys, Oidc, Settings, Storage};

use super::pair;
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
    /// How long reports of progress can keep an MCP call alive [default: 10m]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    #[serde(deserialize_with = "duration")]
    pub call_maximum: Option<Duration>,
    /// How long the call log is kept [default: 30d]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    #[serde(deserialize_with = "duration")]
    pub log_retention: Option<Duration>,
    /// How much of large results is kept for repeats [default: 128]
    #[arg(long, value_name = "N")]
    pub result_megabytes: Option<u32>,
    /// The keys that encrypt headers and results, the current one first; or set TOOLWRIGHT_KEY
    #[arg(long, value_name = "FILE")]
    pub key_file: Option<PathBuf>,
    /// Start without the store's key, and so without what it encrypted
    #[arg(long)]
    pub replace_key: bool,
    /// Start on a Redis that would lose acknowledged writes
    #[arg(long)]
    pub accept_data_loss: bool,
    /// Search by meaning too: a model on the Hugging Face hub, a folder, or openai:MODEL
    #[arg(long, value_name = "MODEL")]
    pub embeddings: Option<String>,
    /// The URL at which people and clients reach it through a proxy
    #[arg(long, value_name = "URL")]
    pub public_url: Option<String>,
    /// Accept the tokens of this OpenID Connect provider too
    #[arg(long, value_name = "URL")]
    pub oidc_issuer: Option<String>,
    /// The audience that those tokens must have
    #[arg(long, value_name = "NAME")]
    pub oidc_audience: Option<String>,
    /// The client that the web pages sign in as, with TOOLWRIGHT_OIDC_SECRET [default: the audience]
    #[arg(long, value_name = "ID")]
    pub oidc_client_id: Option<String>,
    /// The scopes that the web pages ask for [default: openid]
    #[arg(long, value_name = "SCOPES")]
    pub oidc_scopes: Option<String>,
    /// The claim to read `principal`, `groups` or `roles` from; can be repeated
    #[arg(long, value_name = "WHAT=CLAIM")]
    pub oidc_claim: Vec<String>,
    /// A group or role there, and the role that it gives here; can be repeated
    #[arg(long, value_name = "NAME=ROLE")]
    pub oidc_role: Vec<String>,
    /// A label, and the claim that fixes it; can be repeated
    #[arg(long, value_name = "LABEL=CLAIM")]
    pub oidc_label: Vec<String>,
    /// The least level to log: error, warn, info or debug [default: info]
    #[arg(long, value_name = "LEVEL")]
    pub log: Option<String>,
}

fn duration<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Duration>, D::Error> {
    parse_duration(&String::deserialize(from)?).map(Some).map_err(serde::de::Error::custom)
}

impl Options {
    pub fn settings(&self) -> Result<Settings, Error> {
        let mut settings = Settings::new(match &self.redis {
            Some(url) => Storage::Redis(url.into()),
            None => Storage::Folder(self.data.clone().unwrap_or("toolwright-data".into())),
        });
        settings.allowed = Allowed::new(&self.allow).map_err(|e| Error::Misuse(e.to_string()))?;
        settings.provider_ca =
            self.provider_ca.as_deref().map(read_text).transpose()?.map(Into::into);
        settings.call_timeout = self.call_timeout.unwrap_or(settings.call_timeout);
        settings.call_retention = self.call_retention.unwrap_or(settings.call_retention);
        settings.shutdown_grace = self.shutdown_grace.unwrap_or(settings.shutdown_grace);
        settings.call_maximum = self.call_maximum.unwrap_or(settings.call_maximum);
        settings.log_retention = self.log_retention.unwrap_or(settings.log_retention);
        settings.result_bytes =
            self.result_megabytes.map_or(settings.result_bytes, |it| u64::from(it) << 20);
        let keys = self.key_file.as_deref().map(read_text).transpose()?;
        let keys = keys.or(std::env::var("TOOLWRIGHT_KEY").ok().filter(|it| !it.is_empty()));
        settings.keys = keys.as_deref().map(Keys::parse).transpose()?;
        (settings.replace_key, settings.accept_data_loss) =
            (self.replace_key, self.accept_data_loss);
        (settings.oidc, settings.public_url) = (self.oidc()?, self.public_url.clone());
        Ok(settings)
    }

    fn oidc(&self) -> Result<Option<Oidc>, Error> {
        let misuse = |message: &str| Error::Misuse(message.into());
        let mut oidc = match (&self.oidc_issuer, &self.oidc_audience) {
            (Some(issuer), Some(audience)) => Oidc::new(issuer, audience),
            (None, None) => return Ok(None),
            _ => return Err(misuse("give --oidc-issuer and --oidc-audience together")),
        };
        oidc.client_id = self.oidc_client_id.clone().unwrap_or(oidc.client_id);
        oidc.client_secret = std::env::var("TOOLWRIGHT_OIDC_SECRET").ok().map(Into::into);
        oidc.scopes = self.oidc_scopes.clone().unwrap_or(oidc.scopes);
        for text in &self.oidc_claim {
            *match text.split_once('=').map(|it| it.0) {
                Some("principal") => &mut oidc.principal_claim,
                Some("groups") => &mut oidc.groups_claim,
                Some("roles") => &mut oidc.roles_claim,
                _ => {
                    return Err(misuse(
                        "--oidc-claim is principal=CLAIM, groups=CLAIM or roles=CLAIM",
                    ));
                }
            } = pair(text).map_err(misuse)?.1;
        }
        for text in &self.oidc_role {
            let role =
                text.rsplit_once('=').filter(|it| ["agent", "developer", "admin"].contains(&it.1));
            let role = role.and_then(|(name, role)| {
                Some((name.to_owned(), serde_json::from_value(role.into()).ok()?))
            });
            oidc.roles.extend([role.ok_or_else(|| {
                misuse("--oidc-role is NAME=agent, NAME=developer or NAME=admin")
            })?]);
        }
        for text in &self.oidc_label {
            oidc.labels.extend([pair(text).map_err(|_| misuse("--oidc-label is LABEL=CLAIM"))?]);
        }
        Ok(Some(oidc))
    }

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
        let either = |flags: Vec<String>, file| if flags.is_empty() { file } else { flags };
        Ok(Self {
            listen: self.listen.or(file.listen),
            data,
            redis,
            allow: either(self.allow, file.allow),
            tls_cert: self.tls_cert.or(beside(file.tls_cert)),
            tls_key: self.tls_key.or(beside(file.tls_key)),
            provider_ca: self.provider_ca.or(beside(file.provider_ca)),
            call_timeout: self.call_timeout.or(file.call_timeout),
            call_retention: self.call_retention.or(file.call_retention),
            shutdown_grace: self.shutdown_grace.or(file.shutdown_grace),
            call_maximum: self.call_maximum.or(file.call_maximum),
            log_retention: self.log_retention.or(file.log_retention),
            result_megabytes: self.result_megabytes.or(file.result_megabytes),
            embeddings: self.embeddings.or(file.embeddings),
            public_url: self.public_url.or(file.public_url),
            oidc_issuer: self.oidc_issuer.or(file.oidc_issuer),
            oidc_audience: self.oidc_audience.or(file.oidc_audience),
            oidc_client_id: self.oidc_client_id.or(file.oidc_client_id),
            oidc_scopes: self.oidc_scopes.or(file.oidc_scopes),
            oidc_claim: either(self.oidc_claim, file.oidc_claim),
            oidc_role: either(self.oidc_role, file.oidc_role),
            oidc_label: either(self.oidc_label, file.oidc_label),
            replace_key: self.replace_key || file.replace_key,
            accept_data_loss: self.accept_data_loss || file.accept_data_loss,
            key_file: self.key_file.or(beside(file.key_file)),
            log: self.log.or(file.log),
        })
    }
}
