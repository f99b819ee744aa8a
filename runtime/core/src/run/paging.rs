//! Queries that have more pages. Each page's record rides on its result in the history, so a later
//! run can continue it and nothing else has to be stored.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_contract::{CONTINUES, schema};

use super::state::Accepted;
use crate::{CallError, Json, Message, ToolId, ToolSpec, Violation, call::gates::Fields};

/// Where a query stands after one of its pages.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Query {
    /// What the model calls it: `q1`, `q2` and so on.
    pub handle: String,
    /// The tool that gives the next page, and the contract that the cursor is good for.
    pub tool: ToolId,
    pub fingerprint: String,
    pub arguments: Json,
    /// None once the query is at its end.
    pub cursor: Option<String>,
}

fn records(messages: &[Message]) -> impl Iterator<Item = &Query> {
    messages.iter().filter_map(|message| message.as_result()?.query.as_ref())
}

/// The queries that have a next page.
pub(super) fn open(messages: &[Message]) -> Vec<&Query> {
    let latest: BTreeMap<_, _> = records(messages).map(|query| (&query.handle, query)).collect();
    latest.into_values().filter(|query| query.cursor.is_some()).collect()
}

pub(super) fn bad_handle(why: &str) -> CallError {
    CallError::invalid_arguments(Violation::at_field(CONTINUES, why))
}

/// The query that a call to `tool` continues, and its cursor; none if the call starts a query.
pub(super) fn continued<'a>(
    tool: &ToolSpec,
    handle: Option<Json>,
    others: &Fields,
    open: &[&'a Query],
) -> Result<Option<(&'a Query, &'a str)>, CallError> {
    let handle = handle.map(|handle| handle.decode::<Option<String>>()).transpose();
    let handle = handle.map_err(|_| bad_handle("must be a string"))?.flatten();
    if handle.is_none() && !tool.contract().is_continuation() {
        return Ok(None);
    }
    let ours: Vec<_> = open.iter().copied().filter(|query| query.tool == *tool.id()).collect();
    let chosen = match (&handle, &ours[..]) {
        (_, []) => return Err(bad_handle("no query has a next page here; start a new one")),
        (None, [only]) => Some(*only),
        _ => ours.iter().copied().find(|query| Some(&query.handle) == handle.as_ref()),
    };
    let query = chosen.ok_or_else(|| {
        let handles: Vec<_> = ours.iter().map(|query| query.handle.as_str()).collect();
        bad_handle(&format!("must name a query that has a next page: {}", handles.join(", ")))
    })?;
    if query.fingerprint != tool.fingerprint() {
        return Err(CallError::not_admitted(tool));
    }
    let first = Fields::of(&query.arguments)?;
    let value = |text: Option<&Json>| text.and_then(|text| text.decode::<Value>().ok());
    for (name, given) in &others.0 {
        if value(Some(given)) != value(first.0.get(name)) {
            let why = "differs from the query that is continued; repeat that, or start a new one";
            return Err(CallError::invalid_arguments(Violation::at_field(name, why)));
        }
    }
    Ok(query.cursor.as_deref().map(|cursor| (query, cursor)))
}

/// Whether the query that `call` continues has been at `cursor` before.
pub(super) fn has_stalled(messages: &[Message], call: &Accepted, cursor: &str) -> bool {
    records(messages).any(|query| {
        Some(&query.handle) == call.continues.as_ref() && query.cursor.as_deref() == Some(cursor)
    })
}

/// The record of the page that `call` gave; none for a query that fits one page.
pub(super) fn record(
    messages: &[Message],
    call: &Accepted,
    cursor: Option<String>,
) -> Option<Query> {
    let handle = call.continues.clone().or_else(|| {
        cursor.as_ref()?;
        let numbers = records(messages).filter_map(|query| query.handle.get(1..)?.parse().ok());
        Some(format!("q{}", numbers.max().unwrap_or(0_u64).saturating_add(1)))
    })?;
    let mut arguments = Fields::of(&call.asked).ok()?;
    if let Some(partner) = &call.partner {
        let input = &partner.contract().input_schema;
        let taken = schema::properties(input, input);
        arguments.0.retain(|name, _| taken.contains_key(name.as_str()));
    }
    let next = call.partner.as_ref().unwrap_or(&call.offer.spec);
    let (tool, fingerprint) = (next.id().clone(), next.fingerprint().into());
    Some(Query { handle, tool, fingerprint, arguments: arguments.to_json(), cursor })
}
