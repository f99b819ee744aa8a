//! What the macros' expansions, generated code and the generator call. Programs should not, but
//! generated code is kept in users' repositories, so what `generated` offers must stay.

mod declared;
mod generated;
mod source;
pub mod telemetry;

pub use crate::{
    call::{
        gates::{complete, release},
        run_unreleased,
    },
    chain::wire,
    run::remote as engine,
};
pub use declared::*;
pub use generated::*;
pub use serde;
pub use source::*;
pub use toolwright_contract::names::hash as key;
pub use toolwright_macros as macros;
