//! Contracts, results and failures as MCP spells them. Nothing hidden gets in here.

use std::sync::Arc;

use rmcp::model::{CallToolResult, ContentBlock, Tool};
use serde::Deserialize;
use serde_json::{Value, json};
use toolwright::{CallError, Json, ToolSpec};

use super::tools::Offer;
use crate::{ERROR_KEY, exact};

pub(super) fn tool(Offer { name, tool }: Offer) -> Tool {
    let contract = tool.contract();
    let object = |schema: &Value| schema.as_object().cloned().map(Arc::new);
    let mut description = contract.description.clone();
    if let Some(deprecation) = &contract.deprecated {
        description += &format!("\nDeprecated: use {}.", deprecation.replacement);
    }
    let mut listed = Tool::new(name, description, object(tool.model_schema()).unwrap_or_default());
    listed.title = contract.title.clone();
    listed.output_schema = object(&contract.output_schema).filter(|_| !contract.returns_content());
    if !contract.annotations.is_empty() {
        listed.annotations = Deserialize::deserialize(&contract.annotations).ok();
    }
    listed
}

/// `notes` follow the result, a text block each.
pub(super) fn success(tool: &ToolSpec, result: &Json, notes: Vec<String>) -> CallToolResult {
    let value: Option<Value> = exact::to_tree(result).ok();
    let is_content = tool.contract().returns_content();
    let blocks =
        value.as_ref().filter(|_| is_content).and_then(|it| Vec::deserialize(&it["content"]).ok());
    let mut reply = match blocks {
        Some(blocks) => CallToolResult::success(blocks),
        None => CallToolResult::success(vec![ContentBlock::text(result.as_str())]),
    };
    reply.structured_content = match is_content {
        true => value.and_then(|mut it| it.get_mut("structuredContent").map(Value::take)),
        false => value,
    };
    reply.content.extend(notes.into_iter().map(ContentBlock::text));
    reply
}

pub(super) fn failure(error: CallError) -> CallToolResult {
    let error = error.for_model();
    let mut reply = CallToolResult::error(vec![ContentBlock::text(error.to_string())]);
    let fields = match error.violations.is_empty() {
        true => json!({"code": error.code, "ran": error.ran}),
        false => json!(error),
    };
    reply.meta = Deserialize::deserialize(json!({ERROR_KEY: fields})).ok();
    reply
}
