//! Agents joined to their planners, tools and store.

mod accept;
mod builder;
mod client;
mod dispatch;
mod exported;
pub(crate) mod local;
mod offers;
mod planning;
mod shared;
mod sources;
mod start;
mod working;

pub use builder::RuntimeBuilder;
pub use client::{AgentClient, Session};
use exported::Exported;
pub use shared::Runtime;
pub use start::Run;
use start::{Begin, as_text};

use crate::{
    Approval, Cancellation, Decision, Executor, Message, RunErrorKind, checkpoint::CheckpointError,
    saving,
};

impl Runtime {
    /// Starts setting one up.
    pub fn builder() -> RuntimeBuilder {
        RuntimeBuilder::default()
    }

    /// A new run of an agent on a user's message. Await it to run it.
    pub fn run(&self, agent: &str, message: impl Into<String>) -> Run {
        Run::new(
            self,
            Begin::New { agent: agent.into(), message: Message::user(message), answers: None },
            as_text,
        )
    }

    /// Carries on a saved run whose process died or whose planner failed. A run that waits or
    /// has ended gives its outcome again. If the run is still alive elsewhere, that copy stops.
    pub fn resume(&self, run_id: &str) -> Run {
        Run::new(self, Begin::Saved(None), as_text).id(run_id)
    }

    /// Carries on a waiting run with a person's decision.
    pub fn decide(&self, decision: Decision) -> Run {
        let run_id = decision.approval.run_id.clone();
        Run::new(self, Begin::Saved(Some(Box::new(decision))), as_text).id(run_id)
    }

    /// Runs the tools that an agent exports, for a generated client stub to call.
    pub fn exported(&self, agent: &str) -> impl Executor + use<> {
        Exported { runtime: self.clone(), agent: agent.into() }
    }

    /// The calls that a saved run waits on.
    pub async fn approvals(&self, run_id: &str) -> Result<Vec<Approval>, RunErrorKind> {
        if let Some(host) = &self.0.host {
            return host.approvals(run_id).await;
        }
        let run = saving::load(&*self.0.store, run_id).await?;
        Ok(run.ok_or(RunErrorKind::UnknownRun)?.approvals())
    }

    /// The ids of the runs that wait, those of sessions too.
    pub async fn waiting(&self) -> Result<Vec<String>, RunErrorKind> {
        match &self.0.host {
            Some(host) => host.waiting().await,
            None => Ok(saving::waiting(&*self.0.store).await?),
        }
    }

    /// An external tool's type can be stricter than the schema that its run checks an answer by.
    fn check_answer(
        &self,
        Decision { approval, remark, .. }: &Decision,
    ) -> Result<(), RunErrorKind> {
        let services =
            self.0.agents.values().filter_map(|it| it.services.get(approval.tool.toolset()));
        let mut tools = services.filter_map(|service| service.spec().tool(approval.tool.name()));
        let known =
            tools.find(|it| it.fingerprint() == approval.fingerprint).zip(remark.result.as_ref());
        let verdict = known.map_or(Ok(()), |(tool, result)| tool.check_written_result(result));
        verdict.map_err(|why| RunErrorKind::InvalidAnswer(why.to_string()))
    }

    /// Ends a run that is saved or at work, without starting anything more, and gives its history.
    ///
    /// Its handlers are signalled if they run in this process or on Temporal. To stop a run from the
    /// task that awaits it, use [`Run::cancellation`].
    pub async fn cancel(&self, run_id: &str) -> Result<Vec<Message>, RunErrorKind> {
        let (stopped, cancellation) = (self.0.working.stop(run_id).await, Cancellation::new());
        cancellation.cancel();
        match self.resume(run_id).cancellation(cancellation).await {
            Ok(outcome) => Ok(outcome.messages),
            Err(error) if matches!(error.kind, RunErrorKind::Cancelled) => Ok(error.run.messages),
            // Without a store, nothing is left of a run that has ended.
            Err(error) => stopped.unwrap_or(Err(error.kind)),
        }
    }

    /// Deletes the checkpoints of a run and of its child runs.
    pub async fn forget(&self, run_id: &str) -> Result<(), CheckpointError> {
        match &self.0.host {
            Some(host) => Ok(host.forget(run_id).await?),
            None => saving::forget(&*self.0.store, run_id).await,
        }
    }
}
