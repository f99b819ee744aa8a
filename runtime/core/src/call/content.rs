//! A result that is nothing but parts.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::part::Part;

/// MCP content: text, images and resources, each block kept whole. It is the result of an imported
/// tool with no output schema, and a declared tool can return it too.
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
        Part::text(text).into()
    }

    /// The blocks as parts.
    pub fn parts(&self) -> impl Iterator<Item = Part> {
        self.content.iter().cloned().filter_map(Part::from_block)
    }

    /// The text blocks, a line break between each two.
    pub fn text(&self) -> String {
        let blocks = self.content.iter().filter(|block| block["type"] == "text");
        blocks.filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n")
    }
}

impl From<Part> for Content {
    fn from(part: Part) -> Self {
        Self::from_iter([part])
    }
}

impl FromIterator<Part> for Content {
    fn from_iter<I: IntoIterator<Item = Part>>(parts: I) -> Self {
        let content = parts.into_iter().map(|part| part.block().clone()).collect();
        Self { content, structured_content: None }
    }
}

impl JsonSchema for Content {
    fn schema_name() -> Cow<'static, str> {
        "Content".into()
    }

    fn schema_id() -> Cow<'static, str> {
        "toolwright::Content".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        toolwright_contract::content_schema().try_into().unwrap_or_default()
    }
}
