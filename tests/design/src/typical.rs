//! A tool of the usual size, for benchmarks.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Search {
    #[schemars(length(min = 1))]
    pub query: String,
    #[schemars(range(min = 1, max = 100))]
    pub limit: u32,
    pub tags: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Hits {
    pub total: u32,
    pub ids: Vec<String>,
}

toolwright::toolset! {
    pub Records = "records" {
        /// Search records by text.
        #[idempotent]
        tool search(Search) -> Hits;
    }
}
