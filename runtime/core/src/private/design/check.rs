//! The rules that need the whole design, or a schema, and so cannot be a macro's.

use std::collections::{HashMap, HashSet, hash_map::Entry};

use toolwright_contract::{Confirmation, ToolSpec, selection, template};

use super::{
    findings::Findings,
    model::{Item, Model},
};
use crate::{
    __private::{DeclaredStep, Kind},
    chain,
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

fn names_are_unique(model: &Model, findings: &mut Findings) {
    let mut names = HashMap::new();
    for item in model.items.iter().filter(|item| item.has_module()) {
        let ((kind, name), site) = (item.name(), item.declaration.site);
        // Contract files are named after toolsets, and some file systems ignore case.
        if let Some(first) = names.insert((kind, name.to_lowercase()), item) {
            findings.error(
                site,
                format!("the {kind} name `{name}` is taken by {}; rename one", first.place()),
            );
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
                    format!("`{name}` is already exported by {}; keep one", first.place()),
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

/// One step of a chain.
pub struct Wired<'a> {
    pub toolset: &'a Item,
    pub tool: &'a ToolSpec,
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
        if let Some(last) = wired.last() {
            for misfit in
                chain::wire(last.tool, tool, overrides).err().iter().flat_map(|it| &it.misfits)
            {
                findings.error(
                    *site,
                    format!("{} cannot follow {}: {misfit}", tool.id(), last.tool.id()),
                );
            }
        }
        wired.push(Wired { toolset, tool });
    }
    wired
}
