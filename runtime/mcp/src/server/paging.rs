//! Paged tools without a run to keep their queries: a handle carries the query and its cursor.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde_json::{Value, json};
use toolwright::{ErrorCode, Page, ToolSpec};
use toolwright_contract::{CONTINUES, schema};

use super::tools::{Arguments, Fault};

/// The arguments to run `tool` with: refused if the client set a hidden one, and with a query's own
/// in place of its handle. A handle is the client's word, so what it holds is validated as usual.
pub(super) fn unfold(tool: &ToolSpec, mut arguments: Arguments) -> Result<Arguments, Fault> {
    let contract = tool.contract();
    refuse_hidden(tool, &arguments)?;
    let Some(cursor_argument) = contract.cursor_argument() else { return Ok(arguments) };
    let handle = arguments.remove(CONTINUES).filter(|handle| !handle.is_null());
    if handle.is_none() && !contract.is_continuation() {
        return Ok(arguments);
    }
    let (mut query, cursor) = handle.as_ref().and_then(open).ok_or_else(|| {
        invalid(format!("`{CONTINUES}` must be that of a query's last page; copy it exactly"))
    })?;
    if let Some((name, _)) = arguments.iter().find(|(name, given)| query.get(*name) != Some(given))
    {
        let why = "differs from the query that is continued; repeat that, or start a new one";
        return Err(invalid(format!("`{name}` {why}")));
    }
    if contract.is_continuation() {
        let taken = schema::properties(&contract.input_schema, &contract.input_schema);
        query.retain(|name, _| taken.contains_key(name.as_str()));
    }
    refuse_hidden(tool, &query)?;
    query.insert(cursor_argument.into(), cursor.into());
    Ok(query)
}

fn refuse_hidden(tool: &ToolSpec, arguments: &Arguments) -> Result<(), Fault> {
    match tool.hidden_arguments().find(|name| arguments.contains_key(*name)) {
        Some(name) => Err(invalid(format!("`{name}` is not an argument to set; leave it out"))),
        None => Ok(()),
    }
}

fn invalid(message: String) -> Fault {
    Fault::refusal(ErrorCode::InvalidArguments, message)
}

fn open(handle: &Value) -> Option<(Arguments, String)> {
    serde_json::from_slice(&URL_SAFE_NO_PAD.decode(handle.as_str()?).ok()?).ok()
}

/// A page as a model reads it. `next` is the tool to call for the page after it.
pub(super) fn describe(tool: &ToolSpec, mut query: Arguments, mut page: Page, next: &str) -> Value {
    let cursor = page.next_cursor.take();
    let mut shown = json!(page);
    if let Some(cursor) = cursor {
        query.retain(|name, _| tool.contract().cursor_argument() != Some(name));
        shown[CONTINUES] = URL_SAFE_NO_PAD.encode(json!([query, cursor]).to_string()).into();
        shown["tool"] = next.into();
    }
    json!({"page": shown})
}
