//! The tool with which a model searches, as adapters send it and the generator counts it.

use serde_json::{Value, json};

/// Its name, where it is an ordinary tool. No other tool's wire name can be this.
pub const NAME: &str = "tool_search";

/// As an ordinary tool, with its schema under the provider's key.
pub fn ordinary(schema_key: &str) -> Value {
    json!({"name": NAME, "description": DESCRIPTION, schema_key: schema()})
}

/// As OpenAI's client-executed search.
pub fn openai() -> Value {
    json!({
        "type": "tool_search",
        "execution": "client",
        "description": DESCRIPTION,
        "parameters": schema(),
    })
}

const DESCRIPTION: &str = "Finds more tools, and makes them callable. Many tools are not listed, \
    so search before you conclude that something cannot be done.";

fn schema() -> Value {
    let query = json!({
        "type": "string",
        "description": "Keywords for one action and its object, or a tool's exact name.",
    });
    json!({
        "type": "object",
        "properties": {"query": query},
        "required": ["query"],
        "additionalProperties": false,
    })
}
