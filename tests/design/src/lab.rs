//! A tool for each thing that a contract can say, and for each way that a call can go wrong.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright::{agent, toolset};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Add {
    /// The first term.
    #[schemars(example = 7)]
    pub first: u8,
    #[serde(default)]
    pub second: u8,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Meeting {
    pub size: usize,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum How {
    Succeed,
    Refuse,
    Fail,
    Panic,
    Hang,
    Lie,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Act {
    pub how: How,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Done {
    #[schemars(range(max = 1))]
    pub count: u8,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Delete {
    pub record_id: String,
    pub why: Option<String>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Deleted {
    pub id: String,
    pub note: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Text {
    pub text: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Scan {
    pub text: String,
    pub cursor: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Account {
    #[serde(deserialize_with = "tenant")]
    pub tenant: String,
    #[serde(default)]
    pub score: u8,
}

/// Stricter than its schema, as an id's type often is.
fn tenant<'de, D: serde::Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    match String::deserialize(from)? {
        name if name.contains('/') => Err(serde::de::Error::custom(format!("{name} is a path"))),
        name => Ok(name),
    }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Audit {
    pub secret: String,
    #[schemars(range(max = 10))]
    pub score: u8,
}

toolset! {
    /// Tools to test a runtime with.
    pub Lab = "lab" {
        version: "1.0.0",
        owner: "platform",
        tags: ["lab"],

        /// Add two numbers.
        #[idempotent]
        #[tags("math")]
        #[capability("number.compute.sum")]
        #[example(r#"{"first": 1, "second": 2}"#)]
        tool add(Add) -> u16;

        /// Tell the time.
        #[idempotent]
        #[keywords("clock")]
        #[finds("what does the clock say")]
        tool now() -> String;

        /// Return once this many calls have been made.
        tool meet(Meeting) -> bool;

        /// Change something.
        tool act(Act) -> Done;

        /// Change nothing.
        #[idempotent]
        tool look(Act) -> Done;

        /// Never return.
        #[idempotent]
        #[timeout("50ms")]
        tool stall() -> bool;

        /// Delete a record.
        #[confirm(
            "Delete {{ recordId }}{% if why %} because {{ why }}{% endif %}?",
            denied = r#"{"id": {{ recordId | json }}, "note": "kept {{ recordId }}"}"#
        )]
        tool delete(Delete) -> Deleted;

        /// Give three pages, each on a further call.
        #[idempotent]
        #[paged(cursor = "cursor")]
        tool scan(Scan) -> Vec<String>;

        /// Give the first of three pages.
        #[idempotent]
        #[paged(next = "more")]
        tool list(Text) -> Vec<String>;

        /// Give a later page.
        #[idempotent]
        #[continuation(cursor = "cursor")]
        tool more(Scan) -> Vec<String>;

        /// Give a page that is cut short.
        #[idempotent]
        #[paged]
        tool top() -> Vec<String>;

        /// Name the tenant and the region.
        #[idempotent]
        #[inject("tenant")]
        #[labels("region")]
        #[server_data(Audit)]
        tool account(Account) -> String;

        /// End the run.
        #[ends_run]
        tool finish(Text) -> String;

        /// Keep a note.
        #[bookkeeping]
        tool note(Text) -> bool;
    }
}

toolset! {
    /// What the researcher answers.
    pub Research = "research" {
        /// Look into a topic.
        tool investigate(Text) -> Done;
    }
}

agent! {
    /// Has every tool.
    pub Worker = "worker" {
        instructions: "Work.",
        use Lab { Deferred("now") Deferred("more") }
    }
}

agent! {
    /// Answers for others.
    pub Researcher = "researcher" {
        use Lab { Only("add", "act", "look", "delete", "account") }
        export Research;
        policy { max_tool_calls: 2 }
    }
}

agent! {
    /// Delegates.
    pub Lead = "lead" {
        use Research { Deferred("investigate") }
        use Lab { Only("add", "list") Confirm("add" { prompt: "Add {{ first }}?" }) }
    }
}
