//! The rules that need the whole design, or a schema, and so cannot be a macro's.

use std::collections::{BTreeMap, HashMap, HashSet, hash_map::Entry};

use toolwright::{
    __private::{DeclaredStep, Kind},
    chain,
};
use toolwright_contract::{Confirmation, ToolSpec, selection, template};

use crate::{
    error::Findings,
    model::{Item, Model},
};

pub fn design(model: &Model, findings: &mut Findings) {
    names_are_unique(model, findings);
    capabilities_have_one_owner(model, findings);
    exports_can_be_answered(model, findings);
    agents_form_no_cycle(model, findings);
    selections_can_be_used(model, findings);
    for item in &model.items {
        chain(model, item, findings);
    }
}

fn place(item: &Item) -> String {
    let site = item.declaration.site;
    format!("`{}` at {}:{}", item.declaration.ident, site.file, site.line)
}

fn names_are_unique(model: &Model, findings: &mut Findings) {
    let (mut names, mut modules) = (HashMap::new(), HashMap::new());
    for item in model.items.iter().filter(|item| item.has_module()) {
        let ((kind, name), site) = (item.name(), item.declaration.site);
        // Contract files are named after toolsets, and some file systems ignore case.
        if let Some(first) = names.insert((kind, name.to_lowercase()), item) {
            findings.error(
                site,
                format!("the {kind} name `{name}` is taken by {}; rename one", place(first)),
            );
        } else if let Some(first) = modules.insert(&item.module, item) {
            let (ident, module) = (item.declaration.ident, &item.module);
            let clash =
                format!("`{ident}` and {} would both be the module `{module}`", place(first));
            findings.error(site, format!("{clash}; rename one of the two Rust names"));
        }
    }
}

fn capabilities_have_one_owner(model: &Model, findings: &mut Findings) {
    let mut owners = HashMap::new();
    for (_, toolset) in model.toolsets().filter(|(_, toolset)| !toolset.declared.is_imported) {
        for tool in toolset.spec.tools() {
            let Some(capability) = &tool.contract().capability else { continue };
            match owners.entry(capability) {
                Entry::Vacant(free) => drop(free.insert(tool.id())),
                Entry::Occupied(owner) => findings.error(
                    toolset.site(Some(tool.id().name())),
                    format!("the capability `{capability}` belongs to {}; use that tool, or name another", owner.get()),
                ),
            }
        }
    }
}

fn exports_can_be_answered(model: &Model, findings: &mut Findings) {
    for (agent, _) in model.agents() {
        for part in model.parts(agent).into_iter().filter(|part| part.selection.is_none()) {
            let tools = part.source.toolset.iter().flat_map(|toolset| toolset.spec.tools());
            for fault in tools.filter_map(|tool| selection::check_exported(tool.contract()).err()) {
                findings.error(part.site, fault);
            }
            if let Some(first) =
                model.exporters(part.source).next().filter(|first| first.id != agent.id)
            {
                let name = part.source.name().1;
                findings.error(
                    part.site,
                    format!("`{name}` is already exported by {}; keep one", place(first)),
                );
            }
        }
    }
}

fn agents_form_no_cycle(model: &Model, findings: &mut Findings) {
    fn visit<'a>(
        model: &'a Model,
        agent: &'a Item,
        path: &mut Vec<&'a Item>,
        done: &mut HashSet<std::any::TypeId>,
        findings: &mut Findings,
    ) {
        if !done.insert(agent.id) {
            return;
        }
        path.push(agent);
        for part in model.parts(agent).into_iter().filter(|part| part.selection.is_some()) {
            for callee in model.exporters(part.source) {
                let Some(start) = path.iter().position(|caller| caller.id == callee.id) else {
                    visit(model, callee, path, done, findings);
                    continue;
                };
                let cycle: Vec<_> =
                    path[start..].iter().chain([&callee]).map(|a| a.name().1).collect();
                let cycle = cycle.join(" -> ");
                findings.error(
                    part.site,
                    format!("agents call each other in a cycle: {cycle}; remove one `use`"),
                );
            }
        }
        path.pop();
    }
    let mut done = HashSet::new();
    for (agent, _) in model.agents() {
        visit(model, agent, &mut Vec::new(), &mut done, findings);
    }
}

fn selections_can_be_used(model: &Model, findings: &mut Findings) {
    for part in model.agents().flat_map(|(agent, _)| model.parts(agent)) {
        let (Some(selection), Some(toolset)) = (part.selection, &part.source.toolset) else {
            continue;
        };
        for confirm in selection.confirmed {
            let Some(tool) = toolset.spec.tool(confirm.name) else { continue };
            let asking = Confirmation::new(confirm.prompt, confirm.denied);
            if let Err(error) = template::check(&asking, tool) {
                findings.error(confirm.site, format!("tool `{}`: {error}", tool.id()));
            }
            if let Some(warning) = template::warning(&asking) {
                findings.warning(confirm.site, format!("tool `{}`: {warning}", tool.id()));
            }
        }
        let partners: HashSet<_> =
            toolset.selected(selection).filter_map(|(t, _)| t.contract().partner()).collect();
        for name in selection.only.iter().filter(|name| !partners.contains(*name)) {
            if toolset.spec.tool(name).is_some_and(|tool| tool.contract().is_continuation()) {
                findings.error(
                    part.site,
                    format!("`{name}` only continues another tool; name that one in `Only`"),
                );
            }
        }
    }
}

/// One step of a chain, wired to the step before it.
pub struct Wired<'a> {
    pub toolset: &'a Item,
    pub tool: &'a ToolSpec,
    pub feeds: BTreeMap<String, Vec<String>>,
}

/// The steps of `item`, if it is a chain, as far as they are sound.
pub fn chain<'a>(model: &'a Model, item: &Item, findings: &mut Findings) -> Vec<Wired<'a>> {
    let Kind::Chain { steps, .. } = item.declaration.kind else { return Vec::new() };
    let mut wired: Vec<Wired> = Vec::new();
    for (toolset, DeclaredStep { tool, site, overrides }) in model.links(item).zip(steps) {
        // A tool that is missing here has been refused, with an error of its own.
        let Some(tool) = toolset.toolset.as_ref().and_then(|t| t.spec.tool(tool)) else { break };
        if let Err(refusal) = chain::check_step(tool) {
            findings.error(*site, refusal.to_string());
        }
        let feeds = wired.last().map(|last| {
            chain::wire(last.tool, tool, overrides).unwrap_or_else(|error| {
                for misfit in &error.misfits {
                    findings.error(
                        *site,
                        format!("{} cannot follow {}: {misfit}", tool.id(), last.tool.id()),
                    );
                }
                BTreeMap::new()
            })
        });
        wired.push(Wired { toolset, tool, feeds: feeds.unwrap_or_default() });
    }
    wired
}
