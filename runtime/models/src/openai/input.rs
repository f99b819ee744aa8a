//! The tools and input items of a request: the history replayed under today's catalog.

use std::collections::HashSet;

use serde_json::{Value, json};
use toolwright::ToolSpec;
use toolwright_contract::dialect::search_tool;

use super::record::{Record, forget_id};
use crate::{
    ModelError, Request,
    definitions::{Definition, Definitions},
    history::{Entry, tool_named},
    media::{File, Shown},
    portable,
};

#[derive(Default)]
pub(super) struct Input {
    pub items: Vec<Value>,
    pub tools: Vec<Value>,
    /// The names of the functions among `tools`.
    pub eager: HashSet<String>,
    /// The tools that were called without a namespace, or that a portable search found.
    pub used: Vec<String>,
    item_ids: HashSet<String>,
}

impl Input {
    pub fn replay(request: &Request<'_>, entries: Vec<Entry<Record>>) -> Result<Self, ModelError> {
        let (mut input, mut loaded) = (Self::default(), HashSet::new());
        for entry in entries {
            match entry {
                Entry::User(shown) => {
                    input.push(json!({"role": "user", "content": content(shown)}))
                }
                Entry::Own(Record { items, eager, found }) => {
                    input.used.extend(found);
                    for item in items {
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
                            input.used.push(name.to_owned());
                        }
                        input.push(item);
                    }
                }
                Entry::Foreign { text, calls } => {
                    if !text.trim().is_empty() {
                        input
                            .push(json!({"type": "message", "role": "assistant", "content": text}));
                    }
                    for call in calls {
                        input.push(json!({
                            "type": "function_call",
                            "call_id": call.id,
                            "name": call.name,
                            "arguments": call.arguments,
                        }));
                        input.used.push(call.name);
                    }
                }
                Entry::Result { call_id, shown, .. } => {
                    input.push(result(&call_id, content(shown)))
                }
            }
        }
        Ok(input)
    }

    /// The provider refuses an item's id twice, which compatible servers give freely.
    pub fn push(&mut self, mut item: Value) {
        if item["id"].as_str().is_some_and(|id| !self.item_ids.insert(id.into())) {
            forget_id(&mut item);
        }
        self.items.push(item);
    }

    /// Sets the tools, and withdraws those of old searches that have changed or gone.
    pub fn offer(
        &mut self,
        request: &Request<'_>,
        definitions: &Definitions,
        is_portable: bool,
    ) -> Result<(), ModelError> {
        // Were a tool that was called plainly loaded into a namespace, its old call would seem to have lost it.
        let used = self.used.iter().filter_map(|name| request.catalog.by_wire_name(name));
        let offered = match is_portable {
            true => portable::offered(request, &self.used)?,
            false => request.catalog.eager().chain(request.forced()?).chain(used).collect(),
        };
        (self.tools, self.eager) = Default::default();
        for definition in offered.into_iter().map(|tool| definitions.of(tool)) {
            if self.eager.insert(definition.name.clone()) {
                self.tools.push(function(&definition));
            }
        }
        let is_current = |loaded: &Value| {
            let name = loaded["name"].as_str().unwrap_or_default();
            let is_unchanged = |tool: &ToolSpec| namespace(&definitions.of(tool)) == *loaded;
            !self.eager.contains(name)
                && request.catalog.by_wire_name(name).map_or(request.calls_are_spent, is_unchanged)
        };
        let mut has_searched = false;
        for output in self.items.iter_mut().filter(|item| item["type"] == "tool_search_output") {
            has_searched = true;
            // The only way to withdraw a tool. The saved record keeps it.
            output["tools"].as_array_mut().into_iter().for_each(|tools| tools.retain(is_current));
        }
        if has_searched || (request.has_deferred() && !is_portable) {
            self.tools.push(search_tool::openai());
        } else if request.has_deferred() {
            let mut search = search_tool::ordinary("parameters");
            (search["type"], search["strict"]) = ("function".into(), false.into());
            self.tools.insert(0, search);
        }
        Ok(())
    }
}

fn content(Shown { text, files }: Shown) -> Value {
    let part = |file: &File| match file.is_image() {
        true => json!({"type": "input_image", "image_url": file.url(), "detail": "auto"}),
        false => json!({"type": "input_file", "filename": file.name(), "file_data": file.url()}),
    };
    match files.is_empty() {
        true => text.into(),
        false => [json!({"type": "input_text", "text": text})]
            .into_iter()
            .chain(files.iter().map(part))
            .collect(),
    }
}

pub(super) fn result(call_id: &str, output: Value) -> Value {
    json!({"type": "function_call_output", "call_id": call_id, "output": output})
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
