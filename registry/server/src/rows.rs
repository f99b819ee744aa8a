//! How the API's values are spelled in the store, in version 1 of its layout. The API's own types
//! can then change without touching what is stored.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toolwright::{Json, Labels, Page, Ran, Violation, registry::PublishedAgent, stored::Stored};
use toolwright_client::api::{
    Answer, ApiError, AuditEntry, Code, Instance, Kind, Policy, Role, Runner, Timestamp, Token,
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
}

row! {
    AuditRow of AuditEntry = AuditEntry::default();
    number: u64,
    at: Timestamp,
    principal: Option<String>,
    action: String,
    subject: String,
}

row! {
    RulesRow of Policy = Policy::default();
    #[serde(default)]
    optional_capabilities: bool,
    #[serde(default)]
    shared_endpoints: Vec<String>,
    #[serde(default)]
    vocabulary: BTreeMap<String, String>,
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
