//! How the API's values are spelled in the store, in version 2 of its layout. The API's own types
//! can then change without touching what is stored.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toolwright::{Json, Labels, Page, Ran, Violation, registry::PublishedAgent, stored::Stored};
use toolwright_client::api::{
    AccessRule, Answer, ApiError, AuditEntry, Code, Fallback, Instance, Kind, LoggedCall, Policy,
    RateLimit, Role, Runner, Timestamp, Token,
};
use toolwright_contract::exact;

/// A row whose fields are the live type's, which starts as `$blank`.
macro_rules! row {
    ($row:ident of $live:ty = $blank:expr; $($(#[$of:meta])* $field:ident: $kind:ty),* $(,)?) => {
        #[derive(Clone, Debug, Serialize, Deserialize)]
        #[serde(rename_all = "camelCase")]
        pub struct $row { $($(#[$of])* $field: $kind),* }

        impl From<&$live> for $row {
            fn from(live: &$live) -> Self {
                Self { $($field: live.$field.clone()),* }
            }
        }

        impl From<$row> for $live {
            fn from(row: $row) -> Self {
                let mut live = $blank;
                $(live.$field = row.$field;)*
                live
            }
        }
    };
}

row! {
    TokenRow of Token = Token::default();
    id: String,
    principal: String,
    role: Role,
    labels: Labels,
    created_at: Timestamp,
    revoked_at: Option<Timestamp>,
    #[serde(default = "any_label")]
    may_set: Vec<String>,
    #[serde(default)]
    groups: Vec<String>,
    #[serde(default)]
    expires_at: Option<Timestamp>,
}

/// What a token of the first release may set.
pub fn any_label() -> Vec<String> {
    vec!["*".into()]
}

row! {
    CallRow of LoggedCall = LoggedCall::default();
    id: String,
    time: Timestamp,
    principal: String,
    tool: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    version: Option<String>,
    outcome: String,
    duration_ms: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    approved_by: Option<String>,
}

/// A line of the call log.
#[derive(Serialize, Deserialize)]
pub struct LogRow {
    pub call: CallRow,
    /// The policy hid the tool, and its caller was told that there is none.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hidden: bool,
    /// The labels that its token fixes.
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
}

/// Under this name is kept who called which tool of a registration with which argument. In place of
/// a principal each row has those three, with line breaks between them.
pub fn usage_of_tools(registration: &str) -> String {
    format!("{registration}/tools")
}

/// Which key the store is encrypted with.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct KeyRow {
    pub id: String,
    /// Keys that were replaced without being there, and may yet be found.
    pub lost: Vec<String>,
    pub has_sealed_results: bool,
}

row! {
    AuditRow of AuditEntry = AuditEntry::default();
    number: u64,
    at: Timestamp,
    principal: Option<String>,
    action: String,
    subject: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    detail: Option<String>,
}

row! {
    RulesRow of Policy = Policy::default();
    #[serde(default)]
    optional_capabilities: bool,
    #[serde(default)]
    shared_endpoints: Vec<String>,
    #[serde(default)]
    vocabulary: BTreeMap<String, String>,
    #[serde(default)]
    default: Option<Fallback>,
    #[serde(default)]
    access: Vec<AccessRule>,
    #[serde(default)]
    confirm: Vec<String>,
    #[serde(default)]
    disabled: Vec<String>,
    #[serde(default)]
    rate_limits: Vec<RateLimit>,
}

row! {
    InstanceRow of Instance = Instance::new("");
    url: String,
    #[serde(default)]
    health: Option<String>,
    #[serde(default)]
    tool_health: BTreeMap<String, String>,
}

row! {
    AgentRow of PublishedAgent = PublishedAgent::new("", "");
    executor: String,
    configuration: String,
}

#[derive(Serialize, Deserialize)]
pub struct LeasesRow {
    pub token: String,
    /// Each with the time at which it runs out.
    pub held: Vec<(InstanceRow, u64)>,
}

/// The policy, with any rules that a newer replica has written.
#[derive(Deserialize)]
pub struct PolicyRow {
    #[serde(flatten)]
    pub rules: RulesRow,
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunnerRow {
    kind: Kind,
    instances: Vec<InstanceRow>,
    headers: BTreeMap<String, String>,
    probe_interval: Option<String>,
    probe_timeout: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    direct: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    stateless: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    agent: Option<AgentRow>,
}

/// For `#[serde(with)]`.
impl RunnerRow {
    pub fn serialize<S: serde::Serializer>(runner: &Runner, to: S) -> Result<S::Ok, S::Error> {
        let row = Self {
            kind: runner.kind,
            instances: runner.instances.iter().map(Into::into).collect(),
            headers: runner
                .headers
                .iter()
                .map(|(name, it)| (name.clone(), it.expose().into()))
                .collect(),
            probe_interval: runner.probe_interval.clone(),
            probe_timeout: runner.probe_timeout.clone(),
            direct: runner.direct,
            stateless: runner.stateless,
            agent: runner.agent.as_ref().map(Into::into),
        };
        Serialize::serialize(&row, to)
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Runner, D::Error> {
        let row: Self = Deserialize::deserialize(from)?;
        let mut runner = Runner::new(row.kind, row.instances.into_iter().map(Into::into));
        runner.headers = row.headers.into_iter().map(|(name, it)| (name, it.into())).collect();
        (runner.probe_interval, runner.probe_timeout) = (row.probe_interval, row.probe_timeout);
        (runner.direct, runner.agent) = (row.direct, row.agent.map(Into::into));
        runner.stateless = row.stateless;
        Ok(runner)
    }
}

#[derive(Serialize, Deserialize)]
pub struct OutcomeRow {
    destination: Option<String>,
    answer: Result<AnswerRow, ErrorRow>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct AnswerRow {
    #[serde(with = "exact")]
    result: Json,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    page: <Option<Page> as Stored>::Form,
    #[serde(default, skip_serializing_if = "Option::is_none", with = "exact::optional")]
    server_data: Option<Json>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    parts: Vec<toolwright::Part>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct ErrorRow {
    code: Code,
    message: String,
    ran: <Ran as Stored>::Form,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    violations: <Vec<Violation> as Stored>::Form,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    retry_after_ms: Option<u64>,
}

impl OutcomeRow {
    pub fn new(destination: Option<String>, answer: &Result<Answer, ApiError>) -> Self {
        let answer = answer.as_ref().map(|answer| AnswerRow {
            result: answer.result.clone(),
            page: answer.page.store(),
            server_data: answer.server_data.clone(),
            parts: answer.parts.clone(),
            warnings: answer.warnings.clone(),
        });
        let answer = answer.map_err(|error| ErrorRow {
            code: error.code,
            message: error.message.clone(),
            ran: error.ran.store(),
            violations: error.violations.store(),
            retry_after_ms: error.retry_after_ms,
        });
        Self { destination, answer }
    }

    pub fn into_answer(self) -> Result<Answer, ApiError> {
        let row = self.answer.map_err(|row| {
            let mut error = ApiError::new(row.code, row.message).with_ran(Ran::load(row.ran));
            (error.violations, error.retry_after_ms) =
                (Stored::load(row.violations), row.retry_after_ms);
            error
        })?;
        let mut answer = Answer::from(toolwright::Output::new(row.result));
        (answer.page, answer.server_data, answer.warnings) =
            (Stored::load(row.page), row.server_data, row.warnings);
        answer.parts = row.parts;
        Ok(answer)
    }
}
