//! Collects agents, and checks that they fit together before anything runs.

use std::{any::Any, collections::HashMap, fmt, sync::Arc};

use toolwright_contract::selection;

use super::{
    offers::{check_selection, offers},
    shared::{Configure, Registered, Runtime, Shared},
    sources::{Chooser, Sources},
};
use crate::{
    Agent, BoxError, Event, Labels, Layer, Planner, Ranker, RegisterError, Service, ToolsetSpec,
    Use,
    agent::Source,
    call::{Layers, Values},
    catalog::Route,
    checkpoint::{MemoryStore, Store},
    discovery,
    registry::{Registry, Scope},
    run::{Host, Listener, also},
};

/// Sets up a [`Runtime`].
#[derive(Default)]
pub struct RuntimeBuilder {
    agents: HashMap<String, Registered>,
    /// Each exported toolset, with the agent that answers it.
    exports: HashMap<String, (String, ToolsetSpec)>,
    registries: HashMap<String, Arc<dyn Registry>>,
    scopes: HashMap<String, Chooser>,
    executors: HashMap<String, Configure>,
    store: Option<Arc<dyn Store>>,
    host: Option<Box<dyn Host>>,
    ranker: Option<Arc<dyn Ranker>>,
    values: Values,
    layers: Layers,
    listener: Option<Listener>,
}

impl fmt::Debug for RuntimeBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RuntimeBuilder")
            .field("agents", &self.agents.keys())
            .field("registries", &self.registries.keys())
            .finish_non_exhaustive()
    }
}

impl RuntimeBuilder {
    /// Saves every run here as it goes, until it is [forgotten](Runtime::forget). Without a store,
    /// only runs that wait are saved, in memory, until they end.
    #[must_use]
    pub fn checkpoints(self, store: impl Store) -> Self {
        Self { store: Some(Arc::new(store)), ..self }
    }

    /// Hands every run to another engine, such as `toolwright_temporal::Temporal`, which keeps
    /// them too: a checkpoint store is then not used. See [`engine`](crate::engine).
    #[must_use]
    pub fn engine(self, engine: impl Host) -> Self {
        Self { host: Some(Box::new(engine)), ..self }
    }

    /// Wraps every call of every run in a layer, inside those that were added before it and outside
    /// a service's own.
    #[must_use]
    pub fn layer(self, layer: impl Layer) -> Self {
        Self { layers: self.layers.with(layer), ..self }
    }

    /// Calls `listener` with each event of every run, resumed and child ones too. It must not block.
    /// On Temporal, the worker that takes a step hears its events.
    #[must_use]
    pub fn on_event(self, listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self { listener: Some(also(self.listener, Arc::new(listener))), ..self }
    }

    /// Ranks searches with this, in place of the built-in keyword ranking.
    #[must_use]
    pub fn ranker(self, ranker: impl Ranker) -> Self {
        Self { ranker: Some(Arc::new(ranker)), ..self }
    }

    /// Connects the registry that agents know by this name.
    #[must_use]
    pub fn registry(mut self, name: impl Into<String>, registry: impl Registry) -> Self {
        self.registries.insert(name.into(), Arc::new(registry));
        self
    }

    /// Chooses further registry sources for each run of an agent, from a copy of the run's labels.
    /// It is asked at each step, and again before a call to one of them.
    #[must_use]
    pub fn scope<F>(
        mut self,
        agent: impl Into<String>,
        choose: impl Fn(Labels) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Scope, BoxError>> + Send + 'static,
    {
        self.scopes.insert(agent.into(), Arc::new(move |labels| Box::pin(choose(labels))));
        self
    }

    /// Lets an agent run the published agents that name it as their executor. `instructions` gives
    /// those of a configuration, always the same, or none for one that it does not know.
    #[must_use]
    pub fn executor(
        mut self,
        agent: impl Into<String>,
        instructions: impl Fn(&str) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        self.executors.insert(agent.into(), Box::new(instructions));
        self
    }

    /// Gives every handler a value, which it finds by type in its [`Context`](crate::Context).
    #[must_use]
    pub fn value(mut self, value: impl Any + Send + Sync) -> Self {
        self.values.add(value);
        self
    }

    /// Adds an agent, with a service for each toolset that it uses and no agent exports. A
    /// generated agent's `register` calls this.
    pub fn register(
        &mut self,
        definition: Agent,
        planner: impl Planner,
        services: impl IntoIterator<Item = Service>,
    ) -> Result<(), RegisterError> {
        let agent = definition.name.clone();
        let invalid = |problem| RegisterError::InvalidAgent { agent: agent.clone(), problem };
        if self.agents.contains_key(&agent) {
            return Err(RegisterError::DuplicateAgent { agent });
        }
        let mut by_name = HashMap::new();
        for service in services {
            if let Some(first) = by_name.insert(service.spec().name().to_owned(), service) {
                return Err(invalid(format!(
                    "two services serve `{}`; give one",
                    first.spec().name()
                )));
            }
        }
        for toolset in &definition.exports {
            let mut tools = toolset.tools().iter().map(|tool| tool.contract());
            tools.try_for_each(selection::check_exported).map_err(|e| invalid(e.to_string()))?;
            if self.exports.contains_key(toolset.name()) {
                return Err(RegisterError::DuplicateExport { toolset: toolset.name().into() });
            }
        }
        for toolset in &definition.exports {
            self.exports.insert(toolset.name().into(), (agent.clone(), toolset.clone()));
        }
        let (planner, sources) = (Box::new(planner), Sources::default());
        self.agents.insert(agent, Registered { definition, planner, services: by_name, sources });
        Ok(())
    }

    /// Checks that everything an agent uses is there.
    pub fn build(mut self) -> Result<Runtime, RegisterError> {
        let mut agents = std::mem::take(&mut self.agents);
        let mut named = self.scopes.keys().chain(self.executors.keys());
        if let Some(agent) = named.find(|name| !agents.contains_key(*name)).cloned() {
            let problem = "it has a scope or is an executor, and is not registered; register it";
            return Err(RegisterError::InvalidAgent { agent, problem: problem.into() });
        }
        let mut in_order: Vec<_> = agents.iter_mut().collect();
        in_order.sort_by_key(|(name, _)| *name);
        for (_, agent) in in_order {
            agent.sources = self.sources(agent)?;
            agent.services.values_mut().for_each(|it| *it = it.clone().inside(&self.layers));
        }
        let planning = |(name, agent): (_, Registered)| {
            (name, Registered { planner: self.layers.planning(agent.planner), ..agent })
        };
        Ok(Runtime(Arc::new(Shared {
            agents: agents.into_iter().map(planning).collect(),
            listener: self.listener,
            registries: self.registries,
            executors: self.executors,
            is_durable: self.store.is_some(),
            store: self.store.unwrap_or_else(|| Arc::new(MemoryStore::new())),
            host: self.host,
            ranker: self.ranker,
            values: self.values,
            layers: self.layers,
            working: Default::default(),
        })))
    }

    fn sources(&self, registered: &Registered) -> Result<Sources, RegisterError> {
        let agent = || registered.definition.name.clone();
        let invalid = |problem| RegisterError::InvalidAgent { agent: agent(), problem };
        let (mut compiled, mut live) = (Vec::new(), Vec::new());
        for used in &registered.definition.uses {
            match &used.source {
                Source::Toolset(name) => {
                    let (toolset, route) =
                        match (registered.services.get(name), self.exports.get(name)) {
                            (Some(service), _) => (service.spec(), Route::Service),
                            (_, Some((agent, toolset))) => {
                                (toolset, Route::Agent { agent: agent.clone(), delegation: None })
                            }
                            _ => {
                                return Err(RegisterError::Unserved {
                                    agent: agent(),
                                    toolset: name.clone(),
                                });
                            }
                        };
                    check_selection(used, Some(toolset)).map_err(invalid)?;
                    let offered = offers(used, toolset, &route);
                    let mut tools = offered.iter().map(|offer| &offer.spec);
                    tools
                        .try_for_each(|it| registered.definition.check_ending(it))
                        .map_err(invalid)?;
                    compiled.extend(offered);
                }
                Source::Registry(name, _) => {
                    if !self.registries.contains_key(name) {
                        let registry = name.clone();
                        return Err(RegisterError::RegistryNotConnected {
                            agent: agent(),
                            registry,
                        });
                    }
                    check_selection(used, None).map_err(invalid)?;
                    live.push(used.clone());
                }
            }
        }
        if registered.definition.discovery {
            let toolset = &*discovery::TOOLSET;
            compiled.extend(offers(&Use::toolset(toolset.name()), toolset, &Route::Discovery));
        }
        Sources::new(agent(), compiled, live, self.scopes.get(&agent()).cloned())
            .map_err(|id| invalid(format!("it has {id} twice; use it once")))
    }
}
