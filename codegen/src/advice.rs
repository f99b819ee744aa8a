//! What a design costs a model, and what the generator notices that no check refuses.

use serde_json::json;
use toolwright::{
    __private::design::{Findings, Model, compiled_catalog, parallel},
    Catalog, ToolSpec,
};
use toolwright_contract::dialect::{self, Dialect, Form, search_tool};

use crate::sources::Sources;

/// A line on each agent.
pub fn agents(model: &Model) -> Vec<String> {
    let line = |(item, agent): (_, toolwright::__private::DeclaredAgent)| {
        let (catalog, is_live) = compiled_catalog(model, item);
        let defers_all =
            model.parts(item).iter().any(|part| part.selection.is_some_and(|it| it.defers_all));
        let live = if is_live { ", besides what its registries offer" } else { "" };
        format!("agent {}: {}{live}", agent.name, summary(&catalog, agent.instructions, defers_all))
    };
    model.agents().map(line).collect()
}

/// Nothing leads from a toolset to the agent that exports it, so that is looked for in the source.
pub fn forgotten_exporters(model: &Model, sources: &Sources, findings: &mut Findings) {
    for (toolset, _) in model.toolsets().filter(|(item, _)| model.exporters(item).next().is_none())
    {
        let (ident, site) = (toolset.declaration.ident, toolset.declaration.site);
        for agent in sources.exporters(ident) {
            findings.warning(site, format!(
                "the agent `{agent}` exports `{ident}` and is not in the design; add it to `design!`"
            ));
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
    let line = format!(
        "{} shown at once, {} deferred; first request about {with}",
        eager.len(),
        deferred.len()
    );
    let saved = size(&deferred);
    let note = if saved < search { " (deferral pays off with more tools)" } else { "" };
    match deferred.is_empty() {
        true => line,
        false => format!("{line}, {} without deferral{note}", kilobytes(shown + saved)),
    }
}

/// What a tool adds to an OpenAI request.
fn request_bytes(tool: &ToolSpec) -> usize {
    let form = Form::new(tool.model_schema(), Dialect::OpenAi);
    let (name, description) = (dialect::wire_name(tool.id()), &tool.contract().description);
    let frame = json!({"type": "function", "name": name, "description": description, "strict": false, "parameters": 0});
    frame.to_string().len() + form.schema().to_string().len()
}
