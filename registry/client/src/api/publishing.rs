//! Publishing a version, and ending its life.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright::registry::PublishedAgent;

use super::{Secret, Timestamp};

/// How a toolset's tools are run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// By `POST URL/<tool>`.
    Http,
    /// By the gRPC service `toolwright.v1.Provider`.
    Grpc,
    /// By an MCP server, over streamable HTTP.
    Mcp,
    /// By a REST service, as each tool's `request` says.
    Rest,
    /// By a handler in the consumer's own process.
    Local,
    /// By a child run of an agent in the consumer's runtime.
    Agent,
    /// In a way that this build does not know.
    #[default]
    #[serde(other)]
    #[schemars(skip)]
    Unsupported,
}

/// How and where a toolset runs. All but `kind` and `agent` can be edited by publishing
/// again, and what is left out then stays as it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Runner {
    /// The protocol.
    pub kind: Kind,
    /// The fixed addresses that serve it, which share its calls with those that hold a lease.
    #[serde(default)]
    pub instances: Vec<Instance>,
    /// Headers for every call and probe, such as the provider's credential.
    #[serde(default)]
    pub headers: BTreeMap<String, Secret>,
    /// The time between probes; `30s` if left out.
    #[serde(default)]
    pub probe_interval: Option<String>,
    /// How long a probe may take; `5s` if left out.
    #[serde(default)]
    pub probe_timeout: Option<String>,
    /// For `http`: consumers see its addresses and call it themselves. Every tool must be
    /// idempotent and need no confirmation.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub direct: bool,
    /// For `mcp`: it keeps nothing between calls, so all callers can share one session.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stateless: bool,
    /// For `agent`: who runs it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<PublishedAgent>,
}

impl Kind {
    /// Whether it runs in the consumer's process, so that a registry cannot call it.
    #[doc(hidden)]
    pub fn runs_in_consumer(self) -> bool {
        matches!(self, Self::Local | Self::Agent)
    }
}

impl Runner {
    /// A runner with no headers and the default probe settings.
    pub fn new(kind: Kind, instances: impl IntoIterator<Item = Instance>) -> Self {
        let (instances, headers) = (instances.into_iter().collect(), BTreeMap::new());
        Self {
            kind,
            instances,
            headers,
            probe_interval: None,
            probe_timeout: None,
            direct: false,
            stateless: false,
            agent: None,
        }
    }

    /// A runner of the kind `agent`.
    pub fn agent(executor: impl Into<String>, configuration: impl Into<String>) -> Self {
        let agent = Some(PublishedAgent::new(executor, configuration));
        Self { agent, ..Self::new(Kind::Agent, []) }
    }
}

/// An address that serves a registration.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Instance {
    /// Its base URL.
    pub url: String,
    /// For `http`: a URL that answers `GET` with a success while the instance is well.
    #[serde(default)]
    pub health: Option<String>,
    /// For `http`: such URLs for single tools, by local name.
    #[serde(default)]
    pub tool_health: BTreeMap<String, String>,
}

impl Instance {
    /// An instance with no health URL.
    pub fn new(url: impl Into<String>) -> Self {
        Self { url: url.into(), health: None, tool_health: BTreeMap::new() }
    }

    /// Sets its health URL.
    #[must_use]
    pub fn with_health(self, url: impl Into<String>) -> Self {
        Self { health: Some(url.into()), ..self }
    }
}

/// An instance's claim to serve a registration for a while. Sending it again renews it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct Lease {
    /// Where it serves.
    pub instance: Instance,
    /// For how long, up to an hour. Zero gives the lease up.
    pub term_ms: u64,
    /// The token of the registration that it serves. Publishing needs none.
    #[serde(default)]
    pub token: String,
}

impl Lease {
    /// A lease with no token yet.
    pub fn new(instance: Instance, term: std::time::Duration) -> Self {
        let term_ms = term.as_millis().try_into().unwrap_or(u64::MAX);
        Self { instance, term_ms, token: String::new() }
    }
}

/// The reply to a lease.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Leased {
    /// When the instance drops out, unless it renews.
    pub until: Timestamp,
}

/// One version of a toolset, to be published whole.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct Publish {
    /// The content of its contract file. To edit a version, its `name` and `version` are enough.
    #[schemars(with = "BTreeMap<String, Value>")]
    pub contract: Value,
    /// How it runs.
    pub runner: Runner,
    /// The token of the registration to replace: needed to overwrite a prerelease or swap the kind.
    #[serde(default)]
    pub expected_token: Option<String>,
    /// An older version to deprecate in the same step.
    #[serde(default)]
    pub deprecates: Option<String>,
    /// How long that version stays, such as `14d`; 30 days if left out.
    #[serde(default)]
    pub offline_after: Option<String>,
    /// A lease to take in the same step, so that the version is never without an instance.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lease: Option<Lease>,
    /// Settings to remove: `health`, `tool-health:TOOL`, `header:NAME`, `probe-interval`,
    /// `probe-timeout`, `direct` or `stateless`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unset: Vec<String>,
    /// The contract is fresh from its server, so what was added to the version before carries over.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub imported: bool,
    /// Lets it remove or weaken guards.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub drop_guards: bool,
}

impl Publish {
    /// A publication that replaces and deprecates nothing.
    pub fn new(contract: Value, runner: Runner) -> Self {
        Self {
            contract,
            runner,
            expected_token: None,
            deprecates: None,
            offline_after: None,
            lease: None,
            unset: Vec::new(),
            imported: false,
            drop_guards: false,
        }
    }
}

/// What publishing did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Effect {
    /// The version is new.
    Published,
    /// It was already there, just so.
    #[default]
    Unchanged,
    /// Its addresses, credentials or probe settings changed. Its token holds.
    Edited,
    /// Its contract or kind changed, and it has a new token.
    Replaced,
    /// An effect that is newer than this client.
    #[serde(other)]
    #[schemars(skip)]
    Other,
}

/// Deprecates a version, or one tool of it. The default is the version, for 30 days.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct Deprecate {
    /// How long the version stays, such as `14d`.
    pub offline_after: Option<String>,
    /// When the version goes offline.
    pub offline_at: Option<Timestamp>,
    /// Deprecates only the tool of this local name.
    pub tool: Option<String>,
    /// What to use instead of that tool.
    pub replacement: Option<String>,
    /// Lets an older version that lacks a guard become the latest.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub drop_guards: bool,
}

/// Who would miss a version.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Impact {
    /// Other toolsets' tools that depend on its capabilities.
    pub dependants: Vec<Dependant>,
    /// Who called it in the last 30 days, the most recent first.
    pub callers: Vec<Caller>,
    /// How many of its results have broken its contract.
    pub contract_violations: u64,
}

/// A tool that depends on a capability.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Dependant {
    /// Its id.
    pub tool: String,
    /// Its toolset's version.
    pub version: String,
    /// The principal that owns it.
    pub owner: String,
    /// The capability that it needs.
    pub capability: String,
    /// Whether no other version offers that capability.
    pub stranded: bool,
}

/// A principal that has called a version.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Caller {
    /// Its name.
    pub principal: String,
    /// How many of its calls were admitted, ever.
    pub calls: u64,
    /// When the last was.
    pub last_call: Timestamp,
}
