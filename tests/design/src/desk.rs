//! Tools whose types say more than their schemas' structure does.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright::toolset;
use uuid::Uuid;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Refund {
    pub order_id: Uuid,
    #[serde(default, deserialize_with = "even")]
    pub cents: u128,
    #[serde(default)]
    pub items: u8,
}

/// No schema says this.
fn even<'de, D: serde::Deserializer<'de>>(from: D) -> Result<u128, D::Error> {
    let cents = u128::deserialize(from)?;
    if cents % 2 == 0 { Ok(cents) } else { Err(serde::de::Error::custom("must be even")) }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Window {
    Since { from: DateTime<Utc> },
    Last { days: u8 },
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub window: Window,
}

toolset! {
    /// A service desk.
    pub Desk = "desk" {
        version: "1.0.0",

        /// Refund an order, and give the cents.
        #[capability("desk.update.refund")]
        #[confirm("Refund {{ order_id }}?")]
        tool refund(Refund) -> u128;

        /// Report on a time, and give the call's id.
        #[capability("desk.query.report")]
        tool report(Report) -> String;

        /// Draw a chart, and give its title.
        #[capability("desk.query.chart")]
        #[parts]
        tool chart() -> String;

        /// Take a photo.
        #[capability("desk.query.photo")]
        tool photo() -> toolwright::Content;
    }
}
