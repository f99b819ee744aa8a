//! The generator, on designs that are declared right here.

mod mistakes;
mod output;
mod versions;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Id {
    pub id: u32,
}

/// A module that holds one design.
macro_rules! design {
    ($module:ident: $($roots:path),*; $($declarations:item)*) => {
        mod $module {
            #[allow(unused_imports)]
            use {crate::generator::Id, toolwright::{agent, chain, toolset}};
            $($declarations)*
            toolwright::design! { $($roots),* }
        }
    };
}
use design;
