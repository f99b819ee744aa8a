//! An exported tool is answered by a run of its agent. This is what goes in and comes out.

use crate::{
    CallError, ErrorCode, Json, Message, Output, Ran, RunErrorKind, Status, ToolSpec, call::Fields,
};

/// The first message of the run that answers a call to `tool`.
pub(crate) fn task(tool: &ToolSpec, arguments: &Json) -> Message {
    let arguments = Fields::shown(tool, arguments);
    Message::user(format!(
        "Your tool `{}` is called: {}\n\nArguments:\n{arguments}\n\n\
         When you are done, answer with nothing but JSON that fits this result schema:\n{}",
        tool.id().name(),
        tool.contract().description,
        tool.contract().output_schema,
    ))
}

/// The result in a run's answer.
pub(crate) fn output(status: &Status) -> Output {
    Output::new(json_in(status.answer().unwrap_or_default()))
}

/// Models put JSON in a code fence even when told not to.
pub(crate) fn json_in(answer: &str) -> Json {
    let fenced = answer.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    Json::from_text(fenced.map_or(answer, |inside| inside.trim_start_matches("json")).trim())
}

/// A run that failed after it changed something leaves its caller unsure of what was done.
pub(crate) fn failure(agent: &str, has_acted: bool, error: &RunErrorKind) -> CallError {
    let message = format!("agent `{agent}` gave no valid result, and changed nothing");
    let harmless = CallError::new(ErrorCode::ToolFailed, Ran::Yes, message);
    if has_acted { CallError::interrupted() } else { harmless }.with_detail(error)
}
