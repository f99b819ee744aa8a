//! Calls from the application to the tools that an agent exports.

use super::{
    shared::Runtime,
    start::{Begin, Run, as_text, report},
};
use crate::{
    BoxFuture, CallError, Context, ErrorCode, Executor, Json, Output, Ran, ToolSpec,
    run::child::{failure, output, task},
};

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
            let (agent, message) = (self.agent.clone(), task(tool, &arguments));
            let begin = Begin::New { agent, message, answers: Some(tool.clone()) };
            let (run, result) = Run::new(&self.runtime, begin, as_text).within(cx).drive().await;
            let (has_acted, run_id) = (run.has_acted, run.id.clone());
            match report(run, result, as_text) {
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
