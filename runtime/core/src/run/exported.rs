//! An exported tool is answered by a run of its agent. This is what goes in and comes out.

use super::{Begin, Run, Status};
use crate::{
    BoxFuture, CallError, Context, ErrorCode, Executor, Json, Message, Output, Ran, RunErrorKind,
    Runtime, ToolSpec, call::gates::Fields,
};

/// The first message of the run that answers a call to `tool`.
pub(super) fn task(tool: &ToolSpec, arguments: &Json) -> Message {
    Message::user(format!(
        "Your tool `{}` is called: {}\n\nArguments:\n{arguments}\n\n\
         When you are done, answer with nothing but JSON that fits this result schema:\n{}",
        tool.id().name(),
        tool.contract().description,
        tool.contract().output_schema,
    ))
}

/// The result in a run's answer. Models put JSON in a code fence even when told not to.
pub(super) fn output(status: &Status) -> Output {
    let text = status.answer().unwrap_or_default().trim();
    let fenced = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    let text = fenced.map_or(text, |inside| inside.trim_start_matches("json").trim());
    Output::new(Json::from_text(text))
}

/// A run that failed after it changed something leaves its caller unsure of what was done.
pub(super) fn failure(agent: &str, has_acted: bool, error: &RunErrorKind) -> CallError {
    let message = format!("agent `{agent}` gave no valid result, and changed nothing");
    let harmless = CallError::new(ErrorCode::ToolFailed, Ran::Yes, message);
    if has_acted { CallError::interrupted() } else { harmless }.with_detail(error)
}

/// Answers the application's own calls to the tools that an agent exports.
pub(crate) struct Exported {
    pub runtime: Runtime,
    pub agent: String,
}

impl Executor for Exported {
    fn execute<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Output, CallError>> {
        Box::pin(async move {
            if !self.runtime.agent(&self.agent).is_ok_and(|agent| agent.definition.answers(tool)) {
                return Err(CallError::not_admitted(tool));
            }
            let mut shown = Fields::of(&arguments)?;
            tool.hidden_arguments().for_each(|name| drop(shown.0.remove(name)));
            let (agent, message) = (self.agent.clone(), task(tool, &shown.to_json()));
            let begin = Begin::New { agent, message, answers: Some(tool.clone()) };
            let (run, result) = Run::new(&self.runtime, begin).within(cx).drive().await;
            let (has_acted, run_id) = (run.has_acted, run.id.clone());
            match super::start::report(run, result) {
                Ok(outcome) if outcome.answer().is_some() => Ok(output(&outcome.status)),
                Ok(_) => {
                    let message = format!(
                        "run {run_id} waits for approval; decide it with `Runtime::decide`"
                    );
                    Err(CallError::new(ErrorCode::ApprovalRequired, Ran::Unknown, message))
                }
                Err(error) => Err(failure(&self.agent, has_acted, &error.kind)),
            }
        })
    }
}
