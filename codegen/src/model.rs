//! The design as the generator sees it: every declaration once, and each toolset judged.

use std::{
    any::TypeId,
    collections::{HashMap, VecDeque},
};

use toolwright::__private::{
    Declaration, DeclaredAgent, DeclaredTool, DeclaredToolset, Kind, Node, Role, Selection, Site,
};
use toolwright_contract::{ToolSpec, ToolsetSpec, Verdict};

use crate::{Error, error::Findings, names, parallel};

pub struct Model {
    /// Where `design!` is.
    pub module: &'static str,
    pub hash: u64,
    pub items: Vec<Item>,
    positions: HashMap<TypeId, usize>,
    /// For each exported toolset, the agents that export it.
    exporters: HashMap<TypeId, Vec<usize>>,
}

pub struct Item {
    pub id: TypeId,
    pub declaration: Declaration,
    /// The name of its generated module.
    pub module: String,
    /// The links to follow from the design to reach it.
    pub route: Vec<usize>,
    pub toolset: Option<Toolset>,
}

pub struct Toolset {
    pub declared: DeclaredToolset,
    /// The usable tools.
    pub spec: ToolsetSpec,
    site: Site,
    by_name: HashMap<String, &'static DeclaredTool>,
}

impl Toolset {
    /// The `tool` line of this name. An imported tool has none.
    pub fn line(&self, name: &str) -> Option<&'static DeclaredTool> {
        self.by_name.get(name).copied()
    }

    pub fn site(&self, tool: Option<&str>) -> Site {
        tool.and_then(|name| self.line(name)).map_or(self.site, |line| line.site)
    }

    /// The tools that a `use` takes, each with whether it is deferred.
    pub fn selected<'a>(&'a self, by: &'a Selection) -> impl Iterator<Item = (&'a ToolSpec, bool)> {
        self.spec.tools().iter().filter_map(|tool| {
            let name = tool.id().name();
            let is_taken = by.only.is_empty() || by.only.contains(&name);
            let is_deferred = by.defers_all || by.deferred.contains(&name);
            (is_taken && !tool.contract().is_continuation()).then_some((tool, is_deferred))
        })
    }
}

/// One `use` or `export` of an agent.
pub struct Part<'a> {
    pub site: Site,
    pub source: &'a Item,
    /// None for an `export`.
    pub selection: Option<&'static Selection>,
}

impl Model {
    pub fn collect(design: Node, findings: &mut Findings) -> Result<Self, Error> {
        let root = (design.declaration)();
        let Kind::Design { module } = root.kind else { return Err(Error::NotADesign) };
        let (items, positions, exporters) = Default::default();
        let mut model = Self { module, hash: design.hash, items, positions, exporters };
        let mut waiting = VecDeque::from([(root, Vec::new())]);
        while let Some((parent, way)) = waiting.pop_front() {
            for (link, node) in parent.links.iter().enumerate() {
                let id = (node.id)();
                if !model.positions.contains_key(&id) {
                    let (declaration, route) = ((node.declaration)(), [&way[..], &[link]].concat());
                    waiting.push_back((declaration, route.clone()));
                    model.positions.insert(id, model.items.len());
                    let module = names::module(declaration.ident);
                    model.items.push(Item { id, declaration, module, route, toolset: None });
                }
            }
        }
        model.judge_toolsets(findings)?;
        for (position, item) in model.items.iter().enumerate() {
            let Kind::Agent(agent) = item.declaration.kind else { continue };
            for (node, _) in item
                .declaration
                .links
                .iter()
                .zip(agent.parts)
                .filter(|(_, part)| matches!(part.1, Role::Export))
            {
                model.exporters.entry((node.id)()).or_default().push(position);
            }
        }
        Ok(model)
    }

    fn judge_toolsets(&mut self, findings: &mut Findings) -> Result<(), Error> {
        let judged = parallel::map(&self.items, |item| {
            let Kind::Toolset(declared) = item.declaration.kind else { return None };
            Some(declared.listing().map(|listing| {
                let names = listing.toolset.tools.iter().map(|tool| tool.name.clone());
                (declared, names.zip(declared.tools).collect(), Verdict::of(listing))
            }))
        });
        for (item, judged) in self.items.iter_mut().zip(judged) {
            let Some((declared, by_name, verdict)) = judged.transpose().map_err(Error::internal)?
            else {
                continue;
            };
            let toolset =
                Toolset { declared, spec: verdict.accepted, site: item.declaration.site, by_name };
            for problem in verdict.problems {
                let skip = problem.tool.as_ref().filter(|_| declared.is_imported);
                let skip = skip.map(|name| format!(", or leave it out with `skip: [{name:?}]`"));
                let message = format!("{problem}{}", skip.unwrap_or_default());
                findings.error(toolset.site(problem.tool.as_deref()), message);
            }
            verdict.warnings.iter().for_each(|warning| findings.warning(toolset.site, warning));
            item.toolset = Some(toolset);
        }
        Ok(())
    }

    /// The declarations that `item` names, in its order.
    pub fn links<'a>(&'a self, item: &Item) -> impl Iterator<Item = &'a Item> + use<'a> {
        item.declaration.links.iter().map(|node| &self.items[self.positions[&(node.id)()]])
    }

    pub fn toolsets(&self) -> impl Iterator<Item = (&Item, &Toolset)> {
        self.items.iter().filter_map(|item| Some((item, item.toolset.as_ref()?)))
    }

    pub fn agents(&self) -> impl Iterator<Item = (&Item, DeclaredAgent)> {
        self.items.iter().filter_map(|item| match item.declaration.kind {
            Kind::Agent(agent) => Some((item, agent)),
            _ => None,
        })
    }

    /// The parts of `item`, if it is an agent.
    pub fn parts(&self, item: &Item) -> Vec<Part<'_>> {
        let Kind::Agent(agent) = item.declaration.kind else { return Vec::new() };
        let part = |(source, (site, role)): (_, &'static (Site, Role))| {
            let selection = match role {
                Role::Use(selection) => Some(selection),
                Role::Export => None,
            };
            Part { site: *site, source, selection }
        };
        self.links(item).zip(agent.parts).map(part).collect()
    }

    /// The agents that export `toolset`.
    pub fn exporters(&self, toolset: &Item) -> impl Iterator<Item = &Item> {
        self.exporters.get(&toolset.id).into_iter().flatten().map(|position| &self.items[*position])
    }
}

impl Item {
    /// What kind of thing it is, and its name at run time.
    pub fn name(&self) -> (&'static str, &str) {
        match (self.declaration.kind, &self.toolset) {
            (_, Some(toolset)) => ("toolset", toolset.spec.name()),
            (Kind::Agent(agent), _) => ("agent", agent.name),
            (Kind::Registry { name, .. }, _) => ("registry", name),
            (Kind::Chain { name, .. }, _) => ("chain", name),
            (Kind::Remote { name, .. }, _) => ("reference", name),
            (Kind::Design { .. } | Kind::Toolset(_), _) => ("design", self.declaration.ident),
        }
    }

    /// A reference into a registry is written into the agents that use it.
    pub fn has_module(&self) -> bool {
        !matches!(self.declaration.kind, Kind::Remote { .. } | Kind::Design { .. })
    }
}
