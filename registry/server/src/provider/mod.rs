//! Sends calls and probes to providers. Every connection passes the guard, and no message that
//! leaves here holds an address or a credential.

mod grpc;
mod guard;
mod http;
mod mcp;

use std::{error::Error, io::ErrorKind, time::Duration};

pub use guard::{Allowed, place};
use guard::{NotAllowed, Resolver};
use reqwest::{
    Certificate, Client, Url,
    header::{HeaderMap, HeaderName, HeaderValue},
};
use tokio::time::{Instant, timeout};
use toolwright::{Json, Labels, Output, Ran, ToolSpec};
use toolwright_client::{
    api::{ApiError, Code, Instance, Kind, Runner, Timestamp},
    reply,
};

use crate::{Settings, StartError, catalog::Record, health::Finding};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Shorter than servers keep a connection, since one closed under a call leaves its outcome unknown.
const IDLE_TIMEOUT: Duration = Duration::from_millis(1500);
/// A time-out that fires this late means that the prober itself was held up.
const STALL: Duration = Duration::from_secs(1);

pub struct Providers {
    allowed: Allowed,
    http: Client,
    grpc: Client,
    mcp: mcp::Servers,
}

/// An admitted call.
pub struct Delivery<'a> {
    pub record: &'a Record,
    pub tool: &'a ToolSpec,
    pub arguments: &'a Json,
    pub call_id: &'a str,
    pub caller: &'a str,
    pub labels: &'a Labels,
    pub deadline: Timestamp,
    pub ends: Instant,
    pub traceparent: Option<String>,
}

pub enum Failure {
    /// The tool has certainly not started, so the call may be sent again, after this pause if any.
    NotStarted(ApiError, Option<Duration>),
    Final(ApiError),
}

impl Providers {
    pub fn new(settings: &Settings) -> Result<Self, StartError> {
        let fault = |error: reqwest::Error| StartError::Connections(root_cause(&error));
        let roots = Certificate::from_pem_bundle(settings.provider_ca.as_deref().unwrap_or(&[]));
        let roots = roots.map_err(fault)?;
        let builder = || {
            // A proxy or a redirect would connect where the guard has not looked.
            Client::builder()
                .dns_resolver(Resolver(settings.allowed.clone()))
                .no_proxy()
                .redirect(reqwest::redirect::Policy::none())
                .retry(reqwest::retry::never())
                .connect_timeout(CONNECT_TIMEOUT)
                .pool_idle_timeout(IDLE_TIMEOUT)
                .tls_certs_merge(roots.clone())
        };
        Ok(Self {
            allowed: settings.allowed.clone(),
            http: builder().build().map_err(fault)?,
            grpc: builder().http2_prior_knowledge().build().map_err(fault)?,
            mcp: mcp::Servers::default(),
        })
    }

    /// Sends a call once.
    pub async fn send(&self, instance: &Instance, call: &Delivery<'_>) -> Result<Output, Failure> {
        let runner = &call.record.runner;
        let (url, mut headers) = self.prepare(runner, &instance.url).map_err(unavailable)?;
        if let Some(trace) = call.traceparent.as_ref().and_then(|trace| trace.parse().ok()) {
            headers.insert(toolwright::__private::telemetry::TRACEPARENT, trace);
        }
        let sending = async {
            match runner.kind {
                Kind::Http => http::call(&self.http, url, headers, call).await,
                // Boxed, since these futures are large, and every call's task would be as large.
                Kind::Grpc => Box::pin(grpc::call(&self.grpc, url, headers, call)).await,
                Kind::Mcp => Box::pin(mcp::call(self.mcp.get(&self.http, url, runner), call)).await,
                _ => Err(unavailable("this build cannot run its kind")),
            }
        };
        let sent = tokio::time::timeout_at(call.ends, sending).await;
        sent.unwrap_or_else(|_| Err(unknown("the provider did not answer in time")))
    }

    pub async fn probe(&self, runner: &Runner, url: &str, within: Duration) -> Finding {
        let (url, headers) = match self.prepare(runner, url) {
            Ok(prepared) => prepared,
            Err(cause) => return Finding::Inconclusive(cause),
        };
        let probing = async {
            match runner.kind {
                Kind::Http => http::probe(&self.http, url, headers).await,
                Kind::Grpc => grpc::probe(&self.grpc, url, headers).await,
                Kind::Mcp => mcp::probe(self.mcp.get(&self.http, url, runner)).await,
                _ => Finding::NothingToProbe,
            }
        };
        let start = Instant::now();
        timeout(within, probing).await.unwrap_or_else(|_| match start.elapsed() > within + STALL {
            true => Finding::Inconclusive("the registry was held up".into()),
            false => Finding::Fail(format!("no answer within {within:?}")),
        })
    }

    fn prepare(&self, runner: &Runner, url: &str) -> Result<(Url, HeaderMap), String> {
        let url = Url::parse(url).map_err(|error| error.to_string())?;
        self.allowed.check_literal(&url).map_err(|_| NOT_ALLOWED)?;
        Ok((url, headers(runner)?))
    }
}

const NOT_ALLOWED: &str = "the registry's admin does not allow its address";

/// A runner's headers, or what is wrong with one.
pub fn headers(runner: &Runner) -> Result<HeaderMap, String> {
    const OURS: [&str; 8] = [
        "host",
        "connection",
        "content-length",
        "content-type",
        "idempotency-key",
        "te",
        "transfer-encoding",
        "upgrade",
    ];
    let mut headers = HeaderMap::new();
    for (name, value) in &runner.headers {
        let is_free = |name: &HeaderName| {
            let name = name.as_str();
            !OURS.contains(&name) && !name.starts_with("toolwright-") && !name.starts_with("grpc-")
        };
        let key = HeaderName::try_from(name).ok().filter(is_free);
        let key = key.ok_or_else(|| format!("{name:?} is not a header that a runner may set"))?;
        let mut value = HeaderValue::try_from(value.expose())
            .map_err(|_| format!("the header `{name}` has a line break or control character"))?;
        value.set_sensitive(true);
        headers.try_insert(key, value).map_err(|_| "there are too many headers")?;
    }
    Ok(headers)
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |error| (*error).source())
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    causes(error).last().unwrap_or(error).to_string()
}

/// What a failed exchange says: whose fault it is, and in words that are safe to show.
fn judge(error: &(dyn Error + 'static)) -> Finding {
    /// `ENFILE` and `EMFILE`, which have no `ErrorKind`.
    const OUT_OF_FILES: [i32; 2] = [23, 24];
    if causes(error).any(|cause| cause.is::<NotAllowed>()) {
        return Finding::Inconclusive(NOT_ALLOWED.into());
    }
    let io = causes(error).filter_map(|cause| cause.downcast_ref::<std::io::Error>()).last();
    let is_ours = |io: &std::io::Error| {
        matches!(io.kind(), ErrorKind::OutOfMemory | ErrorKind::AddrInUse)
            || io.raw_os_error().is_some_and(|code| OUT_OF_FILES.contains(&code))
    };
    tracing::debug!(cause = root_cause(error), "an exchange with a provider failed");
    match io {
        Some(io) if is_ours(io) => Finding::Inconclusive(format!("the registry's machine: {io}")),
        Some(io) if io.raw_os_error().is_some() => Finding::Fail(io.kind().to_string()),
        _ if is_connect(error) => Finding::Fail("no connection; check its name and TLS".into()),
        _ => Finding::Fail("the connection was cut".into()),
    }
}

fn is_connect(error: &(dyn Error + 'static)) -> bool {
    causes(error).any(|cause| cause.downcast_ref().is_some_and(reqwest::Error::is_connect))
}

fn broken(error: &(dyn Error + 'static)) -> Failure {
    match judge(error) {
        Finding::Fail(cause) | Finding::Inconclusive(cause) if is_connect(error) => {
            unavailable(cause)
        }
        _ => unknown("the connection to the provider was cut"),
    }
}

fn unavailable(cause: impl std::fmt::Display) -> Failure {
    let message = format!("the provider cannot be reached: {cause}; try again with a new call id");
    Failure::NotStarted(ApiError::new(Code::ProviderUnavailable, message), None)
}

fn overloaded(pause: Option<Duration>) -> Failure {
    let message = "the provider is overloaded; try again later, with a new call id";
    Failure::NotStarted(ApiError::new(Code::Overloaded, message), pause)
}

fn turned_away(how: impl std::fmt::Display) -> Failure {
    let message =
        format!("the provider turned the registry away ({how}); its owner must mend that");
    Failure::Final(ApiError::new(Code::ProviderUnavailable, message))
}

fn other_contract() -> Failure {
    let message = "the provider serves another contract than the one published; resolve it again";
    Failure::Final(ApiError::new(Code::CallNotAdmitted, message))
}

fn tool_failed(message: &str) -> Failure {
    Failure::Final(ApiError::new(Code::ToolFailed, reply::brief(message)).with_ran(Ran::Yes))
}

fn violation(how: &str) -> Failure {
    Failure::Final(contract_violation(how))
}

pub fn contract_violation(how: &str) -> ApiError {
    let message = format!("the tool ran, but {how}; its provider must mend that");
    ApiError::new(Code::ContractViolation, message).with_ran(Ran::Yes)
}

fn too_large() -> Failure {
    violation(reply::TOO_LARGE)
}

fn unknown(cause: impl std::fmt::Display) -> Failure {
    Failure::Final(outcome_unknown(cause))
}

pub fn outcome_unknown(cause: impl std::fmt::Display) -> ApiError {
    let message = format!("{cause}; the call may have taken effect, so check before repeating it");
    ApiError::new(Code::OutcomeUnknown, message).with_ran(Ran::Unknown)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn running_out_of_files_is_not_the_providers_fault() {
        let out_of_files = std::io::Error::from_raw_os_error(24);
        assert!(matches!(judge(&out_of_files), Finding::Inconclusive(_)));
        assert!(matches!(judge(&std::io::Error::from(ErrorKind::BrokenPipe)), Finding::Fail(_)));
    }
}
