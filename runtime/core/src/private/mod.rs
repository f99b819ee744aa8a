//! What the macros' expansions and generated code call, and the generator reads. It belongs to one
//! version of Toolwright, and programs should not use it.

mod declared;
mod definition;
pub mod design;
mod generated;
pub mod imported;
mod source;
mod types;

pub use declared::*;
pub use definition::*;
pub use generated::*;
pub use schemars;
pub use serde;
pub use source::*;
pub use toolwright_contract::names::hash as key;
pub use toolwright_macros::{self as macros, Imported};
pub use types::*;

pub use crate::sync::lock;
