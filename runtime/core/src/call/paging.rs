//! Calls that a model makes. It sets no hidden argument, and continues a query by a handle. Where
//! the handles are kept is the entrance's business: in a run's history, or in the handle itself.

use serde_json::Value;
use toolwright_contract::{CONTINUES, Json, ToolSpec, Violation, schema};

use super::fields::Fields;
use crate::exchange::{error::CallError, output::Output};

/// Where a query stands.
#[derive(Clone, Debug)]
pub struct Position {
    /// As the model gave them for the first page.
    pub arguments: Json,
    /// Where the next page starts.
    pub cursor: String,
}

/// A model's call, ready for the path.
#[derive(Clone, Debug)]
pub struct Unfolded {
    /// The query's arguments as the model gave them.
    pub asked: Json,
    /// With the cursor filled in.
    pub arguments: Json,
}

/// What is wrong with the handle.
pub fn bad_handle(why: &str) -> CallError {
    at_field(CONTINUES, why)
}

fn at_field(name: &str, why: &str) -> CallError {
    CallError::invalid_arguments(Violation::at_field(name, why))
}

/// Refuses hidden arguments, and puts a continued query's own in place of its handle. `find` looks
/// a handle up, or the want of one where the tool can only continue.
pub fn unfold(
    tool: &ToolSpec,
    given: Json,
    find: impl FnOnce(Option<String>) -> Result<Position, CallError>,
) -> Result<Unfolded, CallError> {
    let plain = |asked: Json| Ok(Unfolded { arguments: asked.clone(), asked });
    let given = given.or_empty_object();
    if tool.hidden_arguments().next().is_none() {
        return plain(given);
    }
    let mut fields = shown_fields(tool, &given)?;
    let Some(cursor_argument) = tool.contract().cursor_argument() else { return plain(given) };
    let handle = fields.0.remove(CONTINUES).map(|it| it.decode::<Option<String>>()).transpose();
    let handle = handle.map_err(|_| bad_handle("must be a string"))?.flatten();
    if handle.is_none() && !tool.contract().is_continuation() {
        return plain(fields.to_json());
    }
    let Position { arguments: asked, cursor } = find(handle)?;
    let mut first = shown_fields(tool, &asked)?;
    let value = |text: Option<&Json>| text.and_then(|text| text.decode::<Value>().ok());
    let differs = |(name, it): &(&String, &Json)| value(Some(it)) != value(first.0.get(*name));
    if let Some((name, _)) = fields.0.iter().find(differs) {
        let why = "differs from the query that is continued; repeat that, or start a new one";
        return Err(at_field(name, why));
    }
    first.set(cursor_argument, &cursor);
    Ok(Unfolded { asked, arguments: first.to_json() })
}

/// To a model, a hidden argument is like any other that the schema does not have.
fn shown_fields(tool: &ToolSpec, arguments: &Json) -> Result<Fields, CallError> {
    let fields = Fields::of(arguments)?;
    match tool.hidden_arguments().find(|name| fields.0.contains_key(*name)) {
        Some(name) => Err(at_field(name, "is not a known field")),
        None => Ok(fields),
    }
}

/// Those of a query's arguments that the tool that continues it takes.
pub fn handed_on(asked: &Json, partner: Option<&ToolSpec>) -> Result<Json, CallError> {
    let mut arguments = Fields::of(asked)?;
    if let Some(partner) = partner {
        let input = &partner.contract().input_schema;
        let taken = schema::properties(input, input);
        let is_shown = |name: &str| partner.hidden_arguments().all(|hidden| hidden != name);
        arguments.0.retain(|name, _| taken.contains_key(name.as_str()) && is_shown(name));
    }
    Ok(arguments.to_json())
}

/// Refuses a page that leads back to a cursor that its query has had.
pub fn advanced(output: Output, has_had: impl FnOnce(&str) -> bool) -> Result<Output, CallError> {
    match output.page.as_ref().and_then(|page| page.next_cursor.as_deref()).is_some_and(has_had) {
        true => Err(CallError::stalled()),
        false => Ok(output),
    }
}
