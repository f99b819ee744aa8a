//! Tools as one provider takes them, each rewritten once and not at every step.

use std::{
    collections::HashMap,
    fmt,
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};
use toolwright::{__private::lock, ToolId, ToolSpec};
use toolwright_contract::dialect::{Dialect, Form, wire_name};

pub(crate) const NO_HITS: &str = "No tool matches. Search again with other words in `query`.";

/// Past this, the tools of a changing registry are forgotten and rewritten on demand.
const MAX_KEPT: usize = 50_000;

pub(crate) struct Definition {
    pub name: String,
    pub form: Form,
    /// The name, the description and the schema, under the provider's keys.
    pub json: Value,
    fingerprint: String,
    is_declared: bool,
}

#[derive(Clone)]
pub(crate) struct Definitions {
    dialect: Dialect,
    kept: Arc<Mutex<HashMap<ToolId, Arc<Definition>>>>,
}

impl Definitions {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, kept: Arc::default() }
    }

    pub fn of(&self, tool: &ToolSpec) -> Arc<Definition> {
        let mut kept = lock(&self.kept);
        let is_current = |it: &&Arc<Definition>| {
            it.fingerprint == tool.fingerprint() && it.is_declared == tool.is_declared()
        };
        if let Some(known) = kept.get(tool.id()).filter(is_current) {
            return known.clone();
        }
        if kept.len() >= MAX_KEPT {
            kept.clear();
        }
        let definition = Arc::new(self.rewrite(tool));
        kept.insert(tool.id().clone(), definition.clone());
        definition
    }

    fn rewrite(&self, tool: &ToolSpec) -> Definition {
        let (contract, name) = (tool.contract(), wire_name(tool.id()));
        let dialect = match self.dialect {
            Dialect::OpenAiStrict if tool.is_declared() => Dialect::OpenAiStrictDeclared,
            other => other,
        };
        let form = Form::new(tool.model_schema(), dialect);
        let examples = contract.examples.iter().map(|example| form.present(example.clone().into()));
        let mut description = match contract.description.trim() {
            "" => contract.title.as_ref().unwrap_or(&contract.name).clone(),
            described => described.to_owned(),
        };
        let mut json = json!({"name": name});
        if self.dialect == Dialect::Anthropic {
            json["input_schema"] = form.schema().clone();
            if !contract.examples.is_empty() {
                json["input_examples"] =
                    examples.filter_map(|it| it.decode::<Value>().ok()).collect();
            }
        } else {
            json["parameters"] = form.schema().clone();
            description.extend(examples.map(|example| format!("\nExample arguments: {example}")));
        }
        json["description"] = description.into();
        Definition {
            name,
            form,
            json,
            fingerprint: tool.fingerprint().into(),
            is_declared: tool.is_declared(),
        }
    }
}

impl fmt::Debug for Definitions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.dialect.fmt(f)
    }
}
