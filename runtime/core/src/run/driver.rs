//! Plan, run the batch, look at how it went, and plan again.

use std::{sync::Arc, time::Duration};

use super::{
    child, decisions,
    engine::{Driven, Engine, Planned},
    large, queries,
    state::{Accepted, Call, MAX_NESTING, Phase, RunState, Stage},
};
use crate::{
    CallError, ErrorCode, EventKind, Message, RunErrorKind, ServerData, Status, ToolResult,
    call::check_output_here, catalog::Route, contract::Control,
};

/// Takes a run as far as it goes. `within` is what its parent has left.
pub async fn drive<E: Engine>(engine: &E, run: RunState, within: Duration) -> Driven {
    let allowed = run.limits.time_budget.min(run.spent.time.saturating_add(within));
    let mut driver = Driver { engine, last_tick: engine.now(), allowed, run, began: None };
    let result = driver.go().await;
    let run = driver.run;
    if result.is_ok() && run.is_running() {
        return (run, result);
    }
    engine.emit(&run, || match (&result, &run.phase) {
        (Err(error), _) | (_, Phase::Failed(error)) => {
            EventKind::Ended { error: Some(error.to_string()) }
        }
        (_, Phase::Waiting) => EventKind::Waiting { approvals: run.approvals() },
        _ => EventKind::Ended { error: None },
    });
    (run, result)
}

pub(super) struct Driver<'a, E> {
    pub engine: &'a E,
    pub run: RunState,
    /// When the calls that are running began.
    pub began: Option<Duration>,
    allowed: Duration,
    last_tick: Duration,
}

impl<E: Engine> Driver<'_, E> {
    async fn go(&mut self) -> Result<(), RunErrorKind> {
        let resumed = std::mem::replace(&mut self.run.has_begun, true);
        self.engine.emit(&self.run, || EventKind::Started { resumed });
        while self.goes_on() {
            self.run.phase = match self.run.batch.is_empty() {
                true if self.engine.wants_a_break() => break,
                true => self.plan().await?,
                false => self.work().await?,
            };
        }
        self.save().await
    }

    /// A session's new message follows the results of the calls that were open.
    fn goes_on(&mut self) -> bool {
        let run = &mut self.run;
        if run.batch.is_empty() && !run.queued.is_empty() {
            run.messages.append(&mut run.queued);
            if !matches!(run.phase, Phase::Failed(_)) {
                run.phase = Phase::Running;
            }
        }
        run.is_running()
    }

    /// The time that the run has left.
    pub(super) fn tick(&mut self) -> Duration {
        let now = self.engine.now();
        self.run.spent.time =
            self.run.spent.time.saturating_add(now.saturating_sub(self.last_tick));
        self.last_tick = now;
        self.allowed.saturating_sub(self.run.spent.time)
    }

    pub(super) async fn save(&mut self) -> Result<(), RunErrorKind> {
        self.tick();
        self.engine.save(&mut self.run).await
    }

    /// Why nothing more may start.
    pub(super) fn stop(&mut self) -> Option<RunErrorKind> {
        let is_out_of_time = self.tick().is_zero();
        let cancelled = self.engine.is_cancelled().then_some(RunErrorKind::Cancelled);
        cancelled.or(is_out_of_time.then_some(RunErrorKind::TimeBudget))
    }

    async fn plan(&mut self) -> Result<Phase, RunErrorKind> {
        let is_spent = self.run.tokens_left() == Some(0);
        if let Some(stop) = self.stop().or(is_spent.then_some(RunErrorKind::TokenBudget)) {
            return Ok(Phase::Failed(stop));
        }
        let within = self.tick();
        let Planned { turn, verdicts, ids, was_last, fault } =
            match self.engine.plan(&self.run, within).await {
                Ok(planned) => planned,
                Err(stop @ (RunErrorKind::Cancelled | RunErrorKind::TimeBudget)) => {
                    return Ok(Phase::Failed(stop));
                }
                Err(error) => return Err(error),
            };
        self.run.spent.usage += turn.usage;
        self.engine
            .emit(&self.run, || EventKind::Planned { calls: turn.calls.len(), usage: turn.usage });
        let (requests, text) = (turn.calls.clone(), turn.text.clone());
        self.run.messages.push(Message::Assistant(turn));
        if requests.is_empty() {
            return Ok(match fault {
                Some(fault) => self.correct(fault),
                None => self.finish(Status::Answered(text)).await,
            });
        }
        let mut ids = ids.into_iter();
        for (request, verdict) in requests.into_iter().zip(verdicts) {
            let id = ids.next().unwrap_or_else(|| self.engine.new_id());
            self.run.batch.push(Call {
                id,
                sent_as: None,
                request,
                accepted: None,
                stage: Stage::Ready,
            });
            let at = self.run.batch.len() - 1;
            match verdict.and_then(|accepted| self.spend(accepted)) {
                Ok(accepted) => {
                    if accepted.prompt.is_some() {
                        self.run.batch[at].stage = Stage::NeedsApproval;
                    }
                    self.run.batch[at].accepted = Some(Arc::new(accepted));
                }
                Err(refusal) => self.end(at, Stage::Ended(Err(refusal))),
            }
        }
        if was_last && self.run.batch.iter().all(over_limit) {
            self.settle();
            return Ok(Phase::Failed(RunErrorKind::CallLimit));
        }
        Ok(Phase::Running)
    }

    fn spend(&mut self, accepted: Accepted) -> Result<Accepted, CallError> {
        let refused = |why: &str| Err(CallError::refused(ErrorCode::LimitReached, why));
        if matches!(accepted.offer.route, Route::Agent { .. }) && self.run.depth() >= MAX_NESTING {
            return refused("agents are nested as deep as they may be; answer without this one");
        }
        let RunState { spent, limits, .. } = &mut self.run;
        let (made, most) = match accepted.offer.spec.contract().control {
            Some(Control::EndsRun) => return Ok(accepted),
            Some(_) => (&mut spent.control_calls, limits.max_control_calls),
            None => (&mut spent.calls, limits.max_tool_calls),
        };
        if *made >= most {
            return refused("this run's calls are spent; answer with what you have");
        }
        *made += 1;
        Ok(accepted)
    }

    async fn work(&mut self) -> Result<Phase, RunErrorKind> {
        let is_overtaken = !self.run.queued.is_empty();
        if is_overtaken {
            decisions::decline_all(&mut self.run);
        }
        self.run_batch().await?;
        let stop = self.stop();
        let unsettled = self.unsettled();
        // Nobody is asked to approve more while an earlier effect is in doubt.
        if stop.is_none() && unsettled.is_none() && !self.run.batch.iter().all(Call::has_ended) {
            return Ok(if is_overtaken { Phase::Running } else { Phase::Waiting });
        }
        self.abandon_batch().await?;
        let unsettled = unsettled.or_else(|| self.unsettled());
        // An application may well retry a run that was only slow, so doubt is reported first.
        let stop =
            stop.filter(|stop| unsettled.is_none() || matches!(stop, RunErrorKind::Cancelled));
        let (ending, failure) = self.settle();
        Ok(match (stop.or(unsettled), ending, failure) {
            (Some(stop), ..) => Phase::Failed(stop),
            (_, Some(status), _) => self.finish(status).await,
            (.., Some(last)) => self.count_failure(last),
            _ => {
                self.run.spent.failed_steps = 0;
                Phase::Running
            }
        })
    }

    /// The first call after which the model must not simply try again.
    pub(super) fn unsettled(&self) -> Option<RunErrorKind> {
        self.run.batch.iter().filter(|_| !self.run.continue_after_unknown).find_map(|call| {
            let (Stage::Ended(Err(error)), Some(accepted)) = (&call.stage, &call.accepted) else {
                return None;
            };
            // An exported tool's promise of idempotence does not cover what its agent called.
            let is_from_below = matches!(accepted.offer.route, Route::Agent { .. })
                && error.ran == crate::Ran::Unknown;
            let is_harmless = accepted.is_idempotent() && !is_from_below;
            (error.is_unsettled() && !is_harmless).then(|| RunErrorKind::OutcomeUnknown {
                tool: call.request.tool.clone(),
                call_id: call.id.clone(),
                error: error.clone().into(),
            })
        })
    }

    /// Moves the batch into the history. Gives the ending if a tool ended the run, and the last
    /// failure if nothing else succeeded.
    fn settle(&mut self) -> (Option<Status>, Option<CallError>) {
        let (mut ending, mut failure, mut any_succeeded) = (None, None, false);
        let all_ran = self.run.batch.iter().all(|call| matches!(call.stage, Stage::Ended(Ok(_))));
        let first = self.run.messages.len();
        for call in std::mem::take(&mut self.run.batch) {
            let outcome = call.outcome();
            let value = outcome.as_ref().map(|output| output.value.clone()).map_err(Clone::clone);
            let mut result = ToolResult::new(&call.request, value);
            let record = |run: &RunState, cursor| {
                queries::record(&run.messages, call.accepted.as_deref()?, cursor)
            };
            match outcome {
                _ if matches!(call.stage, Stage::Denied(_)) => any_succeeded = true,
                Ok(output) => {
                    (result.page, result.parts) = (output.page, output.parts);
                    let cursor = result.page.as_mut().and_then(|page| page.next_cursor.take());
                    result.query = record(&self.run, cursor);
                    let (call_id, tool) = (call.id.clone(), call.request.tool.clone());
                    let control =
                        call.accepted.as_ref().and_then(|a| a.offer.spec.contract().control);
                    any_succeeded |= control != Some(Control::EndsRun);
                    if control == Some(Control::EndsRun) {
                        let (tool, result) = (tool.clone(), output.value);
                        ending.get_or_insert(Status::EndedByTool { tool, result });
                    }
                    let result_id = result.id.clone();
                    let data = output.server_data.map(|data| ServerData {
                        call_id,
                        result_id,
                        tool,
                        data,
                    });
                    self.run.server_data.extend(data);
                }
                Err(error) => {
                    // A query whose pages cannot be trusted is closed. Any other can be retried.
                    if error.code == ErrorCode::ContractViolation {
                        result.query = record(&self.run, None);
                    }
                    failure = Some(error);
                }
            }
            decisions::add_reason(&self.run, &call.id, &mut result);
            self.run.messages.push(Message::Tool(result.into()));
        }
        large::cut(&mut self.run.messages, first, &self.run.limits);
        // The planner wrote its last word before it knew that another call would fail.
        let ending =
            ending.filter(|_| all_ran || !self.engine.follows("no-ending-beside-a-failure"));
        (ending, failure.filter(|_| !any_succeeded))
    }

    fn count_failure(&mut self, last: CallError) -> Phase {
        self.run.spent.failed_steps += 1;
        match self.run.spent.failed_steps >= self.run.limits.max_consecutive_failures {
            true => Phase::Failed(RunErrorKind::TooManyFailures { last: last.into() }),
            false => Phase::Running,
        }
    }

    /// A child's answer must be the result that its tool promised, and may be corrected.
    async fn finish(&mut self, status: Status) -> Phase {
        let Some(tool) = self.run.answers.clone() else { return Phase::Finished(status) };
        let result = child::output(&status).value;
        match self.engine.compute(move || check_output_here(&tool, &result)).await {
            Ok(()) => Phase::Finished(status),
            Err(error) => self.correct(error),
        }
    }

    fn correct(&mut self, error: CallError) -> Phase {
        let faults = toolwright_contract::Violations(error.violations.clone());
        let advice = "Answer again with nothing but JSON that fits the result schema.";
        self.run
            .messages
            .push(Message::user(format!("That is not a valid result: {faults}. {advice}")));
        self.count_failure(error)
    }
}

fn over_limit(call: &Call) -> bool {
    let is_over = |code| matches!(code, ErrorCode::LimitReached | ErrorCode::UnknownTool);
    matches!(&call.stage, Stage::Ended(Err(error)) if is_over(error.code))
}
