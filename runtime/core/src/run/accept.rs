//! Judges a planner's calls against the catalog that it planned from.

use std::collections::HashSet;

use toolwright_contract::{CONTINUES, selection::nearest, template};

use super::{
    paging::{self, Query},
    state::{Accepted, RunState},
};
use crate::{
    CallError, Catalog, ErrorCode, Json, ToolCall, ToolSpec, Violation,
    call::gates::{self, Fields},
    catalog::Route,
    discovery,
};

/// A verdict on each call. `open` are the queries that have a next page.
pub(super) fn all(
    run: &RunState,
    catalog: &Catalog,
    open: &[&Query],
    calls: &[ToolCall],
) -> Vec<Result<Accepted, CallError>> {
    let mut continued = HashSet::new();
    let judge = |call| {
        let accepted = one(run, catalog, open, call)?;
        if accepted.continues.clone().is_some_and(|handle| !continued.insert(handle)) {
            return Err(paging::bad_handle("names a query that this turn already continues"));
        }
        Ok(accepted)
    };
    calls.iter().map(judge).collect()
}

fn one(
    run: &RunState,
    catalog: &Catalog,
    open: &[&Query],
    call: &ToolCall,
) -> Result<Accepted, CallError> {
    let offer = catalog.snapshot.get(&call.tool).ok_or_else(|| unknown_tool(catalog, call))?;
    if !offer.is_permitted(&run.policy) {
        return Err(not_permitted(call));
    }
    let tool = &offer.spec;
    let mut asked = call.arguments.clone().or_empty_object();
    let mut arguments = asked.clone();
    let mut continues = None;
    if tool.hidden_arguments().next().is_some() {
        let mut fields = Fields::of(&asked)?;
        refuse_hidden(tool, &fields)?;
        if let Some(cursor_argument) = tool.contract().cursor_argument() {
            let handle = fields.0.remove(CONTINUES);
            if let Some((query, cursor)) = paging::continued(tool, handle, &fields, open)? {
                continues = Some(query.handle.clone());
                asked = query.arguments.clone();
                fields = Fields::of(&asked)?;
                fields.set(cursor_argument, cursor);
            } else {
                asked = fields.to_json();
            }
        }
        arguments = fields.to_json();
    }
    let arguments = gates::complete(tool, arguments, &run.labels)?;
    if toolwright_contract::has_repeated_key(&arguments) {
        return Err(CallError::invalid_arguments(Violation::new("", "an object has a key twice")));
    }
    let ask = |confirmation| prompt(confirmation, tool, &arguments);
    let partner =
        tool.contract().partner().map(|name| crate::ToolId::new(call.tool.toolset(), name));
    let is_discovery = matches!(offer.route, Route::Discovery);
    Ok(Accepted {
        answer: is_discovery.then(|| discovery::answer(catalog, &arguments)).transpose()?,
        prompt: offer.confirmation.as_ref().map(ask).transpose()?,
        partner: partner.and_then(|id| Some(catalog.snapshot.get(&id)?.spec.clone())),
        offer: offer.clone(),
        asked,
        arguments,
        continues,
    })
}

fn prompt(
    asking: &crate::Confirmation,
    tool: &ToolSpec,
    arguments: &Json,
) -> Result<String, CallError> {
    template::prompt(asking, tool, arguments).map_err(|error| {
        let message = "the question that approves this call could not be worded, so it did not run";
        CallError::refused(ErrorCode::Internal, message).with_detail(error)
    })
}

/// To the model a hidden argument is like any other that the schema does not have.
fn refuse_hidden(tool: &ToolSpec, fields: &Fields) -> Result<(), CallError> {
    match tool.hidden_arguments().find(|name| fields.0.contains_key(*name)) {
        Some(name) => {
            Err(CallError::invalid_arguments(Violation::at_field(name, "is not a known field")))
        }
        None => Ok(()),
    }
}

pub(super) fn not_permitted(call: &ToolCall) -> CallError {
    CallError::refused(
        ErrorCode::NotPermitted,
        format!("{} is not permitted in this run", call.tool),
    )
}

fn unknown_tool(catalog: &Catalog, call: &ToolCall) -> CallError {
    let offered: Vec<_> = catalog.eager().chain(catalog.deferred()).collect();
    let names: Vec<_> = offered.iter().map(|tool| tool.id().name()).collect();
    let near = nearest(&names, call.tool.name())
        .and_then(|name| offered.iter().find(|tool| tool.id().name() == name));
    let remedy = match near {
        Some(tool) => format!("did you mean {}?", tool.id()),
        None => "call one that is".into(),
    };
    CallError::refused(
        ErrorCode::UnknownTool,
        format!("no tool {} is offered; {remedy}", call.tool),
    )
}
