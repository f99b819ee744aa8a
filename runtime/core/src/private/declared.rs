//! A design as the macros leave it: constants, and functions that run schemars on the real types.

use std::any::TypeId;

use schemars::{JsonSchema, generate::SchemaSettings};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use toolwright_contract::{listing::Listing, schema};

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a Toolwright declaration",
    label = "name something that `toolset!`, `agent!`, `registry!` or `chain!` declares"
)]
pub trait Declared: 'static {
    /// Of the declaration and of all that it names.
    const HASH: u64;
    fn declaration() -> Declaration;
}

/// The way from the design to a declaration, wherever that is and however private its module.
#[diagnostic::on_unimplemented(
    message = "the design has changed since this code was generated; run `cargo xtask gen`"
)]
pub trait Link<const POSITION: usize> {
    type To;
}

/// The types of the tool whose name has this hash.
#[diagnostic::on_unimplemented(
    message = "the design has changed since this code was generated; run `cargo xtask gen`"
)]
pub trait Types<const KEY: u64> {
    type Args;
    type Result;
    type Data;
}

#[derive(Clone, Copy)]
pub struct Node {
    pub id: fn() -> TypeId,
    pub hash: u64,
    pub declaration: fn() -> Declaration,
}

impl Node {
    pub const fn of<T: Declared>() -> Self {
        Self { id: TypeId::of::<T>, hash: T::HASH, declaration: T::declaration }
    }
}

pub const fn combine(mut hash: u64, mut links: &[Node]) -> u64 {
    while let [first, rest @ ..] = links {
        hash = (hash.rotate_left(23) ^ first.hash).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        links = rest;
    }
    hash
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    pub file: &'static str,
    pub line: usize,
}

#[derive(Clone, Copy)]
pub struct Declaration {
    pub ident: &'static str,
    pub site: Site,
    pub links: &'static [Node],
    pub kind: Kind,
}

type Text = &'static str;

#[derive(Clone, Copy)]
pub enum Kind {
    /// Links to its roots.
    Design {
        module: Text,
    },
    /// Links to the registry that it is published to, if any.
    Toolset(DeclaredToolset),
    Registry {
        name: Text,
        url: Option<Text>,
        cache_ms: Option<u64>,
    },
    /// Links to its registry.
    Remote {
        name: Text,
        version: Option<Text>,
        pin: Option<Text>,
    },
    /// Has a link for each part.
    Agent(DeclaredAgent),
    /// Has a link for each step.
    Chain {
        name: Text,
        description: Text,
        steps: &'static [DeclaredStep],
    },
}

#[derive(Clone, Copy)]
pub struct DeclaredToolset {
    /// A `Listing` as JSON, without the schemas that come from `tools`.
    pub listing: Text,
    pub is_imported: bool,
    pub tools: &'static [DeclaredTool],
}

impl DeclaredToolset {
    /// The contract, from the types as they are now.
    pub fn listing(&self) -> serde_json::Result<Listing> {
        let mut listing: Listing = serde_json::from_str(self.listing)?;
        let no_arguments =
            || json!({"additionalProperties": false, "properties": {}, "type": "object"});
        for (tool, declared) in listing.toolset.tools.iter_mut().zip(self.tools) {
            tool.input_schema = declared.input.unwrap_or(no_arguments)();
            tool.output_schema = (declared.output)();
            tool.server_data_schema = declared.server_data.map(|schema| schema());
        }
        Ok(listing)
    }
}

pub struct DeclaredTool {
    pub ident: Text,
    pub site: Site,
    pub input: Option<fn() -> Value>,
    pub output: fn() -> Value,
    pub server_data: Option<fn() -> Value>,
    /// Its handler can add parts to its result.
    pub has_parts: bool,
    pub finds: &'static [(Text, Site)],
}

#[derive(Clone, Copy)]
pub struct DeclaredAgent {
    pub name: Text,
    pub description: Text,
    pub instructions: Text,
    pub discovery: bool,
    /// Fields of `Limits`.
    pub limits: &'static [(Text, Limit)],
    pub parts: &'static [(Site, Role)],
}

pub enum Limit {
    Count(u64),
    Millis(u64),
}

pub enum Role {
    Use(Selection),
    Export,
}

pub struct Selection {
    /// Empty for all.
    pub only: &'static [Text],
    pub deferred: &'static [Text],
    pub defers_all: bool,
    pub confirmed: &'static [Confirm],
    pub confirms_all: bool,
}

pub struct Confirm {
    pub name: Text,
    pub site: Site,
    pub prompt: Option<Text>,
    pub denied: Option<Text>,
}

pub struct DeclaredStep {
    pub tool: Text,
    pub site: Site,
    pub overrides: &'static [(Text, Text)],
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` has no schema, so it cannot be a tool's arguments",
    label = "add `#[derive(serde::Deserialize, schemars::JsonSchema)]` to this type",
    note = "if it derives both already, its `JsonSchema` may be from schemars 0.8; use schemars 1"
)]
pub trait ToolInput: JsonSchema + DeserializeOwned + Send {}

#[diagnostic::do_not_recommend]
impl<T: JsonSchema + DeserializeOwned + Send> ToolInput for T {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` has no schema, so it cannot be a tool's result",
    label = "add `#[derive(serde::Serialize, schemars::JsonSchema)]` to this type",
    note = "if it derives both already, its `JsonSchema` may be from schemars 0.8; use schemars 1"
)]
pub trait ToolOutput: JsonSchema + Serialize + Send {}

#[diagnostic::do_not_recommend]
impl<T: JsonSchema + Serialize + Send> ToolOutput for T {}

pub fn input<T: ToolInput>() -> Value {
    let generator = SchemaSettings::draft2020_12().for_deserialize().into_generator();
    schema::from_input_type(generator.into_root_schema_for::<T>().to_value())
}

pub fn output<T: ToolOutput>() -> Value {
    if T::schema_id() == crate::Content::schema_id() {
        return toolwright_contract::content_schema();
    }
    let generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    schema::from_output_type(generator.into_root_schema_for::<T>().to_value())
}
