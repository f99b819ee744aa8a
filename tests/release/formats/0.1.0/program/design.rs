//! Something of each kind that the generator emits code for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright::{agent, chain, design, registry, toolset};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Note {
    pub text: String,
}

registry! { pub Company = "company" { url: "http://127.0.0.1:7700", cache: "5m" } }

toolset! {
    /// Notes.
    pub Notes = "notes" {
        version: "1.0.0",
        publish_to: Company,

        /// Give the latest note.
        #[title("Latest note")]
        #[idempotent]
        #[deprecated("notes.find")]
        tool latest() -> Note;

        /// Find notes.
        #[capability("note.query.list")]
        #[depends_on("audit.create.entry")]
        #[paged]
        #[server_data(u8)]
        tool find(Note) -> Vec<String>;
    }
}

toolset! { pub Wiki = from_schemas("wiki", "formats/0.1.0/program/wiki-tools.json"); }
toolset! { pub Orders = from_registry(Company, "orders") { pin: "^1" } }

agent! {
    /// Keeps notes.
    pub Clerk = "clerk" {
        instructions: "Keep notes.",
        discovery: true,
        use Notes { Deferred("find") }
        use Wiki { Only("post") Confirm("post" { prompt: "Post {{ text }}?" }) }
        policy { max_tool_calls: 8, time_budget: "2m" }
    }
}

toolset! {
    /// What the scribe answers.
    pub Drafts = "drafts" {
        /// Word a note better.
        tool polish(Note) -> Note;
    }
}

agent! {
    /// Answers for others.
    pub Scribe = "scribe" {
        use Orders { Deferred() Confirm() }
        export Drafts;
    }
}

chain! { pub Share = "share" { step Notes.latest; step Wiki.post; } }

design! { Clerk, Scribe, Share }
