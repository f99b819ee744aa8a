//! The path of every call. [`Path::prepare`] decides whether and with what it may run, and
//! [`Path::run`] runs it. An entrance may save the call or ask a person between the two.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, OnceLock},
    time::Duration,
};

use toolwright_contract::{Confirmation, Json, ToolSpec, fingerprint};
use tracing::Instrument;

use super::{
    checks::{check_output, complete},
    executor::{BoxFuture, Executor},
    layer::{Call, Layer, Layers, Next},
    question::if_it_holds,
    supervise::{GRACE, supervise},
};
use crate::exchange::{
    context::{Approved, Context},
    error::{CallError, ErrorCode, Question, Ran},
    output::Output,
};
use crate::telemetry;

/// Layers, and the executor inside them.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Path {
    pub layers: Layers,
    pub executor: Arc<dyn Executor>,
}

/// A call that has passed the first phase.
pub struct Prepared {
    /// The call as it will run.
    pub call: Call,
    /// Set if it must not run before a person says yes to this.
    pub question: Option<Question>,
}

/// Makes a call through any executor, along one path.
pub(crate) async fn through(
    executor: &Arc<dyn Executor>,
    tool: &ToolSpec,
    arguments: Json,
    cx: Context,
) -> Result<Output, CallError> {
    match executor.has_own_path() {
        true => executor.execute(tool, arguments, &cx).await,
        false => Path::to(executor.clone()).call(Call::new(tool, arguments, cx)).await,
    }
}

impl Path {
    /// A path with no layers.
    pub fn to(executor: Arc<dyn Executor>) -> Self {
        Self { layers: Layers::default(), executor }
    }

    /// Both phases, with the approval that the contract asks for.
    pub async fn call(&self, mut call: Call) -> Result<Output, CallError> {
        match self.judge(&mut call, None).await {
            Ok(None) => self.run_approved(&mut call).await,
            Ok(Some(question)) => Err(self.refuse(&call, question.into_refusal(&call.tool))),
            Err(refusal) => Err(self.refuse(&call, refusal)),
        }
    }

    /// Fills in labels, validates, lets each layer have its say, and words the question. `asking`
    /// replaces the contract's confirmation.
    pub async fn prepare(
        &self,
        mut call: Call,
        asking: Option<&Confirmation>,
    ) -> Result<Prepared, CallError> {
        match self.judge(&mut call, asking).await {
            Ok(question) => Ok(Prepared { call, question }),
            Err(refusal) => Err(self.refuse(&call, refusal)),
        }
    }

    /// The arguments that a call would run with.
    pub async fn rehearse(&self, mut call: Call) -> Result<Json, CallError> {
        self.vet(&mut call).await?;
        self.executor.rehearse(&call.tool, call.arguments.clone(), &call.cx).await
    }

    /// Tells the layers that a call goes no further.
    pub fn refuse(&self, call: &Call, refusal: CallError) -> CallError {
        let refusal = refusal.masked(&call.tool, &call.arguments);
        for layer in &*self.layers.0 {
            drop(catch_unwind(AssertUnwindSafe(|| layer.refused(call, &refusal))));
        }
        refusal
    }

    /// The call, if it waits for nobody.
    pub fn approved(&self, Prepared { call, question }: Prepared) -> Result<Prepared, CallError> {
        match question {
            Some(question) => Err(self.refuse(&call, question.into_refusal(&call.tool))),
            None => Ok(Prepared { call, question }),
        }
    }

    /// Checks the approval, and runs the layers and the tool in the call's span and within its time.
    pub async fn run(&self, prepared: Prepared) -> Result<Output, CallError> {
        self.run_approved(&mut self.approved(prepared)?.call).await
    }

    async fn run_approved(&self, call: &mut Call) -> Result<Output, CallError> {
        if let Some(within) = call.tool.timeout() {
            call.cx = call.cx.clone().with_timeout(within);
        }
        // A handler that passes its context on must not pass on leave for other arguments.
        if call.cx.is_approved(call.tool.id()) && call.cx.approved_arguments().is_none() {
            call.cx =
                call.cx.clone().with_approval_of(call.tool.id().clone(), call.arguments.clone());
        }
        own_signal(&mut call.cx);
        if let Some(refusal) = too_late(call) {
            return Err(self.refuse(call, refusal));
        }
        let Call { tool, arguments, cx, traceparent } = &*call;
        let span = telemetry::tool(tool, || cx.call_id(), arguments, traceparent.as_deref());
        let outcome = match &*self.layers.0 {
            [] if span.is_none() => self.execute(call).await,
            layers => Box::pin(self.wrapped(layers, call)).instrument(span.clone()).await,
        };
        let outcome = outcome.map_err(|error| error.masked(tool, arguments));
        let shown = outcome
            .as_ref()
            .map(|it| || it.clone().masked(arguments, &tool.contract().secrets).value);
        telemetry::tool_ended(&span, shown.map_err(|it| &it.code));
        if let Err(error) = &outcome {
            tracing::warn!(parent: &span, code = ?error.code, cause = error.detail, "call failed");
        }
        outcome
    }

    async fn judge(
        &self,
        call: &mut Call,
        asking: Option<&Confirmation>,
    ) -> Result<Option<Question>, CallError> {
        let is_approved = call.cx.is_approved(call.tool.id());
        let given = self.vet(call).await?;
        let asking = asking.or(call.tool.contract().confirmation.as_ref());
        if asking.is_none() && !is_approved {
            return Ok(None);
        }
        match if_it_holds(asking, &call.arguments).await {
            None if !is_approved => Ok(None),
            // An approval that the caller had of its own accord holds for what it saw, too.
            asking => Box::pin(self.ask(call, given, asking.unwrap_or_default())).await,
        }
    }

    /// Gives the arguments as they were before any layer.
    async fn vet(&self, call: &mut Call) -> Result<Json, CallError> {
        complete(&call.tool, &mut call.arguments, &call.cx.labels).await?;
        let given = call.arguments.clone();
        for layer in &*self.layers.0 {
            call.cx.call_id();
            let cx = call.cx.clone();
            Box::pin(before_start(layer.prepare(call), cx)).await?;
            complete(&call.tool, &mut call.arguments, &call.cx.labels).await?;
        }
        Ok(given)
    }

    /// The question, unless an approval covers the arguments that would really run.
    async fn ask(
        &self,
        call: &mut Call,
        given: Json,
        asking: Confirmation,
    ) -> Result<Option<Question>, CallError> {
        let tool = call.tool.id().clone();
        let approved = call.cx.approved.take_if(|approved| approved.tool == tool);
        let seen = approved.map(|approved| approved.arguments.unwrap_or(given));
        let covers = |arguments: &Json| {
            let digest = |json| fingerprint::of_call("", json);
            seen.as_ref().is_some_and(|seen| seen == arguments || digest(seen) == digest(arguments))
        };
        let mut arguments = None;
        if !covers(&call.arguments) {
            let rehearsal = self.executor.rehearse(&call.tool, call.arguments.clone(), &call.cx);
            let real = call.before_start(rehearsal).await?;
            if !covers(&real) {
                return Ok(Some(Question::about(&call.tool, asking, real).await));
            }
            arguments = Some(real);
        }
        call.cx.approved = Some(Approved { tool, arguments }.into());
        Ok(None)
    }

    async fn execute(&self, call: &Call) -> Result<Output, CallError> {
        let Call { tool, arguments, cx, .. } = call;
        let running = async { self.executor.execute(tool, arguments.clone(), cx).await };
        check_output(tool, arguments, supervise(running, cx, GRACE).await?).await
    }

    /// The layers get longer to wind down than the tool, so that they see how it ended.
    async fn wrapped(&self, layers: &[Arc<dyn Layer>], call: &Call) -> Result<Output, CallError> {
        if layers.is_empty() {
            return self.execute(call).await;
        }
        let tool = Reached::default();
        let outcome = supervise(self.through(layers, call, &tool), &call.cx, 2 * GRACE).await;
        // Whether the tool ran is not a layer's to say.
        outcome.map_err(|error| match (tool.started.get(), tool.ended.get()) {
            (None, _) | (_, Some((Ran::No, _))) => unstarted(error),
            (_, Some(&(ran, is_unsettled))) => {
                let error = CallError { ran, ..error };
                let hides_doubt = is_unsettled && !error.is_unsettled();
                CallError { ran: if hides_doubt { Ran::Unknown } else { ran }, ..error }
            }
            _ => CallError { ran: Ran::Unknown, ..error },
        })
    }

    fn through<'a>(
        &'a self,
        layers: &'a [Arc<dyn Layer>],
        call: &'a Call,
        tool: &'a Reached,
    ) -> BoxFuture<'a, Result<Output, CallError>> {
        Box::pin(async move {
            if let Some((layer, inner)) = layers.split_first() {
                let output = layer.run(call, Next(self.through(inner, call, tool))).await?;
                return check_output(&call.tool, &call.arguments, output).await;
            }
            too_late(call).map_or(Ok(()), Err)?;
            tool.started.get_or_init(|| ());
            let outcome = self.execute(call).await;
            let ending = outcome
                .as_ref()
                .map_or_else(|it| (it.ran, it.is_unsettled()), |_| (Ran::Yes, false));
            tool.ended.get_or_init(|| ending);
            outcome
        })
    }
}

/// How far a call has got inside its layers.
#[derive(Default)]
struct Reached {
    started: OnceLock<()>,
    /// Whether it ran, and whether its effect is in doubt.
    ended: OnceLock<(Ran, bool)>,
}

/// A call that runs out of time is signalled, and must not signal its caller's other calls.
fn own_signal(cx: &mut Context) {
    if cx.deadline.is_some() {
        cx.cancellation = cx.cancellation.child();
    }
}

fn too_late(call: &Call) -> Option<CallError> {
    let out_of_time =
        || CallError::refused(ErrorCode::Timeout, "the call's time was up before it started");
    let late = (call.cx.time_left() == Some(Duration::ZERO)).then(out_of_time);
    late.or_else(|| call.cx.cancellation.is_cancelled().then(CallError::not_started))
}

impl Call {
    /// Supervises a step that comes before the tool, which so has not run whatever happens.
    pub(crate) async fn before_start<T>(
        &self,
        step: impl Future<Output = Result<T, CallError>>,
    ) -> Result<T, CallError> {
        before_start(step, self.cx.clone()).await
    }
}

async fn before_start<T>(
    step: impl Future<Output = Result<T, CallError>>,
    mut cx: Context,
) -> Result<T, CallError> {
    own_signal(&mut cx);
    supervise(step, &cx, Duration::ZERO).await.map_err(unstarted)
}

/// A failure of whatever came before the tool.
fn unstarted(error: CallError) -> CallError {
    match (error.ran, error.code) {
        (Ran::Unknown, ErrorCode::Internal) => {
            CallError { detail: error.detail, ..CallError::internal(Ran::No) }
        }
        (_, ErrorCode::ContractViolation) => CallError::internal(Ran::No).with_detail(error),
        (Ran::Unknown, code) => CallError::refused(code, "the call was stopped before it started"),
        _ => CallError { ran: Ran::No, ..error },
    }
}
