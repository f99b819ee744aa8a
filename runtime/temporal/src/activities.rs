//! The steps that touch the world. A step's failure is its value: an activity itself fails only
//! when it is cut off.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::future::BoxFuture;
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use toolwright::{
    CallError, Cancellation, ErrorCode, Event, Limits, Output, Ran, RunErrorKind, Runtime,
    engine::{self, Dispatch, Planned, Role, RunState, interrupted},
};

use crate::{Settings, payload::Packed};

pub struct Steps {
    pub runtime: Runtime,
    pub heartbeat: Duration,
    pub settings: Settings,
    /// Sends progress to the workflow that started an activity.
    pub tell: fn(&ActivityContext, Packed<Event>) -> BoxFuture<'_, ()>,
}

#[activities]
impl Steps {
    #[activity(name = "toolwright.limits")]
    pub async fn limits(
        self: Arc<Self>,
        _cx: ActivityContext,
        role: Packed<Role>,
    ) -> Result<Packed<Result<Limits, RunErrorKind>>, ActivityError> {
        Ok(Packed::new(&engine::limits(&self.runtime, &role.open()?), None)?)
    }

    #[activity(name = "toolwright.plan")]
    pub async fn plan(
        self: Arc<Self>,
        cx: ActivityContext,
        input: Packed<(RunState, Duration)>,
    ) -> Result<Packed<(Result<Planned, RunErrorKind>, Vec<Event>)>, ActivityError> {
        let ((run, within), stop) = (input.open()?, Cancellation::new());
        let planning = engine::plan(&self.runtime, &run, within, stop.clone());
        let planned = self.attend(&cx, &stop, planning).await?;
        Ok(Packed::for_step(&planned, self.owner(&cx))
            .or_else(|error| Packed::new(&(Err(error), Vec::new()), None))?)
    }

    #[activity(name = "toolwright.keep")]
    pub async fn keep(
        self: Arc<Self>,
        _cx: ActivityContext,
        run: Packed<RunState>,
    ) -> Result<(), ActivityError> {
        let store = self.settings.large.0.as_deref().ok_or(RunErrorKind::NoStore)?;
        Ok(engine::keep(store, run.open()?).await?)
    }

    #[activity(name = "toolwright.call")]
    pub async fn call(
        self: Arc<Self>,
        cx: ActivityContext,
        input: Packed<Dispatch>,
    ) -> Result<Packed<Result<Output, CallError>>, ActivityError> {
        let stop = Cancellation::new();
        let latest = Arc::new(Mutex::new(None));
        let (written, take) = (latest.clone(), || latest.lock().ok()?.take());
        let report = Arc::new(move |event| drop(written.lock().map(|mut it| *it = Some(event))));
        let mut calling =
            std::pin::pin!(engine::call(&self.runtime, input.open()?, stop.clone(), report));
        // Each report is an event of the history, so followers get only the latest of a moment.
        let outcome = self.attend(&cx, &stop, async {
            loop {
                let (outcome, ()) = tokio::join!(
                    tokio::time::timeout(self.heartbeat, &mut calling),
                    self.signal(&cx, take())
                );
                if let Ok(outcome) = outcome {
                    self.signal(&cx, take()).await;
                    return outcome;
                }
            }
        });
        let outcome = outcome.await?.map_err(|error| match error.ran {
            // That this attempt did not run says nothing of the one that was cut off.
            Ran::No if cx.info().attempt > 1 => interrupted(ErrorCode::OutcomeUnknown, error),
            _ => error,
        });
        let too_large = |why| {
            let message = "the tool ran, but its result is too large to keep; ask it for less";
            CallError::new(ErrorCode::ContractViolation, Ran::Yes, message).with_detail(why)
        };
        Ok(Packed::for_step(&outcome, self.owner(&cx))
            .or_else(|why| Packed::new(&Err(too_large(why)), None))?)
    }
}

impl Steps {
    /// Progress that is lost costs nothing else.
    async fn signal(&self, cx: &ActivityContext, progress: Option<Event>) {
        if let Some(Ok(event)) = progress.map(|it| Packed::for_step(&it, None)) {
            (self.tell)(cx, event).await;
        }
    }

    fn owner<'a>(&self, cx: &'a ActivityContext) -> Option<&'a str> {
        self.settings.owner(cx.info().workflow_id.as_deref()?)
    }

    /// Tells Temporal that this worker is alive, which is also how it hears of a cancellation.
    async fn attend<T>(
        &self,
        cx: &ActivityContext,
        stop: &Cancellation,
        work: impl Future<Output = T>,
    ) -> Result<T, ActivityError> {
        let mut work = std::pin::pin!(work);
        loop {
            tokio::select! {
                done = &mut work => return Ok(done),
                () = tokio::time::sleep(self.heartbeat) => cx.record_heartbeat(()).await?,
                () = cx.cancelled() => break,
            }
        }
        stop.cancel();
        work.await;
        // The run itself may not be cancelled: Temporal also says this to a worker that it gave up on.
        Err(std::io::Error::other("the step was cut off").into())
    }
}
