//! The catalog as one caller may see it. Whatever reads for a caller reads this, so what is not in
//! it cannot leak.

use std::{collections::BTreeSet, sync::Arc};

use toolwright::{__private::lock, DriftKind, ToolId};
use toolwright_contract::{Confirmation, fingerprint};

use super::{
    Catalog, Contract, Entry,
    policy::{Mask, Viewer},
};
use crate::error::Result;

const KEPT_CATALOGS: usize = 256;
const KEPT_CONTRACTS: usize = 32;
const UNNAMED: &str = "another tool";

impl Catalog {
    /// What [`seen_by`](Self::seen_by) gives, if that takes no work.
    pub fn known_to(self: &Arc<Self>, viewer: &Viewer) -> Option<Arc<Self>> {
        match self.rules.is_silent() && !self.has_drift && !viewer.is_first_release {
            true => Some(self.clone()),
            false => lock(&self.derived.views).get(viewer).cloned(),
        }
    }

    pub fn seen_by(&self, viewer: &Viewer) -> Result<Arc<Self>> {
        let entries = self.entries.iter().filter_map(|it| self.entry_for(it, viewer).transpose());
        let seen = Arc::new(Self { entries: entries.collect::<Result<_>>()?, ..self.clone() });
        let mut views = lock(&self.derived.views);
        if views.len() >= KEPT_CATALOGS {
            views.clear();
        }
        views.insert(viewer.clone(), seen.clone());
        Ok(seen)
    }

    pub fn shows(&self, entry: &Entry, tool: &str, viewer: &Viewer) -> bool {
        viewer.manages(&entry.record.owner) || self.rules.shows(entry.rulings.of(tool), viewer)
    }

    /// One registration as the viewer has it, with the approvals that the policy adds.
    pub fn entry_for(&self, entry: &Arc<Entry>, viewer: &Viewer) -> Result<Option<Arc<Entry>>> {
        let (tools, mut mask) = (entry.contract.tools(), Mask::default());
        if !entry.rulings.is_empty() || self.rules.denies_by_default() {
            let is_hidden = |at: &usize| !self.shows(entry, tools[*at].id().name(), viewer);
            mask.hidden = (0..tools.len()).filter(is_hidden).collect();
        }
        if mask.hidden.len() == tools.len() {
            return Ok(None);
        }
        let drift = entry.streaks.values().flat_map(|streak| &streak.drift);
        mask.distrusted =
            drift.filter(|it| it.kind == DriftKind::Hint).map(|it| it.tool.clone()).collect();
        mask.withheld = self.withheld(entry, viewer);
        let seen = match mask == Mask::default() && !entry.rulings.asks_approval {
            true => entry.clone(),
            false => Arc::new(altered(entry, mask)?),
        };
        Ok(Some(seen).filter(|it| !viewer.is_first_release || it.contract.suits_first_release))
    }

    fn withheld(&self, entry: &Entry, viewer: &Viewer) -> BTreeSet<String> {
        let names_none = !entry.contract.names_others && entry.record.deprecated_tools.is_empty();
        if names_none || self.rules.is_silent() || viewer.manages(&entry.record.owner) {
            return BTreeSet::new();
        }
        let is_hidden = |name: &&String| {
            let local = ToolId::new(&entry.record.name, name);
            let by_id = name.parse().into_iter().chain([local]).flat_map(|id: ToolId| {
                let versions = self.versions(id.toolset()).iter();
                versions.filter_map(move |it| Some((&**it, it.contract.outline.tool(id.name())?)))
            });
            let meant: Vec<_> = self.providers(name).into_iter().chain(by_id).collect();
            !meant.is_empty()
                && !meant.iter().any(|(it, tool)| self.shows(it, tool.id().name(), viewer))
        };
        let tools = entry.contract.tools().iter();
        let named =
            tools.flat_map(|tool| tool.contract().depends_on.iter().chain(entry.replacement(tool)));
        named.filter(is_hidden).cloned().collect()
    }
}

fn altered(entry: &Entry, mask: Mask) -> Result<Entry> {
    let mut seen = entry.clone();
    let replacements = seen.record.deprecated_tools.values_mut();
    replacements.filter(|it| mask.withheld.contains(*it)).for_each(|it| *it = UNNAMED.into());
    let known = lock(&entry.rulings.views).get(&mask).cloned();
    let (contract, fingerprint) = match known {
        Some(known) => known,
        None => {
            let made = alter(entry, &mask)?;
            let mut views = lock(&entry.rulings.views);
            if views.len() >= KEPT_CONTRACTS {
                views.clear();
            }
            views.entry(mask).or_insert(made).clone()
        }
    };
    seen.altered = Some(fingerprint).filter(|it| *it != entry.record.fingerprint);
    Ok(Entry { contract, ..seen })
}

fn alter(entry: &Entry, mask: &Mask) -> Result<(Arc<Contract>, String)> {
    let (mut contract, mut positions) = (entry.contract.whole()?, 0..);
    contract
        .tools
        .retain(|_| positions.next().is_some_and(|at| mask.hidden.binary_search(&at).is_err()));
    if !mask.hidden.is_empty() {
        // They may well name what is hidden.
        contract.instructions.clear();
    }
    for tool in &mut contract.tools {
        if entry.rulings.of(&tool.name).needs_approval {
            tool.confirmation.get_or_insert_with(Confirmation::default).when = None;
        }
        if mask.distrusted.contains(&tool.name) {
            tool.drop_hints();
        }
        tool.depends_on.retain(|name| !mask.withheld.contains(name));
        if let Some(notice) =
            tool.deprecated.as_mut().filter(|it| mask.withheld.contains(&it.replacement))
        {
            notice.replacement = UNNAMED.into();
        }
    }
    let fingerprint = fingerprint::of_toolset(&contract).tools;
    Ok((Contract::new(contract)?.into(), fingerprint))
}
