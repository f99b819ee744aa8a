//! Makes the executor for an instance of a registration. Every connection passes the guard.

mod headers;
mod mcp;

use std::time::Duration;

pub use headers::headers;
use reqwest::{Certificate, Client, Url};
use tokio::time::{Instant, timeout};
use toolwright::{CallError, Executor, call::Probe};
use toolwright_client::api::Kind;
use toolwright_http::{
    Grpc, Http, Target, client,
    failure::{self, root_cause},
};

use crate::{
    catalog::Record,
    error::StartError,
    guard::{Allowed, Resolver},
    settings::Settings,
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// A time-out that fires this late means that the prober itself was held up.
const STALL: Duration = Duration::from_secs(1);

pub struct Runners {
    allowed: Allowed,
    http: Client,
    grpc: Client,
    mcp: mcp::Servers,
}

impl Runners {
    pub fn new(settings: &Settings) -> Result<Self, StartError> {
        let fault = |error: reqwest::Error| StartError::Connections(root_cause(&error));
        let roots = Certificate::from_pem_bundle(settings.provider_ca.as_deref().unwrap_or(&[]));
        let roots = roots.map_err(fault)?;
        let builder = || {
            // A proxy would connect where the guard has not looked.
            client::builder()
                .dns_resolver(Resolver(settings.allowed.clone()))
                .no_proxy()
                .connect_timeout(CONNECT_TIMEOUT)
                .tls_certs_merge(roots.clone())
        };
        Ok(Self {
            allowed: settings.allowed.clone(),
            http: builder().build().map_err(fault)?,
            grpc: builder().http2_prior_knowledge().build().map_err(fault)?,
            mcp: mcp::Servers::default(),
        })
    }

    pub fn executor(&self, record: &Record, url: &str) -> Result<Box<dyn Executor>, CallError> {
        let url = Url::parse(url).map_err(failure::unreachable)?;
        self.allowed.check_literal(&url).map_err(|refusal| failure::broken(&refusal))?;
        let headers = headers(&record.runner).map_err(failure::unreachable)?;
        let target = |client: &Client, url| Target {
            client: client.clone(),
            url,
            headers,
            version: Some(record.version.clone()),
            fingerprint: record.fingerprint.clone(),
        };
        Ok(match record.runner.kind {
            Kind::Http => Box::new(Http(target(&self.http, url))),
            Kind::Grpc => Box::new(Grpc(target(&self.grpc, url))),
            Kind::Mcp => Box::new(self.mcp.get(&self.http, url, &record.runner)),
            _ => return Err(failure::unreachable("this build cannot run its kind")),
        })
    }

    pub async fn probe(&self, record: &Record, url: &str, within: Duration) -> Probe {
        let executor = match self.executor(record, url) {
            Ok(executor) => executor,
            Err(refusal) => return Probe::Inconclusive(refusal.message),
        };
        let start = Instant::now();
        timeout(within, executor.probe()).await.unwrap_or_else(|_| {
            match start.elapsed() > within + STALL {
                true => Probe::Inconclusive("the registry was held up".into()),
                false => Probe::Fail(format!("no answer within {within:?}")),
            }
        })
    }
}
