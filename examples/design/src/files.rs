//! An assistant that answers questions about the files in a folder.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright::{agent, toolset};

/// Which files to look at.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Kind {
    /// A file name's extension, without the dot.
    #[schemars(regex(pattern = "^[A-Za-z0-9]+$"), example = &"rs")]
    pub extension: String,
}

/// What to look for.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Find {
    /// The exact text.
    #[schemars(length(min = 1))]
    pub text: String,
}

/// A line of a file.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Match {
    /// The file's path inside the folder.
    pub path: String,
    /// The line's number, from 1.
    pub line: usize,
}

/// The size of some files.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Count {
    /// How many files there are.
    pub files: usize,
    /// How many lines they have in all.
    pub lines: usize,
}

toolset! {
    /// The text files in one folder.
    pub Files = "files" {
        version: "1.0.0",

        /// List the paths of the files of one kind.
        #[idempotent]
        #[paged]
        tool list(Kind) -> Vec<String>;

        /// Find the lines that contain some text.
        #[idempotent]
        #[paged]
        #[keywords("grep", "search")]
        #[finds("search the files for a word")]
        tool find_text(Find) -> Vec<Match>;

        /// Count the files of one kind, and their lines.
        #[idempotent]
        #[keywords("size", "statistics")]
        #[finds("how many lines of code")]
        tool count_lines(Kind) -> Count;
    }
}

agent! {
    /// Answers questions about a folder.
    pub Assistant = "assistant" {
        instructions: "Answer from the files. Say so when you cannot.",
        use Files { Deferred("find_text", "count_lines") }
        policy { max_tool_calls: 8, time_budget: "2m" }
    }
}
