//! Types and names that generators and schemas often get wrong.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright::{chain, toolset};

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Folder {
    pub children: Vec<Folder>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "by", rename_all = "snake_case")]
pub enum Find {
    Id { id: u64 },
    Mail { mail: String },
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Address {
    pub city: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Ship {
    pub to: Address,
    #[serde(default)]
    pub labels: HashMap<String, String>,
    #[serde(flatten)]
    pub whom: Find,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Open {
    pub known: u8,
    #[serde(flatten)]
    pub rest: HashMap<String, u8>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Parcel {
    pub id: u64,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Shipment {
    pub city: String,
    pub parcel: Parcel,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Track {
    pub city: String,
    pub number: u64,
}

/// Only ever served, so it derives one direction; and its module is private.
mod hidden {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    pub struct Served {
        pub value: u8,
    }
}

toolset! {
    /// Awkward tools. A description may hold */, "quotes", `ticks`, {braces} and <tags>.
    pub Shapes = "shapes" {
        /// Count folders.
        tool count(Folder) -> usize;
        /// Find a person.
        tool find(Find) -> String;
        /// Send a parcel.
        tool ship(Ship) -> Shipment;
        /// Track a parcel.
        tool track(Track) -> String;
        /// Take any small numbers.
        tool open(Open) -> HashMap<String, u8>;
        /// A keyword.
        tool r#type(hidden::Served) -> u8;
        /// A hyphen.
        #[name("get-item")]
        tool get_item_hyphen() -> String;
        /// An underscore.
        tool get_item() -> String;
        /// A name that the client has too.
        tool new() -> String;
    }
}

chain! {
    /// Ships a parcel, then tracks it.
    pub Tracking = "tracking" {
        step Shapes.ship;
        step Shapes.track { number: "parcel.id" }
    }
}
