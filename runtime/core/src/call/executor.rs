//! The far end of a call's path.

use std::{future::ready, pin::Pin, sync::Arc};

use toolwright_contract::{Json, ToolSpec};

use crate::exchange::{context::Context, error::CallError, output::Output};

/// A future on the heap.
pub type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// What a probe found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Probe {
    /// Calls can run.
    Pass,
    /// They cannot, for this reason, which holds no address or credential.
    Fail(String),
    /// There is no way to tell.
    NothingToProbe,
    /// The fault is the prober's, and says nothing of the tools.
    Inconclusive(String),
}

/// Runs calls: in this process, or by sending them somewhere.
pub trait Executor: Send + Sync + 'static {
    /// Runs one call that was made under the contract `tool`.
    fn execute<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Output, CallError>>;

    /// Is asked before a person is. It runs nothing, refuses a call that would be refused, and
    /// gives the arguments that would really run.
    fn rehearse<'a>(
        &'a self,
        _tool: &'a ToolSpec,
        arguments: Json,
        _cx: &'a Context,
    ) -> BoxFuture<'a, Result<Json, CallError>> {
        Box::pin(ready(Ok(arguments)))
    }

    /// Finds out whether calls can run, without making one.
    fn probe(&self) -> BoxFuture<'_, Probe> {
        Box::pin(ready(Probe::NothingToProbe))
    }

    /// Whether the tool's server is known to have withdrawn a hint of this contract. It asks nobody.
    #[doc(hidden)]
    fn distrusts<'a>(&'a self, _tool: &'a ToolSpec) -> BoxFuture<'a, bool> {
        Box::pin(ready(false))
    }

    /// Whether it takes each call along a path of its own, so that a caller need not.
    #[doc(hidden)]
    fn has_own_path(&self) -> bool {
        false
    }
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

    fn rehearse<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Json, CallError>> {
        (**self).rehearse(tool, arguments, cx)
    }

    fn probe(&self) -> BoxFuture<'_, Probe> {
        (**self).probe()
    }

    fn distrusts<'a>(&'a self, tool: &'a ToolSpec) -> BoxFuture<'a, bool> {
        (**self).distrusts(tool)
    }

    fn has_own_path(&self) -> bool {
        (**self).has_own_path()
    }
}
