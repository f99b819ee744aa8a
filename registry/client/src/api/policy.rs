//! What an admin decides for all replicas.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The rules that an admin sets for all replicas. Tools are named by patterns of their ids, in which
/// `*` stands for any text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Policy {
    /// Who may call a tool that no access rule names. Anyone may if it is left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<Fallback>,
    /// Who may see and call which tools. One rule that allows it is enough.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub access: Vec<AccessRule>,
    /// Tools whose every call needs a person's approval.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub confirm: Vec<String>,
    /// Tools that nobody may call.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub disabled: Vec<String>,
    /// How often each principal may call which tools.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rate_limits: Vec<RateLimit>,
    /// Whether tools may be published without a capability name.
    pub optional_capabilities: bool,
    /// URLs under which several owners may publish.
    pub shared_endpoints: Vec<String>,
    /// Words that people search with, each with the name that it stands for.
    pub vocabulary: BTreeMap<String, String>,
    /// In the reply to setting it: the rules that match no tool.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// Kept, so that a client that edits a newer registry's policy drops none of its rules.
    #[serde(flatten)]
    #[schemars(skip)]
    unknown: Map<String, Value>,
}

impl Policy {
    /// A field that this build does not know, which a registry must refuse.
    #[doc(hidden)]
    pub fn unknown_field(&self) -> Option<&str> {
        self.unknown.keys().next().map(String::as_str)
    }
}

/// Who may call a tool that no access rule names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fallback {
    /// Anyone.
    Allow,
    /// Only its owner and admins.
    Deny,
}

/// Opens some tools to some callers, and closes them to the rest.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AccessRule {
    /// Patterns, such as `payroll.*`.
    pub tools: Vec<String>,
    /// `principal:NAME`, `group:NAME`, or `*` for anyone.
    pub allow: Vec<String>,
}

/// One count for each principal, over all the tools that it names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RateLimit {
    /// Patterns, such as `search.*`.
    pub tools: Vec<String>,
    /// How many calls.
    pub calls: u32,
    /// In how long from the first of them, such as `1h`.
    pub per: String,
}

/// Leave to remove or weaken guards.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct Consent {
    /// Without it, a change that loses a guard is refused with `drops_guard`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub drop_guards: bool,
}

impl From<bool> for Consent {
    fn from(drop_guards: bool) -> Self {
        Self { drop_guards }
    }
}

/// Asks whether a principal may call a tool.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AccessQuery {
    /// Who.
    pub principal: String,
    /// The tool's id.
    pub tool: String,
    /// Groups besides those of its tokens, as its identity provider would give them.
    #[serde(default)]
    pub groups: Vec<String>,
}

/// Whether a principal may call a tool, and why.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AccessVerdict {
    /// Whether it may.
    pub allowed: bool,
    /// A sentence for each rule that bears on it.
    pub reasons: Vec<String>,
}
