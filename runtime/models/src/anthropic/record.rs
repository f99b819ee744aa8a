//! What a turn keeps in its metadata.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::record::{self, Item};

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
    /// What a portable search found.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub found: Vec<String>,
}

/// The text after the last block that is neither text nor thinking.
pub(super) fn answer(blocks: &[Block]) -> String {
    let last = blocks.rsplit(|block| block.kind() != "text" && !block.is_thinking()).next();
    last.into_iter().flatten().map(|block| block.get("text")).collect()
}

/// The API refuses an assistant's message that ends in thinking.
pub(super) fn tidy(blocks: &mut Vec<Block>) {
    let mut is_followed = false;
    blocks.reverse();
    blocks.retain(|block| {
        if !block.is_thinking() && !block.is_blank() {
            is_followed = block.kind() != "tool_result";
        }
        is_followed || !block.is_thinking()
    });
    blocks.reverse();
}

impl record::Record for Record {
    const KEY: &str = "anthropic/1";
    const POINTERS: [&str; 4] = ["/id", "/name", "/input", "/tool_use_id"];
    const IMAGE_BYTES: usize = 5 << 20;

    fn items(&mut self) -> Vec<Item<'_>> {
        let items = self.blocks.iter_mut().filter_map(|block| match block.kind() {
            "tool_use" => Some(Item::Call(&mut block.0)),
            "tool_result" => Some(Item::Answer(&mut block.0)),
            _ => None,
        });
        items.collect()
    }

    fn texts(&self) -> Vec<String> {
        let runs = self.blocks.split(|block| block.kind() != "text");
        runs.map(answer).filter(|text| !text.trim().is_empty()).collect()
    }

    fn answer(&self) -> String {
        answer(&self.blocks)
    }

    fn tidy(&mut self) {
        tidy(&mut self.blocks);
        // An assistant's message must follow a change. Without one, the next turn is told again.
        if self.blocks.iter().all(Block::is_blank) {
            self.changes.clear();
        }
    }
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
