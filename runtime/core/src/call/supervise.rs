//! Keeps a tool's code from hanging its caller or taking the process down, and keeps costly work
//! off the async workers.

use std::{
    any::Any,
    future::{pending, poll_fn},
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    pin::pin,
    sync::{Arc, LazyLock},
    task::Poll,
    time::Duration,
};

use tokio::{runtime::Handle, sync::Semaphore, task::JoinSet};
use toolwright_contract::{Json, ToolSpec};
use tracing::Instrument;

use super::executor::{BoxFuture, Executor};
use crate::exchange::{
    context::Context,
    error::{CallError, ErrorCode, Ran},
    output::Output,
};

/// How long a handler may take to wind down after it is told to stop.
pub(super) const GRACE: Duration = Duration::from_millis(250);

/// Runs `work` until the context's deadline or cancellation, and for `grace` after that.
pub(super) async fn supervise<T>(
    work: impl Future<Output = Result<T, CallError>>,
    cx: &Context,
    grace: Duration,
) -> Result<T, CallError> {
    let mut work = pin!(work);
    let mut work = poll_fn(|task| {
        let polled = catch_unwind(AssertUnwindSafe(|| work.as_mut().poll(task)));
        polled.unwrap_or_else(|panic| Poll::Ready(Err(crashed(&*panic))))
    });
    // Most of a quick call's cost would be the waiting that it does not need.
    match poll_fn(|task| Poll::Ready(std::pin::Pin::new(&mut work).poll(task))).await {
        Poll::Ready(Ok(value)) => Ok(value),
        first => {
            Box::pin(wait(
                async {
                    match first {
                        Poll::Ready(failed) => failed,
                        Poll::Pending => work.await,
                    }
                },
                cx,
                grace,
            ))
            .await
        }
    }
}

async fn wait<T>(
    work: impl Future<Output = Result<T, CallError>>,
    cx: &Context,
    grace: Duration,
) -> Result<T, CallError> {
    let (mut work, mut is_late) = (pin!(work), false);
    let mut ended = tokio::select! {
        biased;
        ended = &mut work => Some(ended),
        () = async { sleep(cx.time_left()).await } => {
            is_late = true;
            None
        }
        () = cx.cancellation.cancelled() => None,
    };
    if ended.is_none() {
        cx.cancellation.cancel();
        ended =
            tokio::select! { biased; ended = work => Some(ended), () = sleep(Some(grace)) => None };
    }
    // The signal may have come from a supervisor further out, for the same deadline.
    let is_late = || is_late || cx.time_left() == Some(Duration::ZERO);
    match ended {
        Some(Ok(value)) => Ok(value),
        // What merely gave way to the signal is reported as the signal's cause.
        Some(Err(error)) if error.ran == Ran::No || !cx.cancellation.is_cancelled() => Err(error),
        Some(Err(silence)) if is_late() && silence.code == ErrorCode::OutcomeUnknown => {
            Err(silence)
        }
        _ if is_late() => Err(cut_short(ErrorCode::Timeout, "timed out")),
        _ => Err(cut_short(ErrorCode::Cancelled, "was cancelled")),
    }
}

/// Outside Tokio there is no timer, and so no deadline is kept.
async fn sleep(time: Option<Duration>) {
    match time.filter(|_| Handle::try_current().is_ok()) {
        Some(time) => Box::pin(tokio::time::sleep(time)).await,
        None => pending().await,
    }
}

fn cut_short(code: ErrorCode, how: &str) -> CallError {
    let message = format!("the call {how}; it may or may not have taken effect");
    CallError::new(code, Ran::Unknown, message)
}

fn crashed(panic: &(dyn Any + Send)) -> CallError {
    let said = panic.downcast_ref().copied().or(panic.downcast_ref().map(String::as_str));
    CallError::internal(Ran::Unknown).with_detail(format!("it panicked: {}", said.unwrap_or("?")))
}

/// Threads for work that would hold up other tasks. No more run at once than there are cores, which
/// bounds their memory too.
type Lane = LazyLock<Semaphore>;

fn lane() -> Semaphore {
    Semaphore::new(std::thread::available_parallelism().map_or(2, usize::from).max(2))
}

/// Runs work such as wording a question on a thread of its own.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    static WORDING: Lane = Lane::new(lane);
    in_lane(&WORDING, work).await
}

/// A validation can take far longer than any other such work, and so has a lane of its own.
pub(super) async fn validating<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    static VALIDATION: Lane = Lane::new(lane);
    in_lane(&VALIDATION, work).await
}

async fn in_lane<T: Send + 'static>(
    lane: &'static Lane,
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    let Ok(runtime) = Handle::try_current() else { return work() };
    let turn = lane.acquire().await;
    match runtime.spawn_blocking(move || (work(), turn).0).await.map_err(|it| it.try_into_panic()) {
        Ok(value) => value,
        Err(Ok(panic)) => resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this task.
        Err(Err(_)) => pending().await,
    }
}

/// Gives each call a task of its own, so that one that blocks its thread holds up no other.
pub(crate) struct Detached(pub Arc<dyn Executor>);

impl Executor for Detached {
    fn execute<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Output, CallError>> {
        // Made first, so that the copy has the same id.
        cx.call_id();
        let (executor, tool, cx) = (self.0.clone(), tool.clone(), cx.clone());
        let work = async move { executor.execute(&tool, arguments, &cx).await };
        Box::pin(async {
            // Dropping the set aborts the task.
            let mut task = JoinSet::from_iter([work.in_current_span()]);
            match task.join_next().await.map(|it| it.map_err(|fault| fault.try_into_panic())) {
                Some(Ok(outcome)) => outcome,
                Some(Err(Ok(panic))) => resume_unwind(panic),
                _ => Err(CallError::interrupted()),
            }
        })
    }
}
