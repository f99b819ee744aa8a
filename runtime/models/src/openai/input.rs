//! The tools and input items of a request: the history replayed under today's catalog.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolwright::ToolSpec;
use toolwright_contract::dialect::search_tool;

use crate::{
    ModelError, Request,
    definitions::{Definition, Definitions},
    history::{self, Entry, tool_named},
};

pub(super) const KEY: &str = "openai/1";

/// What a turn keeps in its metadata.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    /// The model's items and our answers to its searches, in order.
    pub items: Vec<Value>,
    /// The called tools that were sent eagerly, and so rightly have no namespace.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub eager: Vec<String>,
}

pub(super) struct Input {
    pub items: Vec<Value>,
    pub tools: Vec<Value>,
    /// The names of the functions among `tools`.
    pub eager: HashSet<String>,
}

impl Input {
    pub fn new(request: &Request<'_>, definitions: &Definitions) -> Result<Self, ModelError> {
        let mut input = Self { items: Vec::new(), tools: Vec::new(), eager: HashSet::new() };
        let called_plainly = input.replay(request, history::read(request, KEY, definitions)?)?;
        // Were one of these loaded into a namespace, its old call would seem to have lost it.
        let called_plainly =
            called_plainly.iter().filter_map(|name| request.catalog.by_wire_name(name));
        for tool in request.catalog.eager().chain(request.forced()?).chain(called_plainly) {
            let definition = definitions.of(tool);
            if input.eager.insert(definition.name.clone()) {
                input.tools.push(function(&definition));
            }
        }
        let is_current = |loaded: &Value| {
            let name = loaded["name"].as_str().unwrap_or_default();
            let is_unchanged = |tool: &ToolSpec| namespace(&definitions.of(tool)) == *loaded;
            !input.eager.contains(name)
                && request.catalog.by_wire_name(name).map_or(request.calls_are_spent, is_unchanged)
        };
        let mut has_searched = false;
        for output in input.items.iter_mut().filter(|item| item["type"] == "tool_search_output") {
            has_searched = true;
            // The only way to withdraw a tool. The saved record keeps it.
            output["tools"].as_array_mut().into_iter().for_each(|tools| tools.retain(is_current));
        }
        if has_searched || request.has_deferred() {
            input.tools.push(search_tool::openai());
        }
        Ok(input)
    }

    /// Fills `items`, and gives the names of the tools that were called without a namespace.
    fn replay(
        &mut self,
        request: &Request<'_>,
        entries: Vec<Entry<Record>>,
    ) -> Result<Vec<String>, ModelError> {
        let (mut loaded, mut called_plainly) = (HashSet::new(), Vec::new());
        for entry in entries {
            match entry {
                Entry::User(text) => self.items.push(json!({"role": "user", "content": text})),
                Entry::Own(Record { items, eager }) => {
                    for item in items.into_iter().filter(can_be_replayed) {
                        let found = item["tools"].as_array().into_iter().flatten();
                        loaded
                            .extend(found.filter_map(|it| it["name"].as_str()).map(str::to_owned));
                        let is_plain =
                            item["type"] == "function_call" && !item["namespace"].is_string();
                        if let Some(name) = item["name"].as_str().filter(|_| is_plain) {
                            if loaded.contains(name) && eager.iter().all(|it| it != name) {
                                return Err(ModelError::MissingNamespace {
                                    tool: tool_named(request, name),
                                });
                            }
                            called_plainly.push(name.to_owned());
                        }
                        self.items.push(item);
                    }
                }
                Entry::Foreign { text, calls } => {
                    if !text.is_empty() {
                        self.items.push(json!({"role": "assistant", "content": text}));
                    }
                    for call in calls {
                        self.items.push(json!({
                            "type": "function_call",
                            "call_id": call.id,
                            "name": call.name,
                            "arguments": call.arguments,
                        }));
                        called_plainly.push(call.name);
                    }
                }
                Entry::Result { call_id, text, .. } => {
                    self.items.push(
                        json!({"type": "function_call_output", "call_id": call_id, "output": text}),
                    );
                }
            }
        }
        Ok(called_plainly)
    }
}

/// Nothing is stored with the provider, so reasoning goes back only with its content.
pub(super) fn can_be_replayed(item: &Value) -> bool {
    item["type"] != "reasoning" || item["encrypted_content"].is_string()
}

fn function(definition: &Definition) -> Value {
    let mut function = definition.json.clone();
    function["type"] = "function".into();
    function["strict"] = definition.form.is_strict().into();
    function
}

/// A hit, in a namespace of its own name. Bedrock cannot replay a call to a bare loaded function.
pub(super) fn namespace(definition: &Definition) -> Value {
    let mut function = function(definition);
    function["defer_loading"] = true.into();
    // The function has the whole description, which need not be paid for twice.
    let description = definition.json["description"].as_str().unwrap_or_default();
    let summary: String = description.chars().take_while(|c| *c != '\n').take(120).collect();
    json!({"type": "namespace", "name": definition.name, "description": summary, "tools": [function]})
}
