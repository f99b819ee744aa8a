//! What a contract asks of a call's arguments, and promises of its output.

use toolwright_contract::{Effort, Json, Paging, Part, ToolSpec, Violation, Violations};

use super::{fields::Fields, supervise::validating};
use crate::exchange::{
    context::Labels,
    error::{CallError, ErrorCode},
    output::{Output, Page},
};

/// Validates here if that is brief, and otherwise on a thread where it holds up nobody.
async fn validate(tool: &ToolSpec, part: Part, value: &mut Json) -> Result<(), Violations> {
    if let Some(verdict) = tool.check(part, value, Effort::Brief) {
        return verdict;
    }
    let (tool, mut copy) = (tool.clone(), value.clone());
    let checking = validating(move || tool.check_fully(part, &mut copy).map(|()| copy));
    *value = Box::pin(checking).await?;
    Ok(())
}

/// Fills in what comes from labels, over whatever the caller put there, and validates the whole.
pub async fn complete(
    tool: &ToolSpec,
    arguments: &mut Json,
    labels: &Labels,
) -> Result<(), CallError> {
    let contract = tool.contract();
    let label = |name: &str| {
        labels.get(name).filter(|value| !value.is_empty()).ok_or_else(|| {
            let message =
                format!("{} needs the label `{name}`; the application must set it", tool.id());
            CallError::refused(ErrorCode::MissingLabel, message)
        })
    };
    contract.required_labels.iter().try_for_each(|name| label(name).map(drop))?;
    if !contract.injected.is_empty() {
        let (mut fields, mut has_changed) = (Fields::of(arguments)?, false);
        for (argument, name) in &contract.injected {
            has_changed |= fields.set(argument, label(name)?);
        }
        if has_changed {
            *arguments = fields.to_json();
        }
    }
    validate(tool, Part::Arguments, arguments).await.map_err(|found| refusal(tool, found))
}

/// A fault in an injected argument is the application's: a model can neither see nor fix it.
pub(crate) fn refusal(tool: &ToolSpec, violations: Violations) -> CallError {
    let is_at = |argument: &String| {
        let path = Violation::at_field(argument, "").path;
        violations.0.iter().find(|violation| violation.path == path)
    };
    match tool
        .contract()
        .injected
        .iter()
        .find_map(|(argument, name)| Some((name, is_at(argument)?)))
    {
        Some((name, violation)) => {
            let message = format!("the label `{name}` is not valid; the application must fix it");
            CallError::refused(ErrorCode::MissingLabel, message).with_detail(violation)
        }
        None => CallError::invalid_arguments(violations),
    }
}

/// The output, if it is what `tool` promised for a call with these arguments.
pub(super) async fn check_output(
    tool: &ToolSpec,
    arguments: &Json,
    mut output: Output,
) -> Result<Output, CallError> {
    // Working services stray from their documents, so that is watched and fails no call.
    if tool.contract().request.is_none() {
        validate(tool, Part::Result, &mut output.value).await.map_err(bad_result)?;
    }
    if let Some(data) = &mut output.server_data {
        validate(tool, Part::ServerData, data).await.map_err(|violations| {
            CallError::broke_contract("its server-only data is not valid").with_detail(violations)
        })?;
    }
    let page = output.page.as_ref();
    check_page(tool.contract().paging.as_ref(), page).map_err(CallError::broke_contract)?;
    if let Some(next) = page.and_then(|page| page.next_cursor.as_ref())
        && let Some(name) = tool.contract().cursor_argument()
        && Fields::of(arguments)?.text(name).as_ref() == Some(next)
    {
        return Err(CallError::stalled());
    }
    Ok(output)
}

/// Checks a result that a model wrote, on this thread.
pub(crate) fn check_output_here(tool: &ToolSpec, result: &Json) -> Result<(), CallError> {
    tool.check_written_result(result).map_err(bad_result)
}

fn bad_result(violations: Violations) -> CallError {
    let error = CallError::broke_contract("its result does not fit its contract");
    CallError { violations: violations.0, ..error }
}

fn check_page(paging: Option<&Paging>, page: Option<&Page>) -> Result<(), &'static str> {
    let (paging, page) = match (paging, page) {
        (None, None) => return Ok(()),
        (None, Some(_)) => return Err("it sent a page and is not declared as paged"),
        (Some(_), None) => return Err("it is declared as paged and sent no page"),
        (Some(paging), Some(page)) => (paging, page),
    };
    match &page.next_cursor {
        Some(_) if *paging == Paging::Bounded => Err("it sent a cursor and declares none"),
        Some(_) if !page.truncated => Err("its last page has a cursor"),
        Some(cursor) if cursor.is_empty() => Err("its cursor is empty"),
        None if page.truncated && page.hint.is_none() => {
            Err("its truncated page has neither a cursor nor a hint")
        }
        _ if page.total.is_some_and(|total| total < page.returned) => {
            Err("its page holds more than its total")
        }
        _ => Ok(()),
    }
}
