//! Contracts, results and failures as MCP spells them. Nothing hidden gets in here.

use std::sync::Arc;

use rmcp::model::{CallToolResult, ContentBlock, JsonObject, Tool};
use serde::Deserialize;
use serde_json::{Value, json};
use toolwright::{CallError, ToolSpec, call::Sorted};

use toolwright_contract::schema;

use super::tools::{Answer, Offer};
use crate::{ERROR_KEY, exact};

const PAGE: &str = "page";

pub(super) fn tool(Offer { name, tool }: Offer) -> Tool {
    let contract = tool.contract();
    let mut description = contract.description.clone();
    if let Some(deprecation) = &contract.deprecated {
        description += &format!("\nDeprecated: use {}.", deprecation.replacement);
    }
    let mut listed = Tool::new(name, description, object(tool.model_schema()).unwrap_or_default());
    listed.title = contract.title.clone();
    let mut output = contract.output_schema.clone();
    if has_room_for_page(&tool) {
        output["properties"][PAGE] = json!({"type": "object", "description": "Whether there are more results, and how to get them."});
    }
    // A client holds a result to its schema, which a REST service may stray from.
    listed.output_schema =
        object(&output).filter(|_| !contract.returns_content() && contract.request.is_none());
    if !contract.annotations.is_empty() {
        listed.annotations = Deserialize::deserialize(&contract.annotations).ok();
    }
    listed
}

/// Some clients drop a whole server over one `true` where they expect a schema.
fn object(original: &Value) -> Option<Arc<JsonObject>> {
    let mut copy = original.clone();
    schema::walk_mut(&mut copy, &mut |keywords| {
        for (keyword, inside) in keywords {
            let schemas: Vec<_> = match (keyword.as_str(), inside) {
                ("properties" | "$defs" | "definitions", Value::Object(all)) => {
                    all.values_mut().collect()
                }
                ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(all)) => {
                    all.iter_mut().collect()
                }
                ("items", only) if *only == true => vec![only],
                _ => continue,
            };
            for flag in schemas.into_iter().filter(|it| it.is_boolean()) {
                *flag = if *flag == true { json!({}) } else { json!({"not": {}}) };
            }
        }
    });
    Deserialize::deserialize(copy).ok().map(Arc::new)
}

/// Whether a page can stand in the result itself, for clients that read nothing else.
fn has_room_for_page(tool: &ToolSpec) -> bool {
    const OPEN: [&str; 6] = ["type", "properties", "required", "description", "title", "$defs"];
    let (contract, schema) = (tool.contract(), &tool.contract().output_schema);
    contract.paging.is_some()
        && schema["type"] == "object"
        && schema["properties"].get(PAGE).is_none()
        && schema.as_object().is_some_and(|all| all.keys().all(|key| OPEN.contains(&&**key)))
}

/// The page and each warning follow the result, as a text block each.
pub(super) fn success(
    tool: &ToolSpec,
    Answer { output, warnings, is_relayed }: Answer,
    page: Option<Value>,
) -> CallToolResult {
    let block = |block: &Value| {
        ContentBlock::deserialize(block)
            .unwrap_or_else(|_| ContentBlock::text(exact::to_json(block).to_string()))
    };
    let mut value: Option<Value> = exact::to_tree(&output.value).ok();
    let mut blocks = Vec::new();
    let mut parts = output.parts.clone();
    if let Some(content) = value.as_mut().filter(|_| tool.contract().returns_content()) {
        blocks.extend(content["content"].as_array().into_iter().flatten().map(block));
        value = content.get_mut("structuredContent").map(Value::take);
    } else if !is_relayed || parts.is_empty() {
        let Sorted { text, files, is_repeated, .. } = Sorted::of(&output.value, &output.parts);
        blocks.extend((!is_repeated).then(|| ContentBlock::text(text)));
        if parts.is_empty() {
            parts = files;
        }
    }
    blocks.extend(parts.iter().map(|part| block(part.block())));
    let mut reply = CallToolResult::success(blocks);
    if let Some(page) = page {
        reply.content.push(ContentBlock::text(json!({PAGE: page}).to_string()));
        reply.meta = Deserialize::deserialize(json!({"toolwright/page": page})).ok();
        if let Some(Value::Object(fields)) = value.as_mut().filter(|_| has_room_for_page(tool)) {
            fields.entry(PAGE).or_insert(page);
        }
    }
    reply.structured_content =
        value.filter(|it| it.is_object() || tool.contract().request.is_none());
    reply.content.extend(warnings.into_iter().map(ContentBlock::text));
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
