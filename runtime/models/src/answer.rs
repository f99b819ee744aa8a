//! A typed answer, as structured output or as the arguments of a final tool.

use serde_json::{Value, json, value::RawValue};
use toolwright::{
    Json, ToolSpec, ToolsetSpec, Turn,
    contract::{Tool, Toolset},
};
use toolwright_contract::dialect::{Dialect, Form, wire_name};

/// Providers take only an object, so any other answer is this field of one.
const FIELD: &str = "answer";

pub(crate) struct Answer {
    pub tool: ToolSpec,
    strict: Form,
    is_wrapped: bool,
}

impl Answer {
    pub fn new(schema: &Value) -> Self {
        let (mut schema, is_wrapped) = (schema.clone(), schema["type"] != "object");
        if is_wrapped {
            let definitions = schema.as_object_mut().and_then(|it| it.remove("$defs"));
            schema = json!({"type": "object", "properties": {FIELD: schema}, "required": [FIELD], "additionalProperties": false});
            definitions.into_iter().for_each(|it| schema["$defs"] = it);
        }
        let strict = Form::new(&schema, Dialect::OpenAiStrictDeclared);
        let tool =
            Tool::new("answer", "Give your final answer. This ends your work.", schema, json!({}));
        let tool = ToolsetSpec::declared(Toolset::new("toolwright", vec![tool])).tools()[0].clone();
        Self { tool, strict, is_wrapped }
    }

    pub fn strict_schema(&self) -> Option<&Value> {
        self.strict.is_strict().then(|| self.strict.schema())
    }

    /// Some servers take a schema and ignore it, so the model is told too.
    pub fn as_text(&self, instructions: &str) -> String {
        let schema = &self.tool.contract().input_schema;
        format!(
            "{instructions}\n\nYour final answer is nothing but JSON that fits this schema:\n{schema}"
        )
    }

    pub fn as_call(&self, instructions: &str) -> String {
        format!(
            "{instructions}\n\nGive your final answer by calling `{}`, and no other tool with it.",
            wire_name(self.tool.id())
        )
    }

    pub fn read_from_text(&self, mut turn: Turn) -> Turn {
        if turn.calls.is_empty() {
            turn.text = self.unwrapped(&self.strict.restore(Json::from_text(turn.text)));
        }
        turn
    }

    /// An answer beside other calls was given without their results, and is dropped.
    pub fn read_from_call(&self, mut turn: Turn) -> Turn {
        let answers =
            Vec::from_iter(turn.calls.extract_if(.., |call| call.tool == *self.tool.id()));
        if turn.calls.is_empty() {
            let given = answers
                .first()
                .map_or_else(|| Json::from_text(&*turn.text), |it| it.arguments.clone());
            turn.text = self.unwrapped(&given);
        }
        turn
    }

    fn unwrapped(&self, given: &Json) -> String {
        let fields =
            given.decode::<std::collections::HashMap<String, &RawValue>>().unwrap_or_default();
        let inside = fields.get(FIELD).filter(|_| self.is_wrapped && fields.len() == 1);
        inside.map_or(given.as_str(), |it| it.get()).into()
    }
}
