//! Tools and agents. Doc comments are what the model reads. After a change, run `cargo xtask gen`.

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

agent! {
    /// Measures texts.
    pub Editor = "editor" {
        instructions: "Measure texts with your tools.",
        use Words { Deferred("count") }
    }
}

design! { Editor }
