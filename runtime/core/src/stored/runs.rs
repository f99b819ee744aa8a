//! Runs, and what passes between a workflow and its steps. Version 1.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::form::Stored;
use crate::{
    Approval, CallError, Confirmation, Decision, Event, EventKind, Json, Labels, Limits, Message,
    Output, Policy, RunErrorKind, ServerData, Status, ToolCall, ToolId, ToolSpec, Turn, Usage,
    catalog::{Delegation, Offer, Route},
    contract::Tool,
    error::{CheckpointError, ResolveError},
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
        messages: Vec<Message>,
        batch: Vec<Call>,
        decisions: BTreeMap<String, bool>,
        spent: Spent,
        server_data: Vec<ServerData>,
        children: Vec<String>,
        has_begun: bool,
        has_acted: bool,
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
    }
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
    }
}

stored! {
    #[serde(rename_all = "snake_case")]
    enum RunErrorKind {
        Cancelled,
        TimeBudget,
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
    }
}

stored! {
    struct Dispatch {
        run_id: String,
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

stored! { struct Claim { decision: Option<Decision>, settings: Settings, cancels: bool } }
stored! { struct Decision { approval: Approval, approved: bool } }

stored! {
    struct Settings {
        instructions: Option<String>,
        policy: Option<Arc<Policy>>,
        limits: Option<Limits>,
        continue_after_unknown: bool,
    }
}

stored! {
    struct Event { run_id: String, agent: String, parent_run_id: Option<String>, kind: EventKind }
}

stored! {
    #[serde(tag = "type", rename_all = "snake_case")]
    enum EventKind {
        Started { resumed: bool },
        Text { text: String },
        Searched { query: String, found: Vec<ToolId> },
        Notice { code: String, message: String },
        Planned { calls: usize, usage: Usage },
        CallStarted { call_id: String, tool: ToolId, arguments: Json },
        CallEnded { call_id: String, tool: ToolId, outcome: Result<Output, CallError> },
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
