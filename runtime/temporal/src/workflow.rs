//! A run is a chain of workflow executions under the run's id. Each takes a [`Leg`] and leaves one:
//! as its result when the run ends, and as the next one's input when the run begins to wait or the
//! history has grown long. So a client learns all that it needs from an execution's last event.
//!
//! Everything here must replay: see `tests/durable`.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    time::{Duration, UNIX_EPOCH},
};

use temporalio_common::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{
    ActivityOptions, ChildWorkflowOptions, ContinueAsNewOptions, LocalActivityOptions,
    SyncWorkflowContext, WorkflowCancellationToken, WorkflowContext, WorkflowContextView,
    WorkflowResult,
};
use toolwright::{
    CallError, ErrorCode, Event, EventKind, Limits, Output, Ran, RunErrorKind,
    engine::{self, Claim, Dispatch, Driven, Engine, Planned, RunState},
};

use crate::{
    Error,
    activities::Steps,
    error::causes,
    leg::{Entry, Leg},
    payload::{MOST_BESIDE_A_STORE, Packed},
};

/// How many workers may be lost in the middle of one step that can be repeated.
const ATTEMPTS: u32 = 10;
/// A step keeps its own time. Temporal's limit comes this much later, for one that cannot.
const SLACK: Duration = Duration::from_secs(30);
/// Temporal takes 4 MB of commands at once, and 2,000 pending activities.
const MOST_IN_FLIGHT: usize = 3_000_000;
const WEIGHT_OF_A_CALL: usize = 3_000;

tokio::task_local! {
    /// Of the worker's runtime. A workflow cannot be given anything but its input.
    pub static LISTENER: Option<engine::Listener>;
}

#[workflow]
pub struct Run {
    /// Whole while the run waits. While it runs, the loop has the run and this has its outline.
    leg: Result<Leg, RunErrorKind>,
    log: Vec<Entry>,
    /// The weight of the calls that have been sent off and have not come back.
    in_flight: usize,
}

#[workflow_methods]
impl Run {
    #[init]
    fn new(_cx: &WorkflowContextView, leg: Packed<Leg>) -> Self {
        Self { leg: leg.open().map_err(Into::into), log: Vec::new(), in_flight: 0 }
    }

    #[run(name = "toolwright.run")]
    pub async fn run(cx: &mut WorkflowContext<Self>) -> WorkflowResult<Packed<Leg>> {
        // Cancellation ends the wait too, and the loop then ends the run.
        let _ =
            cx.wait_condition(|now| !now.leg.as_ref().is_ok_and(|leg| leg.run.is_waiting())).await;
        let leg = cx.state_mut(|now| {
            let whole = now.leg.as_mut().map_err(|error| error.clone())?;
            let outline =
                Leg { run: whole.run.outline(), has_store: whole.has_store, ..Leg::default() };
            Ok(std::mem::replace(whole, outline))
        });
        let leg = match leg {
            Ok(leg) => Durable::drive(cx, leg).await,
            Err(unreadable) => return stall(cx, unreadable).await,
        };
        let goes_on = leg.error.is_none()
            && (leg.run.is_running() || leg.run.is_waiting() && !leg.run.is_child());
        match Packed::new(&leg, leg.owner()) {
            Ok(packed) if goes_on => {
                match cx.continue_as_new(packed, ContinueAsNewOptions::default())? {}
            }
            Ok(packed) => Ok(packed),
            Err(error) => {
                match Packed::new(&Leg { run: leg.run.abandoned(error), ..Leg::default() }, None) {
                    Ok(packed) => Ok(packed),
                    Err(error) => stall(cx, error).await,
                }
            }
        }
    }

    /// Updates are taken one at a time, so of two decisions one wins.
    #[update(name = "claim")]
    pub fn claim(
        &mut self,
        _cx: &mut SyncWorkflowContext<Self>,
        claim: Packed<Claim>,
    ) -> Result<Result<bool, RunErrorKind>, Box<dyn std::error::Error + Send + Sync>> {
        let claim = claim.open()?;
        Ok(self.leg.as_mut().map_err(|error| error.clone()).and_then(|leg| {
            if claim.sends() && !leg.run.is_waiting() {
                return Err(RunErrorKind::Busy);
            }
            leg.lacks_limits |= claim.lacks_limits();
            claim.apply(&mut leg.run)
        }))
    }

    #[signal(name = "progress")]
    pub fn progress(&mut self, _cx: &mut SyncWorkflowContext<Self>, event: Packed<Event>) {
        self.log.extend(event.open().map(|event| Entry::Event(event.into())));
    }

    #[query(name = "state")]
    pub fn state(
        &self,
        _cx: &WorkflowContextView,
    ) -> Result<Packed<Leg>, Box<dyn std::error::Error + Send + Sync>> {
        let leg = self.leg.as_ref().map_err(Clone::clone)?;
        Ok(Packed::new(leg, leg.owner())?)
    }

    /// As many entries from this one on as fit an answer.
    #[query(name = "log")]
    pub fn log(
        &self,
        _cx: &WorkflowContextView,
        from: usize,
    ) -> Result<Packed<Vec<Entry>>, Box<dyn std::error::Error + Send + Sync>> {
        let owner = self.leg.as_ref().ok().and_then(Leg::owner);
        let page =
            |most| Packed::new(&self.log.iter().skip(from).take(most).cloned().collect(), owner);
        Ok(page(512).or_else(|_| page(16)).or_else(|_| page(1))?)
    }
}

/// Fails the workflow's task and not the workflow, so that another build can take it up.
async fn stall<T>(cx: &WorkflowContext<Run>, error: RunErrorKind) -> T {
    cx.force_task_fail(error);
    std::future::pending().await
}

/// The agent loop's engine inside a workflow. It starts a child run as another [`Run`].
struct Durable<'a> {
    cx: &'a WorkflowContext<Run>,
    children: RefCell<BTreeMap<String, Leg>>,
    was_cancelled: bool,
    is_after_break: Cell<bool>,
    has_planned: Cell<bool>,
    lost_after: Duration,
    owner: Option<String>,
}

impl<'a> Durable<'a> {
    /// Takes a run as far as one execution does.
    async fn drive(cx: &'a WorkflowContext<Run>, leg: Leg) -> Leg {
        let Leg { mut run, children, within, mut lacks_limits, lost_after, has_store, .. } = leg;
        let engine = Self {
            cx,
            children: children.into(),
            was_cancelled: leg.is_cancelled,
            is_after_break: leg.is_after_break.into(),
            has_planned: false.into(),
            lost_after,
            owner: has_store.then(|| cx.workflow_id().into()),
        };
        let (start, mut result) = (engine.now(), Ok(()));
        if lacks_limits && !engine.is_cancelled() {
            result = engine.limits(&run).await.map(|limits| run.limits = limits);
            lacks_limits = result.is_err();
        }
        if result.is_ok() || engine.is_cancelled() {
            run.stop_waiting();
            (run, result) = engine::drive(&engine, run, within).await;
        }
        if run.is_session() {
            let kept = engine.keep(&run).await;
            result = result.and(kept);
        }
        let is_after_break = result.is_ok() && run.is_running();
        let left = within.saturating_sub(engine.now().saturating_sub(start));
        Leg {
            run,
            is_cancelled: engine.is_cancelled(),
            children: engine.children.into_inner(),
            error: result.err(),
            within: if is_after_break { left } else { Duration::MAX },
            lacks_limits,
            is_after_break,
            lost_after,
            has_store,
        }
    }

    /// Only a worker knows its agents, and they may differ when this is replayed.
    async fn limits(&self, run: &RunState) -> Result<Limits, RunErrorKind> {
        let options = LocalActivityOptions::builder().start_to_close_timeout(SLACK).build();
        let asked =
            self.cx.execute_local_activity(Steps::limits, Packed::new(&run.role(), None)?, options);
        asked.await.map_err(Error::request)?.open()?
    }

    /// A cancelled workflow must still do this, so its cancellation is not the activity's.
    async fn keep(&self, run: &RunState) -> Result<(), RunErrorKind> {
        let mut options = ActivityOptions::with_schedule_to_close_timeout(10 * SLACK).build();
        options.cancellation_token = Some(WorkflowCancellationToken::new());
        let keeping = self.cx.execute_activity(
            Steps::keep,
            Packed::new(run, self.owner.as_deref())?,
            options,
        );
        Ok(keeping.await.map_err(Error::request)?)
    }

    fn options(&self, within: Duration, attempts: u32) -> ActivityOptions {
        const DECADE: Duration = Duration::from_secs(10 * 365 * 24 * 60 * 60);
        let retries = RetryPolicy::builder().initial_interval(Duration::from_millis(200));
        ActivityOptions::with_start_to_close_timeout(within.min(DECADE) + SLACK)
            .heartbeat_timeout(self.lost_after)
            .retry_policy(retries.maximum_attempts(attempts).build())
            .build()
    }

    fn log(&self, entry: Entry) {
        self.cx.state_mut(|now| now.log.push(entry));
    }

    async fn in_child_workflow(&self, leg: &Leg) -> Result<Leg, RunErrorKind> {
        let id = &leg.run.id;
        let options = ChildWorkflowOptions::workflow_id(id.clone());
        let starting =
            self.cx.start_child_workflow(Run::run, Packed::new(leg, leg.owner())?, options);
        let child = starting.await.map_err(Error::request)?;
        self.log(Entry::ChildStarted { id: id.clone(), execution: child.run_id.clone() });
        let ended = child.result().await;
        self.log(Entry::ChildEnded { id: id.clone() });
        Ok(ended.map_err(|error| Error::Ended(causes(&error)))?.open()?)
    }
}

impl Engine for Durable<'_> {
    async fn plan(&self, run: &RunState, within: Duration) -> Result<Planned, RunErrorKind> {
        self.has_planned.set(true);
        let input = Packed::for_step(&(run.clone(), within), self.owner.as_deref())?;
        match self.cx.execute_activity(Steps::plan, input, self.options(within, ATTEMPTS)).await {
            Ok(output) => {
                let (planned, events) = output.open()?;
                events.into_iter().for_each(|event| self.log(Entry::Event(event.into())));
                planned
            }
            Err(_) if self.is_cancelled() => Err(RunErrorKind::Cancelled),
            Err(error) => Err(Error::request(error).into()),
        }
    }

    async fn call(&self, call: Dispatch) -> Result<Output, CallError> {
        let input = Packed::for_step(&call, self.owner.as_deref()).map_err(|why| {
            let message = "the call is too large to keep; send less";
            CallError::new(ErrorCode::InvalidArguments, Ran::No, message).with_detail(why)
        })?;
        let most = if self.owner.is_some() { MOST_BESIDE_A_STORE } else { usize::MAX };
        let weight = input.0.data.len().min(most) + WEIGHT_OF_A_CALL;
        let has_room = |now: &Run| now.in_flight + weight <= MOST_IN_FLIGHT;
        if self.cx.wait_condition(has_room).await.is_err() {
            return Err(engine::not_started());
        }
        self.cx.state_mut(|now| now.in_flight += weight);
        let options = self.options(call.within, if call.may_repeat() { ATTEMPTS } else { 1 });
        let ended = self.cx.execute_activity(Steps::call, input, options).await;
        self.cx.state_mut(|now| now.in_flight -= weight);
        let outcome = ended
            .map_err(|error| causes(&error))
            .and_then(|output| output.open().map_err(|e| causes(&e)));
        outcome.unwrap_or_else(|cause| {
            let code =
                if self.is_cancelled() { ErrorCode::Cancelled } else { ErrorCode::OutcomeUnknown };
            Err(engine::interrupted(code, cause))
        })
    }

    async fn child(&self, fresh: RunState, within: Duration) -> Driven {
        let mut leg = match self.children.borrow_mut().remove(&fresh.id) {
            Some(mut saved) => {
                saved.run.catch_up(&fresh);
                saved
            }
            None => Leg {
                run: fresh,
                lacks_limits: true,
                lost_after: self.lost_after,
                has_store: self.owner.is_some(),
                ..Leg::default()
            },
        };
        (leg.within, leg.is_cancelled) = (within, self.is_cancelled());
        // A child that may take no step only has to end, and a cancelled workflow can start none.
        let ended = match within.is_zero() || leg.is_cancelled {
            true => Box::pin(Durable::drive(self.cx, leg)).await,
            false => match self.in_child_workflow(&leg).await {
                Ok(ended) => ended,
                Err(error) => return (leg.run.lost(), Err(error)),
            },
        };
        let driven = (ended.run.clone(), ended.error.clone().map_or(Ok(()), Err));
        if ended.run.is_waiting() {
            self.children.borrow_mut().insert(ended.run.id.clone(), ended);
        }
        driven
    }

    /// The history is the record: a call is in it before any worker gets it.
    async fn save(&self, _: &mut RunState) -> Result<(), RunErrorKind> {
        Ok(())
    }

    fn now(&self) -> Duration {
        self.cx
            .workflow_time()
            .and_then(|now| now.duration_since(UNIX_EPOCH).ok())
            .unwrap_or_default()
    }

    fn new_id(&self) -> String {
        let [random @ .., _, _, _, _, _, _] = self.cx.random::<u128>().to_le_bytes();
        let millis = self.now().as_millis() as u64;
        uuid::Builder::from_unix_timestamp_millis(millis, &random).into_uuid().to_string()
    }

    fn is_cancelled(&self) -> bool {
        self.was_cancelled || self.cx.cancellation_token().is_cancelled()
    }

    fn wants_a_break(&self) -> bool {
        self.has_planned.get() && self.cx.continue_as_new_suggested() && !self.is_cancelled()
    }

    fn follows(&self, rule: &str) -> bool {
        self.cx.patched(rule)
    }

    fn emit(&self, run: &RunState, event: impl FnOnce() -> EventKind) {
        // To a follower, a break is no new start.
        if !self.is_after_break.take() {
            let mut event = run.event(event());
            event.time = UNIX_EPOCH + self.now();
            if let (false, Ok(Some(listener))) = (self.cx.is_replaying(), LISTENER.try_get()) {
                listener(event.clone());
            }
            self.log(Entry::Event(event.into()));
        }
    }
}
