//! What all runs of one runtime share.

use std::{collections::HashMap, fmt, sync::Arc};

use super::{sources::Sources, working::Working};
use crate::{
    Agent, Limits, Planner, Ranker, RunErrorKind, Service, ToolSpec,
    call::{Layers, Values},
    checkpoint::Store,
    registry::Registry,
    run::{Host, Listener, Role},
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
    pub layers: Layers,
    pub listener: Option<Listener>,
    pub working: Working,
}

/// From a configuration's reference to its instructions.
pub(super) type Configure = Box<dyn Fn(&str) -> Option<String> + Send + Sync>;

pub(crate) struct Registered {
    pub definition: Agent,
    pub planner: Box<dyn Planner>,
    /// Each inside the runtime's layers.
    pub services: HashMap<String, Service>,
    pub sources: Sources,
}

impl Runtime {
    /// The limits of a new run, if this runtime has its agent as it is called for.
    pub(crate) fn limits(&self, role: &Role) -> Result<Limits, RunErrorKind> {
        let agent = &self.agent(&role.agent)?.definition;
        if let Some(delegation) = &role.delegation {
            self.configured(&role.agent, &delegation.configuration)?;
        } else if role.answers.as_ref().is_some_and(|tool| !agent.answers(tool)) {
            return Err(RunErrorKind::ExportChanged(agent.name.clone()));
        }
        let own = role.answers.as_ref().and_then(ToolSpec::timeout);
        let time_budget =
            own.map_or(agent.limits.time_budget, |own| own.min(agent.limits.time_budget));
        Ok(Limits { time_budget, ..agent.limits })
    }

    /// Where sessions are.
    pub(crate) fn session_store(&self) -> Result<Arc<dyn Store>, RunErrorKind> {
        let own = || Some(self.0.store.clone());
        self.0.host.as_ref().map_or_else(own, |host| host.store()).ok_or(RunErrorKind::NoStore)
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
