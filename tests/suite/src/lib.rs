//! The generated code and the handlers that the tests and benchmarks run.

mod fading;
/// What `cargo xtask gen` makes of `tests/design`.
pub mod generated;
mod lab;
mod project;

pub use fading::Fading;
pub use lab::{Call, Lab};
pub use project::Project;
