//! Every tool by its words, capability and tags. Revisions share one shelf, which only grows, and
//! each knows how much of it is its own. What it finds there it checks against its own entries.

use std::{
    collections::HashMap,
    sync::{Arc, PoisonError, RwLock, RwLockReadGuard},
};

use semver::Version;
use toolwright::{
    ToolId,
    meaning::{Meaning, Vector},
};
use toolwright_contract::search::Index;

use super::{Entry, likenesses};

/// What a tool can be looked up by.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Facet {
    Capability,
    /// The part of the capability name at this position.
    Part(usize),
    Tag,
    Needs,
    Likeness,
}

#[derive(Default)]
pub struct Shelf {
    pub index: Index,
    pub vectors: Vec<Vector>,
    /// Each with its version and its registration's token.
    pub(super) slots: Vec<(ToolId, Arc<(Version, String)>)>,
    facets: HashMap<(Facet, Box<str>), Vec<u32>>,
    /// How many it had when it was made.
    made_with: usize,
}

/// One revision's part of a shelf.
#[derive(Clone, Default)]
pub struct Shelved {
    shelf: Arc<RwLock<Shelf>>,
    pub count: usize,
}

impl Shelf {
    fn add(&mut self, entry: &Entry, meaning: Option<&Meaning>) {
        let origin = Arc::new((entry.version.clone(), entry.record.token.clone()));
        for tool in entry.contract.tools() {
            let (slot, contract) = (self.slots.len() as u32, tool.contract());
            let mut note = |facet, word: &str| {
                let slots = self.facets.entry((facet, word.into())).or_default();
                slots.extend((slots.last() != Some(&slot)).then_some(slot));
            };
            for name in contract.capability.iter() {
                note(Facet::Capability, name);
                name.split('.').zip(0..3).for_each(|(word, at)| note(Facet::Part(at), word));
            }
            entry.tags(tool).for_each(|tag| note(Facet::Tag, tag));
            contract.depends_on.iter().for_each(|name| note(Facet::Needs, name));
            likenesses(tool).iter().for_each(|key| note(Facet::Likeness, key));
            self.vectors.extend(meaning.map(|it| it.vector(tool.id(), contract)));
            self.slots.push((tool.id().clone(), origin.clone()));
        }
    }

    /// In order.
    pub fn having(&self, facet: Facet, word: &str) -> &[u32] {
        self.facets.get(&(facet, word.into())).map_or(&[], Vec::as_slice)
    }

    pub fn id(&self, slot: usize) -> &ToolId {
        &self.slots[slot].0
    }
}

impl Shelved {
    pub fn read(&self) -> RwLockReadGuard<'_, Shelf> {
        self.shelf.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Once a quarter has been added, a new shelf drops what is gone and weighs words afresh.
    pub(super) fn with<'a>(
        &self,
        added: &[Arc<Entry>],
        live: impl Iterator<Item = &'a Arc<Entry>>,
        meaning: Option<&Meaning>,
    ) -> Self {
        let count = self.count + added.iter().map(|it| it.contract.tools().len()).sum::<usize>();
        let (made_with, is_newest) = {
            let shelf = self.read();
            (shelf.made_with, shelf.slots.len() == self.count)
        };
        if is_newest && count <= made_with + made_with / 4 {
            let mut shelf = self.shelf.write().unwrap_or_else(PoisonError::into_inner);
            for entry in added {
                shelf.add(entry, meaning);
                entry.contract.tools().iter().for_each(|it| shelf.index.add(it.id(), it.terms()));
            }
            return Self { count, shelf: self.shelf.clone() };
        }
        let live = Vec::from_iter(live);
        let tools = live.iter().flat_map(|entry| entry.contract.tools());
        let mut shelf =
            Shelf { index: Index::new(tools.map(|it| (it.id(), it.terms()))), ..Shelf::default() };
        live.iter().for_each(|entry| shelf.add(entry, meaning));
        shelf.made_with = shelf.slots.len();
        Self { count: shelf.made_with, shelf: Arc::new(shelf.into()) }
    }
}
