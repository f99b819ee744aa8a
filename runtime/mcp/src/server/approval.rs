//! Asking the client's user before a tool that needs confirmation runs.

use std::{
    collections::BTreeSet,
    sync::Mutex,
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
use toolwright::{__private::lock, CallError, ErrorCode, Json, call::Question};
use toolwright_contract::fingerprint;
use uuid::Uuid;

use super::tools::Target;

/// How long a person has to answer.
const PATIENCE: Duration = Duration::from_secs(10 * 60);
const QUESTION: &str = "approval";
/// A dialog that is dismissed is no refusal.
const UNANSWERED: &str = "and no answer came; call it again to ask again";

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

pub(super) fn can_ask(client: &RequestContext<RoleServer>) -> bool {
    let offered = client.client_capabilities().and_then(|client| client.elicitation);
    offered.is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
}

impl Approvals {
    pub async fn ask(
        &self,
        target: &Target,
        question: &Question,
        request: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<Decision, CallError> {
        let unasked = |why: &str| {
            let message = format!("{} needs a person's approval, {why}", target.tool.id());
            CallError::refused(ErrorCode::ApprovalRequired, message)
        };
        if !can_ask(context) {
            return Err(unasked("and this client cannot ask; use one that supports elicitation"));
        }
        let arguments = &question.arguments;
        let question = ElicitRequestParams::FormElicitationParams {
            meta: None,
            message: question.to_string(),
            requested_schema: ElicitationSchema::new(Default::default()),
        };
        if context.protocol_version().is_none_or(|version| version.has_initialize()) {
            let asked = context.peer.create_elicitation_with_timeout(question, Some(PATIENCE));
            return match context.ct.run_until_cancelled(asked).await {
                Some(Ok(answer)) if answer.action == ElicitationAction::Accept => {
                    Ok(Decision::Approved(Uuid::now_v7()))
                }
                Some(Ok(answer)) if answer.action == ElicitationAction::Decline => {
                    Ok(Decision::Denied)
                }
                _ => Err(unasked(UNANSWERED)),
            };
        }
        let answer = request.input_responses.as_ref().and_then(|answers| answers.get(QUESTION));
        if answer.is_some_and(|answer| answer["action"] == "cancel") {
            return Err(unasked(UNANSWERED));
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
        let mut used = lock(&self.0);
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
    let call = json!([id, tool.id(), tool.fingerprint(), target.route, arguments.as_str()]);
    format!("{id}.{}", fingerprint::of_json(&call))
}

fn is_recent(id: &Uuid) -> bool {
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let made = id.get_timestamp().filter(|_| id.get_version_num() == 7);
    made.is_some_and(|made| made.to_unix().0.abs_diff(now) < PATIENCE.as_secs())
}
