//! What an application asks of a run, as plain data that any engine can carry out.

use std::{sync::Arc, time::Duration};

use super::state::{Phase, RunState};
use crate::{Decision, Limits, Policy, RunErrorKind};

/// What replaces the agent's or the saved run's own.
#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub instructions: Option<String>,
    pub policy: Option<Arc<Policy>>,
    pub limits: Option<Limits>,
    pub continue_after_unknown: bool,
}

impl Settings {
    pub(crate) fn apply(&self, run: &mut RunState) {
        run.instructions = self.instructions.clone().or(run.instructions.take());
        run.policy = self.policy.as_ref().unwrap_or(&run.policy).clone();
        run.limits = self.limits.unwrap_or(run.limits);
        run.continue_after_unknown |= self.continue_after_unknown;
    }
}

/// What an application asks of a run.
pub enum Request {
    /// Start one.
    New {
        /// The run, with its first message.
        run: Box<RunState>,
        /// The run is to have its agent's limits, and does not have them yet.
        lacks_limits: bool,
        /// The caller's own time.
        within: Duration,
    },
    /// Go on with one.
    Saved {
        /// The run.
        id: String,
        /// How to go on.
        claim: Box<Claim>,
    },
}

/// A request that a saved run go on.
#[derive(Clone)]
pub struct Claim {
    pub(crate) decision: Option<Decision>,
    pub(crate) settings: Settings,
    /// It is to go on only to end.
    pub cancels: bool,
}

impl Claim {
    /// Whether it brings a decision.
    pub fn decides(&self) -> bool {
        self.decision.is_some()
    }

    /// Sets `run` running, and says so, unless it still waits or has ended.
    pub fn apply(&self, run: &mut RunState) -> Result<bool, RunErrorKind> {
        if run.parent.is_some() {
            return Err(RunErrorKind::UnknownRun);
        }
        if let Some(decision) = &self.decision {
            record(run, decision)?;
        }
        let goes_on = match &run.phase {
            Phase::Running => true,
            Phase::Waiting => self.decides() || self.cancels,
            Phase::Failed(RunErrorKind::OutcomeUnknown { .. }) => {
                self.settings.continue_after_unknown
            }
            Phase::Finished(_) | Phase::Failed(_) => false,
        };
        if goes_on {
            run.phase = Phase::Running;
            self.settings.apply(run);
        }
        Ok(goes_on)
    }
}

fn record(run: &mut RunState, decision: &Decision) -> Result<(), RunErrorKind> {
    let call_id = &decision.approval.call_id;
    if run.decisions.contains_key(call_id) {
        return Err(RunErrorKind::AlreadyDecided);
    }
    if matches!(run.phase, Phase::Running) {
        return Err(RunErrorKind::Busy);
    }
    if !run.approvals().contains(&decision.approval) {
        return Err(RunErrorKind::NotWaiting);
    }
    run.decisions.insert(call_id.clone(), decision.approved);
    Ok(())
}
