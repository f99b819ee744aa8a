//! The one way to cut into calls.

use std::{
    fmt,
    sync::Arc,
    time::{Duration, Instant},
};

use async_trait::async_trait;
use toolwright_contract::{Json, ToolSpec};

use super::executor::BoxFuture;
use crate::exchange::{context::Context, error::CallError, output::Output};
use crate::{BoxError, Planner, Step, Turn};

/// One call, as a layer sees it.
#[derive(Clone)]
pub struct Call {
    pub(super) tool: ToolSpec,
    /// The arguments. They are valid, and have what comes from labels.
    pub arguments: Json,
    pub(super) cx: Context,
    /// The header of a trace that began in another process.
    pub(super) traceparent: Option<Box<str>>,
}

impl Call {
    /// A call that has not been checked.
    #[doc(hidden)]
    pub fn new(tool: &ToolSpec, arguments: Json, mut cx: Context) -> Self {
        cx.is_id_chosen = false;
        Self { tool: tool.clone(), arguments: arguments.or_empty_object(), cx, traceparent: None }
    }

    /// Puts the call's span into the trace that this header names.
    #[doc(hidden)]
    #[must_use]
    pub fn in_trace(self, traceparent: Option<&str>) -> Self {
        Self { traceparent: traceparent.map(Into::into), ..self }
    }

    /// Gives it this much time from now, whatever it had.
    #[doc(hidden)]
    pub fn restart_clock(&mut self, within: Duration) {
        self.cx.deadline = Instant::now().checked_add(within);
    }

    /// The contract that it is made under.
    pub fn tool(&self) -> &ToolSpec {
        &self.tool
    }

    /// Its id, caller, labels and deadline.
    pub fn context(&self) -> &Context {
        &self.cx
    }
}

/// Leaves out the arguments, which may be secrets.
impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").field("tool", self.tool.id()).finish_non_exhaustive()
    }
}

/// Wraps calls: it can look at them, change their arguments or their results, or refuse them.
///
/// ```
/// use toolwright::{CallError, ErrorCode, Layer, Output, async_trait, call::{Call, Next}};
///
/// /// Only the finance team may use the payroll tools, and every use is logged.
/// struct Payroll;
///
/// #[async_trait]
/// impl Layer for Payroll {
///     async fn prepare(&self, call: &mut Call) -> Result<(), CallError> {
///         let is_finance = call.context().label("team") == Some("finance");
///         if call.tool().id().toolset() == "payroll" && !is_finance {
///             return Err(CallError::refused(ErrorCode::NotPermitted, "ask the finance team"));
///         }
///         Ok(())
///     }
///
///     async fn run(&self, call: &Call, next: Next<'_>) -> Result<Output, CallError> {
///         let outcome = next.run().await;
///         println!("{:?} called {}: {}", call.context().caller(), call.tool().id(), outcome.is_ok());
///         outcome
///     }
/// }
/// ```
#[async_trait]
pub trait Layer: Send + Sync + 'static {
    /// The first phase, before anyone is asked to approve the call. Arguments that it changes are
    /// validated again, and the person is asked about those. A call that waits for approval may come
    /// here more than once, so make the same change each time.
    async fn prepare(&self, _call: &mut Call) -> Result<(), CallError> {
        Ok(())
    }

    /// The second phase, around the tool. An output that it changes or makes up is validated again.
    async fn run(&self, _call: &Call, next: Next<'_>) -> Result<Output, CallError> {
        next.run().await
    }

    /// Hears of a call that did not reach the second phase. Its arguments may not be valid.
    fn refused(&self, _call: &Call, _error: &CallError) {}

    /// On a runtime: around each planning step. What it changes in `step` is what the planner gets,
    /// and the run's history stays as it is.
    async fn plan(&self, step: Step<'_>, next: &dyn Planner) -> Result<Turn, BoxError> {
        next.plan(step).await
    }
}

#[async_trait]
impl<L: Layer + ?Sized> Layer for Arc<L> {
    async fn prepare(&self, call: &mut Call) -> Result<(), CallError> {
        (**self).prepare(call).await
    }

    async fn run(&self, call: &Call, next: Next<'_>) -> Result<Output, CallError> {
        (**self).run(call, next).await
    }

    fn refused(&self, call: &Call, error: &CallError) {
        (**self).refused(call, error);
    }

    async fn plan(&self, step: Step<'_>, next: &dyn Planner) -> Result<Turn, BoxError> {
        (**self).plan(step, next).await
    }
}

/// The layers further in, and the tool. It runs once at most.
pub struct Next<'a>(pub(super) BoxFuture<'a, Result<Output, CallError>>);

impl Next<'_> {
    /// Runs the call, and gives its validated output.
    pub async fn run(self) -> Result<Output, CallError> {
        self.0.await
    }
}

impl fmt::Debug for Next<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Next").finish_non_exhaustive()
    }
}

/// Layers in order, the outermost first.
#[derive(Clone, Default)]
pub struct Layers(pub(super) Arc<[Arc<dyn Layer>]>);

impl Layers {
    /// These, and one more inside them.
    #[must_use]
    pub fn with(&self, layer: impl Layer) -> Self {
        self.around(&Self([Arc::new(layer) as _].into()))
    }

    /// These, and others inside them.
    #[must_use]
    pub fn around(&self, inner: &Self) -> Self {
        Self(self.0.iter().chain(&*inner.0).cloned().collect())
    }

    pub(crate) fn planning(&self, planner: Box<dyn Planner>) -> Box<dyn Planner> {
        self.0.iter().rev().fold(planner, |inner, layer| Box::new(Planning(layer.clone(), inner)))
    }
}

struct Planning(Arc<dyn Layer>, Box<dyn Planner>);

#[async_trait]
impl Planner for Planning {
    async fn plan(&self, step: Step<'_>) -> Result<Turn, BoxError> {
        self.0.plan(step, &*self.1).await
    }
}

impl fmt::Debug for Layers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Layers").field(&self.0.len()).finish()
    }
}
