//! The design that the tests run. `cargo xtask gen` turns it into `tests/suite/src/generated`.

pub mod desk;
pub mod lab;
pub mod shapes;
pub mod sources;
pub mod typical;

toolwright::design! {
    lab::Worker, lab::Lead, lab::Researcher, shapes::Shapes, shapes::Tracking, sources::Reader,
    sources::Generalist, typical::Records, desk::Desk,
}
