//! The contract as plain data, spelled as in a contract file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// The version of the contract file format that this build writes and reads.
#[doc(hidden)]
pub const FORMAT_VERSION: u64 = 1;

/// A named group of tools that is versioned, owned and published as a whole.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Toolset {
    /// The first half of each tool's id.
    pub name: String,
    /// A semver version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// What the tools are for.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// What its MCP server tells a model about using the tools.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub instructions: String,
    /// Who to ask about it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// Tags, which every tool inherits.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// The tools, in declared order.
    pub tools: Vec<Tool>,
}

impl Toolset {
    /// A toolset with no version, description, owner or tags.
    pub fn new(name: impl Into<String>, tools: Vec<Tool>) -> Self {
        Self { name: name.into(), tools, ..Self::default() }
    }

    /// The tool with this local name.
    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    /// The content of a contract file.
    pub fn to_json(&self) -> Value {
        let mut file = json!(self);
        file["formatVersion"] = FORMAT_VERSION.into();
        sort_keywords(&mut file);
        file
    }
}

/// Everything that a caller may rely on about one tool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Tool {
    /// The local name.
    pub name: String,
    /// A name for people.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// What the model reads to choose the tool.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// `domain.action.target`, with an optional fourth part.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub capability: Option<String>,
    /// Further words that search finds the tool by.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keywords: Vec<String>,
    /// Tags besides the toolset's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// Capabilities that the tool needs in order to work.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub depends_on: Vec<String>,
    /// JSON Schema of the arguments, injected ones and the cursor included.
    pub input_schema: Value,
    /// JSON Schema of the result.
    #[serde(default = "content_schema")]
    pub output_schema: Value,
    /// MCP's hints. See [`Tool::is_idempotent`].
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub annotations: Map<String, Value>,
    /// Set if a person must approve each call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confirmation: Option<Confirmation>,
    /// Set if each result is one page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub paging: Option<Paging>,
    /// Labels that a call must carry, besides those in `injected`. See [`Tool::labels`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub required_labels: Vec<String>,
    /// Arguments that come from labels and never from the model: argument name to label name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub injected: BTreeMap<String, String>,
    /// JSON Schema of data that a result may carry for the application, never for a model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server_data_schema: Option<Value>,
    /// Whole argument objects, as a model would send them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<Value>,
    /// How long one call may take, such as `30s`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<String>,
    /// Set if callers should move off this tool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deprecated: Option<Deprecation>,
    /// Set if the tool steers the run itself. Only compiled tools may.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub control: Option<Control>,
    /// Arguments that are masked wherever a call is shown or logged.
    #[serde(rename = "secretArguments", default, skip_serializing_if = "Vec::is_empty")]
    pub secrets: Vec<String>,
    /// A template for what to tell a person while a call runs.
    #[serde(rename = "callHint", default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// A person or a browser gives the result, and the run waits for that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_external: bool,
    /// For an operation of a REST service: how a call becomes a request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<Value>,
}

impl Tool {
    /// A tool with nothing but its two schemas.
    pub fn new(
        name: impl Into<String>,
        description: impl Into<String>,
        input_schema: Value,
        output_schema: Value,
    ) -> Self {
        let (name, description) = (name.into(), description.into());
        Self { name, description, input_schema, output_schema, ..Self::default() }
    }

    /// Whether the tool declares that running a call twice is harmless.
    pub fn is_idempotent(&self) -> bool {
        ["idempotentHint", "readOnlyHint"]
            .iter()
            .any(|hint| self.annotations.get(*hint) == Some(&Value::Bool(true)))
    }

    /// For a tool whose server has withdrawn a hint.
    #[doc(hidden)]
    pub fn drop_hints(&mut self) {
        let hints = ["readOnlyHint", "idempotentHint", "destructiveHint"];
        self.annotations.retain(|hint, _| !hints.contains(&hint.as_str()));
    }

    /// Whether release 0.1.0 reads all of it.
    #[doc(hidden)]
    pub fn suits_first_release(&self) -> bool {
        let has_condition = self.confirmation.as_ref().is_some_and(|it| it.when.is_some());
        let has_new_keys = self.hint.is_some() || self.is_external || self.request.is_some();
        !has_condition && self.secrets.is_empty() && !has_new_keys
    }

    /// Whether the result is MCP content, as it is for a tool listed without an output schema.
    pub fn returns_content(&self) -> bool {
        self.output_schema == content_schema()
    }

    /// Whether the contract promises nothing about the result's fields.
    #[doc(hidden)]
    pub fn promises_nothing(&self) -> bool {
        let allows_all = |(keyword, value): (&String, &Value)| match keyword.as_str() {
            "title" | "description" | "$schema" | "$comment" => true,
            "type" => value == "object",
            "additionalProperties" | "properties" => *value == true || *value == json!({}),
            _ => false,
        };
        let schema = &self.output_schema;
        *schema == true
            || schema.as_object().is_some_and(|keywords| keywords.iter().all(allows_all))
            || self.returns_content()
    }

    /// Whether the shape of its results is learned. Services often stray from their documents, so
    /// an operation's is too.
    #[doc(hidden)]
    pub fn is_watched(&self) -> bool {
        self.request.is_some() || self.promises_nothing()
    }

    /// Every label that a call must carry. A name may occur twice.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.required_labels.iter().chain(self.injected.values()).map(String::as_str)
    }

    /// The argument that takes the cursor.
    pub fn cursor_argument(&self) -> Option<&str> {
        match self.paging.as_ref()? {
            Paging::Cursor { cursor } | Paging::Continuation { cursor } => Some(cursor),
            Paging::Bounded | Paging::Partner { .. } => None,
        }
    }

    /// The other tool that continues this one.
    pub fn partner(&self) -> Option<&str> {
        match &self.paging {
            Some(Paging::Partner { next }) => Some(next),
            _ => None,
        }
    }

    /// Whether the tool only continues other tools' queries.
    pub fn is_continuation(&self) -> bool {
        matches!(self.paging, Some(Paging::Continuation { .. }))
    }
}

/// What to ask before a call, and what to answer after a no.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Confirmation {
    /// A template for the question. Without one, the question shows the tool and its arguments.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// A template for the JSON result of a denied call. Without one, a denial is a failed call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub denied: Option<String>,
    /// An expression over the arguments. Nobody is asked if it is false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub when: Option<String>,
}

impl Confirmation {
    /// A confirmation from its two templates.
    pub fn new(prompt: Option<&str>, denied: Option<&str>) -> Self {
        Self { prompt: prompt.map(Into::into), denied: denied.map(Into::into), when: None }
    }
}

/// How a tool that returns pages is continued.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
#[non_exhaustive]
pub enum Paging {
    /// It is not: a truncated page gives a hint on narrowing the query.
    Bounded,
    /// By calling it again.
    #[non_exhaustive]
    Cursor {
        /// The argument that takes the cursor.
        cursor: String,
    },
    /// By another tool of the toolset.
    #[non_exhaustive]
    Partner {
        /// That tool's local name.
        next: String,
    },
    /// This is such a partner. It is offered only while a query has a next page.
    #[non_exhaustive]
    Continuation {
        /// The argument that takes the cursor.
        cursor: String,
    },
}

impl Paging {
    /// Makes [`Self::Cursor`].
    pub fn cursor(cursor: impl Into<String>) -> Self {
        Self::Cursor { cursor: cursor.into() }
    }

    /// Makes [`Self::Partner`].
    pub fn partner(next: impl Into<String>) -> Self {
        Self::Partner { next: next.into() }
    }

    /// Makes [`Self::Continuation`].
    pub fn continuation(cursor: impl Into<String>) -> Self {
        Self::Continuation { cursor: cursor.into() }
    }
}

/// A notice that a tool is on its way out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Deprecation {
    /// What to use instead.
    pub replacement: String,
}

impl Deprecation {
    /// A notice that names what to use instead.
    pub fn new(replacement: impl Into<String>) -> Self {
        Self { replacement: replacement.into() }
    }
}

/// What a control tool does to its run. Neither kind spends the call budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Control {
    /// A successful call ends the run, and its result is the answer.
    EndsRun,
    /// The run goes on.
    Bookkeeping,
}

#[doc(hidden)]
pub fn content_schema() -> Value {
    json!({
        "type": "object",
        "properties": {
            "content": {
                "type": "array",
                "items": {
                    "type": "object",
                    "properties": {"type": {"type": "string"}},
                    "required": ["type"]
                }
            },
            "structuredContent": {}
        },
        "required": ["content"]
    })
}

/// Sorts every object's keys but a schema's `properties`, whose order a model reads as meant.
#[doc(hidden)]
pub fn sort_keywords(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(sort_keywords),
        Value::Object(keywords) => {
            keywords.sort_keys();
            for (keyword, inside) in keywords {
                match inside.as_object_mut().filter(|_| keyword == "properties") {
                    Some(fields) => fields.values_mut().for_each(sort_keywords),
                    None => sort_keywords(inside),
                }
            }
        }
        _ => {}
    }
}
