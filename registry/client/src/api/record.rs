//! The call log, drift, and what a publication would do.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright::Drift;

use super::{ApiError, Effect, Timestamp};

/// Which calls to list. A filter that is left out matches all.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct CallQuery {
    /// Only this principal's.
    pub principal: Option<String>,
    /// Only those of this tool, toolset or pattern.
    pub tool: Option<String>,
    /// Only the recent ones, such as `1d`, or those from a date on.
    pub since: Option<String>,
    /// Only refusals and failures.
    pub failed: bool,
    /// The page's size: 100 by default, and at most 1,000.
    pub limit: Option<usize>,
    /// The `nextCursor` of the page before.
    pub cursor: Option<String>,
}

/// One page of the call log, newest first. It can be short and still have a page after it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct CallPage {
    /// The calls.
    pub calls: Vec<LoggedCall>,
    /// Where the next page starts.
    pub next_cursor: Option<String>,
}

/// One call, without its arguments and its result.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct LoggedCall {
    /// Its id.
    pub id: String,
    /// When it ended.
    pub time: Timestamp,
    /// Who made it.
    pub principal: String,
    /// The tool's id.
    pub tool: String,
    /// The toolset's version, if the call named one that was there.
    pub version: Option<String>,
    /// `ok`, or the code of its refusal or failure.
    pub outcome: String,
    /// How long it took.
    pub duration_ms: u64,
    /// The principal that stated a person's approval.
    pub approved_by: Option<String>,
}

/// The ways in which tools have drifted.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Findings {
    /// Each with its `toolset`, `tool`, `kind`, `path` and `message`.
    #[schemars(with = "Vec<Value>")]
    pub findings: Vec<Drift>,
}

/// Narrows a request to one toolset, or to one tool of it.
#[doc(hidden)]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Only {
    /// Its name.
    pub name: Option<String>,
}

/// Hands a toolset to another principal.
#[doc(hidden)]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Transfer {
    /// The new owner.
    pub owner: String,
}

/// What a publication would do.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Preview {
    /// Its effect, if it would be accepted.
    pub effect: Option<Effect>,
    /// Why it would not be.
    pub refusal: Option<ApiError>,
    /// The version that it was compared with.
    pub against: Option<String>,
    /// As `toolwright diff` gives it.
    pub verdict: String,
    /// As `toolwright diff` gives them, each with its `text`, and the `callers` that it would reach.
    pub changes: Vec<Value>,
    /// What its publisher should know.
    pub warnings: Vec<String>,
}
