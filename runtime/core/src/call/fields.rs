//! The top-level arguments, each as its exact text.

use std::collections::BTreeMap;

use serde_json::{Value, value::RawValue};
use toolwright_contract::{Json, ToolSpec, Violation, text};

use crate::exchange::error::CallError;

/// An object's fields. Changing one leaves every digit of the others as it is.
#[derive(Clone, Debug, Default)]
pub struct Fields(pub BTreeMap<String, Json>);

impl Fields {
    /// Refuses what is no object, or has a faulty key.
    pub fn of(arguments: &Json) -> Result<Self, CallError> {
        let refusal = |why: String| CallError::invalid_arguments(Violation::new("", why));
        let fields: BTreeMap<String, &RawValue> = (arguments.decode())
            .map_err(|error| refusal(format!("not a well-formed JSON object: {error}")))?;
        if let Some(fault) = text::key_fault(arguments.as_str()) {
            return Err(refusal(fault.into()));
        }
        Ok(Self(fields.into_iter().map(|(name, raw)| (name, Json::from_text(raw.get()))).collect()))
    }

    /// The arguments that a model may see.
    pub fn shown(tool: &ToolSpec, arguments: &Json) -> Json {
        let has_hidden = tool.hidden_arguments().next().is_some();
        let Some(Ok(mut fields)) = has_hidden.then(|| Self::of(arguments)) else {
            return arguments.clone();
        };
        tool.hidden_arguments().for_each(|name| drop(fields.0.remove(name)));
        fields.to_json()
    }

    /// Sets a string, and says whether that changed anything.
    pub fn set(&mut self, name: &str, text: &str) -> bool {
        let value = Json::from(Value::from(text));
        self.0.insert(name.into(), value.clone()) != Some(value)
    }

    /// The field's value, if it is a string.
    pub fn text(&self, name: &str) -> Option<String> {
        self.0.get(name)?.decode().ok()
    }

    /// The object again.
    pub fn to_json(&self) -> Json {
        let fields = self.0.iter().map(|(name, value)| format!("{}:{value}", Value::from(&**name)));
        Json::from_text(format!("{{{}}}", fields.collect::<Vec<_>>().join(",")))
    }
}
