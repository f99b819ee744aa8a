//! A design as the macros leave it: constants, and functions that run schemars on the real types.

use std::any::{TypeId, type_name};

use serde_json::json;
use toolwright_contract::{Tool, ToolsetSpec, listing::Listing, schema};

use super::types::{Decoder, Type};

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a Toolwright declaration",
    label = "name something that `toolset!`, `#[tools]`, `agent!`, `registry!` or `chain!` declares"
)]
pub trait Declared: 'static {
    /// All that its generated code depends on, a line for each tool or selection.
    const SHAPE: &[Text];
    /// Code from 0.1.0 asserts this, and so fails with its own advice to generate it again.
    const HASH: u64 = 0;
    fn declaration() -> Declaration;
}

/// The way from the design to a declaration that generated code cannot name, by the hash of the
/// path that was written for it.
#[diagnostic::on_unimplemented(
    message = "the design has changed since this code was generated; run `cargo xtask gen`"
)]
pub trait Link<const KEY: u64> {
    type To;
}

/// Names a type in an impl's bounds, where a private one may stand.
pub trait Same {
    type It;
}

impl<T> Same for T {
    type It = T;
}

/// The types of the tool whose name has this hash. A named argument has `tool.argument`.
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
    /// The path that was written for it.
    pub key: Text,
    pub type_name: fn() -> Text,
    pub shape: &'static [Text],
    pub declaration: fn() -> Declaration,
}

impl Node {
    pub const fn of<T: Declared>(key: Text) -> Self {
        let (id, type_name) = (TypeId::of::<T>, type_name::<T>);
        Self { id, key, type_name, shape: T::SHAPE, declaration: T::declaration }
    }
}

/// Whether code that was generated for this shape still fits the declaration.
pub const fn fits<T: Declared>(shape: &[Text]) -> bool {
    let mut line = 0;
    while line < shape.len() && line < T::SHAPE.len() && is_same(shape[line], T::SHAPE[line]) {
        line += 1;
    }
    line == shape.len() && line == T::SHAPE.len()
}

/// Whether code that this version generated, and whose modules say this, can be used.
pub const fn is_current(version: &str, mut modules: &[bool]) -> bool {
    while let [true, rest @ ..] = modules {
        modules = rest;
    }
    modules.is_empty() && is_same(version, env!("CARGO_PKG_VERSION"))
}

const fn is_same(first: &str, second: &str) -> bool {
    toolwright_contract::names::hash(first) == toolwright_contract::names::hash(second)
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
    Design(Origin),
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
    pub name: Text,
    /// A `Listing` as JSON, without `tools`.
    pub listing: Text,
    pub is_imported: bool,
    /// Its own type runs its tools, as `#[tools]` declares it.
    pub is_served: bool,
    pub tools: &'static [DeclaredTool],
}

impl DeclaredToolset {
    /// The contract, from the types as they are now.
    pub fn listing(&self) -> Listing {
        const OURS: &str = "the macro wrote this JSON";
        let mut listing: Listing = serde_json::from_str(self.listing).expect(OURS);
        for declared in self.tools {
            let mut tool: Tool = serde_json::from_str(declared.contract).expect(OURS);
            tool.input_schema = match declared.input {
                Some(input) => schema::from_input_type((input.schema)()),
                None => json!({"additionalProperties": false, "properties": {}, "type": "object"}),
            };
            tool.output_schema = (declared.output.schema)();
            tool.server_data_schema = declared.server_data.map(|data| (data.schema)());
            listing.toolset.tools.push(tool);
        }
        listing
    }

    /// The same, taken as sound.
    pub fn unchecked(&self) -> ToolsetSpec {
        let spec = if self.is_imported { ToolsetSpec::accepted } else { ToolsetSpec::declared };
        let spec = spec(self.listing().toolset);
        for (tool, declared) in spec.tools().iter().zip(self.tools) {
            (declared.decoder)().into_iter().for_each(|decoder| tool.set_decoder(decoder));
        }
        spec
    }
}

/// Where `design!` stands.
#[derive(Clone, Copy)]
pub struct Origin {
    pub module: Text,
    pub file: Text,
    /// Of its crate.
    pub folder: Text,
    /// It is in a program, and not in a library that another crate could name.
    pub is_in_program: bool,
}

type TypeName = fn() -> Text;

pub struct DeclaredTool {
    pub ident: Text,
    pub site: Site,
    /// A `Tool` as JSON, without its schemas.
    pub contract: Text,
    pub input: Option<Type>,
    /// The name and the type of each named argument, which are the fields of `input`.
    pub named: &'static [(Text, TypeName)],
    pub output: Type,
    pub decoder: fn() -> Option<Decoder>,
    pub server_data: Option<Type>,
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
    pub answer: Option<(Type, Decoder)>,
    pub limits: fn(&mut crate::Limits),
    pub parts: &'static [(Site, Role)],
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
