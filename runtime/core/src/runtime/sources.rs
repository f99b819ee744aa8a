//! From an agent's `use`s to the snapshot that a step plans from.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

use toolwright_contract::{selection::suggestion, template};

use crate::{
    Confirmation, RunErrorKind, ToolId, ToolSpec, ToolsetSpec, Use,
    catalog::{Offer, Route, Snapshot},
    registry::{Registration, Registry, Wanted},
};

/// A `use` of a registry.
pub(crate) struct Live {
    pub name: String,
    pub registry: Arc<dyn Registry>,
    pub wanted: Wanted,
    pub used: Use,
}

/// One agent's tools: the fixed ones, and the registries that are read at each step.
#[derive(Default)]
pub(crate) struct Sources {
    compiled: Arc<Snapshot>,
    live: Vec<Live>,
    last: Mutex<Option<Reading>>,
}

/// What each registry offered, and the snapshot that was made of it.
struct Reading {
    offered: Vec<Arc<[Registration]>>,
    snapshot: Arc<Snapshot>,
}

impl Sources {
    pub(super) fn new(compiled: Vec<Offer>, live: Vec<Live>) -> Result<Self, ToolId> {
        Ok(Self { compiled: Arc::new(Snapshot::new(compiled)?), live, last: Mutex::default() })
    }

    pub(crate) fn compiled(&self) -> Arc<Snapshot> {
        self.compiled.clone()
    }

    /// Reads each registry once.
    pub(crate) async fn read(&self) -> Result<Arc<Snapshot>, RunErrorKind> {
        if self.live.is_empty() {
            return Ok(self.compiled());
        }
        let mut offered = Vec::new();
        for Live { name, registry, wanted, .. } in &self.live {
            offered.push(registry.resolve(wanted).await.map_err(|error| {
                RunErrorKind::Registry { registry: name.clone(), error: error.into() }
            })?);
        }
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(last) = &*last
            && last.offered.iter().zip(&offered).all(|(then, now)| Arc::ptr_eq(then, now))
        {
            return Ok(last.snapshot.clone());
        }
        let mut all = self.compiled.offers().to_vec();
        for (live, registrations) in self.live.iter().zip(&offered) {
            for Registration { toolset, token, runs_once } in registrations.iter() {
                let (registry, token) = (live.name.clone(), token.clone());
                let route = Route::Registry { registry, token, runs_once: *runs_once };
                let offers = offers(&live.used, toolset, &route).into_iter();
                // Only the application's own code may end a run or go around its call budget.
                all.extend(offers.filter(|offer| offer.spec.contract().control.is_none()));
            }
        }
        let snapshot = Arc::new(Snapshot::new(all).map_err(RunErrorKind::DuplicateTool)?);
        *last = Some(Reading { offered, snapshot: snapshot.clone() });
        Ok(snapshot)
    }
}

/// The tools that `used` takes from `toolset`.
pub(super) fn offers(used: &Use, toolset: &ToolsetSpec, route: &Route) -> Vec<Offer> {
    let tags = |tool: &ToolSpec| [toolset.tags(), &tool.contract().tags].concat();
    let is_chosen = |tool: &ToolSpec| {
        !tool.contract().is_continuation()
            && used.only.as_ref().is_none_or(|only| only.contains(tool.id().name()))
    };
    let mut continued: HashMap<_, Vec<_>> = HashMap::new();
    for tool in toolset.tools().iter().filter(|tool| is_chosen(tool)) {
        if let Some(partner) = tool.contract().partner() {
            continued.entry(partner).or_default().push((tool.id().clone(), tags(tool)));
        }
    }
    let offer = |tool: &ToolSpec| {
        let name = tool.id().name();
        let continues = continued.remove(name).or(is_chosen(tool).then(Vec::new))?;
        Some(Offer {
            spec: tool.clone(),
            route: route.clone(),
            tags: tags(tool),
            confirmation: confirmation(used, tool),
            continues,
            deferred: used.all_deferred || used.deferred.contains(name),
        })
    };
    toolset.tools().iter().filter_map(offer).collect()
}

fn confirmation(used: &Use, tool: &ToolSpec) -> Option<Confirmation> {
    let own = tool.contract().confirmation.clone();
    let Some(added) = used.confirmed.get(tool.id().name()) else {
        return own.or(used.all_confirmed.then(Confirmation::default));
    };
    let own = own.unwrap_or_default();
    let prompt = added.prompt.as_ref().or(own.prompt.as_ref());
    let denied = added.denied.as_ref().or(own.denied.as_ref());
    Some(Confirmation::new(prompt.map(String::as_str), denied.map(String::as_str)))
}

/// What `agent!` checks, for definitions that were built by hand. A registry has no `toolset`.
pub(super) fn check_selection(used: &Use, toolset: Option<&ToolsetSpec>) -> Result<(), String> {
    for name in used.only.iter().flatten().chain(&used.deferred).chain(used.confirmed.keys()) {
        let Some(toolset) = toolset else {
            return Err(format!(
                "a registry's tools can change, so `{name}` cannot be selected by name"
            ));
        };
        let Some(tool) = toolset.tool(name) else {
            let hint = suggestion(toolset.tools().iter().map(|tool| tool.id().name()), name);
            return Err(format!("toolset `{}` has no tool `{name}`{hint}", toolset.name()));
        };
        if let Some(added) = used.confirmed.get(name) {
            template::check(added, tool).map_err(|error| format!("{}: {error}", tool.id()))?;
        }
    }
    Ok(())
}
