//! Asking the client's user before a tool that needs confirmation runs.

use std::{
    collections::BTreeSet,
    sync::{Mutex, PoisonError},
    time::{Duration, UNIX_EPOCH},
};

use rmcp::{
    RoleServer,
    model::{
        CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitationAction,
        ElicitationSchema, InputRequest, InputRequiredResult,
    },
    service::RequestContext,
};
use serde_json::json;
use toolwright::{ErrorCode, Json, Output};
use toolwright_contract::{fingerprint, template};
use uuid::Uuid;

use super::tools::{Answer, Fault, Target};

/// How long a person has to answer.
const PATIENCE: Duration = Duration::from_secs(10 * 60);
const QUESTION: &str = "approval";

pub(super) enum Decision {
    /// With the id that the call must run under.
    Approved(Uuid),
    Denied,
    /// The client must ask, and send the call again with the answer.
    Pending(InputRequiredResult),
}

/// The approvals that have been used, for as long as they would be valid.
#[derive(Default)]
pub(super) struct Approvals(Mutex<BTreeSet<Uuid>>);

impl Approvals {
    pub async fn ask(
        &self,
        target: &Target,
        arguments: &Json,
        request: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<Decision, Fault> {
        let unasked = |why: &str| {
            let message = format!("{} needs a person's approval, {why}", target.tool.id());
            Fault::refusal(ErrorCode::ApprovalRequired, message)
        };
        let offered = context.client_capabilities().and_then(|client| client.elicitation);
        if !offered.is_some_and(|modes| modes.form.is_some() || modes.url.is_none()) {
            return Err(unasked("and this client cannot ask; use one that supports elicitation"));
        }
        let question = question(target, arguments);
        if context.protocol_version().is_none_or(|version| version.has_initialize()) {
            let asked = context.peer.create_elicitation_with_timeout(question, Some(PATIENCE));
            return match context.ct.run_until_cancelled(asked).await {
                Some(Ok(answer)) if answer.action == ElicitationAction::Accept => {
                    Ok(Decision::Approved(Uuid::now_v7()))
                }
                Some(Ok(_)) => Ok(Decision::Denied),
                _ => Err(unasked("and no answer came; call it again")),
            };
        }
        Ok(self.answered(target, arguments, request).unwrap_or_else(|| {
            let question = InputRequest::Elicitation(ElicitRequest::new(question));
            let state = state(Uuid::now_v7(), target, arguments);
            let questions = [(QUESTION.into(), question)].into();
            Decision::Pending(InputRequiredResult::new(Some(questions), Some(state)))
        }))
    }

    /// The answer that came with the call, if it is to this very call, recent and unused.
    fn answered(
        &self,
        target: &Target,
        arguments: &Json,
        request: &CallToolRequestParams,
    ) -> Option<Decision> {
        let answer = request.input_responses.as_ref()?.get(QUESTION)?;
        let given = request.request_state.as_deref()?;
        let id = given.split_once('.')?.0.parse().ok().filter(is_recent)?;
        if given != state(id, target, arguments) {
            return None;
        }
        if answer["action"] != "accept" {
            return Some(Decision::Denied);
        }
        let mut used = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        while used.first().is_some_and(|oldest| !is_recent(oldest)) {
            used.pop_first();
        }
        used.insert(id).then_some(Decision::Approved(id))
    }
}

/// It is not signed, so that any replica can take the answer. A client that would forge it could as
/// well say yes without asking, and a model can set neither.
fn state(id: Uuid, target: &Target, arguments: &Json) -> String {
    let (id, tool) = (id.to_string(), &target.tool);
    let call = json!([id, tool.id(), tool.fingerprint(), target.token, arguments.as_str()]);
    format!("{id}.{}", fingerprint::of_json(&call))
}

fn is_recent(id: &Uuid) -> bool {
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let made = id.get_timestamp().filter(|_| id.get_version_num() == 7);
    made.is_some_and(|made| made.to_unix().0.abs_diff(now) < PATIENCE.as_secs())
}

/// The templates get no injected argument, so one that names any gives way to the plain form.
fn question(target: &Target, arguments: &Json) -> ElicitRequestParams {
    let tool = &target.tool;
    let own = tool.contract().confirmation.as_ref();
    let own = own.and_then(|confirmation| template::prompt(confirmation, tool, arguments).ok());
    ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: own.unwrap_or_else(|| format!("Run {} with {arguments}?", tool.id())),
        requested_schema: ElicitationSchema::new(Default::default()),
    }
}

pub(super) fn denial(target: &Target, arguments: &Json) -> Result<Answer, Fault> {
    let tool = &target.tool;
    let own = tool.contract().confirmation.as_ref();
    match own.and_then(|confirmation| template::denied(confirmation, tool, arguments).ok()?) {
        Some(result) => Ok(Answer { output: Output::new(result), warnings: Vec::new() }),
        None => Err(Fault::refusal(ErrorCode::Denied, "the person said no; do not call it again")),
    }
}
