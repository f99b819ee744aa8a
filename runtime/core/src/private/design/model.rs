//! The design as its checks and the generator see it: every declaration once, and each toolset judged.

use std::{
    any::TypeId,
    collections::{HashMap, VecDeque},
};

use crate::__private::{
    Declaration, DeclaredAgent, DeclaredTool, DeclaredToolset, Kind, Node, Role, Selection, Site,
};
use toolwright_contract::{ToolSpec, ToolsetSpec, Verdict, dialect, schema};

use super::{findings::Findings, parallel};

pub struct Model {
    pub items: Vec<Item>,
    positions: HashMap<TypeId, usize>,
    /// For each exported toolset, the agents that export it.
    exporters: HashMap<TypeId, Vec<usize>>,
}

pub struct Item {
    pub id: TypeId,
    pub declaration: Declaration,
    pub node: Node,
    /// The keys of the links that lead to it from the design.
    pub route: Vec<&'static str>,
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
    pub(super) fn judge(declared: DeclaredToolset, site: Site) -> (Self, Findings) {
        let (listing, mut findings) = (declared.listing(), Findings::default());
        let names = listing.toolset.tools.iter().map(|tool| tool.name.clone());
        let by_name = names.zip(declared.tools).collect();
        let Verdict { accepted: spec, problems, warnings, .. } = Verdict::of(listing);
        let toolset = Self { declared, spec, site, by_name };
        for problem in problems {
            let skip = problem.tool.as_ref().filter(|_| declared.is_imported);
            let skip = skip.map(|name| format!(", or leave it out with `skip: [{name:?}]`"));
            findings.error(
                toolset.site(problem.tool.as_deref()),
                format!("{problem}{}", skip.unwrap_or_default()),
            );
        }
        warnings.iter().for_each(|warning| findings.warning(site, warning));
        toolset.spec.tools().iter().for_each(|tool| toolset.check_arguments(tool, &mut findings));
        (toolset, findings)
    }

    /// The author of a type can fix it. An imported schema is sent with the loss that is named.
    fn check_arguments(&self, tool: &ToolSpec, findings: &mut Findings) {
        let (id, site) = (tool.id(), self.site(Some(tool.id().name())));
        let report = if self.declared.is_imported { Findings::warning } else { Findings::error };
        for refusal in dialect::refusals(tool.model_schema()) {
            let what = match refusal.field.as_str() {
                "" => "the arguments".into(),
                field => format!("the field `{field}`"),
            };
            report(
                findings,
                site,
                format!(
                    "tool `{id}`: {} would refuse {what}: {}",
                    refusal.provider, refusal.message
                ),
            );
        }
        let input = self.line(id.name()).and_then(|line| line.input);
        for variant in input.iter().flat_map(|input| schema::shadowed(&(input.schema)())) {
            findings.error(site, format!("tool `{id}`: {variant}"));
        }
    }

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
    pub(super) fn collect(roots: &[Node], findings: &mut Findings) -> Self {
        let (items, positions, exporters) = Default::default();
        let mut model = Self { items, positions, exporters };
        let mut waiting = VecDeque::from([(roots, Vec::new())]);
        while let Some((links, way)) = waiting.pop_front() {
            // Sorted, so that the order in which they are written changes no output.
            let mut links = links.to_vec();
            links.sort_by_key(|node| node.key);
            for node in links {
                let id = (node.id)();
                if !model.positions.contains_key(&id) {
                    let (declaration, route) =
                        ((node.declaration)(), [&way[..], &[node.key]].concat());
                    waiting.push_back((declaration.links, route.clone()));
                    model.positions.insert(id, model.items.len());
                    model.items.push(Item { id, declaration, node, route, toolset: None });
                }
            }
        }
        let judged = parallel::map(&model.items, |item| match item.declaration.kind {
            Kind::Toolset(declared) => Some(Toolset::judge(declared, item.declaration.site)),
            _ => None,
        });
        for (item, judged) in model.items.iter_mut().zip(judged) {
            item.toolset = judged.map(|(toolset, found)| (toolset, findings.add(found)).0);
        }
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
        model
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
            (Kind::Design(_) | Kind::Toolset(_), _) => ("design", self.declaration.ident),
        }
    }

    pub fn place(&self) -> String {
        let site = self.declaration.site;
        format!("`{}` at {}:{}", self.declaration.ident, site.file, site.line)
    }

    /// A reference into a registry is written into the agents that use it.
    pub fn has_module(&self) -> bool {
        !matches!(self.declaration.kind, Kind::Remote { .. } | Kind::Design(_))
    }
}
