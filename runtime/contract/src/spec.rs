//! A tool whose contract has passed the checks.

use std::{
    fmt,
    sync::{Arc, OnceLock},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    ContractError, Json, Problem, Tool, ToolId, Validator, Violation, Violations, check,
    fingerprint, names, schema, search::Terms,
};

/// The argument with which a model asks for a query's next page.
#[doc(hidden)]
pub const CONTINUES: &str = "continues";

/// A checked contract with its validators, which are compiled on first use. A clone is cheap.
///
/// It is saved as its contract, and checked again when it is loaded.
#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "Saved", try_from = "Saved")]
pub struct ToolSpec(Arc<Inner>);

struct Inner {
    id: ToolId,
    tool: Arc<Tool>,
    fingerprint: OnceLock<String>,
    model_schema: OnceLock<Value>,
    terms: OnceLock<Terms>,
    input: LazyValidator,
    output: LazyValidator,
    server_data: LazyValidator,
}

#[derive(Default)]
struct LazyValidator(OnceLock<Result<Box<Validator>, Violation>>);

impl LazyValidator {
    /// Failures are explained from `shown`.
    fn check(&self, schema: &Value, shown: &Value, value: &Json) -> Result<(), Violations> {
        match self.0.get_or_init(|| Validator::new(schema).map(Box::new)) {
            Ok(validator) => validator.check(shown, value.as_str()),
            Err(fault) => Err(fault.clone().into()),
        }
    }
}

impl ToolSpec {
    /// Checks one tool on its own. [`ToolsetSpec`](crate::ToolsetSpec) also checks how tools
    /// refer to each other.
    pub fn new(toolset: &str, tool: Tool) -> Result<Self, ContractError> {
        let spec = Self::unchecked(toolset, tool);
        match check::tool(&spec, &mut check::Compiled::default()) {
            Ok(()) => Ok(spec),
            Err(cause) => Err(Problem::new(toolset, Some(spec.id().name()), cause).into()),
        }
    }

    pub(crate) fn unchecked(toolset: &str, mut tool: Tool) -> Self {
        schema::state_object_type(&mut tool.input_schema);
        Self(Arc::new(Inner {
            id: ToolId::new(toolset, &tool.name),
            tool: Arc::new(tool),
            fingerprint: OnceLock::new(),
            model_schema: OnceLock::new(),
            terms: OnceLock::new(),
            input: LazyValidator::default(),
            output: LazyValidator::default(),
            server_data: LazyValidator::default(),
        }))
    }

    /// The tool's id.
    pub fn id(&self) -> &ToolId {
        &self.0.id
    }

    /// The whole contract.
    pub fn contract(&self) -> &Tool {
        &self.0.tool
    }

    /// The fingerprint of this tool alone.
    pub fn fingerprint(&self) -> &str {
        self.0.fingerprint.get_or_init(|| fingerprint::of_tool(self.contract()))
    }

    /// What search knows the tool by.
    #[doc(hidden)]
    pub fn terms(&self) -> &Terms {
        self.0.terms.get_or_init(|| Terms::of(self.id().toolset(), self.contract()))
    }

    pub(crate) fn set_terms(&self, precomputed: Terms) {
        self.0.terms.get_or_init(|| precomputed);
    }

    /// How long one call may take, if the contract says.
    pub fn timeout(&self) -> Option<Duration> {
        names::parse_duration(self.contract().timeout.as_deref()?).ok()
    }

    /// The arguments that the runtime fills in, and that a model neither sees nor sets.
    pub fn hidden_arguments(&self) -> impl Iterator<Item = &str> {
        let tool = self.contract();
        tool.injected.keys().map(String::as_str).chain(tool.cursor_argument())
    }

    /// The input schema to show a model: without hidden arguments, and with [`CONTINUES`] where
    /// the tool takes a cursor.
    pub fn model_schema(&self) -> &Value {
        if self.hidden_arguments().next().is_none() {
            return &self.contract().input_schema;
        }
        self.0.model_schema.get_or_init(|| self.hide_arguments())
    }

    fn hide_arguments(&self) -> Value {
        let tool = self.contract();
        let mut shown = match tool.is_continuation() {
            true => json!({"type": "object", "properties": {}, "additionalProperties": false}),
            false => tool.input_schema.clone(),
        };
        for name in self.hidden_arguments() {
            let drop_field = |object: &mut Value| object.as_object_mut()?.remove(name);
            shown.get_mut("properties").and_then(drop_field);
            shown.get_mut("default").and_then(drop_field);
            for example in
                shown.get_mut("examples").and_then(Value::as_array_mut).into_iter().flatten()
            {
                drop_field(example);
            }
            if let Some(Value::Array(required)) = shown.get_mut("required") {
                required.retain(|field| field != name);
            }
        }
        if tool.cursor_argument().is_some() {
            shown["properties"][CONTINUES] = json!({
                "type": "string",
                "description": "To get a query's next page: the `continues` value of its last page.",
            });
        }
        schema::prune_definitions(&mut shown);
        shown
    }

    /// Validates arguments against the full input schema. No hint names a hidden argument.
    pub fn check_arguments(&self, arguments: &Json) -> Result<(), Violations> {
        self.0.input.check(&self.contract().input_schema, self.model_schema(), arguments)
    }

    /// Validates a result.
    pub fn check_result(&self, result: &Json) -> Result<(), Violations> {
        let schema = &self.contract().output_schema;
        self.0.output.check(schema, schema, result)
    }

    /// Validates server-only data, which a tool that declares none may not send.
    pub fn check_server_data(&self, data: &Json) -> Result<(), Violations> {
        match &self.contract().server_data_schema {
            Some(schema) => self.0.server_data.check(schema, schema, data),
            None => Err(Violation::new("", "the contract declares no server-only data").into()),
        }
    }
}

impl fmt::Debug for ToolSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ToolSpec").field(self.id()).finish()
    }
}

#[derive(Serialize, Deserialize)]
struct Saved {
    toolset: String,
    tool: Arc<Tool>,
}

impl From<ToolSpec> for Saved {
    fn from(spec: ToolSpec) -> Self {
        Self { toolset: spec.id().toolset().into(), tool: spec.0.tool.clone() }
    }
}

impl TryFrom<Saved> for ToolSpec {
    type Error = ContractError;

    fn try_from(saved: Saved) -> Result<Self, ContractError> {
        Self::new(&saved.toolset, Arc::unwrap_or_clone(saved.tool))
    }
}
