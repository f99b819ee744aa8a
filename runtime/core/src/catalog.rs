//! The tools that one planning step sees.

use std::{
    collections::HashMap,
    fmt,
    sync::{Arc, OnceLock},
};

use toolwright_contract::{
    dialect,
    search::{self, Index},
};

use crate::{
    BoxError, Confirmation, Policy, ToolId, ToolSpec, async_trait,
    meaning::{Meaning, Vector},
};

/// Ranks deferred tools for a query, in place of the built-in keyword ranking.
#[async_trait]
pub trait Ranker: Send + Sync + 'static {
    /// The best of [`Catalog::deferred`], best first. Any other id is dropped.
    async fn rank(
        &self,
        query: &str,
        catalog: &Catalog,
        limit: usize,
    ) -> Result<Vec<ToolId>, BoxError>;
}

/// Who runs a call.
#[derive(Clone, Debug)]
pub(crate) enum Route {
    Service,
    Agent {
        agent: String,
        delegation: Option<Arc<Delegation>>,
    },
    Registry {
        registry: String,
        token: String,
        runs_once: bool,
    },
    /// Nobody: the step's own catalog has the answer.
    Discovery,
    /// The run itself, with a tool that no policy can take away.
    Run,
}

/// Who handed a call to the executor of a published agent, and under which configuration.
#[derive(Clone, Debug)]
pub(crate) struct Delegation {
    pub configuration: String,
    /// The registry that offered it, and the agent that it was offered to.
    pub registry: String,
    pub caller: String,
}

/// A tool as one agent has it. An accepted call keeps a copy, and needs no catalog after that.
#[derive(Clone, Debug)]
pub(crate) struct Offer {
    pub spec: ToolSpec,
    pub route: Route,
    /// The tool's and its toolset's.
    pub tags: Vec<String>,
    pub confirmation: Option<Confirmation>,
    /// For a paging partner: the tools that it continues, with their tags.
    pub continues: Vec<(ToolId, Vec<String>)>,
    pub deferred: bool,
}

impl Offer {
    fn plain(spec: ToolSpec, route: Route, deferred: bool) -> Self {
        Self { spec, route, tags: Vec::new(), confirmation: None, continues: Vec::new(), deferred }
    }

    /// A paging partner is allowed along with a tool that it continues.
    pub(crate) fn is_permitted(&self, policy: &Policy) -> bool {
        let id = self.spec.id();
        match self.continues.is_empty() {
            true => matches!(self.route, Route::Run) || policy.permits(id, &self.tags),
            false => {
                !policy.denies(id, &self.tags)
                    && self.continues.iter().any(|(source, tags)| policy.permits(source, tags))
            }
        }
    }
}

/// Every tool of one agent at one time. Runs share it, and with it the search index.
#[derive(Default)]
pub(crate) struct Snapshot {
    offers: Vec<Offer>,
    positions: HashMap<ToolId, usize>,
    eager: Vec<usize>,
    deferred: Vec<usize>,
    index: OnceLock<Index>,
    vectors: OnceLock<Vec<Vector>>,
    wire_names: OnceLock<HashMap<String, usize>>,
}

impl Snapshot {
    /// Fails with an id that occurs twice.
    pub(crate) fn new(offers: Vec<Offer>) -> Result<Self, ToolId> {
        let mut snapshot = Self::default();
        for (position, offer) in offers.iter().enumerate() {
            if snapshot.positions.insert(offer.spec.id().clone(), position).is_some() {
                return Err(offer.spec.id().clone());
            }
            match (offer.spec.contract().is_continuation(), offer.deferred) {
                (true, _) => {}
                (_, true) => snapshot.deferred.push(position),
                (_, false) => snapshot.eager.push(position),
            }
        }
        Ok(Self { offers, ..snapshot })
    }

    pub(crate) fn offers(&self) -> &[Offer] {
        &self.offers
    }

    pub(crate) fn get(&self, id: &ToolId) -> Option<&Offer> {
        Some(&self.offers[*self.positions.get(id)?])
    }
}

/// An unchanging view of the tools that a step may call: the run's policy has been applied, and a
/// paging partner is there only while it has a page to give. A clone is cheap.
#[derive(Clone, Default)]
pub struct Catalog {
    pub(crate) snapshot: Arc<Snapshot>,
    pub(crate) policy: Arc<Policy>,
    pub(crate) ranker: Option<Arc<dyn Ranker>>,
    pub(crate) open_partners: Vec<ToolId>,
    pub(crate) control_only: bool,
    /// Built-in tools that only this step has.
    pub(crate) added: Vec<Offer>,
}

impl Catalog {
    /// A catalog outside a run, to try a planner or a model with. Of two tools with one id, the
    /// first counts.
    pub fn new(
        eager: impl IntoIterator<Item = ToolSpec>,
        deferred: impl IntoIterator<Item = ToolSpec>,
    ) -> Self {
        let tools =
            eager.into_iter().map(|t| (t, false)).chain(deferred.into_iter().map(|t| (t, true)));
        let mut seen = std::collections::HashSet::new();
        let offers = tools
            .filter(|(spec, _)| seen.insert(spec.id().clone()))
            .map(|(spec, deferred)| Offer::plain(spec, Route::Service, deferred));
        let snapshot = Snapshot::new(offers.collect()).unwrap_or_default();
        Self { snapshot: Arc::new(snapshot), ..Self::default() }
    }

    /// For planners: the same with one more eager tool, whose calls they answer themselves.
    #[doc(hidden)]
    #[must_use]
    pub fn with(mut self, tool: ToolSpec) -> Self {
        self.added.push(Offer::plain(tool, Route::Run, false));
        self
    }

    pub(crate) fn offer(&self, id: &ToolId) -> Option<&Offer> {
        self.added.iter().find(|it| it.spec.id() == id).or_else(|| self.snapshot.get(id))
    }

    /// The tools to show the model at once, in a stable order.
    pub fn eager(&self) -> impl Iterator<Item = &ToolSpec> {
        self.among(&self.snapshot.eager)
            .chain(self.open_partners.iter().filter_map(|id| self.get(id)))
            .chain(self.added.iter().map(|it| &it.spec))
    }

    /// The tools that the model finds through search, in a stable order.
    pub fn deferred(&self) -> impl Iterator<Item = &ToolSpec> {
        self.among(&self.snapshot.deferred)
    }

    /// The tool of this id, eager or deferred.
    pub fn get(&self, id: &ToolId) -> Option<&ToolSpec> {
        self.offer(id).filter(|offer| self.shows(offer)).map(|offer| &offer.spec)
    }

    /// Whether the tool of this id is among [`deferred`](Self::deferred).
    pub fn is_deferred(&self, id: &ToolId) -> bool {
        let is_deferred =
            |offer: &Offer| offer.deferred && !offer.spec.contract().is_continuation();
        self.snapshot.get(id).is_some_and(|offer| is_deferred(offer) && self.shows(offer))
    }

    /// For model adapters: the tool that providers know by this name.
    #[doc(hidden)]
    pub fn by_wire_name(&self, name: &str) -> Option<&ToolSpec> {
        let offers = &self.snapshot.offers;
        let table = self.snapshot.wire_names.get_or_init(|| {
            offers.iter().enumerate().map(|(at, o)| (dialect::wire_name(o.spec.id()), at)).collect()
        });
        let added =
            self.added.iter().map(|it| &it.spec).find(|it| dialect::wire_name(it.id()) == name);
        added.or_else(|| self.get(offers[*table.get(name)?].spec.id()))
    }

    /// The deferred tools that best match a query, by the runtime's [`Ranker`] if it has one.
    pub async fn search(&self, query: &str, limit: usize) -> Result<Vec<ToolSpec>, BoxError> {
        let Some(ranker) = &self.ranker else { return Ok(self.keyword_search(query, limit)) };
        let mut seen = std::collections::HashSet::new();
        let ranked = ranker.rank(query, self, limit).await?;
        let found = ranked.iter().filter(|id| self.is_deferred(id) && seen.insert(*id));
        Ok(found.filter_map(|id| self.get(id)).take(limit).cloned().collect())
    }

    /// The deferred tools that best match a query, by the built-in ranking.
    pub fn keyword_search(&self, query: &str, limit: usize) -> Vec<ToolSpec> {
        self.ranked(query, limit, &[])
    }

    fn ranked(&self, query: &str, limit: usize, cosines: &[Vec<f32>]) -> Vec<ToolSpec> {
        let Snapshot { offers, deferred, index, .. } = &*self.snapshot;
        let index = index.get_or_init(|| {
            Index::new(deferred.iter().map(|&at| (offers[at].spec.id(), offers[at].spec.terms())))
        });
        let scores = index.scores(query, deferred.len(), cosines);
        let hits = search::best(&scores, limit, |position| self.shows(&offers[deferred[position]]));
        hits.into_iter().map(|hit| offers[deferred[hit.position]].spec.clone()).collect()
    }

    fn among<'a>(&'a self, positions: &'a [usize]) -> impl Iterator<Item = &'a ToolSpec> {
        let offers = positions.iter().map(|&position| &self.snapshot.offers[position]);
        offers.filter(|offer| self.shows(offer)).map(|offer| &offer.spec)
    }

    pub(crate) fn shows(&self, offer: &Offer) -> bool {
        let contract = offer.spec.contract();
        offer.is_permitted(&self.policy)
            && (!self.control_only
                || contract.control.is_some()
                || matches!(offer.route, Route::Run))
            && (!contract.is_continuation() || self.open_partners.contains(offer.spec.id()))
    }
}

#[async_trait]
impl Ranker for Meaning {
    async fn rank(
        &self,
        query: &str,
        catalog: &Catalog,
        limit: usize,
    ) -> Result<Vec<ToolId>, BoxError> {
        let Snapshot { offers, deferred, vectors, .. } = &*catalog.snapshot;
        let vector = |at: &usize| self.vector(offers[*at].spec.id(), offers[*at].spec.contract());
        let cosines =
            self.cosines(query, vectors.get_or_init(|| deferred.iter().map(vector).collect()));
        let cosines = cosines.await.inspect_err(|notice| tracing::warn!("{notice}"));
        let found = catalog.ranked(query, limit, &cosines.unwrap_or_default());
        Ok(found.iter().map(|tool| tool.id().clone()).collect())
    }
}

impl fmt::Debug for Catalog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (eager, deferred) = (self.eager().count(), self.deferred().count());
        f.debug_struct("Catalog").field("eager", &eager).field("deferred", &deferred).finish()
    }
}
