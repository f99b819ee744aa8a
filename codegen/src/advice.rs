//! How a design will fare with models: what providers refuse, what search finds, what it costs.

use std::collections::HashSet;

use serde_json::json;
use toolwright::{Catalog, ToolSpec};
use toolwright_contract::dialect::{self, Dialect, Form, search_tool};

use crate::{
    error::Findings,
    model::{Item, Model},
    parallel,
};

/// A `#[finds]` query must rank its tool this high, since a search loads this many.
const TOP: usize = 5;

/// Reports what it finds, and gives a line on each agent.
pub fn give(model: &Model, findings: &mut Findings) -> Vec<String> {
    refused_schemas(model, findings);
    let mut searched = HashSet::new();
    let mut lines = Vec::new();
    for (item, agent) in model.agents() {
        let (catalog, is_live) = compiled_catalog(model, item);
        check_finds(model, item, &catalog, findings);
        searched.extend(catalog.deferred().map(|tool| tool.id().clone()));
        let defers_all =
            model.parts(item).iter().any(|part| part.selection.is_some_and(|it| it.defers_all));
        let live = if is_live { ", besides what its registries offer" } else { "" };
        lines.push(format!(
            "agent {}: {}{live}",
            agent.name,
            summary(&catalog, agent.instructions, defers_all)
        ));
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
    lines
}

/// The author of a type can mend it. An imported schema is sent with the loss that is named.
fn refused_schemas(model: &Model, findings: &mut Findings) {
    for (_, toolset) in model.toolsets() {
        let report = if toolset.declared.is_imported { Findings::warning } else { Findings::error };
        for tool in toolset.spec.tools() {
            for refusal in dialect::refusals(tool.model_schema()) {
                let (id, provider) = (tool.id(), refusal.provider);
                let what = match refusal.field.as_str() {
                    "" => "the arguments".into(),
                    field => format!("the field `{field}`"),
                };
                let message =
                    format!("tool `{id}`: {provider} would refuse {what}: {}", refusal.message);
                report(findings, toolset.site(Some(id.name())), message);
            }
        }
    }
}

/// An agent's compiled tools, and whether it has others.
fn compiled_catalog(model: &Model, agent: &Item) -> (Catalog, bool) {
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

/// With `defers_all` there is a search tool even if every deferred tool is a registry's.
fn summary(catalog: &Catalog, instructions: &str, defers_all: bool) -> String {
    let size = |tools: &[&ToolSpec]| {
        parallel::map(tools, |tool| request_bytes(tool)).iter().sum::<usize>()
    };
    let (eager, deferred): (Vec<_>, Vec<_>) =
        (catalog.eager().collect(), catalog.deferred().collect());
    let shown = instructions.len() + size(&eager);
    let kilobytes = |bytes: usize| format!("{:.1} kB", bytes as f64 / 1000.0);
    let search = if deferred.is_empty() && !defers_all {
        0
    } else {
        search_tool::openai().to_string().len()
    };
    let with = kilobytes(shown + search);
    format!(
        "{} shown at once, {} deferred; first request about {with}, {} without deferral",
        eager.len(),
        deferred.len(),
        kilobytes(shown + size(&deferred)),
    )
}

/// What a tool adds to an OpenAI request.
fn request_bytes(tool: &ToolSpec) -> usize {
    let form = Form::new(tool.model_schema(), Dialect::OpenAi);
    let (name, description) = (dialect::wire_name(tool.id()), &tool.contract().description);
    let frame = json!({"type": "function", "name": name, "description": description, "strict": false, "parameters": 0});
    frame.to_string().len() + form.schema().to_string().len()
}
