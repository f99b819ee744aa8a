//! What people say about a run's calls, and how that reaches the calls and the model.

use super::state::{Phase, RunState};
use crate::{Decision, Part, RunErrorKind, ToolResult, ToolSpec, contract::Tool, outcome::Remark};

pub(super) fn record(run: &mut RunState, decision: &Decision) -> Result<(), RunErrorKind> {
    let Decision { approval, approved, remark } = decision;
    if run.decisions.contains_key(&approval.call_id) {
        return Err(RunErrorKind::AlreadyDecided);
    }
    if matches!(run.phase, Phase::Running) {
        return Err(RunErrorKind::Busy);
    }
    if !run.approvals().iter().any(|waiting| waiting.is_same_as(approval)) {
        return Err(RunErrorKind::NotWaiting);
    }
    let fault = match (&approval.result_schema, &remark.result) {
        (Some(schema), Some(result)) => {
            let tool = Tool::new("", "", serde_json::json!({}), schema.clone());
            ToolSpec::accepted("", tool).check_result(result).err().map(|it| it.to_string())
        }
        (Some(_), None) if *approved => {
            Some("the tool is external; give its result with `Approval::answer`".into())
        }
        (None, Some(_)) => Some("the tool is not external; approve or deny the call".into()),
        _ => None,
    };
    fault.map_or(Ok(()), |why| Err(RunErrorKind::InvalidAnswer(why)))?;
    run.decisions.insert(approval.call_id.clone(), *approved);
    if *remark != Remark::default() {
        run.remarks.insert(approval.call_id.clone(), remark.clone());
    }
    Ok(())
}

/// A session's user has sent a message in place of a decision.
pub(super) fn decline_all(run: &mut RunState) {
    for approval in run.approvals() {
        let reason = Some(match approval.result_schema {
            Some(_) => "They sent a new message instead, which may hold their answer.".into(),
            None => "They sent a new message instead.".into(),
        });
        run.remarks.insert(approval.call_id.clone(), Remark { reason, ..Remark::default() });
        run.decisions.insert(approval.call_id, false);
    }
}

pub(super) fn add_reason(run: &RunState, call_id: &str, result: &mut ToolResult) {
    let Some(reason) = run.remarks.get(call_id).and_then(|it| it.reason.as_ref()) else { return };
    let verb = if run.decisions.get(call_id) == Some(&true) { "approved" } else { "declined" };
    match &mut result.outcome {
        Ok(_) => result.parts.push(Part::text(format!("A person {verb} this call: {reason}"))),
        Err(error) => error.message += &format!(". The reason that they {verb} it: {reason}"),
    }
}
