//! Finds a version by its name, and tools by what the shelf knows of them.

use std::sync::Arc;

use toolwright::ToolSpec;
use toolwright_client::api::{ApiError, Code};
use toolwright_contract::{names, selection::suggestion};

use super::{Catalog, Entry, Facet, shelf::Shelf};
use crate::error::{Result, invalid};

/// The version named, or else the latest, or else the highest offline one.
pub fn shown<'a>(
    catalog: &'a Catalog,
    name: &str,
    version: Option<&str>,
) -> Result<&'a Arc<Entry>> {
    let Some(highest) = catalog.versions(name).first() else {
        names::check_toolset(name).map_err(invalid)?;
        let hint = suggestion(catalog.live().map(|entry| &*entry.record.name), name);
        refuse!(NotFound, "no toolset is called `{name}`{hint}")
    };
    let Some(version) = version else { return Ok(catalog.latest(name).unwrap_or(highest)) };
    names::check_version(version).map_err(invalid)?;
    catalog.find(name, version).ok_or_else(|| no_such_version(catalog, name, version))
}

pub fn no_such_version(catalog: &Catalog, name: &str, wanted: &str) -> ApiError {
    let versions: Vec<_> = catalog.versions(name).iter().map(|e| &*e.record.version).collect();
    let newest = versions[..versions.len().min(8)].join(", ");
    let message = format!("`{name}` has no version {wanted}; its newest are {newest}");
    ApiError::new(Code::NotFound, message)
}

impl Catalog {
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
