//! Registrations as readers see them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright::registry::PublishedAgent;
use toolwright_contract::Toolset;

use super::{Effect, Kind, Runner, Timestamp};

/// Where a version is in its life.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Offered.
    #[default]
    Active,
    /// Answers those who ask for it, until its offline date.
    Deprecated,
    /// Gone for good.
    Offline,
}

/// What probes have found, from best to worst.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    /// The last probe passed.
    Healthy,
    /// There is nothing to probe, or no verdict yet. It is usable.
    #[default]
    Unknown,
    /// One or two probes in a row failed, or something that it needs is down. It is usable.
    Degraded,
    /// Three probes in a row failed. It is not offered.
    Down,
}

/// One version of a toolset, without its contract.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Summary {
    /// The toolset's name.
    pub name: String,
    /// Its version.
    pub version: String,
    /// What its tools are for.
    pub description: String,
    /// The principal that published it.
    pub owner: String,
    /// How it runs.
    pub kind: Kind,
    /// If consumers call it themselves: the addresses of its usable instances.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub direct: Option<Vec<String>>,
    /// For the kind `agent`: who runs it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<PublishedAgent>,
    /// Names this registration in calls. It changes when the registration is replaced.
    pub token: String,
    /// The fingerprint of its tools.
    pub fingerprint: String,
    /// For the kind `local`, where the policy alters the contract: the one that its handler has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handler_fingerprint: Option<String>,
    /// When it was published.
    pub published_at: Timestamp,
    /// Whether those who ask for no version get this one.
    pub latest: bool,
    /// Where it is in its life.
    pub status: Status,
    /// When it goes or went offline.
    pub offline_at: Option<Timestamp>,
    /// What probes have found.
    pub health: Health,
    /// Why it is not healthy.
    pub health_reason: Option<String>,
    /// How many tools it has.
    pub tool_count: usize,
    /// The local names of the tools that are down, and must not be offered.
    pub down_tools: Vec<String>,
    /// What its users should know, such as a deprecation.
    pub warnings: Vec<String>,
}

/// How one tool of a registration stands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ToolState {
    /// Its local name.
    pub name: String,
    /// Its capability name.
    pub capability: Option<String>,
    /// What probes have found of it and of what it needs.
    pub health: Health,
    /// Why it is not healthy.
    pub health_reason: Option<String>,
    /// What to use instead, if the tool is deprecated.
    pub replacement: Option<String>,
    /// The kinds of drift that have been found in it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<String>")]
    pub drift: Vec<toolwright::DriftKind>,
}

/// One version of a toolset, in full.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Registration {
    /// Its state.
    #[serde(flatten)]
    pub summary: Summary,
    /// Each tool's state.
    pub tools: Vec<ToolState>,
    /// Its contract, spelled as in a contract file.
    #[schemars(with = "BTreeMap<String, Value>")]
    pub contract: Toolset,
    /// How it runs, for its owner and admins alone. Headers' values are blank.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runner: Option<Runner>,
    /// The addresses that hold a lease, for its owner and admins alone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub leased: Vec<String>,
}

/// Which version of a toolset a consumer wants. The default is the latest.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Want {
    /// Asserts that this is the latest version.
    pub version: Option<String>,
    /// Picks the highest version that meets this requirement and is not offline.
    pub pin: Option<String>,
}

impl Want {
    /// The latest version, which must be this one.
    pub fn version(version: impl Into<String>) -> Self {
        Self { version: Some(version.into()), pin: None }
    }

    /// The highest version that meets a requirement such as `^1.2`.
    pub fn pin(requirement: impl Into<String>) -> Self {
        Self { version: None, pin: Some(requirement.into()) }
    }
}

/// Which registrations to list. The default is those that are active and not down.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ListQuery {
    /// Only this toolset.
    pub name: Option<String>,
    /// Only this principal's.
    pub owner: Option<String>,
    /// Only each toolset's latest version, even if that is deprecated.
    pub latest: bool,
    /// Deprecated versions too.
    pub deprecated: bool,
    /// Versions that are down too.
    pub down: bool,
    /// Offline versions too.
    pub offline: bool,
    /// The page's size: 100 by default, and at most 1,000.
    pub limit: Option<usize>,
    /// The `nextCursor` of the page before.
    pub cursor: Option<String>,
}

/// One page of a listing. All its pages show the catalog at one revision.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Paged{T}")]
#[non_exhaustive]
pub struct Paged<T> {
    /// Names the state of the catalog. In quotes, it is the ETag.
    pub revision: String,
    /// What the page holds.
    pub items: Vec<T>,
    /// Where the next page starts.
    pub next_cursor: Option<String>,
    /// What the reader should know, such as that a search went by words alone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// A notice that the catalog has changed.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Change {
    /// The catalog's new revision.
    pub revision: String,
    /// The toolsets that changed since the notice before. A subscription's first notice has none.
    pub toolsets: Vec<String>,
}

/// The reply to publishing. Its warnings include near-duplicates.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Published {
    /// What publishing did.
    pub effect: Effect,
    /// The registration.
    #[serde(flatten)]
    pub summary: Summary,
}
