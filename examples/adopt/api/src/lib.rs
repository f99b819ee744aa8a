//! The service's types, and the tools declared over them. They are a crate of their own because
//! the service's `build.rs` needs them before the service itself can be built.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Which article.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Article {
    /// Its stock-keeping unit.
    pub sku: String,
}

/// What the warehouse holds of an article.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Level {
    /// How many are on the shelf.
    pub count: u32,
}

toolwright::toolset! {
    /// The warehouse.
    pub Stock = "stock" {
        version: "1.0.0",

        /// Tell how many of an article are in stock.
        #[capability("stock.query.level")]
        #[idempotent]
        tool level(Article) -> Level;
    }
}

toolwright::design! { Stock }
