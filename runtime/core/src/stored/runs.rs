//! Runs, and what passes between a workflow and its steps. Version 1.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use super::form::Stored;
use crate::{
    Approval, CallError, Confirmation, Decision, Event, EventKind, Json, Labels, Limits, Message,
    Output, Policy, RunErrorKind, ServerData, Status, ToolCall, ToolId, ToolSpec, Turn, Usage,
    catalog::{Delegation, Offer, Route},
    contract::Tool,
    error::{CheckpointError, ResolveError},
    outcome::Remark,
    policy::Match,
    run::{
        Claim, Dispatch, Planned, Role, RunState,
        request::Settings,
        state::{Accepted, Call, Parent, Phase, Spent, Stage},
    },
    stored,
};

type Cause = Arc<dyn std::error::Error + Send + Sync>;

stored! {
    struct RunState {
        id: String,
        agent: String,
        parent: Option<Parent>,
        answers: Option<ToolSpec>,
        #[serde(rename = "mandate", default, skip_serializing_if = "Option::is_none")]
        delegation: Option<Arc<Delegation>>,
        instructions: Option<String>,
        labels: Arc<Labels>,
        policy: Arc<Policy>,
        limits: Limits,
        continue_after_unknown: bool,
        phase: Phase,
        batch: Vec<Call>,
        decisions: BTreeMap<String, bool>,
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        remarks: BTreeMap<String, Remark>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        queued: Vec<Message>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        token_share: Option<u64>,
        spent: Spent,
        server_data: Vec<ServerData>,
        children: Vec<String>,
        has_begun: bool,
        has_acted: bool,
        // Last, so that a store can add to a checkpoint's end.
        messages: Vec<Message>,
    } unstored { revision }
}

stored! { struct Parent { run_id: String, root_id: String, depth: u32 } }
stored! { struct Delegation { configuration: String, registry: String, caller: String } }
stored! { #[derive(Default)] struct Policy { allowed: Option<Match>, denied: Match } }
stored! { #[derive(Default)] struct Match { tags: BTreeSet<String>, tools: BTreeSet<ToolId> } }
stored! { struct ServerData { call_id: String, result_id: String, tool: ToolId, data: Json } }

stored! {
    struct Limits {
        max_tool_calls: u32,
        max_control_calls: u32,
        max_consecutive_failures: u32,
        time_budget: Duration,
        tool_timeout: Duration,
        #[serde(default = "usual_max_result")]
        max_result: u32,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        max_tokens: Option<u32>,
    }
}

fn usual_max_result() -> u32 {
    Limits::default().max_result
}

fn long_ago() -> SystemTime {
    SystemTime::UNIX_EPOCH
}

stored! {
    struct Spent { calls: u32, control_calls: u32, failed_steps: u32, time: Duration, usage: Usage }
}

stored! {
    #[serde(rename_all = "snake_case")]
    enum Phase { Running, Waiting, Finished(status: Status), Failed(error: RunErrorKind) }
}

stored! {
    #[serde(rename_all = "snake_case")]
    enum Status {
        Answered(text: String),
        EndedByTool { tool: ToolId, result: Json },
        Waiting(approvals: Vec<Approval>),
    }
}

stored! {
    struct Approval {
        run_id: String,
        call_id: String,
        tool: ToolId,
        arguments: Json,
        fingerprint: String,
        prompt: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        result_schema: Option<serde_json::Value>,
    }
}

stored! {
    struct Call {
        id: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        sent_as: Option<String>,
        request: ToolCall,
        accepted: Option<Arc<Accepted>>,
        stage: Stage,
    }
}

stored! {
    #[serde(rename_all = "snake_case")]
    enum Stage {
        NeedsApproval,
        Ready,
        Started,
        Child(approvals: Vec<Approval>),
        Denied(result: Result<Json, CallError>),
        Ended(outcome: Result<Output, CallError>),
    }
}

stored! {
    struct Accepted {
        offer: Offer,
        partner: Option<ToolSpec>,
        asked: Json,
        arguments: Json,
        continues: Option<String>,
        prompt: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        asked_about: Option<Json>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        answer: Option<Json>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        hint: Option<String>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_distrusted: bool,
    }
}

stored! {
    struct Offer {
        spec: ToolSpec,
        route: Route,
        tags: Vec<String>,
        confirmation: Option<Confirmation>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        continues: Vec<(ToolId, Vec<String>)>,
    } unstored { deferred }
}

stored! {
    #[serde(tag = "kind", rename_all = "snake_case")]
    enum Route {
        Service,
        Agent {
            agent: String,
            #[serde(rename = "mandate", default, skip_serializing_if = "Option::is_none")]
            delegation: Option<Arc<Delegation>>,
        },
        Registry { registry: String, token: String, runs_once: bool },
        Discovery,
        Run,
    }
}

stored! {
    #[serde(rename_all = "snake_case")]
    enum RunErrorKind {
        Cancelled,
        TimeBudget,
        TokenBudget,
        CallLimit,
        TooManyFailures { last: Box<CallError> },
        OutcomeUnknown { tool: ToolId, call_id: String, error: Box<CallError> },
        Planner(cause: Cause),
        Registry { registry: String, error: Box<ResolveError> },
        Scope(cause: Cause),
        DuplicateTool(tool: ToolId),
        Checkpoint(error: CheckpointError),
        Engine(cause: Cause),
        TooLarge { bytes: usize, limit: usize },
        UnknownAgent(agent: String),
        ExportChanged(agent: String),
        UnknownConfiguration { executor: String, configuration: String },
        UnansweredCall(id: String),
        UnknownRun,
        RunExists,
        AlreadyDecided,
        NotWaiting,
        Busy,
        InvalidAnswer(why: String),
        Waiting,
        NoStore,
    }
}

stored! {
    #[serde(rename_all = "snake_case")]
    enum CheckpointError { Store(cause: Cause), Conflict, Damaged(why: String), NewerFormat(version: u64) }
}

stored! {
    #[serde(rename_all = "snake_case")]
    enum ResolveError {
        Missing { toolset: String },
        Down { toolset: String, reason: String },
        VersionMismatch { toolset: String, wanted: String, latest: String },
        Removed { toolset: String },
        Incomplete { toolset: String, problem: String },
        UnsupportedKind { toolset: String },
        Refused(why: String),
        Unreadable(why: String),
    }
}

stored! {
    struct Planned {
        turn: Turn,
        verdicts: Vec<Result<Accepted, CallError>>,
        #[serde(default)]
        ids: Vec<String>,
        was_last: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        fault: Option<CallError>,
    }
}

stored! {
    struct Dispatch {
        run_id: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        parent_run_id: Option<String>,
        agent: String,
        call_id: String,
        labels: Arc<Labels>,
        #[serde(default)]
        policy: Arc<Policy>,
        accepted: Arc<Accepted>,
        within: Duration,
    }
}

stored! {
    struct Role {
        agent: String,
        answers: Option<ToolSpec>,
        #[serde(rename = "mandate", default, skip_serializing_if = "Option::is_none")]
        delegation: Option<Arc<Delegation>>,
    }
}

stored! { struct Claim { decision: Option<Decision>, #[serde(default)] sent: Option<(Message, Labels)>, settings: Settings, cancels: bool } }
stored! { struct Decision { approval: Approval, approved: bool, #[serde(default)] remark: Remark } }
stored! { #[derive(Default)] struct Remark { reason: Option<String>, by: Option<String>, result: Option<Json> } }

stored! {
    struct Settings {
        instructions: Option<String>,
        policy: Option<Arc<Policy>>,
        limits: Option<Limits>,
        continue_after_unknown: bool,
    }
}

stored! {
    struct Event {
        run_id: String,
        agent: String,
        parent_run_id: Option<String>,
        #[serde(default = "long_ago")]
        time: SystemTime,
        kind: EventKind,
    }
}

stored! {
    #[serde(tag = "type", rename_all = "snake_case")]
    enum EventKind {
        Started { resumed: bool },
        Text { text: String },
        Searched { query: String, found: Vec<ToolId> },
        Notice { code: String, message: String },
        Planned { calls: usize, usage: Usage },
        CallStarted { call_id: String, tool: ToolId, arguments: Json, #[serde(default)] hint: Option<String> },
        Progress { call_id: String, message: String, fraction: Option<f64> },
        Decided { call_id: String, tool: ToolId, approved: bool, reason: Option<String>, by: Option<String> },
        CallEnded {
            call_id: String,
            tool: ToolId,
            #[serde(default)]
            arguments: Json,
            outcome: Result<Output, CallError>,
            #[serde(default)]
            duration: Duration,
        },
        Waiting { approvals: Vec<Approval> },
        Ended { error: Option<String> },
    }
}

#[derive(Serialize, Deserialize)]
pub struct SpecForm {
    toolset: String,
    tool: Arc<Tool>,
}

impl Stored for ToolSpec {
    type Form = SpecForm;

    fn store(&self) -> SpecForm {
        SpecForm { toolset: self.id().toolset().into(), tool: self.shared_contract() }
    }

    fn load(form: SpecForm) -> Self {
        Self::accepted(&form.toolset, Arc::unwrap_or_clone(form.tool))
    }
}
