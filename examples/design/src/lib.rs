//! The examples' tools and agents. `cargo xtask gen` turns this into `examples/app/src/generated`
//! and `examples/contracts`.

pub mod editor;
pub mod files;
pub mod support;

toolwright::design! { editor::Editor, files::Assistant, support::Support, support::Specialist }
