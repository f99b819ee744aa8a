//! The result of an imported tool that declares no output schema.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// MCP content: text, images and resources, each block kept whole.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Content {
    /// The blocks. Each is an object with a `type`.
    pub content: Vec<Value>,
    /// The same result as data, if the server gives that too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub structured_content: Option<Value>,
}

impl Content {
    /// One block of text.
    pub fn from_text(text: impl Into<String>) -> Self {
        Self { content: vec![json!({"type": "text", "text": text.into()})], ..Self::default() }
    }

    /// The text blocks, a line break between each two.
    pub fn text(&self) -> String {
        let blocks = self.content.iter().filter(|block| block["type"] == "text");
        blocks.filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n")
    }
}
