//! The tutorial's tools and agent.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright::{agent, design, toolset};

/// Some text to measure.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Text {
    /// The text itself.
    pub text: String,
}

toolset! {
    /// Facts about text.
    pub Words = "words" {
        version: "1.0.0",

        /// Count the words of a text.
        #[capability("text.count.words")]
        #[idempotent]
        tool count(Text) -> usize;
    }
}

toolset! { pub Files = from_schemas("filesystem", "filesystem.json"); }
toolset! { pub Prices = from_openapi("prices", "prices.yaml"); }

agent! {
    /// Says what a text costs to edit.
    pub Editor = "editor" {
        instructions: "Read the file, count its words, and get a quote.",
        use Words { Deferred("count") }
        use Files { Only("read_text_file", "list_directory") }
        use Prices;
    }
}

toolwright::registry! { pub Company = "company" { url: "http://127.0.0.1:7700" } }

agent! {
    /// Uses whatever the company has.
    pub Clerk = "clerk" { instructions: "Find a tool and use it.", use Company { Deferred() } }
}

design! { Editor, Clerk }
