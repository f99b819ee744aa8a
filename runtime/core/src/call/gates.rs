//! The two gates around every call: admission before it, and the contract's promises after it.

use std::collections::BTreeMap;

use serde_json::{Value, value::RawValue};
use toolwright_contract::Violations;

use super::{CallError, Context, ErrorCode, Executor, Labels, Output, Page};
use crate::{Json, ToolSpec, Violation, contract::Paging};

/// The top-level arguments, each as its exact text.
#[derive(Default)]
pub(crate) struct Fields(pub(crate) BTreeMap<String, Json>);

impl Fields {
    pub(crate) fn of(arguments: &Json) -> Result<Self, CallError> {
        let fields: BTreeMap<String, &RawValue> = arguments.decode().map_err(|error| {
            let message = format!("not a well-formed JSON object: {error}");
            CallError::invalid_arguments(Violation::new("", message))
        })?;
        Ok(Self(fields.into_iter().map(|(name, raw)| (name, Json::from_text(raw.get()))).collect()))
    }

    pub(crate) fn set(&mut self, name: &str, text: &str) {
        self.0.insert(name.into(), Value::from(text).into());
    }

    pub(crate) fn to_json(&self) -> Json {
        let fields = self.0.iter().map(|(name, value)| format!("{}:{value}", Value::from(&**name)));
        Json::from_text(format!("{{{}}}", fields.collect::<Vec<_>>().join(",")))
    }
}

/// Fills in what comes from labels, over whatever the caller put there, and validates the whole.
pub fn complete(tool: &ToolSpec, arguments: Json, labels: &Labels) -> Result<Json, CallError> {
    let contract = tool.contract();
    let label = |name: &str| {
        labels.get(name).filter(|value| !value.is_empty()).ok_or_else(|| {
            let message =
                format!("{} needs the label `{name}`; the application must set it", tool.id());
            CallError::refused(ErrorCode::MissingLabel, message)
        })
    };
    contract.required_labels.iter().try_for_each(|name| label(name).map(drop))?;
    let mut arguments = arguments.or_empty_object();
    if !contract.injected.is_empty() {
        let mut fields = Fields::of(&arguments)?;
        for (argument, name) in &contract.injected {
            fields.set(argument, label(name)?);
        }
        arguments = fields.to_json();
    }
    tool.check_arguments(&arguments).map_err(|violations| refusal(tool, violations))?;
    Ok(arguments)
}

/// A fault in an injected argument is the application's: a model can neither see nor mend it.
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
            let message = format!("the label `{name}` is not valid; the application must mend it");
            CallError::refused(ErrorCode::MissingLabel, message).with_detail(violation)
        }
        None => CallError::invalid_arguments(violations),
    }
}

/// The arguments to run `tool` with, if this call may run.
pub(crate) fn admit(tool: &ToolSpec, arguments: Json, cx: &Context) -> Result<Json, CallError> {
    let arguments = complete(tool, arguments, cx.labels())?;
    if tool.contract().confirmation.is_some() && !cx.is_approved(tool.id()) {
        let message = format!(
            "{} needs a person's approval; ask, then use `Context::with_approval`",
            tool.id()
        );
        return Err(CallError::refused(ErrorCode::ApprovalRequired, message));
    }
    Ok(arguments)
}

/// Makes a call of its own, with a fresh id, through both gates.
pub(crate) async fn through(
    executor: &dyn Executor,
    tool: &ToolSpec,
    arguments: Json,
    cx: &Context,
) -> Result<Output, CallError> {
    if cx.cancellation.is_cancelled() {
        return Err(CallError::not_started());
    }
    let cx = Context { call_id: Default::default(), ..cx.clone() };
    let arguments = admit(tool, arguments, &cx)?;
    release(tool, executor.execute(tool, arguments, &cx).await?)
}

/// The output, if it is what `tool` promised.
pub fn release(tool: &ToolSpec, output: Output) -> Result<Output, CallError> {
    tool.check_result(&output.value).map_err(|violations| CallError {
        violations: violations.0,
        ..CallError::broke_contract("its result does not fit its contract")
    })?;
    if let Some(data) = &output.server_data {
        tool.check_server_data(data).map_err(|violations| {
            CallError::broke_contract("its server-only data is not valid").with_detail(violations)
        })?;
    }
    check_page(tool.contract().paging.as_ref(), output.page.as_ref())
        .map_err(CallError::broke_contract)?;
    Ok(output)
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
