//! The plumbing of generated toolsets: their contract, and the way between JSON and their types.

use std::{
    future::ready,
    sync::{Arc, OnceLock},
};

use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};
use toolwright_contract::{Toolset, fingerprint, search::Terms};

use super::{Declaration, Kind};
use crate::{
    BoxFuture, CallError, Context, Executor, Json, Output, RegisterError, Reply, Service,
    ToolError, ToolSpec, ToolsetSpec,
    call::{self, typed},
};

/// A generated toolset's contract, parsed on first use.
pub struct Compiled {
    json: &'static str,
    fingerprint: &'static str,
    /// None for imported tools, whose schemas do not come from types.
    declaration: Option<fn() -> Declaration>,
    spec: OnceLock<ToolsetSpec>,
    is_fresh: OnceLock<bool>,
}

impl Compiled {
    pub const fn new(
        json: &'static str,
        fingerprint: &'static str,
        declaration: Option<fn() -> Declaration>,
    ) -> Self {
        Self { json, fingerprint, declaration, spec: OnceLock::new(), is_fresh: OnceLock::new() }
    }

    /// # Panics
    /// If the generated JSON file was damaged before it was compiled in.
    pub fn spec(&self) -> &ToolsetSpec {
        #[derive(Deserialize)]
        struct File {
            contract: Toolset,
            terms: Vec<Terms>,
        }
        self.spec.get_or_init(|| {
            let File { contract, terms } =
                serde_json::from_str(self.json).unwrap_or_else(|error| {
                    panic!("a generated file is damaged ({error}); run `cargo xtask gen`")
                });
            let spec = if self.declaration.is_some() {
                ToolsetSpec::declared
            } else {
                ToolsetSpec::accepted
            };
            spec(contract).with_terms(terms)
        })
    }

    /// Runs schemars again, since no macro sees a type change.
    pub fn verify(&self) -> Result<(), RegisterError> {
        let is_fresh = self.is_fresh.get_or_init(|| {
            let declared = match self.declaration.map(|declaration| declaration().kind) {
                Some(Kind::Toolset(declared)) => declared.listing().ok().map(|now| now.toolset),
                _ => Some(self.spec().to_contract()),
            };
            declared.is_some_and(|now| fingerprint::of_toolset(&now).toolset == self.fingerprint)
        });
        if *is_fresh {
            Ok(())
        } else {
            Err(RegisterError::Stale { toolset: self.spec().name().into() })
        }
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
        if ours.name() != theirs.name() || theirs.fingerprints().toolset != self.fingerprint {
            return Err(RegisterError::WrongService { toolset: ours.name().into() });
        }
        Ok(service)
    }
}

pub type Pending<'a> = BoxFuture<'a, Result<Output, CallError>>;
type Route<H> = for<'a> fn(&'a H, Call<'a>) -> Pending<'a>;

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

/// For a field where an explicit null differs from none.
pub fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}
