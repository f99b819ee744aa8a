//! The examples' tools and agents. `cargo xtask gen` turns this into `examples/app/src/generated`
//! and `examples/contracts`.

pub mod files;
pub mod support;

toolwright::design! { files::Assistant, support::Support, support::Specialist }
