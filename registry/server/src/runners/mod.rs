//! Makes the executor for an instance of a registration. Every connection passes the guard.

mod headers;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

pub use headers::headers;
use reqwest::{Client, Url};
use tokio::time::{Instant, timeout};
use toolwright::{__private::lock, CallError, Context, Drift, Executor, call::Probe};
use toolwright_client::api::Kind;
use toolwright_http::{
    Grpc, Http, Lean, Target, client,
    failure::{self, root_cause},
};

use toolwright_mcp::{Endpoint, Pool};
use toolwright_openapi::Rest;

use crate::{
    catalog::{Contract, Record},
    error::StartError,
    guard::{Allowed, Resolver},
    settings::Settings,
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// A time-out that fires this late means that the prober itself was held up.
const STALL: Duration = Duration::from_secs(1);

/// A server that has had neither call nor probe for this long is forgotten.
const UNUSED: Duration = Duration::from_secs(60 * 60);
/// Callers' sessions with one MCP server.
const SESSIONS: usize = 256;

pub struct Runners {
    allowed: Allowed,
    providers: Lean,
    /// For REST services and MCP servers.
    http: Client,
    grpc: Client,
    /// By address and headers, each with when it was last used.
    mcp: Mutex<HashMap<String, (Pool, Instant)>>,
}

impl Runners {
    pub fn new(settings: &Settings) -> Result<Self, StartError> {
        let fault = |error: reqwest::Error| StartError::Connections(root_cause(&error));
        let (resolver, ca) = (Arc::new(Resolver(settings.allowed.clone())), &settings.provider_ca);
        let roots = ca.as_deref().map(client::authorities).transpose();
        let roots = roots.map_err(|_| StartError::ProviderCa)?.unwrap_or_default();
        let builder = || {
            // A proxy would connect where the guard has not looked.
            client::builder()
                .dns_resolver(resolver.clone())
                .no_proxy()
                .connect_timeout(CONNECT_TIMEOUT)
                .tls_certs_merge(roots.clone())
        };
        Ok(Self {
            allowed: settings.allowed.clone(),
            http: builder()
                .http2_keep_alive_interval(client::SILENCE)
                .http2_keep_alive_timeout(client::SILENCE)
                .build()
                .map_err(fault)?,
            grpc: builder().http2_prior_knowledge().build().map_err(fault)?,
            providers: Lean::new(resolver, ca.as_deref().unwrap_or_default(), CONNECT_TIMEOUT)
                .map_err(|error| StartError::Connections(root_cause(&*error)))?,
            mcp: Mutex::default(),
        })
    }

    fn url(&self, url: &str) -> Result<Url, CallError> {
        let url = Url::parse(url).map_err(failure::unreachable)?;
        self.allowed.check_literal(&url).map_err(|refusal| failure::broken(&refusal))?;
        Ok(url)
    }

    /// The caller's own session, or without a caller the one that probes use.
    pub fn session(
        &self,
        record: &Record,
        url: &str,
        cx: &Context,
    ) -> Result<toolwright_mcp::Client, CallError> {
        let (url, headers) = (self.url(url)?, &record.runner.headers);
        let key = serde_json::json!([url.as_str(), headers]).to_string();
        let mut servers = lock(&self.mcp);
        if !servers.contains_key(&key) {
            servers.retain(|_, (_, used)| used.elapsed() < UNUSED);
        }
        let (pool, used) = servers.entry(key).or_insert_with(|| {
            let endpoint = Endpoint::url(url).through(self.http.clone());
            let endpoint =
                headers.iter().fold(endpoint, |at, (name, it)| at.header(name, it.expose()));
            (Pool::new(endpoint, SESSIONS), Instant::now())
        });
        *used = Instant::now();
        if record.runner.stateless { Ok(pool.shared()) } else { pool.of(cx) }
    }

    fn target<C: Clone>(
        &self,
        client: &C,
        record: &Record,
        url: &str,
    ) -> Result<Target<C>, CallError> {
        Ok(Target {
            client: client.clone(),
            url: self.url(url)?,
            headers: headers(&record.runner).map_err(failure::unreachable)?,
            version: Some(record.version.clone()),
            fingerprint: record.fingerprint.clone(),
        })
    }

    pub fn executor(
        &self,
        record: &Record,
        url: &str,
        cx: &Context,
    ) -> Result<Box<dyn Executor>, CallError> {
        Ok(match record.runner.kind {
            Kind::Http => Box::new(Http(self.target(&self.providers, record, url)?)),
            Kind::Grpc => Box::new(Grpc(self.target(&self.grpc, record, url)?)),
            Kind::Rest => Box::new(Rest::at(self.target(&self.http, record, url)?)),
            Kind::Mcp => Box::new(self.session(record, url, cx)?),
            _ => return Err(failure::unreachable("this build cannot run its kind")),
        })
    }

    /// With how the server strays from the contract, where it can say so, in order of tools.
    pub async fn probe(
        &self,
        record: &Record,
        contract: &Arc<Contract>,
        url: &str,
        within: Duration,
    ) -> (Probe, Vec<Drift>) {
        let (start, nobody) = (Instant::now(), Context::new());
        let executor = match self.executor(record, url, &nobody) {
            Ok(executor) => executor,
            Err(refusal) => return (Probe::Inconclusive(refusal.message), Vec::new()),
        };
        let finding = timeout(within, executor.probe()).await.unwrap_or_else(|_| {
            match start.elapsed() > within + STALL {
                true => Probe::Inconclusive("the registry was held up".into()),
                false => Probe::Fail(format!("no answer within {within:?}")),
            }
        });
        if (record.runner.kind, &finding) != (Kind::Mcp, &Probe::Pass) {
            return (finding, Vec::new());
        }
        let judged = async {
            let approved = toolwright::ToolsetSpec::accepted(contract.whole().ok()?);
            self.session(record, url, &nobody).ok()?.findings(&approved).await.ok()
        };
        match judged.await {
            Some(drift) => (finding, drift),
            None => (Probe::Inconclusive("its tools could not be compared".into()), Vec::new()),
        }
    }
}
