//! What a turn keeps in its metadata.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub(super) const KEY: &str = "anthropic/1";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    /// A digest of all that came before the turn, which its thinking is bound to.
    pub prefix: String,
    /// In the first turn for a model that takes changes: the tools that `tools` shows at once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shown: Option<BTreeSet<String>>,
    /// What the model was told just before the turn.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    /// Each tool that the turn names, as `tools` declared it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub definitions: BTreeMap<String, Map<String, Value>>,
    /// The model's blocks and our answers to its searches, in order.
    pub blocks: Vec<Block>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Change {
    Add(String),
    Remove(String),
    Define(String, Value),
}

impl Change {
    pub fn name(&self) -> &str {
        let (Self::Add(name) | Self::Remove(name) | Self::Define(name, _)) = self;
        name
    }

    pub fn block(&self) -> Block {
        let reference = json!({"type": "tool_reference", "name": self.name()});
        Block(match self {
            Self::Add(_) => json!({"type": "tool_addition", "tool": reference}),
            Self::Remove(_) => json!({"type": "tool_removal", "tool": reference}),
            Self::Define(_, definition) => {
                json!({"type": "tool_addition", "tool": {"type": "tool_definition", "definition": definition}})
            }
        })
    }
}

/// A content block as the API has it, except that `input` is JSON text: it goes back with every
/// digit and in the model's own order.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Block(pub Value);

impl Block {
    /// The text under `key`, or nothing.
    pub fn get(&self, key: &str) -> &str {
        self.0[key].as_str().unwrap_or_default()
    }

    pub fn kind(&self) -> &str {
        self.get("type")
    }

    pub fn is_thinking(&self) -> bool {
        matches!(self.kind(), "thinking" | "redacted_thinking")
    }

    /// The API sends blank text, but does not take it.
    pub fn is_blank(&self) -> bool {
        self.kind() == "text" && self.get("text").trim().is_empty()
    }

    /// The tools that a search's result names.
    pub fn references(&self) -> impl Iterator<Item = &str> {
        let content = &self.0["content"];
        let listed = content.get("tool_references").unwrap_or(content).as_array();
        listed.into_iter().flatten().filter_map(|reference| reference["tool_name"].as_str())
    }

    /// The tools that the block finds or calls.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.references().chain((self.kind() == "tool_use").then(|| self.get("name")))
    }
}
