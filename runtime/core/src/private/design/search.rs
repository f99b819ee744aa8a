//! Tries each `#[finds]` query on the tools that an agent really has.

use std::collections::HashSet;

use super::{
    findings::Findings,
    model::{Item, Model},
};
use crate::{Catalog, ToolSpec};

/// A query must rank its tool this high, since a search loads this many.
const TOP: usize = 5;

pub(super) fn check(model: &Model, findings: &mut Findings) {
    let mut searched = HashSet::new();
    for (item, _) in model.agents() {
        let (catalog, _) = compiled_catalog(model, item);
        check_finds(model, item, &catalog, findings);
        searched.extend(catalog.deferred().map(|tool| tool.id().clone()));
    }
    for (_, toolset) in model.toolsets() {
        for id in toolset.spec.tools().iter().map(ToolSpec::id).filter(|id| !searched.contains(id))
        {
            if let Some((_, site)) = toolset.line(id.name()).and_then(|line| line.finds.first()) {
                findings.warning(
                    *site,
                    format!("no agent defers {id}, so its `#[finds]` was not tried"),
                );
            }
        }
    }
}

/// An agent's compiled tools, and whether it has others.
pub fn compiled_catalog(model: &Model, agent: &Item) -> (Catalog, bool) {
    let (mut eager, mut deferred, mut is_live) = (Vec::new(), Vec::new(), false);
    for part in model.parts(agent) {
        let Some(selection) = part.selection else { continue };
        is_live |= part.source.toolset.is_none();
        for (tool, is_deferred) in part.source.toolset.iter().flat_map(|t| t.selected(selection)) {
            if is_deferred { &mut deferred } else { &mut eager }.push(tool.clone());
        }
    }
    (Catalog::new(eager, deferred), is_live)
}

fn check_finds(model: &Model, agent: &Item, catalog: &Catalog, findings: &mut Findings) {
    for toolset in model.links(agent).filter_map(|source| source.toolset.as_ref()) {
        for id in toolset.spec.tools().iter().map(ToolSpec::id).filter(|id| catalog.is_deferred(id))
        {
            for (query, site) in toolset.line(id.name()).into_iter().flat_map(|line| line.finds) {
                let best: Vec<_> =
                    catalog.keyword_search(query, TOP).iter().map(|t| t.id().clone()).collect();
                if !best.contains(id) {
                    let names: Vec<_> = best.iter().map(ToString::to_string).collect();
                    let instead =
                        if names.is_empty() { "nothing".into() } else { names.join(", ") };
                    findings.error(*site, format!(
                        "for agent `{}`, {query:?} does not put {id} in the top five, but finds {instead}; \
                         put the query's words in the tool's description or `#[keywords]`",
                        agent.name().1,
                    ));
                }
            }
        }
    }
}
