//! From an agent's `use`s and a run's scope to the snapshot that a step plans from.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    sync::{Arc, Mutex},
};

use super::offers::{check_selection, offers};
use crate::sync::lock;
use crate::{
    BoxError, BoxFuture, CallError, ErrorCode, Labels, Progress, RunErrorKind, ToolId, ToolSpec,
    Use,
    agent::Source,
    catalog::{Delegation, Offer, Route, Snapshot},
    registry::{Registration, Registry, ResolveError, Scope, Wanted},
};

/// For how many different scopes an agent keeps a snapshot.
const KEPT_READINGS: usize = 256;

pub(super) type Chooser =
    Arc<dyn Fn(Labels) -> BoxFuture<'static, Result<Scope, BoxError>> + Send + Sync>;

/// What a runtime can reach: its registries, and the instructions of published agents.
#[derive(Clone, Copy)]
pub(super) struct Reach<'a> {
    pub registries: &'a HashMap<String, Arc<dyn Registry>>,
    pub configured: &'a (dyn Fn(&str, &str) -> Result<String, RunErrorKind> + Sync),
}

/// One agent's tools: the fixed ones, and the registries that are read at each step.
#[derive(Default)]
pub(crate) struct Sources {
    agent: String,
    compiled: Arc<Snapshot>,
    live: Vec<Use>,
    chooser: Option<Chooser>,
    /// The most recently used first.
    readings: Mutex<VecDeque<Reading>>,
}

/// What each `use` was offered, and the snapshot that was made of it.
struct Reading {
    offered: Vec<(Use, Arc<[Registration]>)>,
    snapshot: Arc<Snapshot>,
}

fn live(used: &Use) -> Option<(&str, &Wanted)> {
    match &used.source {
        Source::Registry(registry, wanted) => Some((registry, wanted)),
        Source::Toolset(_) => None,
    }
}

fn bad_scope(cause: impl Into<BoxError>) -> RunErrorKind {
    RunErrorKind::Scope(cause.into().into())
}

fn unresolved(registry: &str, error: ResolveError) -> RunErrorKind {
    RunErrorKind::Registry { registry: registry.into(), error: error.into() }
}

fn is_same(then: &Arc<[Registration]>, now: &Arc<[Registration]>) -> bool {
    fn key(it: &Registration) -> (&str, &[String]) {
        (&it.token, &it.down_tools)
    }
    Arc::ptr_eq(then, now) || then.iter().map(key).eq(now.iter().map(key))
}

impl Sources {
    pub(super) fn new(
        agent: String,
        compiled: Vec<Offer>,
        live: Vec<Use>,
        chooser: Option<Chooser>,
    ) -> Result<Self, ToolId> {
        let compiled = Arc::new(Snapshot::new(compiled)?);
        Ok(Self { agent, compiled, live, chooser, readings: Mutex::default() })
    }

    pub(crate) fn compiled(&self) -> Arc<Snapshot> {
        self.compiled.clone()
    }

    async fn scope(&self, labels: &Labels) -> Result<Scope, BoxError> {
        match &self.chooser {
            Some(choose) => choose(labels.clone()).await,
            None => Ok(Scope::new()),
        }
    }

    /// Refuses an accepted call whose source this run may no longer use.
    pub(crate) async fn check_saved(
        &self,
        registry: &str,
        tool: &ToolSpec,
        labels: &Labels,
    ) -> Result<(), CallError> {
        let covers = |(name, wanted): (&str, &Wanted)| {
            name == registry && wanted.toolset().is_none_or(|it| it == tool.id().toolset())
        };
        if self.live.iter().filter_map(live).any(covers) {
            return Ok(());
        }
        let message = format!("{} is not among this run's sources any more", tool.id());
        let refusal = CallError::refused(ErrorCode::NotPermitted, message);
        match self.scope(labels).await {
            Ok(it) if it.included.iter().chain(&it.kept).filter_map(live).any(covers) => Ok(()),
            Ok(_) => Err(refusal),
            Err(cause) => Err(refusal.with_detail(cause)),
        }
    }

    /// Reads each registry once.
    pub(super) async fn read(
        &self,
        reach: Reach<'_>,
        labels: &Labels,
        progress: &Progress,
    ) -> Result<Arc<Snapshot>, RunErrorKind> {
        let scope = self.scope(labels).await.map_err(bad_scope)?;
        let mut by_registry = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
        for used in self.live.iter().chain(&scope.included) {
            let (name, wanted) = live(used).ok_or_else(|| {
                bad_scope("a scope includes only registries; use `Use::registry`")
            })?;
            check_selection(used, None).map_err(bad_scope)?;
            by_registry.entry(name).or_default().extend([(used.clone(), wanted.clone())]);
        }
        let mut offered = Vec::new();
        for (name, (uses, wanted)) in by_registry {
            let registry = reach.registries.get(name).ok_or_else(|| {
                bad_scope(format!("registry `{name}` is not connected; give it to the builder"))
            })?;
            let found = registry.resolve(&wanted, progress).await;
            offered.extend(uses.into_iter().zip(found.map_err(|error| unresolved(name, error))?));
        }
        if offered.is_empty() { Ok(self.compiled()) } else { self.snapshot(reach, offered) }
    }

    /// Made under the lock, so that concurrent runs share one.
    fn snapshot(
        &self,
        reach: Reach<'_>,
        offered: Vec<(Use, Arc<[Registration]>)>,
    ) -> Result<Arc<Snapshot>, RunErrorKind> {
        let mut readings = lock(&self.readings);
        let has_our_uses =
            |it: &Reading| it.offered.iter().map(|it| &it.0).eq(offered.iter().map(|it| &it.0));
        let last = readings.iter().position(has_our_uses).and_then(|at| readings.remove(at));
        let snapshot = match last {
            Some(last) if last.offered.iter().zip(&offered).all(|(a, b)| is_same(&a.1, &b.1)) => {
                last.snapshot
            }
            _ => Arc::new(self.combine(reach, &offered)?),
        };
        readings.truncate(KEPT_READINGS - 1);
        readings.push_front(Reading { offered, snapshot: snapshot.clone() });
        Ok(snapshot)
    }

    fn combine(
        &self,
        reach: Reach<'_>,
        offered: &[(Use, Arc<[Registration]>)],
    ) -> Result<Snapshot, RunErrorKind> {
        let mut all = self.compiled.offers().to_vec();
        for (used, registrations) in offered {
            let Some((registry, wanted)) = live(used) else { continue };
            for registration in registrations.iter() {
                let Registration { toolset, down_tools, .. } = registration;
                let route = match self.route(reach, registry, registration) {
                    Ok(route) => route,
                    Err(_) if *wanted == Wanted::All => continue,
                    Err(why) => {
                        let (toolset, reason) = (toolset.name().into(), why.to_string());
                        return Err(unresolved(registry, ResolveError::Down { toolset, reason }));
                    }
                };
                // Only the application's own code may end a run or go around its call budget.
                let is_offered = |offer: &Offer| {
                    let tool = offer.spec.contract();
                    tool.control.is_none() && !down_tools.contains(&tool.name)
                };
                all.extend(offers(used, toolset, &route).into_iter().filter(is_offered));
            }
        }
        Snapshot::new(all).map_err(RunErrorKind::DuplicateTool)
    }

    fn route(
        &self,
        reach: Reach<'_>,
        registry: &str,
        registration: &Registration,
    ) -> Result<Route, RunErrorKind> {
        let registry = registry.into();
        let Some(agent) = registration.agent.clone() else {
            let (token, runs_once) = (registration.token.clone(), registration.runs_once);
            return Ok(Route::Registry { registry, token, runs_once });
        };
        (reach.configured)(&agent.executor, &agent.configuration)?;
        let (configuration, caller) = (agent.configuration, self.agent.clone());
        let delegation = Some(Arc::new(Delegation { configuration, registry, caller }));
        Ok(Route::Agent { agent: agent.executor, delegation })
    }
}
