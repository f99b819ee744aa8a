//! A toolset's contract joined to the code that runs it.

use std::{fmt, sync::Arc};

use toolwright_contract::{Json, ToolSpec, ToolsetSpec, selection::suggestion};

use super::{
    executor::{BoxFuture, Executor, Probe},
    layer::{Call, Layer, Layers},
    path::Path,
};
use crate::exchange::{
    context::Context,
    error::{CallError, ErrorCode, ToolError},
    output::Output,
};

/// A toolset that can be called, with validation on the way in and out. A clone is cheap.
#[derive(Clone)]
pub struct Service {
    spec: ToolsetSpec,
    path: Path,
}

impl Service {
    /// Joins a contract to an executor, which then only sees valid calls.
    pub fn new(spec: ToolsetSpec, executor: impl Executor) -> Self {
        Self { spec, path: Path::to(Arc::new(executor)) }
    }

    /// Serves every tool of a contract with one function.
    pub fn from_fn<F, R>(spec: ToolsetSpec, handler: F) -> Self
    where
        F: Fn(ToolSpec, Json, Context) -> R + Send + Sync + 'static,
        R: Future<Output = Result<Output, ToolError>> + Send + 'static,
    {
        Self::new(spec, FromFn(handler))
    }

    /// Wraps every call in a layer, inside those that were added before it.
    #[must_use]
    pub fn layer(mut self, layer: impl Layer) -> Self {
        self.path.layers = self.path.layers.with(layer);
        self
    }

    /// The same service inside an entrance's layers.
    #[doc(hidden)]
    #[must_use]
    pub fn inside(mut self, outer: &Layers) -> Self {
        self.path.layers = outer.around(&self.path.layers);
        self
    }

    /// The contract.
    pub fn spec(&self) -> &ToolsetSpec {
        &self.spec
    }

    /// The path of its calls.
    #[doc(hidden)]
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Calls the tool with this local name.
    pub async fn call(
        &self,
        name: &str,
        arguments: Json,
        cx: &Context,
    ) -> Result<Output, CallError> {
        let tool = self.spec.tool(name).ok_or_else(|| {
            let hint = suggestion(self.spec.tools().iter().map(|tool| tool.id().name()), name);
            let message = format!("toolset `{}` has no tool `{name}`{hint}", self.spec.name());
            CallError::refused(ErrorCode::UnknownTool, message)
        })?;
        self.path.call(Call::new(tool, arguments, cx.for_new_call())).await
    }

    /// Its own copy of `tool`. A call that was made under another contract is refused.
    pub(crate) fn own(&self, tool: &ToolSpec) -> Result<&ToolSpec, CallError> {
        let own = self.spec.tool(tool.id().name()).filter(|_| self.spec.has(tool));
        own.ok_or_else(|| CallError::not_admitted(tool))
    }
}

impl Executor for Service {
    /// Refuses a call that was made under another contract than this service's.
    fn execute<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Output, CallError>> {
        Box::pin(async { self.path.call(Call::new(self.own(tool)?, arguments, cx.clone())).await })
    }

    fn rehearse<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Json, CallError>> {
        Box::pin(async {
            self.path.rehearse(Call::new(self.own(tool)?, arguments, cx.clone())).await
        })
    }

    fn probe(&self) -> BoxFuture<'_, Probe> {
        self.path.executor.probe()
    }

    fn distrusts<'a>(&'a self, tool: &'a ToolSpec) -> BoxFuture<'a, bool> {
        self.path.executor.distrusts(tool)
    }

    fn has_own_path(&self) -> bool {
        true
    }
}

impl fmt::Debug for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Service").field(&self.spec.name()).finish()
    }
}

struct FromFn<F>(F);

impl<F, R> Executor for FromFn<F>
where
    F: Fn(ToolSpec, Json, Context) -> R + Send + Sync + 'static,
    R: Future<Output = Result<Output, ToolError>> + Send + 'static,
{
    fn execute<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Output, CallError>> {
        // Made first, so that the handler's copy has the same id.
        cx.call_id();
        let running = (self.0)(tool.clone(), arguments, cx.clone());
        Box::pin(async { Ok(running.await?) })
    }
}
