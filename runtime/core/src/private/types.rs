//! What a declaration tells of a user's types.

use std::any::type_name;

use schemars::{JsonSchema, generate::SchemaSettings};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use toolwright_contract::schema;

#[derive(Clone, Copy)]
pub struct Type {
    pub name: fn() -> &'static str,
    pub schema: fn() -> Value,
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

/// Its schema is still open, as serde reads it.
pub const fn input<T: ToolInput>() -> Type {
    let schema = || {
        let generator = SchemaSettings::draft2020_12().for_deserialize().into_generator();
        generator.into_root_schema_for::<T>().to_value()
    };
    Type { name: type_name::<T>, schema }
}

pub const fn output<T: ToolOutput>() -> Type {
    let schema = || {
        if T::schema_id() == crate::Content::schema_id() {
            return toolwright_contract::content_schema();
        }
        let generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
        schema::from_output_type(generator.into_root_schema_for::<T>().to_value())
    };
    Type { name: type_name::<T>, schema }
}

pub const fn answer<T: ToolInput>() -> (Type, Decoder) {
    (input::<T>(), decodes::<T>)
}

pub type Decoder = fn(&crate::Json) -> Result<(), crate::Violation>;

fn decodes<T: DeserializeOwned>(json: &crate::Json) -> Result<(), crate::Violation> {
    crate::call::typed::decode::<T>(json).map(drop)
}

/// A result's type need not derive `Deserialize`. Method lookup finds [`Decodes`] first if it does.
pub struct Probe<T>(std::marker::PhantomData<T>);

impl<T> Probe<T> {
    pub const NEW: Self = Self(std::marker::PhantomData);
}

pub trait Decodes {
    fn decoder(&self) -> Option<Decoder>;
}

impl<T: DeserializeOwned> Decodes for Probe<T> {
    fn decoder(&self) -> Option<Decoder> {
        Some(decodes::<T>)
    }
}

pub trait Opaque {
    fn decoder(&self) -> Option<Decoder> {
        None
    }
}

impl<T> Opaque for &Probe<T> {}
