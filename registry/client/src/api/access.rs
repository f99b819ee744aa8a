//! Tokens and the audit log.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright::Labels;

use super::Timestamp;

/// What a token may do. Each role may do all that the one before it may.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// Reads, validates and calls.
    #[default]
    Agent = 1,
    /// Publishes, and changes or deprecates its own toolsets.
    Developer,
    /// Deprecates or takes offline anything, and manages tokens and the policy.
    Admin,
    /// A role that is newer than this build. It ranks lowest, and may do nothing.
    #[serde(other)]
    #[schemars(skip)]
    Other = 0,
}

/// A credential. Debug output leaves it out.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Secret(String);

impl Secret {
    /// The credential itself.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl<T: Into<String>> From<T> for Secret {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<secret>")
    }
}

/// A request for an access token.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct NewToken {
    /// Who it acts as. All tokens of one principal own the same toolsets and calls.
    pub principal: String,
    /// What it may do.
    pub role: Role,
    /// Labels that every call with it carries, and that no call can change.
    #[serde(default)]
    pub labels: Labels,
    /// The other labels that its calls may set, where `*` is any. An admin's may set any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub may_set: Vec<String>,
    /// The groups that the policy knows it by.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<String>,
    /// How long it is valid, such as `7d`; for ever if left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expires: Option<String>,
}

impl NewToken {
    /// A token that fixes no labels, and may set none.
    pub fn new(principal: impl Into<String>, role: Role) -> Self {
        let (labels, may_set, groups, expires) = Default::default();
        Self { principal: principal.into(), role, labels, may_set, groups, expires }
    }
}

/// An access token, without its secret.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Token {
    /// What to revoke it by.
    pub id: String,
    /// Who it acts as.
    pub principal: String,
    /// What it may do.
    pub role: Role,
    /// The labels that it fixes.
    pub labels: Labels,
    /// When it was made.
    pub created_at: Timestamp,
    /// When it was revoked.
    pub revoked_at: Option<Timestamp>,
    /// The other labels that its calls may set, where `*` is any.
    #[serde(default)]
    pub may_set: Vec<String>,
    /// The groups that the policy knows it by.
    #[serde(default)]
    pub groups: Vec<String>,
    /// When it stops working.
    pub expires_at: Option<Timestamp>,
}

/// A new access token.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct IssuedToken {
    /// What the registry keeps.
    #[serde(flatten)]
    pub token: Token,
    /// What to send as the bearer token. It is never shown again.
    pub secret: Secret,
}

/// Which part of the audit log to read.
#[doc(hidden)]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct AuditQuery {
    /// Gives up to 1,000 entries after the one with this number.
    pub after: u64,
}

/// One change.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AuditEntry {
    /// Its place in the log, from 1.
    pub number: u64,
    /// When it was made.
    pub at: Timestamp,
    /// Who made it; none if the registry itself did.
    pub principal: Option<String>,
    /// What was done, such as `deprecated`.
    pub action: String,
    /// What it was done to, such as `orders@1.0.0`.
    pub subject: String,
    /// What changed, such as the settings of an edit or the guards that were dropped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}
