//! A run is a chain of workflow executions under the run's id. Each takes a [`Leg`] and leaves one:
//! as its result when the run ends, and as the next one's input when the run begins to wait or the
//! history has grown long. So a client learns all that it needs from an execution's last event.

use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{
    ContinueAsNewOptions, SyncWorkflowContext, WorkflowContext, WorkflowContextView, WorkflowResult,
};
use toolwright::{Event, RunErrorKind, engine::Claim};

use crate::{
    engine::Durable,
    leg::{Entry, Leg},
    payload::Packed,
};

#[workflow]
pub struct Run {
    /// Whole while the run waits. While it runs, the loop has the run and this has its outline.
    pub leg: Result<Leg, RunErrorKind>,
    pub log: Vec<Entry>,
    /// The weight of the calls that have been sent off and have not come back.
    pub in_flight: usize,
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
