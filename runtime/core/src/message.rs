//! A conversation's history: plain data that can be saved as JSON and given to a later run.

use std::{collections::BTreeMap, fmt, ops::AddAssign};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    CallError, Json, Page, Part, ToolId, excerpt,
    exchange::{context::new_id, sorted::Sorted},
};

/// One entry of a history. Each [`Turn`] with calls is followed by their results, in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Message {
    /// What a person or a parent agent said.
    #[non_exhaustive]
    User {
        /// The words.
        text: String,
        /// Images and documents that go with them.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        parts: Vec<Part>,
    },
    /// What the planner decided.
    Assistant(Turn),
    /// How one call ended.
    Tool(Box<ToolResult>),
}

impl Message {
    /// A message from the user.
    pub fn user(text: impl Into<String>) -> Self {
        Self::user_with(text, [])
    }

    /// A message from the user, with images or documents.
    pub fn user_with(text: impl Into<String>, parts: impl IntoIterator<Item = Part>) -> Self {
        Self::User { text: text.into(), parts: parts.into_iter().collect() }
    }

    /// What goes with a user's words or a tool's result.
    pub fn parts(&self) -> &[Part] {
        match self {
            Self::User { parts, .. } => parts,
            Self::Assistant(_) => &[],
            Self::Tool(result) => &result.parts,
        }
    }

    /// The result, if this message is one.
    pub fn as_result(&self) -> Option<&ToolResult> {
        match self {
            Self::Tool(result) => Some(result),
            _ => None,
        }
    }
}

/// A planner's decision: calls to make or, with none, the answer.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Turn {
    /// Text for the user.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// Calls, which run concurrently.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ToolCall>,
    /// What the turn cost.
    #[serde(default, skip_serializing_if = "Usage::is_zero")]
    pub usage: Usage,
    /// What a model adapter needs to replay the turn, under its own key. The runtime only keeps it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub metadata: BTreeMap<String, Value>,
}

impl Turn {
    /// The final answer.
    pub fn answer(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// A batch of calls.
    pub fn calls(calls: impl IntoIterator<Item = ToolCall>) -> Self {
        Self { calls: calls.into_iter().collect(), ..Self::default() }
    }
}

/// Leaves out the adapters' records, which repeat secret arguments.
impl fmt::Debug for Turn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { text, calls, usage, .. } = self;
        f.debug_struct("Turn")
            .field("text", text)
            .field("calls", calls)
            .field("usage", usage)
            .finish_non_exhaustive()
    }
}

/// A call that a planner asks for. Nothing about it has been checked.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolCall {
    /// Pairs the call with its result in the history.
    pub id: String,
    /// The tool.
    pub tool: ToolId,
    /// The arguments, as the model wrote them.
    pub arguments: Json,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) secrets: Vec<String>,
}

impl fmt::Debug for ToolCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { id, tool, .. }, arguments) = (self, self.arguments.masked(&self.secrets));
        f.debug_struct("ToolCall")
            .field("id", id)
            .field("tool", tool)
            .field("arguments", &arguments)
            .finish()
    }
}

impl ToolCall {
    /// A call with a fresh id.
    pub fn new(tool: impl Into<ToolId>, arguments: impl Into<Json>) -> Self {
        Self { id: new_id(), tool: tool.into(), arguments: arguments.into(), secrets: Vec::new() }
    }

    /// Uses the id that a model gave the call.
    #[must_use]
    pub fn with_id(self, id: impl Into<String>) -> Self {
        Self { id: id.into(), ..self }
    }
}

/// How a call ended. It holds neither server-only data nor the cause of an internal error.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolResult {
    /// The id of the [`ToolCall`].
    pub id: String,
    /// The tool.
    pub tool: ToolId,
    /// The validated result, or the failure.
    pub outcome: Result<Json, CallError>,
    /// The page's bounds, without its cursor.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<Page>,
    /// What the tool gave beside its result.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Part>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) query: Option<Query>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cut: Option<Cut>,
}

/// Marks a result of which a model is shown only an excerpt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Cut {
    /// What the model calls it.
    pub number: u32,
    pub bytes: u32,
}

/// Where a query stands after one of its pages.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Query {
    /// What the model calls it: `q1`, `q2` and so on.
    pub handle: String,
    /// The tool that gives the next page, and the contract that the cursor is good for.
    pub tool: ToolId,
    pub fingerprint: String,
    pub arguments: Json,
    /// None once the query is at its end.
    pub cursor: Option<String>,
}

impl ToolResult {
    /// The result of `call`.
    pub fn new(call: &ToolCall, outcome: Result<Json, CallError>) -> Self {
        let outcome = outcome.map_err(CallError::for_model);
        Self {
            id: call.id.clone(),
            tool: call.tool.clone(),
            outcome,
            page: None,
            parts: Vec::new(),
            query: None,
            cut: None,
        }
    }

    /// If there is a next page: the tool that gives it, and the `continues` argument to give that.
    pub fn next_page(&self) -> Option<(&ToolId, &str)> {
        let query = self.query.as_ref().filter(|query| query.cursor.is_some())?;
        Some((&query.tool, &query.handle))
    }

    /// The JSON text to show a model. `name_of` gives the name that the model knows a tool by.
    /// Images and documents are not in it: [`with_files`](Self::with_files) gives those too.
    pub fn for_model(&self, name_of: impl Fn(&ToolId) -> String) -> String {
        self.with_files(name_of).0
    }

    /// The text to show a model, and the images and documents in the result or beside it.
    /// Past the run's `max_result`, the text is a marked excerpt.
    pub fn with_files(&self, name_of: impl Fn(&ToolId) -> String) -> (String, Vec<Part>) {
        let (text, files) = self.whole(&name_of);
        match self.cut.filter(|cut| text.len() > cut.bytes as usize) {
            Some(cut) => (excerpt::marked(&text, cut.number, cut.bytes as usize, name_of), files),
            None => (text, files),
        }
    }

    pub(crate) fn whole(&self, name_of: impl Fn(&ToolId) -> String) -> (String, Vec<Part>) {
        let Sorted { text, notes, files, .. } = match &self.outcome {
            Ok(result) => Sorted::of(result, &self.parts),
            Err(error) => return (json!({"error": error}).to_string(), Vec::new()),
        };
        let mut beside = String::new();
        if let Some(mut page) = self.page.as_ref().map(|page| json!(page)) {
            if let Some((tool, handle)) = self.next_page() {
                page["next"] = json!({"tool": name_of(tool), "continues": handle});
            }
            beside += &format!(r#","page":{page}"#);
        }
        if !notes.is_empty() {
            let note =
                |part: &Part| part.as_text().map_or_else(|| part.block().clone(), Value::from);
            beside += &format!(r#","notes":{}"#, Value::from_iter(notes.into_iter().map(note)));
        }
        (
            if beside.is_empty() { text.into() } else { format!(r#"{{"result":{text}{beside}}}"#) },
            files,
        )
    }
}

/// Tokens spent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Usage {
    /// All tokens read, cached ones included.
    pub input_tokens: u64,
    /// All tokens written, reasoning included.
    pub output_tokens: u64,
    /// Of the input, those read from the provider's cache.
    pub cached_tokens: u64,
}

impl Usage {
    /// Usage from its three counts.
    pub fn new(input_tokens: u64, output_tokens: u64, cached_tokens: u64) -> Self {
        Self { input_tokens, output_tokens, cached_tokens }
    }

    pub(crate) fn total(self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    fn is_zero(&self) -> bool {
        *self == Self::default()
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(more.cached_tokens);
    }
}
