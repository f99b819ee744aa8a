//! Queries that have more pages. Each page's record rides on its result in the history, so a later
//! run can continue it and nothing else has to be stored.

use std::collections::BTreeMap;

use super::state::Accepted;
use crate::{
    CallError, Message, ToolSpec,
    call::paging::{self, Position, bad_handle},
    message::Query,
};

fn records(messages: &[Message]) -> impl Iterator<Item = &Query> {
    messages.iter().filter_map(|message| message.as_result()?.query.as_ref())
}

/// The queries that have a next page.
pub(crate) fn open(messages: &[Message]) -> Vec<&Query> {
    let latest: BTreeMap<_, _> = records(messages).map(|query| (&query.handle, query)).collect();
    latest.into_values().filter(|query| query.cursor.is_some()).collect()
}

/// The open query that a call to `tool` continues.
pub(crate) fn find<'a>(
    open: &[&'a Query],
    tool: &ToolSpec,
    handle: Option<&str>,
) -> Result<&'a Query, CallError> {
    let ours: Vec<_> = open.iter().copied().filter(|query| query.tool == *tool.id()).collect();
    let chosen = match (handle, &ours[..]) {
        (_, []) => return Err(bad_handle("no query has a next page here; start a new one")),
        (None, [only]) => Some(*only),
        _ => ours.iter().copied().find(|query| Some(&*query.handle) == handle),
    };
    let query = chosen.ok_or_else(|| {
        let handles: Vec<_> = ours.iter().map(|query| query.handle.as_str()).collect();
        bad_handle(&format!("must name a query that has a next page: {}", handles.join(", ")))
    })?;
    (query.fingerprint == tool.fingerprint())
        .then_some(query)
        .ok_or_else(|| CallError::not_admitted(tool))
}

impl Query {
    pub(crate) fn position(&self) -> Position {
        Position {
            arguments: self.arguments.clone(),
            cursor: self.cursor.clone().unwrap_or_default(),
        }
    }
}

/// Whether the query that `call` continues has been at `cursor` before.
pub(super) fn has_had(messages: &[Message], call: &Accepted, cursor: &str) -> bool {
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
    let arguments = paging::handed_on(&call.asked, call.partner.as_ref()).ok()?;
    let next = call.partner.as_ref().unwrap_or(&call.offer.spec);
    let (tool, fingerprint) = (next.id().clone(), next.fingerprint().into());
    Some(Query { handle, tool, fingerprint, arguments, cursor })
}
