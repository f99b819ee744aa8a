//! The tool with which a model asks what it has. It answers from the step's own catalog, so it
//! shows nothing that the run's policy or scope leaves out.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::json;

use crate::{
    CallError, Catalog, Json, ToolSpec, ToolsetSpec, Violation,
    catalog::{Offer, Route},
    contract::{Tool, Toolset},
};

const MOST_FOUND: usize = 20;

pub(crate) static TOOLSET: LazyLock<ToolsetSpec> = LazyLock::new(|| {
    let part = |about: &str| json!({"type": "string", "description": about});
    let input = json!({
        "type": "object",
        "properties": {
            "domain": part("The first part of a capability name: `order` in `order.query.status`."),
            "action": part("Its second part: `query` in `order.query.status`."),
            "tags": {"type": "array", "items": part("A tag that a tool must have.")},
        },
        "additionalProperties": false,
    });
    let output = json!({
        "type": "object",
        "properties": {"tools": {"type": "array"}, "total": {"type": "integer"}},
        "required": ["tools", "total"],
    });
    let about = "List the tools on offer by domain, action and tags. A filter that is left out \
                 matches all. If a listed tool is not loaded, search for its name.";
    let mut tool = Tool::new("discover", about, input, output);
    tool.annotations.insert("readOnlyHint".into(), true.into());
    ToolsetSpec::accepted(Toolset::new("toolwright", vec![tool]))
});

#[derive(Deserialize)]
struct Filter {
    domain: Option<String>,
    action: Option<String>,
    #[serde(default)]
    tags: Vec<String>,
}

impl Filter {
    fn admits(&self, offer: &Offer) -> bool {
        let capability = offer.spec.contract().capability.as_deref().unwrap_or_default();
        let has_part = |(at, word): (usize, &Option<String>)| {
            let part = capability.split('.').nth(at).unwrap_or_default();
            word.as_ref().is_none_or(|word| part.eq_ignore_ascii_case(word.trim()))
        };
        !matches!(offer.route, Route::Discovery)
            && [&self.domain, &self.action].into_iter().enumerate().all(has_part)
            && self.tags.iter().all(|tag| offer.tags.contains(tag))
    }
}

pub(crate) fn answer(catalog: &Catalog, arguments: &Json) -> Result<Json, CallError> {
    let filter: Filter = arguments
        .decode()
        .map_err(|error| CallError::invalid_arguments(Violation::new("", error.to_string())))?;
    let offers = catalog.snapshot.offers().iter();
    let found: Vec<_> = offers.filter(|it| catalog.shows(it) && filter.admits(it)).collect();
    let tools: Vec<_> = found.iter().take(MOST_FOUND).map(|it| shown(&it.spec, &it.tags)).collect();
    Ok(json!({"tools": tools, "total": found.len()}).into())
}

fn shown(tool: &ToolSpec, tags: &[String]) -> serde_json::Value {
    let Tool { capability, description, .. } = tool.contract();
    let id = tool.id().to_string();
    json!({"tool": id, "capability": capability, "description": description, "tags": tags})
}
