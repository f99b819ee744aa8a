//! A toolset's contract joined to the code that runs it.

use std::{fmt, pin::Pin, sync::Arc};

use toolwright_contract::selection::suggestion;

use super::{CallError, Context, ErrorCode, Output, ToolError, gates};
use crate::{Json, ToolSpec, ToolsetSpec};

/// A future on the heap.
pub type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// Runs calls: in this process, or by sending them somewhere.
pub trait Executor: Send + Sync + 'static {
    /// Runs one call that was made under the contract `tool`.
    fn execute<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Output, CallError>>;
}

impl<E: Executor + ?Sized> Executor for Arc<E> {
    fn execute<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Output, CallError>> {
        (**self).execute(tool, arguments, cx)
    }
}

/// A toolset that can be called, with validation on the way in and out. A clone is cheap.
#[derive(Clone)]
pub struct Service {
    spec: ToolsetSpec,
    executor: Arc<dyn Executor>,
}

impl Service {
    /// Joins a contract to an executor, which then only sees valid calls.
    pub fn new(spec: ToolsetSpec, executor: impl Executor) -> Self {
        Self { spec, executor: Arc::new(executor) }
    }

    /// Serves every tool of a contract with one function.
    pub fn from_fn<F, R>(spec: ToolsetSpec, handler: F) -> Self
    where
        F: Fn(ToolSpec, Json, Context) -> R + Send + Sync + 'static,
        R: Future<Output = Result<Output, ToolError>> + Send + 'static,
    {
        Self::new(spec, FromFn(handler))
    }

    /// The contract.
    pub fn spec(&self) -> &ToolsetSpec {
        &self.spec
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
        gates::release(tool, run_unreleased(self, tool, arguments, cx).await?)
    }
}

/// Runs one of the service's own tools, for a caller that holds the result to the contract itself.
pub async fn run_unreleased(
    service: &Service,
    tool: &ToolSpec,
    arguments: Json,
    cx: &Context,
) -> Result<Output, CallError> {
    service.executor.execute(tool, gates::admit(tool, arguments, cx)?, cx).await
}

impl Executor for Service {
    /// Refuses a call that was made under another contract than this service's.
    fn execute<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Output, CallError>> {
        Box::pin(async move {
            if !self.spec.has(tool) {
                return Err(CallError::not_admitted(tool));
            }
            self.call(tool.id().name(), arguments, cx).await
        })
    }
}

impl CallError {
    /// The contract that a call to `tool` was made under is gone.
    pub fn not_admitted(tool: &ToolSpec) -> Self {
        let id = tool.id();
        let message = format!("{id} has changed or gone since this call was made; plan it again");
        Self::refused(ErrorCode::CallNotAdmitted, message)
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
        let running = (self.0)(tool.clone(), arguments, cx.clone());
        Box::pin(async { Ok(running.await?) })
    }
}
