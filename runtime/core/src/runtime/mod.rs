//! Agents joined to their planners, tools and store.

mod builder;
mod offers;
mod sources;

use std::{collections::HashMap, fmt, sync::Arc};

pub use builder::RuntimeBuilder;
pub(crate) use sources::Sources;

use crate::{
    Agent, Approval, Cancellation, Decision, Executor, Message, Planner, Ranker, Run, RunErrorKind,
    Service,
    call::Values,
    checkpoint::{self, CheckpointError, Store},
    registry::Registry,
    run::{Begin, Exported, remote::Host},
};

/// Runs agents, in this process unless it was given another engine. A clone is cheap.
#[derive(Clone)]
pub struct Runtime(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub agents: HashMap<String, Registered>,
    pub registries: HashMap<String, Arc<dyn Registry>>,
    /// The agents that may answer published agents' calls.
    pub executors: HashMap<String, Configure>,
    pub store: Arc<dyn Store>,
    /// The application chose the store. Otherwise only runs that wait are saved, until they end.
    pub is_durable: bool,
    /// Where runs go, if not to this process.
    pub host: Option<Box<dyn Host>>,
    pub ranker: Option<Arc<dyn Ranker>>,
    pub values: Values,
}

/// From a configuration's reference to its instructions.
type Configure = Box<dyn Fn(&str) -> Option<String> + Send + Sync>;

pub(crate) struct Registered {
    pub definition: Agent,
    pub planner: Box<dyn Planner>,
    pub services: HashMap<String, Service>,
    pub sources: Sources,
}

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

    /// The instructions that an executor has for a configuration.
    pub(crate) fn configured(
        &self,
        executor: &str,
        configuration: &str,
    ) -> Result<String, RunErrorKind> {
        self.0.executors.get(executor).and_then(|configure| configure(configuration)).ok_or_else(
            || {
                let (executor, configuration) = (executor.into(), configuration.into());
                RunErrorKind::UnknownConfiguration { executor, configuration }
            },
        )
    }

    pub(crate) fn agent(&self, name: &str) -> Result<&Registered, RunErrorKind> {
        self.0.agents.get(name).ok_or_else(|| RunErrorKind::UnknownAgent(name.into()))
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runtime").field("agents", &self.0.agents.keys()).finish_non_exhaustive()
    }
}
