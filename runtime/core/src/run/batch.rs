//! Runs one turn's calls side by side, saving before any starts and after each ends.

use std::{future::poll_fn, pin::Pin, sync::Arc, task::Poll, time::Duration};

use super::{
    child,
    driver::Driver,
    engine::{Dispatch, Driven, Engine},
    queries,
    state::{Accepted, Parent, Phase, RunState, Stage},
};
use crate::{
    CallError, ErrorCode, EventKind, Output, Ran, RunErrorKind, ToolId,
    call::{created_at, denial, paging},
    catalog::Route,
};

enum Job {
    Tool(Dispatch),
    /// A call that may have taken effect before a crash, sent again to learn its outcome.
    Resend(Dispatch),
    Child(Box<RunState>, Duration),
}

enum Done {
    Tool(Result<Output, CallError>),
    Child(Box<Driven>),
}

async fn perform<E: Engine>(engine: &E, at: usize, job: Job) -> (usize, Done) {
    let done = match job {
        Job::Tool(call) => Done::Tool(engine.call(call).await),
        Job::Resend(call) => Done::Tool(engine.call(call).await.map_err(|error| match error.ran {
            // That this attempt did not run says nothing of the first.
            Ran::No => CallError::interrupted().with_detail(error),
            _ => error,
        })),
        Job::Child(fresh, within) => Done::Child(engine.child(*fresh, within).await.into()),
    };
    (at, done)
}

/// Waits until some of `running` are done, and takes those out. The combinators of the `futures`
/// crate would wake tasks in ways that a workflow engine cannot replay.
async fn some_done<F: Future>(running: &mut Vec<Pin<Box<F>>>) -> Vec<F::Output> {
    poll_fn(|cx| {
        let mut done = Vec::new();
        running
            .retain_mut(|job| job.as_mut().poll(cx).map(|output| done.push(output)).is_pending());
        if done.is_empty() { Poll::Pending } else { Poll::Ready(done) }
    })
    .await
}

impl<E: Engine> Driver<'_, E> {
    /// Runs every call that can run. Those left over wait for a decision.
    pub(super) async fn run_batch(&mut self) -> Result<(), RunErrorKind> {
        for at in 0..self.run.batch.len() {
            self.review(at).await;
        }
        if self.stop().is_some() || self.unsettled().is_some() {
            return Ok(());
        }
        let before: Vec<_> = self.run.batch.iter().map(|call| call.stage.clone()).collect();
        let jobs: Vec<_> = (0..before.len()).filter_map(|at| Some((at, self.begin(at)?))).collect();
        if jobs.is_empty() {
            return Ok(());
        }
        if let Err(error) = self.save().await {
            self.run.batch.iter_mut().zip(before).for_each(|(call, stage)| call.stage = stage);
            return Err(error);
        }
        for (at, _) in jobs.iter().filter(|(at, _)| !matches!(before[*at], Stage::Child(_))) {
            let call = &self.run.batch[*at];
            self.engine.emit(&self.run, || EventKind::CallStarted {
                call_id: call.id.clone(),
                tool: call.request.tool.clone(),
                arguments: call.shown_arguments(),
                hint: call.accepted.as_ref().and_then(|it| it.hint.clone()),
            });
        }
        self.perform_all(jobs).await
    }

    /// Ends the calls that a crash cut off, those that have not started and the child runs that
    /// still wait, since this run is about to end.
    pub(super) async fn abandon_batch(&mut self) -> Result<(), RunErrorKind> {
        for at in 0..self.run.batch.len() {
            let call = &self.run.batch[at];
            if matches!(call.stage, Stage::Started | Stage::Ready | Stage::NeedsApproval) {
                self.end(at, Stage::Ended(call.outcome()));
            }
        }
        let mut jobs = Vec::new();
        for (at, call) in self.run.batch.iter().enumerate() {
            if let (Stage::Child(_), Some(accepted)) = (&call.stage, &call.accepted) {
                jobs.extend(self.child_job(at, accepted, Duration::ZERO).map(|job| (at, job)));
            }
        }
        self.perform_all(jobs).await
    }

    async fn perform_all(&mut self, jobs: Vec<(usize, Job)>) -> Result<(), RunErrorKind> {
        let engine = self.engine;
        let mut running: Vec<_> =
            jobs.into_iter().map(|(at, job)| Box::pin(perform(engine, at, job))).collect();
        // A failed save does not cut calls short: that would only add unknown outcomes.
        let mut result = Ok(());
        self.began = Some(engine.now());
        while !running.is_empty() {
            for (at, done) in some_done(&mut running).await {
                match done {
                    Done::Tool(outcome) => self.returned(at, outcome),
                    Done::Child(driven) => result = result.and(self.child_returned(at, *driven)),
                }
            }
            if result.is_ok() {
                result = self.save().await;
            }
        }
        self.began = None;
        result
    }

    /// Applies to a call what has happened since it was saved: a crash, a decision, a new policy.
    async fn review(&mut self, at: usize) {
        let call = &self.run.batch[at];
        let remark = self.run.remarks.get(&call.id).cloned().unwrap_or_default();
        if let (Stage::NeedsApproval, Some(&approved)) =
            (&call.stage, self.run.decisions.get(&call.id))
        {
            let (call_id, tool) = (call.id.clone(), call.request.tool.clone());
            self.engine.emit(&self.run, || EventKind::Decided {
                call_id,
                tool,
                approved,
                reason: remark.reason,
                by: remark.by,
            });
        }
        let call = &mut self.run.batch[at];
        let Some(accepted) = call.accepted.clone() else { return };
        let is_permitted = accepted.offer.is_permitted(&self.run.policy);
        match (&call.stage, self.run.decisions.get(&call.id)) {
            (Stage::Started, _) if !accepted.may_repeat() || !is_permitted => {
                return self.end(at, Stage::Ended(Err(CallError::interrupted())));
            }
            (Stage::NeedsApproval, Some(false)) => {
                let offer = accepted.offer.clone();
                let word = move || {
                    denial(&offer.spec, offer.confirmation.as_ref(), accepted.real_arguments())
                };
                let denial = self.engine.compute(word).await;
                return self.end(at, Stage::Denied(denial));
            }
            (Stage::NeedsApproval, Some(true)) => {
                let answer = remark.result.or(accepted.answer.clone());
                call.accepted = Some(Accepted { answer, ..(*accepted).clone() }.into());
                call.stage = Stage::Ready;
            }
            _ => {}
        }
        let is_unstarted = matches!(call.stage, Stage::Ready | Stage::NeedsApproval);
        if is_unstarted && !is_permitted {
            let refusal = not_permitted(&call.request.tool);
            self.end(at, Stage::Ended(Err(refusal)));
        }
    }

    /// Marks a call as started, if it can start or its child can go on.
    fn begin(&mut self, at: usize) -> Option<Job> {
        let left = self.tick();
        let run = &mut self.run;
        let call = &mut run.batch[at];
        let accepted = call.accepted.clone()?;
        let (tool, is_agent) =
            (&accepted.offer.spec, matches!(accepted.offer.route, Route::Agent { .. }));
        match &call.stage {
            Stage::Ready if is_agent => run.children.push(call.id.clone()),
            Stage::Ready | Stage::Started => {
                let acts = !accepted.is_idempotent() && accepted.answer.is_none();
                let was_sent = matches!(call.stage, Stage::Started);
                let job = if acts && was_sent { Job::Resend } else { Job::Tool };
                if !was_sent
                    && matches!(accepted.offer.route, Route::Registry { runs_once: true, .. })
                {
                    call.sent_as = Some(self.engine.new_id()).filter(|now| has_aged(&call.id, now));
                }
                call.stage = Stage::Started;
                run.has_acted |= acts;
                return Some(job(Dispatch {
                    run_id: run.id.clone(),
                    parent_run_id: run.parent.as_ref().map(|it| it.run_id.clone()),
                    agent: run.agent.clone(),
                    call_id: call.sent_as.as_ref().unwrap_or(&call.id).clone(),
                    labels: run.labels.clone(),
                    policy: run.policy.clone(),
                    within: tool.timeout().unwrap_or(run.limits.tool_timeout).min(left),
                    accepted,
                }));
            }
            Stage::Child(waits_on)
                if waits_on.is_empty()
                    || waits_on
                        .iter()
                        .any(|approval| run.decisions.contains_key(&approval.call_id)) => {}
            _ => return None,
        }
        call.stage = Stage::Child(Vec::new());
        self.child_job(at, &accepted, left)
    }

    fn child_job(&self, at: usize, accepted: &Accepted, within: Duration) -> Option<Job> {
        let Route::Agent { agent, delegation } = &accepted.offer.route else { return None };
        let (run, tool) = (&self.run, &accepted.offer.spec);
        let (run_id, root_id) = (run.id.clone(), run.root_id().into());
        let accepted_calls = run
            .batch
            .iter()
            .filter_map(|call| call.accepted.as_ref().filter(|_| !call.has_ended()));
        let children = accepted_calls.filter(|it| matches!(it.offer.route, Route::Agent { .. }));
        let fresh = RunState {
            id: run.batch[at].id.clone(),
            agent: agent.clone(),
            parent: Some(Parent { run_id, root_id, depth: run.depth() + 1 }),
            answers: Some(tool.clone()),
            delegation: delegation.clone(),
            labels: Arc::clone(&run.labels),
            policy: run.policy.denials().into(),
            continue_after_unknown: run.continue_after_unknown,
            decisions: run.decisions.clone(),
            remarks: run.remarks.clone(),
            token_share: run.tokens_left().map(|left| left / children.count().max(1) as u64),
            messages: vec![child::task(tool, &accepted.arguments)],
            ..RunState::default()
        };
        Some(Job::Child(fresh.into(), within))
    }

    fn returned(&mut self, at: usize, outcome: Result<Output, CallError>) {
        let (messages, accepted) = (&self.run.messages, self.run.batch[at].accepted.as_deref());
        let has_had =
            |cursor: &str| accepted.is_some_and(|it| queries::has_had(messages, it, cursor));
        let outcome = outcome.and_then(|output| paging::advanced(output, has_had));
        self.end(at, Stage::Ended(outcome));
    }

    fn child_returned(&mut self, at: usize, (run, result): Driven) -> Result<(), RunErrorKind> {
        let outcome = match (result, &run.phase) {
            (Err(error @ RunErrorKind::Checkpoint(_)), _) => return Err(error),
            (Err(error), _) => Err(child::failure(&run.agent, run.has_acted, &error)),
            (_, Phase::Failed(error)) => Err(child::failure(&run.agent, run.has_acted, error)),
            (_, Phase::Finished(status)) => Ok(child::output(status)),
            (_, Phase::Running | Phase::Waiting) => {
                self.run.batch[at].stage = Stage::Child(run.approvals());
                return Ok(());
            }
        };
        self.run.has_acted |= run.has_acted;
        self.run.spent.usage += run.spent.usage;
        self.run.server_data.extend(run.server_data);
        self.end(at, Stage::Ended(outcome));
        Ok(())
    }

    pub(super) fn end(&mut self, at: usize, stage: Stage) {
        self.run.batch[at].stage = stage;
        let call = &self.run.batch[at];
        self.engine.emit(&self.run, || EventKind::CallEnded {
            call_id: call.id.clone(),
            tool: call.request.tool.clone(),
            arguments: call.shown_arguments(),
            outcome: call.shown_outcome(),
            duration: self
                .began
                .map(|began| self.engine.now().saturating_sub(began))
                .unwrap_or_default(),
        });
    }
}

/// A registry refuses an id that is older than its records, and an approval can take days.
fn has_aged(id: &str, fresh: &str) -> bool {
    const TEN_MINUTES: u64 = 600_000;
    let millis = |id| uuid::Uuid::try_parse(id).map_or(0, |id| created_at(&id));
    millis(fresh) > millis(id) + TEN_MINUTES
}

pub(crate) fn not_permitted(tool: &ToolId) -> CallError {
    CallError::refused(ErrorCode::NotPermitted, format!("{tool} is not permitted in this run"))
}
