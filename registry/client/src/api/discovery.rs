//! Finding tools.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Status, ToolState};

/// Which tools to find. A filter that is left out matches all.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct Discover {
    /// Words to rank the tools by.
    pub text: Option<String>,
    /// The first part of the capability name.
    pub domain: Option<String>,
    /// Its second part.
    pub action: Option<String>,
    /// Its third part.
    pub target: Option<String>,
    /// Tags that a tool must all have.
    pub tags: Vec<String>,
    /// Tags that move a tool up.
    pub preferred_tags: Vec<String>,
    /// The principal that owns the tool.
    pub owner: Option<String>,
    /// Deprecated versions and tools too.
    pub deprecated: bool,
    /// Tools that are down too.
    pub down: bool,
    /// Only each toolset's latest version.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub latest: bool,
    /// How many tools a page has, each with its versions: 100 by default, and at most 1,000.
    pub limit: Option<usize>,
    /// The `nextCursor` of the page before.
    pub cursor: Option<String>,
}

/// One version of one tool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Found {
    /// Its toolset's name.
    pub toolset: String,
    /// Its toolset's version.
    pub version: String,
    /// Its name and state.
    #[serde(flatten)]
    pub tool: ToolState,
    /// What it does.
    pub description: String,
    /// Its own tags and its toolset's.
    pub tags: Vec<String>,
    /// The principal that owns it.
    pub owner: String,
    /// Where its version is in its life.
    pub status: Status,
    /// The registration token to call it with.
    pub token: String,
    /// How well it fits the text and the preferred tags, if there were any.
    pub score: Option<f32>,
}
