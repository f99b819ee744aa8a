//! A run as plain data. `stored` says how it is spelled in a checkpoint.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, SystemTime},
};

use crate::{
    Approval, CallError, Event, EventKind, Json, Labels, Limits, Message, Output, Policy,
    RunErrorKind, ServerData, Status, ToolCall, ToolResult, ToolSpec, Usage,
    catalog::{Delegation, Offer, Route},
    outcome::Remark,
};

/// How many child runs deep agents may call agents.
pub const MAX_NESTING: u32 = 8;

/// The start of the id of a session's run.
pub(crate) const SESSION: &str = "session/";

/// All that there is to a run between two steps.
#[derive(Clone, Debug, Default)]
pub struct RunState {
    /// Its id.
    pub id: String,
    pub(crate) agent: String,
    pub(crate) parent: Option<Parent>,
    /// The exported tool whose result this run must give.
    pub(crate) answers: Option<ToolSpec>,
    /// Set if that tool is a published agent's.
    pub(crate) delegation: Option<Arc<Delegation>>,
    pub(crate) instructions: Option<String>,
    pub(crate) labels: Arc<Labels>,
    pub(crate) policy: Arc<Policy>,
    /// Its bounds.
    pub limits: Limits,
    pub(crate) continue_after_unknown: bool,
    pub(crate) phase: Phase,
    pub(crate) messages: Vec<Message>,
    /// The last turn's calls, until all have ended.
    pub(crate) batch: Vec<Call>,
    /// By call id, for this run and those below it.
    pub(crate) decisions: BTreeMap<String, bool>,
    pub(crate) remarks: BTreeMap<String, Remark>,
    /// What a session's user has sent while the batch was open.
    pub(crate) queued: Vec<Message>,
    /// The tokens that its parent has left for it.
    pub(crate) token_share: Option<u64>,
    pub(crate) spent: Spent,
    pub(crate) server_data: Vec<ServerData>,
    pub(crate) children: Vec<String>,
    pub(crate) has_begun: bool,
    /// Whether a tool that is not idempotent has been started.
    pub(crate) has_acted: bool,
    /// The store's count of saves.
    pub(crate) revision: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct Parent {
    pub run_id: String,
    pub root_id: String,
    pub depth: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) enum Phase {
    #[default]
    Running,
    Waiting,
    Finished(Status),
    Failed(RunErrorKind),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Spent {
    pub calls: u32,
    pub control_calls: u32,
    pub failed_steps: u32,
    pub time: Duration,
    pub usage: Usage,
}

#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub id: String,
    /// The id that its registry knows it by, if it waited so long that it needed a younger one.
    pub sent_as: Option<String>,
    pub request: ToolCall,
    /// None if the call was refused.
    pub accepted: Option<Arc<Accepted>>,
    pub stage: Stage,
}

/// All that a call needs from the catalog that it was accepted under.
#[derive(Clone, Debug)]
pub(crate) struct Accepted {
    pub offer: Offer,
    pub partner: Option<ToolSpec>,
    /// The query's arguments as the model gave them.
    pub asked: Json,
    /// With the labels and the cursor filled in.
    pub arguments: Json,
    /// The handle of the query that this continues.
    pub continues: Option<String>,
    /// The question to ask, if the call needs approval.
    pub prompt: Option<String>,
    /// What the question is about, if a layer further on is to change the arguments into that.
    pub asked_about: Option<Json>,
    /// The result, if the run itself had it or a person gave it.
    pub answer: Option<Json>,
    pub hint: Option<String>,
    /// Set if the contract calls the tool idempotent, and its server no longer does.
    pub is_distrusted: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Stage {
    NeedsApproval,
    Ready,
    Started,
    /// A child run has begun, and waits on these.
    Child(Vec<Approval>),
    Denied(Result<Json, CallError>),
    Ended(Result<Output, CallError>),
}

impl Accepted {
    pub(crate) fn is_idempotent(&self) -> bool {
        self.offer.spec.contract().is_idempotent() && !self.is_distrusted
    }

    /// Whether an interrupted call may be sent again under its id.
    pub(crate) fn may_repeat(&self) -> bool {
        self.is_idempotent()
            || self.offer.spec.contract().is_external
            || matches!(self.offer.route, Route::Registry { runs_once: true, .. })
    }

    /// What the tool will get.
    pub(crate) fn real_arguments(&self) -> &Json {
        self.asked_about.as_ref().unwrap_or(&self.arguments)
    }
}

impl Call {
    /// What events show.
    pub(crate) fn shown_arguments(&self) -> Json {
        self.arguments().clone().or_empty_object().masked(&self.request.secrets)
    }

    pub(crate) fn shown_outcome(&self) -> Result<Output, CallError> {
        self.outcome().map(|output| output.masked(self.arguments(), &self.request.secrets))
    }

    fn arguments(&self) -> &Json {
        self.accepted.as_ref().map_or(&self.request.arguments, |it| &it.arguments)
    }

    pub(crate) fn has_ended(&self) -> bool {
        matches!(self.stage, Stage::Denied(_) | Stage::Ended(_))
    }

    /// How the call ended, or would if the run stopped now.
    pub(crate) fn outcome(&self) -> Result<Output, CallError> {
        match &self.stage {
            Stage::NeedsApproval | Stage::Ready => Err(CallError::not_started()),
            Stage::Started | Stage::Child(_) => Err(CallError::interrupted()),
            Stage::Denied(result) => result.clone().map(Output::new),
            Stage::Ended(outcome) => outcome.clone(),
        }
    }
}

impl RunState {
    /// Whether it has steps to take.
    pub fn is_running(&self) -> bool {
        matches!(self.phase, Phase::Running)
    }

    /// Whether it waits for a decision.
    pub fn is_waiting(&self) -> bool {
        matches!(self.phase, Phase::Waiting)
    }

    /// Sets it running, if it waits.
    pub fn stop_waiting(&mut self) {
        if self.is_waiting() {
            self.phase = Phase::Running;
        }
    }

    /// Sets a saved child run going, with what its parent has learned since: `fresh` has that.
    pub fn catch_up(&mut self, fresh: &Self) {
        self.decisions.clone_from(&fresh.decisions);
        self.remarks.clone_from(&fresh.remarks);
        self.policy = fresh.policy.clone();
        self.continue_after_unknown = fresh.continue_after_unknown;
        self.stop_waiting();
    }

    /// The run without its bulk: enough to say what became of it, and to refuse a claim on it.
    pub fn outline(&self) -> Self {
        let (id, agent, parent) = (self.id.clone(), self.agent.clone(), self.parent.clone());
        let (decisions, has_acted) = (self.decisions.clone(), self.has_acted);
        Self { id, agent, parent, decisions, has_acted, ..Self::default() }
    }

    /// The outline of a run that its engine cannot keep, and that so ends with this error.
    pub fn abandoned(&self, error: RunErrorKind) -> Self {
        Self { phase: Phase::Failed(error), ..self.outline() }
    }

    /// A run that went on elsewhere and did not come back, so that it may have done anything.
    pub fn lost(self) -> Self {
        Self { has_acted: true, ..self }
    }

    /// Whether another run called it.
    pub fn is_child(&self) -> bool {
        self.parent.is_some()
    }

    /// Whether it is a session's, which goes on with each message.
    pub fn is_session(&self) -> bool {
        self.id.starts_with(SESSION)
    }

    pub(crate) fn tokens_left(&self) -> Option<u64> {
        let most = self.limits.max_tokens.map(u64::from).into_iter().chain(self.token_share).min();
        most.map(|most| most.saturating_sub(self.spent.usage.total()))
    }

    /// An event of this run.
    pub fn event(&self, kind: EventKind) -> Event {
        let parent_run_id = self.parent.as_ref().map(|parent| parent.run_id.clone());
        Event {
            run_id: self.id.clone(),
            agent: self.agent.clone(),
            parent_run_id,
            time: SystemTime::now(),
            kind,
        }
    }

    pub(crate) fn root_id(&self) -> &str {
        self.parent.as_ref().map_or(&self.id, |parent| &parent.root_id)
    }

    pub(crate) fn depth(&self) -> u32 {
        self.parent.as_ref().map_or(0, |parent| parent.depth)
    }

    pub(crate) fn is_out_of_calls(&self) -> bool {
        self.spent.calls >= self.limits.max_tool_calls
    }

    /// The undecided calls of this run and of those below it.
    pub fn approvals(&self) -> Vec<Approval> {
        let of_call = |call: &Call| match (&call.stage, &call.accepted) {
            (Stage::Child(below), _) => below.clone(),
            (Stage::NeedsApproval, Some(accepted)) => vec![Approval {
                run_id: self.root_id().into(),
                call_id: call.id.clone(),
                tool: call.request.tool.clone(),
                arguments: accepted.real_arguments().masked(&call.request.secrets),
                fingerprint: accepted.offer.spec.fingerprint().into(),
                prompt: accepted.prompt.clone().unwrap_or_default(),
                result_schema: Some(accepted.offer.spec.contract())
                    .filter(|it| it.is_external)
                    .map(|it| it.output_schema.clone()),
            }],
            _ => Vec::new(),
        };
        let all = self.batch.iter().flat_map(of_call);
        all.filter(|approval| !self.decisions.contains_key(&approval.call_id)).collect()
    }

    /// The history with the open batch answered, as it must be before any model sees it again.
    pub(crate) fn into_closed_history(mut self) -> Vec<Message> {
        let result = |call: &Call| {
            let parts = call.outcome().map(|output| output.parts).unwrap_or_default();
            ToolResult {
                parts,
                ..ToolResult::new(&call.request, call.outcome().map(|it| it.value))
            }
        };
        self.messages.extend(self.batch.iter().map(|call| Message::Tool(result(call).into())));
        self.messages
    }
}
