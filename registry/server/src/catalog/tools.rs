//! The tools of all live registrations: in order, by capability and by text.

use std::{
    collections::{BTreeMap, HashMap},
    sync::OnceLock,
};

use toolwright::ToolSpec;
use toolwright_contract::search::Index;

use super::{Catalog, Entry};

/// Where one version of one tool is in a catalog.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub entry: usize,
    tool: usize,
    /// The same for all versions of the tool.
    pub family: usize,
}

/// What a query can require a word to be.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Facet {
    /// The part of the capability name at this position.
    Part(usize),
    Tag,
}

#[derive(Default)]
pub struct Tools {
    /// By toolset and tool, and then newest first.
    places: Vec<Place>,
    by_capability: HashMap<String, Vec<Place>>,
    /// Those that depend on a capability.
    dependants: BTreeMap<String, Vec<Place>>,
    /// Positions in `places`, in order. Only discovery needs these two.
    facets: OnceLock<HashMap<(Facet, String), Vec<usize>>>,
    index: OnceLock<Index>,
}

impl Catalog {
    fn tools(&self) -> &Tools {
        self.tools.get_or_init(|| {
            let (mut tools, mut first) = (Tools::default(), 0);
            for versions in self.entries.chunk_by(|a, b| a.record.name == b.record.name) {
                let live = (first..).zip(versions).filter(|(_, entry)| !entry.is_offline());
                let each = live.flat_map(|(entry, found)| {
                    found.contract.tools().iter().enumerate().map(move |(at, t)| (t, entry, at))
                });
                let mut each: Vec<_> = each.collect();
                each.sort_by_key(|(spec, ..)| spec.id().name());
                for same in each.chunk_by(|a, b| a.0.id().name() == b.0.id().name()) {
                    let family = tools.places.len();
                    for &(spec, entry, tool) in same {
                        tools.add(spec, Place { entry, tool, family });
                    }
                }
                first += versions.len();
            }
            tools
        })
    }

    pub fn places(&self) -> &[Place] {
        &self.tools().places
    }

    pub fn at(&self, place: Place) -> (&Entry, &ToolSpec) {
        let entry = &self.entries[place.entry];
        (entry, &entry.contract.tools()[place.tool])
    }

    pub fn providers(&self, capability: &str) -> impl Iterator<Item = (&Entry, &ToolSpec)> {
        self.tools().by_capability.get(capability).into_iter().flatten().map(|at| self.at(*at))
    }

    pub fn dependants(&self, capability: &str) -> impl Iterator<Item = (&Entry, &ToolSpec)> {
        self.tools().dependants.get(capability).into_iter().flatten().map(|at| self.at(*at))
    }

    /// The positions among [`places`](Self::places) that have a word, in order.
    pub fn having(&self, facet: Facet, word: &str) -> &[usize] {
        let facets = self.tools().facets.get_or_init(|| {
            let mut facets = HashMap::<_, Vec<_>>::new();
            for (position, place) in self.places().iter().enumerate() {
                let (entry, tool) = self.at(*place);
                let parts = tool.contract().capability.iter().flat_map(|name| name.split('.'));
                let parts = parts.enumerate().map(|(at, word)| (Facet::Part(at), word.to_owned()));
                for key in parts.chain(entry.tags(tool).map(|tag| (Facet::Tag, tag.clone()))) {
                    facets.entry(key).or_default().push(position);
                }
            }
            facets.values_mut().for_each(Vec::dedup);
            facets
        });
        facets.get(&(facet, word.into())).map_or(&[], Vec::as_slice)
    }

    /// Positions in it are those of [`places`](Self::places). The first use builds it.
    pub fn index(&self) -> &Index {
        self.tools().index.get_or_init(|| {
            let tools = self.places().iter().map(|place| self.at(*place).1);
            Index::new(tools.map(|tool| (tool.id(), tool.terms())))
        })
    }

    pub fn has_index(&self) -> bool {
        self.tools.get().is_some_and(|tools| tools.index.get().is_some())
    }

    /// The capability, down or gone, that keeps `tool` from working fully.
    pub(super) fn failed_dependency(&self, tool: &ToolSpec) -> Option<&str> {
        let failing = || self.failing.get_or_init(|| self.find_failing());
        tool.contract().depends_on.iter().find_map(|name| failing().get(name)).map(String::as_str)
    }

    /// A capability fails once each tool that offers it is down or depends on one that fails.
    fn find_failing(&self) -> HashMap<String, String> {
        let is_down = |(entry, tool): (&Entry, &ToolSpec)| {
            entry.probed_standing(Some(tool.id().name())).is_down()
        };
        let roots = self.tools().dependants.keys().filter(|name| self.providers(name).all(is_down));
        let mut waiting: Vec<_> = roots.map(|name| (name, name)).collect();
        let mut failing = HashMap::new();
        while let Some((name, root)) = waiting.pop() {
            if failing.contains_key(name) {
                continue;
            }
            failing.insert(name.clone(), root.clone());
            let fails = |offer: (&Entry, &ToolSpec)| {
                is_down(offer)
                    || offer.1.contract().depends_on.iter().any(|n| failing.contains_key(n))
            };
            let next = self.dependants(name).filter_map(|(_, t)| t.contract().capability.as_ref());
            waiting.extend(next.filter(|n| self.providers(n).all(fails)).map(|next| (next, root)));
        }
        failing
    }
}

impl Tools {
    fn add(&mut self, spec: &ToolSpec, place: Place) {
        self.places.push(place);
        if let Some(capability) = &spec.contract().capability {
            self.by_capability.entry(capability.clone()).or_default().push(place);
        }
        for capability in &spec.contract().depends_on {
            self.dependants.entry(capability.clone()).or_default().push(place);
        }
    }
}
