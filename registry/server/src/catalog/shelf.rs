//! Every tool by its words, capability and tags. Revisions share one shelf, which only grows, and
//! each knows how much of it is its own. What it finds there it checks against its own entries.

use std::{
    collections::HashMap,
    sync::{Arc, PoisonError, RwLock, RwLockReadGuard},
};

use semver::Version;
use toolwright::{
    ToolId, ToolSpec,
    meaning::{Meaning, Vector},
};
use toolwright_contract::search::Index;

use super::{Catalog, Entry, likenesses};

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
    slots: Vec<(ToolId, Arc<(Version, String)>)>,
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
}

impl Catalog {
    /// Once a quarter has been added, a new shelf drops what is gone and weighs words afresh.
    pub(super) fn shelve(&mut self, added: &[Arc<Entry>]) {
        let count =
            self.shelved.count + added.iter().map(|it| it.contract.tools().len()).sum::<usize>();
        let (made_with, is_newest) = {
            let shelf = self.shelved.read();
            (shelf.made_with, shelf.slots.len() == self.shelved.count)
        };
        if is_newest && count <= made_with + made_with / 4 {
            let mut shelf = self.shelved.shelf.write().unwrap_or_else(PoisonError::into_inner);
            for entry in added {
                shelf.add(entry, self.meaning.as_ref());
                entry.contract.tools().iter().for_each(|it| shelf.index.add(it.id(), it.terms()));
            }
            self.shelved.count = count;
            return;
        }
        let tools = self.live().flat_map(|entry| entry.contract.tools());
        let mut shelf =
            Shelf { index: Index::new(tools.map(|it| (it.id(), it.terms()))), ..Shelf::default() };
        self.live().for_each(|entry| shelf.add(entry, self.meaning.as_ref()));
        shelf.made_with = shelf.slots.len();
        self.shelved = Shelved { count: shelf.made_with, shelf: Arc::new(shelf.into()) };
    }

    /// The tool in a slot, if this catalog has it and it is not offline.
    pub fn at(&self, shelf: &Shelf, slot: usize) -> Option<(&Entry, &ToolSpec)> {
        let (id, origin) = shelf.slots.get(slot)?;
        let entry = &self.entries[self.locate(id.toolset(), &origin.0).ok()?];
        let is_live = entry.record.token == origin.1 && !entry.is_offline();
        Some((&**entry, entry.contract.outline.tool(id.name()).filter(|_| is_live)?))
    }

    /// Up to `most` that are `wanted`, by toolset and then newest first.
    pub fn having(
        &self,
        facet: Facet,
        word: &str,
        most: usize,
        wanted: impl Fn(&Entry) -> bool,
    ) -> Vec<(&Entry, &ToolSpec)> {
        let shelf = self.shelved.read();
        let found = shelf.having(facet, word).iter().filter_map(|at| self.at(&shelf, *at as usize));
        let mut found: Vec<_> = found.filter(|(entry, _)| wanted(entry)).take(most).collect();
        found.sort_by_key(|(entry, _)| (&entry.record.name, std::cmp::Reverse(&entry.version)));
        found
    }

    pub fn providers(&self, capability: &str) -> Vec<(&Entry, &ToolSpec)> {
        self.having(Facet::Capability, capability, usize::MAX, |_| true)
    }

    pub fn dependants(&self, capability: &str) -> Vec<(&Entry, &ToolSpec)> {
        self.having(Facet::Needs, capability, usize::MAX, |_| true)
    }
}

#[tokio::test]
async fn a_publication_adds_only_its_own_tools_to_the_index_that_revisions_share() {
    use registry_testkit::{tool, toolset};
    use toolwright_client::api::{Kind, Publish, Role, Runner};
    let registry =
        crate::Registry::open(crate::Settings::new(crate::Storage::Memory)).await.unwrap();
    let (owner, mut shelves) = (registry.session("shop", Role::Developer).unwrap(), Vec::new());
    for (set, count) in [400].into_iter().chain([1; 11]).enumerate() {
        let tools = (0..count).map(|at| tool(&format!("t{at}"), &format!("d{set}.query.t{at}")));
        let contract = toolset(&format!("set{set}"), "1.0.0", tools);
        owner.publish(Publish::new(contract, Runner::new(Kind::Local, []))).await.unwrap();
        shelves.push(registry.0.cached().shelved.clone());
    }
    assert!(shelves.iter().all(|it| Arc::ptr_eq(&it.shelf, &shelves[0].shelf)));
    assert_eq!(Vec::from_iter(shelves.iter().map(|it| it.count)), Vec::from_iter(400..=411));
}
