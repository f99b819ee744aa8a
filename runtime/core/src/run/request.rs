//! What an application asks of a run, as plain data that any engine can carry out.

use std::{sync::Arc, time::Duration};

use super::{
    decisions,
    state::{Phase, RunState, Spent},
};
use crate::{Decision, Labels, Limits, Message, Policy, RunErrorKind};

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
    /// A session's next message, and its labels.
    pub(crate) sent: Option<(Message, Labels)>,
    pub(crate) settings: Settings,
    /// It is to go on only to end.
    pub cancels: bool,
}

impl Claim {
    /// Whether it brings a decision.
    pub fn decides(&self) -> bool {
        self.decision.is_some()
    }

    /// Whether it brings a message. Apply that to no run that is at work elsewhere.
    pub fn sends(&self) -> bool {
        self.sent.is_some()
    }

    /// Whether the run is then to get its agent's limits.
    pub fn lacks_limits(&self) -> bool {
        self.sends() && self.settings.limits.is_none()
    }

    /// Sets `run` running, and says so, unless it still waits or has ended.
    pub fn apply(&self, run: &mut RunState) -> Result<bool, RunErrorKind> {
        if run.parent.is_some() {
            return Err(RunErrorKind::UnknownRun);
        }
        if let Some(decision) = &self.decision {
            decisions::record(run, decision)?;
        }
        if let Some((message, labels)) = &self.sent {
            if run.batch.is_empty() {
                (run.decisions, run.remarks, run.server_data, run.has_acted) = Default::default();
            }
            (run.phase, run.spent, run.has_begun) = (Phase::Running, Spent::default(), false);
            // Leave to go on past an unknown outcome is for one turn.
            run.continue_after_unknown = false;
            Arc::make_mut(&mut run.labels).extend(labels.clone());
            run.queued.push(message.clone());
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
