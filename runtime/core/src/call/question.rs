//! The one place that words the question before a call, and the answer after a no.

use std::fmt;

use toolwright_contract::{Confirmation, Json, ToolSpec, template};

use super::supervise::off_thread;
use crate::exchange::error::{CallError, ErrorCode, Question};

impl Question {
    /// A question that was worded elsewhere, as by a registry.
    pub fn new(prompt: impl Into<String>, arguments: Json) -> Self {
        Self { prompt: prompt.into(), arguments, secrets: Vec::new() }
    }

    /// The arguments to show a person, with secrets masked.
    pub fn shown_arguments(&self) -> Json {
        self.arguments.masked(&self.secrets)
    }

    pub(super) async fn about(tool: &ToolSpec, asking: Confirmation, arguments: Json) -> Self {
        let (tool, secrets) = (tool.clone(), tool.contract().secrets.clone());
        off_thread(move || Self {
            prompt: template::prompt(&asking, &tool, &arguments),
            arguments,
            secrets,
        })
        .await
    }

    pub(super) fn into_refusal(self, tool: &ToolSpec) -> CallError {
        let message =
            format!("{} needs a person's approval; ask, and call again with it", tool.id());
        let refusal = CallError::refused(ErrorCode::ApprovalRequired, message);
        CallError { question: Some(self.into()), ..refusal }
    }
}

impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arguments = template::shown(&self.shown_arguments());
        match arguments == "{}" || self.prompt.contains(&arguments) {
            true => f.write_str(&self.prompt),
            false => write!(f, "{}\nArguments: {arguments}", self.prompt),
        }
    }
}

impl fmt::Debug for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Question").field(&self.to_string()).finish()
    }
}

/// `asking`, unless its condition lets a call with these arguments pass.
pub(super) async fn if_it_holds(
    asking: Option<&Confirmation>,
    arguments: &Json,
) -> Option<Confirmation> {
    let (asking, arguments) = (asking?.clone(), arguments.clone());
    match asking.when {
        None => Some(asking),
        Some(_) => {
            Box::pin(off_thread(move || Some(asking).filter(|it| template::asks(it, &arguments))))
                .await
        }
    }
}

/// What a call gives when a person says no.
pub fn denial(
    tool: &ToolSpec,
    confirmation: Option<&Confirmation>,
    arguments: &Json,
) -> Result<Json, CallError> {
    let denied =
        CallError::refused(ErrorCode::Denied, "a person declined this call; do not repeat it");
    match confirmation.map(|asking| template::denied(asking, tool, arguments)) {
        Some(Ok(Some(result))) => Ok(result),
        Some(Err(error)) => Err(denied.with_detail(error)),
        _ => Err(denied),
    }
}
