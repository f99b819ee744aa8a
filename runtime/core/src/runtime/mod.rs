//! Agents joined to their planners, tools and store.

mod accept;
mod builder;
mod dispatch;
mod exported;
pub(crate) mod local;
mod offers;
mod planning;
mod shared;
mod sources;
mod start;

pub use builder::RuntimeBuilder;
use exported::Exported;
pub use shared::Runtime;
use start::Begin;
pub use start::Run;

use crate::{
    Approval, Cancellation, Decision, Executor, Message, RunErrorKind,
    checkpoint::{self, CheckpointError},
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
        )
    }

    /// Carries on a saved run whose process died or whose planner failed. A run that waits or
    /// has ended gives its outcome again. If the run is still alive elsewhere, that copy stops.
    pub fn resume(&self, run_id: &str) -> Run {
        Run::new(self, Begin::Saved(None)).id(run_id)
    }

    /// Carries on a waiting run with a person's decision.
    pub fn decide(&self, decision: Decision) -> Run {
        let run_id = decision.approval.run_id.clone();
        Run::new(self, Begin::Saved(Some(Box::new(decision)))).id(run_id)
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
        let run = checkpoint::load(&*self.0.store, run_id).await?;
        Ok(run.ok_or(RunErrorKind::UnknownRun)?.approvals())
    }

    /// Ends a saved run without running anything more, and gives its history.
    pub async fn cancel(&self, run_id: &str) -> Result<Vec<Message>, RunErrorKind> {
        let cancellation = Cancellation::new();
        cancellation.cancel();
        match self.resume(run_id).cancellation(cancellation).await {
            Ok(outcome) => Ok(outcome.messages),
            Err(error) if matches!(error.kind, RunErrorKind::Cancelled) => Ok(error.run.messages),
            Err(error) => Err(error.kind),
        }
    }

    /// Deletes the checkpoints of a run and of its child runs.
    pub async fn forget(&self, run_id: &str) -> Result<(), CheckpointError> {
        match &self.0.host {
            Some(host) => Ok(host.forget(run_id).await?),
            None => checkpoint::forget(&*self.0.store, run_id).await,
        }
    }
}
