//! What one `use` takes from one toolset.

use std::collections::HashMap;

use toolwright_contract::{selection::suggestion, template};

use crate::{
    Confirmation, ToolSpec, ToolsetSpec, Use,
    catalog::{Offer, Route},
};

/// The tools that `used` takes from `toolset`.
pub(super) fn offers(used: &Use, toolset: &ToolsetSpec, route: &Route) -> Vec<Offer> {
    let tags = |tool: &ToolSpec| [toolset.tags(), &tool.contract().tags].concat();
    let is_chosen = |tool: &ToolSpec| {
        !tool.contract().is_continuation()
            && used.only.as_ref().is_none_or(|only| only.contains(tool.id().name()))
    };
    let mut continued: HashMap<_, Vec<_>> = HashMap::new();
    for tool in toolset.tools().iter().filter(|tool| is_chosen(tool)) {
        if let Some(partner) = tool.contract().partner() {
            continued.entry(partner).or_default().push((tool.id().clone(), tags(tool)));
        }
    }
    let offer = |tool: &ToolSpec| {
        let name = tool.id().name();
        let continues = continued.remove(name).or(is_chosen(tool).then(Vec::new))?;
        Some(Offer {
            spec: tool.clone(),
            route: route.clone(),
            tags: tags(tool),
            confirmation: confirmation(used, tool),
            continues,
            deferred: used.all_deferred || used.deferred.contains(name),
        })
    };
    toolset.tools().iter().filter_map(offer).collect()
}

fn confirmation(used: &Use, tool: &ToolSpec) -> Option<Confirmation> {
    let (contract, mut own) = (tool.contract(), tool.contract().confirmation.clone());
    if contract.is_external {
        own.get_or_insert_with(|| Confirmation::new(contract.hint.as_deref(), None));
    }
    if contract.is_external || used.all_confirmed {
        own.iter_mut().for_each(|own| own.when = None);
    }
    let Some(added) = used.confirmed.get(tool.id().name()) else {
        return own.or(used.all_confirmed.then(Confirmation::default));
    };
    let own = own.unwrap_or_default();
    let prompt = added.prompt.as_ref().or(own.prompt.as_ref());
    let denied = added.denied.as_ref().or(own.denied.as_ref());
    Some(Confirmation::new(prompt.map(String::as_str), denied.map(String::as_str)))
}

/// What `agent!` checks, for definitions that were built by hand. A registry has no `toolset`.
pub(super) fn check_selection(used: &Use, toolset: Option<&ToolsetSpec>) -> Result<(), String> {
    for name in used.only.iter().flatten().chain(&used.deferred).chain(used.confirmed.keys()) {
        let Some(toolset) = toolset else {
            return Err(format!(
                "a registry's tools can change, so `{name}` cannot be selected by name"
            ));
        };
        let Some(tool) = toolset.tool(name) else {
            let hint = suggestion(toolset.tools().iter().map(|tool| tool.id().name()), name);
            return Err(format!("toolset `{}` has no tool `{name}`{hint}", toolset.name()));
        };
        if let Some(added) = used.confirmed.get(name) {
            template::check(added, tool).map_err(|error| format!("{}: {error}", tool.id()))?;
        }
    }
    Ok(())
}
