//! The plumbing of generated toolsets: their contract, and the way between JSON and their types.

use std::{
    future::ready,
    sync::{Arc, OnceLock},
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Declaration, Kind, design};
use crate::{
    BoxFuture, CallError, Context, Executor, Json, Output, RegisterError, Reply, Service,
    ToolError, ToolSpec, ToolsetSpec,
    call::{self, typed},
};

/// A toolset's contract, made on first use.
pub struct Compiled {
    /// What the generator has checked; both are empty without one.
    json: &'static str,
    fingerprint: &'static str,
    /// Where there is one, the contract comes from it, and so from the types as they are now.
    declaration: Option<fn() -> Declaration>,
    spec: OnceLock<ToolsetSpec>,
    verdict: OnceLock<Result<(), RegisterError>>,
}

impl Compiled {
    pub const fn new(
        json: &'static str,
        fingerprint: &'static str,
        declaration: Option<fn() -> Declaration>,
    ) -> Self {
        Self { json, fingerprint, declaration, spec: OnceLock::new(), verdict: OnceLock::new() }
    }

    pub fn spec(&self) -> &ToolsetSpec {
        self.spec.get_or_init(|| match self.declaration.map(|declaration| declaration().kind) {
            Some(Kind::Toolset(declared)) => declared.unchecked(),
            _ => ToolsetSpec::accepted(
                serde_json::from_str(self.json).expect("`contract!` has read it"),
            ),
        })
    }

    /// Checks a contract that is not the one that the generator saw.
    pub fn verify(&self) -> Result<(), RegisterError> {
        let is_new = |_: &_| self.spec().fingerprints().toolset != self.fingerprint;
        let check = || match self.declaration.filter(is_new).map(|it| design::verify_toolset(it()))
        {
            Some(Err(_)) if !self.json.is_empty() => {
                Err(RegisterError::Stale { toolset: self.spec().name().into() })
            }
            verdict => verdict.unwrap_or(Ok(())),
        };
        self.verdict.get_or_init(check).clone()
    }

    pub fn serve<H: Send + Sync + 'static>(
        &self,
        handler: H,
        route: Route<H>,
    ) -> Result<Service, RegisterError> {
        self.verify()?;
        Ok(Service::new(self.spec().clone(), Routed { handler, route }))
    }

    pub fn accept(&self, service: Service) -> Result<Service, RegisterError> {
        self.verify()?;
        let (ours, theirs) = (self.spec(), service.spec());
        if ours.name() != theirs.name() || theirs.fingerprints() != ours.fingerprints() {
            return Err(RegisterError::WrongService { toolset: ours.name().into() });
        }
        Ok(service)
    }
}

pub type Pending<'a> = BoxFuture<'a, Result<Output, CallError>>;
pub type Route<H> = for<'a> fn(&'a H, Call<'a>) -> Pending<'a>;

struct Routed<H> {
    handler: H,
    route: Route<H>,
}

impl<H: Send + Sync + 'static> Executor for Routed<H> {
    fn execute<'a>(&'a self, tool: &'a ToolSpec, arguments: Json, cx: &'a Context) -> Pending<'a> {
        (self.route)(&self.handler, Call { tool, arguments, cx, is_rehearsal: false })
    }

    /// A type can be stricter than its schema.
    fn rehearse<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Json, CallError>> {
        Box::pin(async move {
            let decoded =
                (self.route)(&self.handler, Call { tool, arguments, cx, is_rehearsal: true });
            Ok(decoded.await?.value)
        })
    }
}

/// A validated call on its way to a handler's method.
pub struct Call<'a> {
    tool: &'a ToolSpec,
    arguments: Json,
    cx: &'a Context,
    /// The arguments are only to be decoded, and then given back.
    is_rehearsal: bool,
}

/// The arguments of a tool that takes none.
#[derive(Serialize, Deserialize)]
pub struct NoArgs {}

impl<'a> Call<'a> {
    pub fn name(&self) -> &'a str {
        self.tool.id().name()
    }

    pub fn plain<A: DeserializeOwned, R: Serialize, F>(
        self,
        method: impl FnOnce(&'a Context, A) -> F,
    ) -> Pending<'a>
    where
        F: Future<Output = Result<R, ToolError>> + Send + 'a,
    {
        self.run(method, |value| Ok(Output::new(Json::encode(&value)?)))
    }

    pub fn reply<A: DeserializeOwned, R: Serialize, D: Serialize, F>(
        self,
        method: impl FnOnce(&'a Context, A) -> F,
    ) -> Pending<'a>
    where
        F: Future<Output = Result<Reply<R, D>, ToolError>> + Send + 'a,
    {
        self.run(method, |Reply { value, page, server_data, parts }| {
            let server_data = server_data.as_ref().map(Json::encode).transpose()?;
            Ok(Output { value: Json::encode(&value)?, page, server_data, parts })
        })
    }

    pub fn external<A: DeserializeOwned>(self) -> Pending<'a> {
        let unanswered = ToolError::shown("only a run can ask for this tool's result");
        self.plain(|_, _: A| ready(Err::<(), _>(unanswered)))
    }

    pub fn unknown(self) -> Pending<'a> {
        failed(CallError::not_admitted(self.tool))
    }

    fn run<A: DeserializeOwned, R, F>(
        self,
        method: impl FnOnce(&'a Context, A) -> F,
        encode: impl FnOnce(R) -> serde_json::Result<Output> + Send + 'a,
    ) -> Pending<'a>
    where
        F: Future<Output = Result<R, ToolError>> + Send + 'a,
    {
        let running = match typed::decode(&self.arguments) {
            Ok(_) if self.is_rehearsal => return Box::pin(ready(Ok(Output::new(self.arguments)))),
            Ok(arguments) => method(self.cx, arguments),
            Err(violation) => return failed(call::refusal(self.tool, violation.into())),
        };
        Box::pin(async {
            encode(running.await?).map_err(|error| {
                CallError::broke_contract("its result is not JSON").with_detail(error)
            })
        })
    }
}

fn failed<'a>(error: CallError) -> Pending<'a> {
    Box::pin(ready(Err(error)))
}

/// A client stub's call.
pub async fn call<R: DeserializeOwned, D: DeserializeOwned>(
    executor: &Arc<dyn Executor>,
    tool: &ToolSpec,
    arguments: serde_json::Result<Json>,
    cx: &Context,
) -> Result<Reply<R, D>, CallError> {
    let arguments = typed::encoded(arguments)?;
    typed::reply(call::through(executor, tool, arguments, cx.for_new_call()).await?)
}

pub async fn call_plain<R: DeserializeOwned>(
    executor: &Arc<dyn Executor>,
    tool: &ToolSpec,
    arguments: serde_json::Result<Json>,
    cx: &Context,
) -> Result<R, CallError> {
    call::<R, ()>(executor, tool, arguments, cx).await.map(|reply| reply.value)
}
