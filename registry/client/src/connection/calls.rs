//! Takes an accepted call to its handler, its provider or the registry.

use std::{
    sync::{Arc, atomic::Ordering},
    time::Instant,
};

use toolwright::{
    BoxFuture, CallError, Context, ErrorCode, Executor, Json, Output, Progress, Ran, Service,
    ToolError, ToolSpec, ToolsetSpec,
    registry::{Registry, ResolveError, Wanted},
};

use super::{Connection, Shared, listing::Listing};
use crate::{Endpoint, Error, api::Call};

/// Before a token, for calls that do not go through the registry.
pub const LOCAL: &str = "local:";
pub const DIRECT: &str = "direct:";

impl Shared {
    pub(super) async fn call(
        &self,
        token: &str,
        tool: &ToolSpec,
        arguments: Json,
        cx: &Context,
    ) -> Result<Output, CallError> {
        if let Some((fingerprint, token)) =
            token.strip_prefix(LOCAL).and_then(|it| it.split_once(':'))
        {
            self.admitting(tool, token).await?;
            let handler = self.handler(tool.id().toolset(), fingerprint);
            let handler = handler.ok_or_else(|| CallError::not_admitted(tool))?;
            return handler.execute(tool, arguments, cx).await;
        }
        if let Some(token) = token.strip_prefix(DIRECT) {
            return self.call_directly(token, tool, arguments, cx).await;
        }
        let mut call = Call::new(tool.id().to_string(), token, arguments);
        (call.id, call.labels) = (cx.call_id().into(), cx.labels().clone());
        call.approved = cx.is_approved(tool.id());
        let left = cx.deadline().map(|at| at.saturating_duration_since(Instant::now()).as_millis());
        call.timeout_ms = left.map(|left| left.try_into().unwrap_or(u64::MAX).max(1));
        self.backend.call(&call).await.map(Output::from).map_err(failed)
    }

    pub(super) fn handler(&self, toolset: &str, fingerprint: &str) -> Option<&Service> {
        self.settings.handlers.iter().find(|service| {
            service.spec().name() == toolset && service.spec().fingerprints().tools == fingerprint
        })
    }

    /// Admits a call that the registry does not see: by a copy that is young enough, or else by a
    /// fresh listing.
    async fn admitting(&self, tool: &ToolSpec, token: &str) -> Result<Arc<Listing>, CallError> {
        let has = |it: &Listing| it.find(tool.id().toolset(), token).is_some();
        let young = self.copy().filter(|it| Some(it.confirmed.elapsed()) < self.settings.cache);
        let listing = match young.filter(|it| has(&it.listing)) {
            Some(copy) => copy.listing,
            None => self.refresh().await.map_err(|error| unresolved(super::unread(error)))?,
        };
        if has(&listing) { Ok(listing) } else { Err(CallError::not_admitted(tool)) }
    }

    async fn call_directly(
        &self,
        token: &str,
        tool: &ToolSpec,
        arguments: Json,
        cx: &Context,
    ) -> Result<Output, CallError> {
        let (toolset, gone) = (tool.id().toolset(), || CallError::not_admitted(tool));
        let listing = self.admitting(tool, token).await?;
        let entry = listing.find(toolset, token).ok_or_else(gone)?;
        let urls = entry.summary.direct.as_ref().ok_or_else(gone)?;
        let contract = entry.contract(&*self.backend).await.map_err(|it| unresolved(it.into()))?;
        let key = self.settings.keys.get(toolset).map(|key| key.expose());
        let endpoint =
            |url: &String| Endpoint::build(url, &contract, key, self.settings.ca.as_deref());
        let endpoints = entry.endpoints.get_or_init(|| urls.iter().map(endpoint).collect());
        let endpoints = endpoints.as_ref().map_err(|error| failed(error.clone()))?;
        let first = self.turn.fetch_add(1, Ordering::Relaxed) % endpoints.len().max(1);
        let mut outcome = Err(unavailable("the provider has no usable instance"));
        for endpoint in endpoints[first..].iter().chain(&endpoints[..first]) {
            outcome = endpoint.execute(tool, arguments.clone(), cx).await;
            // A direct tool is idempotent, so even a call that was cut off may go to the next.
            use ErrorCode::*;
            let code = outcome.as_ref().err().map(|error| error.code);
            if !matches!(code, Some(Unavailable | Overloaded | CallNotAdmitted | OutcomeUnknown)) {
                break;
            }
        }
        outcome
    }
}

fn unavailable(cause: impl std::fmt::Display) -> CallError {
    let message = "the tool cannot be reached just now; try again later";
    CallError::new(ErrorCode::Unavailable, Ran::No, message).with_detail(cause)
}

fn failed(error: Error) -> CallError {
    match error {
        Error::Api(error) => error.into(),
        unsent if unsent.ran() == Ran::No => unavailable(unsent),
        lost => ToolError::outcome_unknown(lost).into(),
    }
}

fn unresolved(error: ResolveError) -> CallError {
    let code = match error {
        ResolveError::Down { .. } | ResolveError::Unreadable(_) => return unavailable(error),
        ResolveError::Refused(_) => ErrorCode::NotPermitted,
        _ => ErrorCode::CallNotAdmitted,
    };
    CallError::new(code, Ran::No, error.to_string())
}

impl Connection {
    /// An executor for a generated client. Each call goes to the highest version that is
    /// compatible with `contract`; for a prerelease or no version, to one with the same tool.
    pub fn executor(&self, contract: &ToolsetSpec) -> impl Executor + use<> {
        let (name, version) = (contract.name().to_owned(), contract.version());
        let is_release = |it: &str| semver::Version::parse(it).is_ok_and(|it| it.pre.is_empty());
        let wanted = match version {
            Some(version) => Wanted::Pin(name, format!("^{version}")),
            None => Wanted::Latest(name),
        };
        Stub {
            connection: self.clone(),
            wanted: [wanted],
            is_release: version.is_some_and(is_release),
        }
    }
}

struct Stub {
    connection: Connection,
    wanted: [Wanted; 1],
    /// Only then has the registry checked that later versions can take its calls.
    is_release: bool,
}

impl Executor for Stub {
    fn execute<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Output, CallError>> {
        Box::pin(async move {
            let gone = || CallError::not_admitted(tool);
            let offered = self.connection.resolve(&self.wanted, &Progress::default()).await;
            let offered = offered.map_err(unresolved)?;
            let registration = offered.first().and_then(|it| it.first()).ok_or_else(gone)?;
            let theirs = registration.toolset.tool(tool.id().name()).ok_or_else(gone)?;
            if theirs.id() != tool.id() || !(self.is_release || registration.toolset.has(tool)) {
                return Err(gone());
            }
            self.connection.0.call(&registration.token, theirs, arguments, cx).await
        })
    }
}
