//! Takes an accepted call to its handler, its provider or the registry.

use std::sync::{Arc, atomic::Ordering};

use toolwright::{
    BoxFuture, CallError, Context, ErrorCode, Executor, Json, Output, Progress, Service, ToolSpec,
    ToolsetSpec,
    registry::{Registry, ResolveError, Wanted},
};
use toolwright_http::Http;

use super::{
    Connection, Shared,
    listing::{DIRECT, LOCAL, Listing},
};
use crate::{
    api::{Call, Validate},
    endpoint,
};

impl Shared {
    /// What runs the calls that were accepted under `token`.
    pub(super) async fn route(
        self: &Arc<Self>,
        token: &str,
        tool: &ToolSpec,
    ) -> Result<Box<dyn Executor>, CallError> {
        let (toolset, gone) = (tool.id().toolset(), || CallError::not_admitted(tool));
        if let Some((fingerprint, token)) =
            token.strip_prefix(LOCAL).and_then(|it| it.split_once(':'))
        {
            let listing = self.admitting(tool, token).await?;
            let entry = listing.find(toolset, token).ok_or_else(gone)?;
            let handler = self.handler(toolset, fingerprint).ok_or_else(gone)?.clone();
            if entry.summary.handler_fingerprint.is_none() {
                return Ok(Box::new(handler));
            }
            let ruled = entry.contract(&*self.backend).await.map_err(|it| unresolved(it.into()))?;
            return Ok(Box::new(Service::new(ruled, ByName(handler))));
        }
        let Some(token) = token.strip_prefix(DIRECT) else {
            return Ok(Box::new(Brokered { shared: self.clone(), token: token.into() }));
        };
        let listing = self.admitting(tool, token).await?;
        let entry = listing.find(toolset, token).ok_or_else(gone)?;
        let urls = entry.summary.direct.as_ref().ok_or_else(gone)?;
        let contract = entry.contract(&*self.backend).await.map_err(|it| unresolved(it.into()))?;
        let key = self.settings.keys.get(toolset).map(|key| key.expose());
        let endpoint =
            |url: &String| endpoint::http(url, &contract, key, self.settings.ca.as_deref());
        let mut instances =
            entry.endpoints.get_or_init(|| urls.iter().map(endpoint).collect()).clone()?;
        let first = self.turn.fetch_add(1, Ordering::Relaxed) % instances.len().max(1);
        instances.rotate_left(first);
        Ok(Box::new(Direct(instances)))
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
}

/// A handler behind the contract that the registry's policy has made of its own.
struct ByName(Service);

impl Executor for ByName {
    fn execute<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Output, CallError>> {
        self.0.execute(self.0.spec().tool(tool.id().name()).unwrap_or(tool), arguments, cx)
    }

    fn rehearse<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Json, CallError>> {
        self.0.rehearse(self.0.spec().tool(tool.id().name()).unwrap_or(tool), arguments, cx)
    }
}

struct Brokered {
    shared: Arc<Shared>,
    token: String,
}

impl Executor for Brokered {
    fn execute<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Output, CallError>> {
        let call = Call::in_context(tool, &self.token, arguments, cx);
        Box::pin(async move { Ok(self.shared.backend.call(&call).await?.into()) })
    }

    fn rehearse<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Json, CallError>> {
        let listed = |listing: Arc<Listing>| {
            Some(listing.find(tool.id().toolset(), &self.token)?.summary.version.clone())
        };
        let mut request = Validate::new(tool.id().to_string(), arguments);
        request.version = self.shared.copy().and_then(|copy| listed(copy.listing));
        request.labels.clone_from(cx.labels());
        Box::pin(async move {
            request.version.as_ref().ok_or_else(|| CallError::not_admitted(tool))?;
            match self.shared.backend.validate(&request).await {
                Ok(verdict) => match verdict.error {
                    Some(refusal) => Err(refusal.into()),
                    None => Ok(verdict.arguments.unwrap_or(request.arguments)),
                },
                Err(error) if error.is_outage() => Ok(request.arguments),
                Err(error) => Err(error.into()),
            }
        })
    }
}

/// Instances to try in order.
struct Direct(Vec<Http>);

impl Executor for Direct {
    fn execute<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Output, CallError>> {
        Box::pin(async move {
            use ErrorCode::*;
            let (mut last, mut doubt) = (unavailable("the provider has no usable instance"), None);
            for instance in &self.0 {
                match instance.execute(tool, arguments.clone(), cx).await {
                    // A direct tool is idempotent, so even a call that was cut off may go to the next.
                    Err(cut) if cut.code == OutcomeUnknown => doubt = Some(cut),
                    Err(it) if matches!(it.code, Unavailable | Overloaded | CallNotAdmitted) => {
                        last = it
                    }
                    outcome => return outcome,
                }
            }
            Err(doubt.unwrap_or(last))
        })
    }
}

fn unavailable(cause: impl std::fmt::Display) -> CallError {
    let message = "the tool cannot be reached just now; try again later";
    CallError::refused(ErrorCode::Unavailable, message).with_detail(cause)
}

fn unresolved(error: ResolveError) -> CallError {
    let code = match error {
        ResolveError::Down { .. } | ResolveError::Unreadable(_) => return unavailable(error),
        ResolveError::Refused(_) => ErrorCode::NotPermitted,
        _ => ErrorCode::CallNotAdmitted,
    };
    CallError::refused(code, error.to_string())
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

impl Stub {
    /// The token to call with, and the tool as that registration has it.
    async fn resolve(&self, tool: &ToolSpec) -> Result<(String, ToolSpec), CallError> {
        let gone = || CallError::not_admitted(tool);
        let offered = self.connection.resolve(&self.wanted, &Progress::default()).await;
        let offered = offered.map_err(unresolved)?;
        let registration = offered.first().and_then(|it| it.first()).ok_or_else(gone)?;
        let theirs = registration.toolset.tool(tool.id().name()).ok_or_else(gone)?;
        if theirs.id() != tool.id() || !(self.is_release || registration.toolset.has(tool)) {
            return Err(gone());
        }
        Ok((registration.token.clone(), theirs.clone()))
    }
}

/// A result as a tool with no output schema gives it.
fn as_content(mut output: Output) -> Output {
    let mut blocks = std::mem::take(&mut output.parts);
    blocks.extend(blocks.is_empty().then(|| toolwright::Part::text(output.value.as_str())));
    let (blocks, data) = (serde_json::json!(blocks), &output.value);
    output.value = Json::from_text(format!(r#"{{"content":{blocks},"structuredContent":{data}}}"#));
    output
}

impl Executor for Stub {
    fn execute<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Output, CallError>> {
        Box::pin(async move {
            let (token, theirs) = self.resolve(tool).await?;
            let output = self.connection.call(&token, &theirs, arguments, cx).await?;
            let has_gained_schema =
                tool.contract().returns_content() && !theirs.contract().returns_content();
            Ok(if has_gained_schema { as_content(output) } else { output })
        })
    }

    fn rehearse<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Json, CallError>> {
        Box::pin(async move {
            let (token, theirs) = self.resolve(tool).await?;
            self.connection.rehearse(&token, &theirs, arguments, cx).await
        })
    }
}
