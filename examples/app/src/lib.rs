//! The examples' generated code and handlers.

mod folder;
/// What `cargo xtask gen` makes of `examples/design`.
pub mod generated;
mod shop;

pub use folder::Folder;
pub use shop::Shop;
