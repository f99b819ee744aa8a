//! Which tools a query admits. Most are judged from flat lists, and never looked at themselves.

use std::cell::OnceCell;

use toolwright_client::api::{Discover, Status};

use crate::{
    catalog::{Catalog, Entry, Facet},
    health::Streak,
};

pub struct Filter<'a> {
    catalog: &'a Catalog,
    query: &'a Discover,
    /// For each facet that is required, the positions that have it.
    required: Vec<&'a [usize]>,
    /// By entry, judged when first needed.
    verdicts: Vec<OnceCell<Admits>>,
}

#[derive(Clone, Copy)]
enum Admits {
    None,
    All,
    Some,
}

impl<'a> Filter<'a> {
    pub fn new(catalog: &'a Catalog, query: &'a Discover) -> Self {
        let parts = [&query.domain, &query.action, &query.target].into_iter().enumerate();
        let parts = parts.filter_map(|(at, word)| Some((Facet::Part(at), word.as_ref()?)));
        let facets = parts.chain(query.tags.iter().map(|tag| (Facet::Tag, tag)));
        let required = facets.map(|(facet, word)| catalog.having(facet, word)).collect();
        Self { catalog, query, required, verdicts: vec![OnceCell::new(); catalog.entries.len()] }
    }

    /// `position` is among the catalog's places.
    pub fn admits(&self, position: usize) -> bool {
        if self.required.iter().any(|having| having.binary_search(&position).is_err()) {
            return false;
        }
        let (place, query) = (self.catalog.places()[position], self.query);
        match self.verdicts[place.entry].get_or_init(|| self.judge(self.catalog.at(place).0)) {
            Admits::None => false,
            Admits::All => true,
            Admits::Some => {
                let (entry, tool) = self.catalog.at(place);
                (query.deprecated || entry.replacement(tool).is_none())
                    && (query.down || !entry.probed_standing(Some(tool.id().name())).is_down())
            }
        }
    }

    fn judge(&self, entry: &Entry) -> Admits {
        let record = &entry.record;
        if self.query.owner.as_ref().is_some_and(|owner| *owner != record.owner)
            || (record.status != Status::Active && !self.query.deprecated)
        {
            Admits::None
        } else if entry.contract.deprecates_tools
            || !record.deprecated_tools.is_empty()
            || entry.lacks_instances()
            || entry.streaks.values().any(Streak::is_down)
        {
            Admits::Some
        } else {
            Admits::All
        }
    }
}
