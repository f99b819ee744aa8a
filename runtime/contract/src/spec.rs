//! A tool whose contract has passed the checks.

use std::{
    fmt,
    sync::{Arc, OnceLock},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Effort, Json, Tool, ToolId, Validator, Violation, Violations, fingerprint, names, schema,
    search::Terms, validate::too_costly,
};

/// The argument with which a model asks for a query's next page.
#[doc(hidden)]
pub const CONTINUES: &str = "continues";

/// A checked contract with its validators, which are compiled on first use. A clone is cheap.
///
/// It serialises as its contract, which is checked when it is read back.
#[derive(Clone, Serialize)]
#[serde(into = "Saved")]
pub struct ToolSpec(Arc<Inner>);

struct Inner {
    id: ToolId,
    tool: Arc<Tool>,
    fingerprint: OnceLock<String>,
    model_schema: OnceLock<Value>,
    terms: OnceLock<Terms>,
    /// Its schemas come from Rust types, so the `format`s of its arguments are meant.
    is_declared: bool,
    decoder: OnceLock<Decoder>,
    /// One for each [`Part`].
    compiled: [OnceLock<Box<Compiled>>; 3],
}

/// Says whether valid JSON is also a value of some Rust type.
type Decoder = fn(&Json) -> Result<(), Violation>;

/// One of the values that a contract has a schema for.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Part {
    Arguments,
    Result,
    ServerData,
}

struct Compiled {
    validator: Result<Validator, Violation>,
    /// For [`Json::valid_for`]: a hash of the schema, which is odd if formats are checked too.
    mark: u64,
}

impl ToolSpec {
    /// Takes a contract that was accepted before, and does not judge it by today's rules.
    #[doc(hidden)]
    pub fn accepted(toolset: &str, tool: Tool) -> Self {
        Self::unchecked(toolset, tool, false)
    }

    pub(crate) fn unchecked(toolset: &str, mut tool: Tool, is_declared: bool) -> Self {
        schema::state_object_type(&mut tool.input_schema);
        Self(Arc::new(Inner {
            id: ToolId::new(toolset, &tool.name),
            tool: Arc::new(tool),
            fingerprint: OnceLock::new(),
            model_schema: OnceLock::new(),
            terms: OnceLock::new(),
            is_declared,
            decoder: OnceLock::new(),
            compiled: Default::default(),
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

    /// The contract, with no copy made.
    #[doc(hidden)]
    pub fn shared_contract(&self) -> Arc<Tool> {
        self.0.tool.clone()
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
            let drop_field = |object: &mut Value| object.as_object_mut()?.shift_remove(name);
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
        let fields = shown.as_object_mut().map(|it| it.entry("properties").or_insert(json!({})));
        if let (Some(Value::Object(fields)), Some(_)) = (fields, tool.cursor_argument()) {
            let continues = json!({
                "type": "string",
                "description": "To get a query's next page: the `continues` value of its last page.",
            });
            fields.insert(CONTINUES.into(), continues);
        }
        schema::prune_definitions(&mut shown);
        shown
    }

    /// Validates arguments against the full input schema. No hint names a hidden argument.
    pub fn check_arguments(&self, arguments: &Json) -> Result<(), Violations> {
        self.check_fully(Part::Arguments, &mut arguments.clone())
    }

    /// Validates a result.
    pub fn check_result(&self, result: &Json) -> Result<(), Violations> {
        self.check_fully(Part::Result, &mut result.clone())
    }

    /// Names the Rust type of its result, by a function that tries to read one.
    #[doc(hidden)]
    pub fn set_decoder(&self, decoder: Decoder) {
        self.0.decoder.get_or_init(|| decoder);
    }

    /// Validates a result that a model or a person wrote. Its type can be stricter than its schema.
    #[doc(hidden)]
    pub fn check_written_result(&self, result: &Json) -> Result<(), Violations> {
        self.check_result(result)?;
        Ok(self.0.decoder.get().map_or(Ok(()), |decodes| decodes(result))?)
    }

    /// Validates server-only data, which a tool that declares none may not send.
    pub fn check_server_data(&self, data: &Json) -> Result<(), Violations> {
        self.check_fully(Part::ServerData, &mut data.clone())
    }

    /// [`check`](Self::check) with the whole budget.
    #[doc(hidden)]
    pub fn check_fully(&self, part: Part, value: &mut Json) -> Result<(), Violations> {
        self.check(part, value, Effort::Full).unwrap_or_else(|| Err(too_costly()))
    }

    /// Whether its schemas come from Rust types in this program.
    #[doc(hidden)]
    pub fn is_declared(&self) -> bool {
        self.0.is_declared
    }

    /// Whether `value` has been found valid for this part's schema, under whatever tool.
    #[doc(hidden)]
    pub fn has_checked(&self, part: Part, value: &Json) -> bool {
        let compiled = self.0.compiled[part as usize].get();
        compiled.is_some_and(|it| value.valid_for == it.mark || value.valid_for == it.mark | 1)
    }

    /// The verdict on a value, if it takes no more than this effort. A valid one is marked so.
    #[doc(hidden)]
    pub fn check(
        &self,
        part: Part,
        value: &mut Json,
        effort: Effort,
    ) -> Option<Result<(), Violations>> {
        let tool = self.contract();
        let (schema, shown) = match (part, &tool.server_data_schema) {
            (Part::Arguments, _) => (&tool.input_schema, self.model_schema()),
            (Part::Result, _) => (&tool.output_schema, &tool.output_schema),
            (Part::ServerData, Some(schema)) => (schema, schema),
            (Part::ServerData, None) => {
                let undeclared = Violation::new("", "the contract declares no server-only data");
                return Some(Err(undeclared.into()));
            }
        };
        let slot = &self.0.compiled[part as usize];
        if effort == Effort::Brief && slot.get().is_none() && !Validator::compiles_briefly(schema) {
            return None;
        }
        let checks_formats = self.0.is_declared && part == Part::Arguments;
        let Compiled { validator, mark } = &**slot.get_or_init(|| {
            let hash = u64::from_str_radix(&fingerprint::of_json(schema)[..15], 16).unwrap_or(0);
            let mark = (hash + 1) << 1 | u64::from(checks_formats);
            Compiled { validator: Validator::of_accepted(schema, checks_formats), mark }.into()
        });
        if self.has_checked(part, value) {
            return Some(Ok(()));
        }
        let verdict = match validator {
            Ok(validator) => validator.within(effort, shown, value.as_str())?,
            Err(fault) => Err(fault.clone().into()),
        };
        Some(verdict.map(|()| value.valid_for = *mark))
    }
}

impl fmt::Debug for ToolSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ToolSpec").field(self.id()).finish()
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Saved {
    pub toolset: String,
    pub tool: Arc<Tool>,
}

impl From<ToolSpec> for Saved {
    fn from(spec: ToolSpec) -> Self {
        Self { toolset: spec.id().toolset().into(), tool: spec.0.tool.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ToolsetSpec;

    #[test]
    fn a_verdict_holds_for_the_same_schema_and_text_alone() {
        let tool = |kind: &str| {
            let file = serde_json::json!([{"name": "t", "inputSchema": {"properties": {"a": {"type": kind}}}}]);
            ToolsetSpec::from_json("any", &file.to_string()).unwrap().tools()[0].clone()
        };
        let (first, same, other) = (tool("string"), tool("string"), tool("integer"));
        let mut value = Json::from_text(r#"{"a": "b"}"#);
        first.check_fully(Part::Arguments, &mut value).unwrap();
        same.check_fully(Part::Arguments, &mut Json::from_text("{}")).unwrap();
        assert!(same.has_checked(Part::Arguments, &value));
        assert!(!same.has_checked(Part::Arguments, &Json::from_text(value.as_str())));
        assert!(other.check_fully(Part::Arguments, &mut value).is_err());
    }
}
